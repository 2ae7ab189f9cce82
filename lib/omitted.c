/* What stands in for a part that amalgamate.py leaves out. */
#include "perf/perf.h"

/* The timeline brings perf's portable files, as on a system without perf. */
#if defined(TIMECORR_WITHOUT_PERF) && defined(TIMECORR_WITHOUT_TIMELINE)
int timecorr_perf_start(void)
{
	return -ENOSYS;
}

uint64_t timecorr_perf_now(bool ordered)
{
	(void)ordered;
	return 0;
}

void timecorr_perf_release(void)
{
}
#endif

#ifdef TIMECORR_WITHOUT_THREAD
void timecorr_thread_release(void)
{
}
#endif

#ifdef TIMECORR_WITHOUT_TIMELINE
void timecorr_queue_put(const struct queued *queued)
{
	(void)queued;
}

void timecorr_boot_read(struct boot *boot)
{
	(void)boot;
}
#endif
