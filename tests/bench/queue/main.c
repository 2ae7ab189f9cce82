/*
 * A program that stamps for a day and converts at its end, on a clock that skips the pauses: what
 * thinning adds to a stamp, and for how long the pull holds the lock.
 */
#include <stdio.h>
#include <time.h>

#include "../bench.h"
#include "os/lock.h"

#define STAMPS 864000
#define MOST_HOLDS 4096

static uint64_t skipped_ns, locked_ns;
static double stamps_ns[STAMPS], holds_ns[MOST_HOLDS];
static size_t holds;

__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(timecorr_lock) __real_timecorr_lock, __wrap_timecorr_lock;
__typeof__(timecorr_unlock) __real_timecorr_unlock, __wrap_timecorr_unlock;

static uint64_t real_ns(clockid_t clock)
{
	struct timespec now;

	__real_clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t ns = real_ns(clock) + skipped_ns;

	*time = (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	return 0;
}

/* A hold is timed in CPU time, which leaves preemption out. */
void __wrap_timecorr_lock(struct hold *hold, atomic_uint *lock)
{
	__real_timecorr_lock(hold, lock);
	locked_ns = real_ns(CLOCK_THREAD_CPUTIME_ID);
}

void __wrap_timecorr_unlock(struct hold *hold)
{
	require(holds < MOST_HOLDS, "counting the holds");
	holds_ns[holds++] = (double)(real_ns(CLOCK_THREAD_CPUTIME_ID) - locked_ns);
	__real_timecorr_unlock(hold);
}

int main(void)
{
	require(timecorr_init(TIMECORR_INIT_SYSTEM) == 0, "first use");
	for (size_t i = 0; i < STAMPS; i++) {
		uint64_t start = real_ns(CLOCK_MONOTONIC);

		skipped_ns += 101 * NS_PER_MS;
		timecorr_ticks_anchored();
		stamps_ns[i] = (double)(real_ns(CLOCK_MONOTONIC) - start);
	}
	require(timecorr_sync(NULL, NULL, 0) == 0, "the pull");
	printf("a warm anchoring stamp: median %.1f us, p99.9 %.1f us\n",
	       quantile(stamps_ns, STAMPS, 0.5) / 1e3, quantile(stamps_ns, STAMPS, 0.999) / 1e3);
	printf("the pull holds the lock %zu times: median %.0f us, at most %.0f us\n", holds,
	       quantile(holds_ns, holds, 0.5) / 1e3, quantile(holds_ns, holds, 1) / 1e3);
	return 0;
}
