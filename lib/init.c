/* The calls that span parts. */
#include <errno.h>

#include "perf/perf.h"

#define SOURCE_FLAGS (TIMECORR_INIT_SYSTEM | TIMECORR_INIT_COUNTER)

#define DIGITS_OF(number) #number
#define VERSION(major, minor, patch) DIGITS_OF(major) "." DIGITS_OF(minor) "." DIGITS_OF(patch)

/* A program that has not linked the thread part has nothing of it to close. */
IF_LINKED void timecorr_thread_release(void);

const char *timecorr_version(void)
{
	return VERSION(TIMECORR_VERSION_MAJOR, TIMECORR_VERSION_MINOR, TIMECORR_VERSION_PATCH);
}

int timecorr_init(unsigned flags)
{
	int result, perf_result = 0;

	if (flags & ~(SOURCE_FLAGS | TIMECORR_INIT_PERF) || (flags & SOURCE_FLAGS) == SOURCE_FLAGS)
		return -EINVAL;
	result = timecorr_source_request(flags);
	timecorr_process_watch_forks();
	timecorr_ticks_slow();
	if (flags & TIMECORR_INIT_PERF)
		perf_result = timecorr_perf_start();
	return result == 0 && perf_result < 0 ? perf_result : result;
}

void timecorr_release(void)
{
	timecorr_perf_release();
	if (is_linked(timecorr_thread_release))
		timecorr_thread_release();
}

RARE_PATH uint64_t timecorr_now(enum timecorr_clock clock)
{
	return clock == TIMECORR_PERF ? timecorr_perf_now(false) : timecorr_clock_now(clock);
}

RARE_PATH uint64_t timecorr_now_ordered(enum timecorr_clock clock)
{
	return clock == TIMECORR_PERF ? timecorr_perf_now(true) : timecorr_clock_now_ordered(clock);
}
