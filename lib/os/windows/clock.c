/* The performance counter is every monotonic clock. It is never slewed, and it counts sleep. */
#include "math/wide.h"
#include "os/os.h"

#include <string.h>
#include <windows.h>

#define FILE_TIME_STEP_NS 100
/* File times count from 1601. */
#define FILE_TIME_OF_1970 UINT64_C(116444736000000000)

/* A read of the performance counter takes some 25 ns on the TSC, and 800 or more on any other. */
#define SLOW_READ_NS 400
#define READS_PER_TRY 8
#define TRUST_TRIES 32

static inline uint64_t file_time_steps(const FILETIME *time)
{
	return (uint64_t)time->dwHighDateTime << 32 | time->dwLowDateTime;
}

/* It is fixed at boot, and reading it costs a load. */
static inline uint64_t performance_hz(void)
{
	LARGE_INTEGER hz TIMECORR_UNFILLED;

	QueryPerformanceFrequency(&hz);
	return (uint64_t)hz.QuadPart;
}

static inline uint64_t performance_ns(void)
{
	uint64_t hz = performance_hz(), count;
	LARGE_INTEGER now TIMECORR_UNFILLED;

	QueryPerformanceCounter(&now);
	count = (uint64_t)now.QuadPart;
	/* Divisions would widen every anchor's bracket, so the usual rate has none. */
	if (hz == NS_PER_S / FILE_TIME_STEP_NS)
		return count * FILE_TIME_STEP_NS;
	return count / hz * NS_PER_S + count % hz * NS_PER_S / hz;
}

/* No struct here is initialised, because a compiler would do that with a vector register. */
RARE_PATH uint64_t timecorr_clock_again_ns(int clock)
{
	TIMECORR_UNFILLED FILETIME now, created, exited, kernel, user;

	switch (clock) {
	case TIMECORR_MONOTONIC:
	case TIMECORR_MONOTONIC_RAW:
	case TIMECORR_BOOTTIME:
		return performance_ns();
	case TIMECORR_REALTIME:
		GetSystemTimePreciseAsFileTime(&now);
		return (file_time_steps(&now) - FILE_TIME_OF_1970) * FILE_TIME_STEP_NS;
	case THREAD_CLOCK:
		if (!GetThreadTimes(GetCurrentThread(), &created, &exited, &kernel, &user))
			return 0;
		return (file_time_steps(&kernel) + file_time_steps(&user)) * FILE_TIME_STEP_NS;
	default:
		return 0;
	}
}

RARE_PATH uint64_t timecorr_clock_ns(int clock)
{
	return timecorr_clock_again_ns(clock);
}

/* The file time is computed from the performance counter, so it moves no more often. */
struct clock_traits timecorr_clock_traits(void)
{
	uint64_t hz = performance_hz(), step_ns = (NS_PER_S + hz - 1) / hz;

	return (struct clock_traits){
		.same_as_monotonic = 1u << TIMECORR_MONOTONIC_RAW | 1u << TIMECORR_BOOTTIME,
		.wall_slewed = true,
		.step_ns = (unsigned)step_ns,
		.wall_step_ns = (unsigned)max_u64(step_ns, FILE_TIME_STEP_NS),
	};
}

/* Windows does not say whether it has dropped the TSC. One quick try shows that it has not. */
enum trust timecorr_trust_read(const char *clocksource, bool invariant)
{
	(void)invariant;
	if (strcmp(clocksource, "tsc") != 0)
		return TRUST_UNKNOWN;
	for (int i = 0; i < TRUST_TRIES; i++) {
		uint64_t start = performance_ns(), end = start;

		for (int read = 0; read < READS_PER_TRY; read++)
			end = performance_ns();
		if ((end - start) / READS_PER_TRY < SLOW_READ_NS)
			return TRUST_UNKNOWN;
	}
	return TRUST_NONE;
}
