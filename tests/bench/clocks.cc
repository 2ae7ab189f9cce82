/* The C++ clocks beside the C calls that they make, and beside the standard clocks. */
#include <timecorr.hpp>

#include "bench.h"

namespace
{

/* A round outlasts a segment, so that refreshes are part of the cost. */
const int reads = 500000, rounds = 41;

template <class Clock> uint64_t count()
{
	return static_cast<uint64_t>(Clock::now().time_since_epoch().count());
}

uint64_t ordered()
{
	return timecorr_now_ordered(TIMECORR_MONOTONIC);
}

uint64_t realtime()
{
	return timecorr_now_ordered(TIMECORR_REALTIME);
}

template <uint64_t (*read)()> __attribute__((noinline, aligned(64))) double round_ns()
{
	uint64_t start = timecorr_thread_time(), sum = 0;

	for (int i = 0; i < reads; i++)
		sum += read();
	require(sum != 0, "reading a clock");
	return static_cast<double>(timecorr_thread_time() - start);
}

template <uint64_t (*ours)(), uint64_t (*peer)()> void compare(const char *what)
{
	double ratios[rounds];

	for (double &ratio : ratios)
		ratio = round_ns<ours>() / round_ns<peer>();
	report(what, ratios, rounds, "x");
}

} // namespace

void bench_clocks(void)
{
	using namespace timecorr;

	compare<count<steady_clock>, ordered>("steady_clock, to now_ordered");
	compare<count<system_clock>, realtime>("system_clock, to now_ordered");
	compare<count<thread_clock>, timecorr_thread_time>("thread_clock, to thread_time");
	compare<count<steady_clock>, count<std::chrono::steady_clock>>("steady_clock, to std's");
	compare<count<system_clock>, count<std::chrono::system_clock>>("system_clock, to std's");
}
