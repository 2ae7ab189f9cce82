/* The call that closes what the parts hold open. */
#include "perf/perf.h"
#include "thread/thread.h"

void timecorr_release(void)
{
	timecorr_perf_release();
	timecorr_thread_release();
}
