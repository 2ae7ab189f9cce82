/* The calls that concern the whole library. */
#include <errno.h>
#include <timecorr.h>

#include "clock/clock.h"
#include "timeline/live/live.h"

#define SOURCE_FLAGS (TIMECORR_INIT_SYSTEM | TIMECORR_INIT_COUNTER)

#define DIGITS_OF(number) #number
#define VERSION(major, minor, patch) DIGITS_OF(major) "." DIGITS_OF(minor) "." DIGITS_OF(patch)

const char *timecorr_version(void)
{
	return VERSION(TIMECORR_VERSION_MAJOR, TIMECORR_VERSION_MINOR, TIMECORR_VERSION_PATCH);
}

int timecorr_init(unsigned flags)
{
	struct hold hold;
	int result, perf_result = 0;

	if (flags & ~(SOURCE_FLAGS | TIMECORR_INIT_PERF) || (flags & SOURCE_FLAGS) == SOURCE_FLAGS)
		return -EINVAL;
	result = timecorr_source_request(flags);
	timecorr_ticks_slow();
	timecorr_live_open(&hold);
	timecorr_unlock(&hold);
	if (flags & TIMECORR_INIT_PERF)
		perf_result = timecorr_perf_clock(&(uint64_t){ 0 });
	return result == 0 && perf_result < 0 ? perf_result : result;
}

void timecorr_release(void)
{
	timecorr_perf_release();
	timecorr_thread_release();
}
