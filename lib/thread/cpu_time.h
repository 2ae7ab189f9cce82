/* A thread's CPU clock, extrapolated from ticks. Only that thread and its handlers use it. */
#ifndef TIMECORR_THREAD_CPU_TIME_H
#define TIMECORR_THREAD_CPU_TIME_H

#include <stdatomic.h>

#include "math/wide.h"
#include "thread/pages.h"

/* A closed clock is all zero. */
struct timecorr_cpu_clock {
	/* The kernel changes this page's lock each time that it schedules the thread in. */
	timecorr_mapped_page *page;

	/*
	 * While that lock is `lock`, the time is base_ns + ((ticks - base_ticks) * mult >> 32),
	 * for `valid_ticks` from `base_ticks`.
	 */
	uint32_t lock;
	atomic_uint valid_ticks;
	uint64_t base_ticks, base_ns, mult;
	bool was_slow; /* the base is not to be used: see SLOW_CALL_NS */

	/* The last result has two slots, so that a handler never reads a half-written one. */
	uint64_t results_ns[2];
	atomic_uint last_result;
	atomic_uint busy;             /* a call is under way */
	volatile uint64_t handler_ns; /* the last result of a handler that interrupted one */

	uint64_t next_try_ns; /* the CPU time at which a refused page is asked for again */

	/* The count of context switches when the lock was `checked_lock`: see check_disabled(). */
	long switches;
	uint32_t checked_lock;
	bool disabled;
};

static inline uint64_t highest_result_ns(const struct timecorr_cpu_clock *clock)
{
	return max_u64(clock->results_ns[atomic_load(&clock->last_result)], clock->handler_ns);
}

#endif
