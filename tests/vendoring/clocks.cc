/* Checks <timecorr.hpp> against the standard library. Prints the library's version if all holds. */
#include "timecorr.hpp"

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <type_traits>

#define CHECK(condition) check(condition, #condition, __LINE__)

using std::chrono::milliseconds;

static void check(bool holds, const char *what, int line)
{
	if (holds)
		return;
	std::printf("clocks.cc:%d: %s\n", line, what);
	std::exit(1);
}

/* A step of a microsecond in the standard clock, and our own error, are far below the slack. */
template <class Ours, class Standard> static void is_the_standard_clock()
{
	static_assert(std::is_same<decltype(Ours::now()), typename Standard::time_point>::value,
		      "");
	static_assert(std::is_same<typename Ours::period, typename Standard::period>::value, "");
	static_assert(Ours::is_steady == Standard::is_steady &&noexcept(Ours::now()), "");
	const milliseconds slack(1);

	/* The first reads go to the kernel, and later ones come from the counter. */
	for (int i = 0; i < 200000; i++) {
		auto before = Standard::now(), ours = Ours::now(), after = Standard::now();

		CHECK(before - slack <= ours && ours <= after + slack);
	}
}

static void the_standard_library_takes_our_time_points()
{
	auto deadline = timecorr::steady_clock::now() + milliseconds(5);
	std::condition_variable never;
	std::mutex mutex;
	std::unique_lock<std::mutex> lock(mutex);

	CHECK(!never.wait_until(lock, deadline, [] { return false; }));
	CHECK(std::chrono::steady_clock::now() >= deadline);
	CHECK(timecorr::system_clock::to_time_t(timecorr::system_clock::from_time_t(86400)) ==
	      86400);
}

template <class Clock> static void is_ordered_across_threads()
{
	std::atomic<typename Clock::rep> latest(0);
	auto race = [&latest] {
		for (int i = 0; i < 1000000; i++) {
			auto seen = latest.load();
			auto now = Clock::now().time_since_epoch().count();

			CHECK(now >= seen);
			latest.store(now);
		}
	};
	std::thread other(race);

	race();
	other.join();
}

static void is_steady_has_an_address()
{
	const bool *volatile steady = &timecorr::thread_clock::is_steady;

	CHECK(!*steady);
}

static void thread_clock_counts_work_and_not_sleep()
{
	auto start = timecorr::thread_clock::now();

	std::this_thread::sleep_for(milliseconds(200));
	CHECK(timecorr::thread_clock::now() - start < milliseconds(100));
	while (timecorr::thread_clock::now() - start < milliseconds(50))
		continue;

	auto before = timecorr_thread_time();
	auto ns = static_cast<uint64_t>(timecorr::thread_clock::now().time_since_epoch().count());

	CHECK(before <= ns && ns <= timecorr_thread_time());
}

/* LeakSanitizer tells if the owner does not free, or frees twice. */
static void a_timeline_has_one_owner()
{
	timecorr::timeline_ptr first, second;
	timecorr_info info;
	size_t size;
	void *data;

	CHECK(timecorr_timeline_save(timecorr_timeline_self(), &data, &size) == 0);
	CHECK(timecorr::timeline_load(first, data, size) == 0);
	CHECK(timecorr::timeline_load(first, data, size) == 0);
	CHECK(timecorr::timeline_load(first, data, size - 1) == -EBADMSG);
	std::free(data);
	second = std::move(first);
	CHECK(timecorr_timeline_info(second.get(), &info, sizeof(info)) == 0);
	CHECK(info.frequency_hz == timecorr_frequency());
}

int main()
{
	is_the_standard_clock<timecorr::steady_clock, std::chrono::steady_clock>();
	is_the_standard_clock<timecorr::system_clock, std::chrono::system_clock>();
	the_standard_library_takes_our_time_points();
	is_ordered_across_threads<timecorr::steady_clock>();
	is_ordered_across_threads<timecorr::system_clock>();
	is_steady_has_an_address();
	thread_clock_counts_work_and_not_sleep();
	a_timeline_has_one_owner();
	std::puts(timecorr_version());
}
