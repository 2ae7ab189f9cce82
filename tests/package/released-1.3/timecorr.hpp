/*
 * libtimecorr for C++11: clocks for <chrono>, and an owner for a loaded timeline. Nothing throws.
 * Since 1.2.
 */
#ifndef TIMECORR_HPP
#define TIMECORR_HPP

#include <chrono>
#include <memory>

#include "timecorr.h"

namespace timecorr
{

namespace detail
{
template <class Clock> typename Clock::time_point at(uint64_t ns) noexcept
{
	return typename Clock::time_point(std::chrono::duration_cast<typename Clock::duration>(
		std::chrono::nanoseconds(static_cast<int64_t>(ns))));
}

/* Before C++17 a reference to is_steady needs a definition, which in a header takes a template. */
template <class = void> struct unsteady {
	static constexpr bool is_steady = false;
};
#ifndef __cpp_inline_variables
template <class Unused> constexpr bool unsteady<Unused>::is_steady;
#endif
} // namespace detail

/**
 * std::chrono::steady_clock, with its time_point and epoch, read by timecorr_now_ordered(). A
 * thread that has seen another thread's result never gets an earlier one. The standard clock's own
 * reads are outside that order, and may be a little ahead or behind.
 */
struct steady_clock : std::chrono::steady_clock {
	static time_point now() noexcept
	{
#if defined(__GLIBCXX__) && (defined(__APPLE__) || !defined(_GLIBCXX_USE_CLOCK_MONOTONIC))
		/* Here libstdc++ reads none of the library's monotonic clocks. */
		return std::chrono::steady_clock::now();
#elif defined(__APPLE__)
		/* Here libc++ counts the time asleep. */
		return detail::at<steady_clock>(timecorr_now_ordered(TIMECORR_BOOTTIME));
#else
		return detail::at<steady_clock>(timecorr_now_ordered(TIMECORR_MONOTONIC));
#endif
	}
};

/**
 * std::chrono::system_clock, with its time_point and epoch, read by timecorr_now_ordered(). It
 * keeps order across threads as steady_clock does, unless the system's clock is set back.
 */
struct system_clock : std::chrono::system_clock {
	static time_point now() noexcept
	{
		return detail::at<system_clock>(timecorr_now_ordered(TIMECORR_REALTIME));
	}
};

/* part: thread */
/** The calling thread's CPU time, read by timecorr_thread_time(). Each thread has its own epoch. */
struct thread_clock : detail::unsteady<> {
	using duration = std::chrono::nanoseconds;
	using rep = duration::rep;
	using period = duration::period;
	using time_point = std::chrono::time_point<thread_clock>;

	static time_point now() noexcept
	{
		return detail::at<thread_clock>(timecorr_thread_time());
	}
};

/* part: timeline */
struct timeline_deleter {
	void operator()(timecorr_timeline *loaded) const noexcept
	{
		timecorr_timeline_free(loaded);
	}
};

/** Owns a loaded timeline. The C calls take its get(). */
using timeline_ptr = std::unique_ptr<timecorr_timeline, timeline_deleter>;

/** As timecorr_timeline_load(). After an error `timeline` holds what it did before. */
inline int timeline_load(timeline_ptr &timeline, const void *data, size_t size) noexcept
{
	timecorr_timeline *loaded = nullptr;
	int result = timecorr_timeline_load(&loaded, data, size);

	if (result >= 0)
		timeline.reset(loaded);
	return result;
}

/* part: clock */
} // namespace timecorr

#endif
