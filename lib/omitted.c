/* What stands in for a part that amalgamate.py leaves out. No other build has this file. */
/* part: not perf and not timeline */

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

/* part: not perf and timeline */

#ifdef TIMECORR_OS_LINUX
#include "perf/absent.c"
#endif

/* part: not thread */

void timecorr_thread_release(void)
{
}

/* part: not timeline */

void timecorr_queue_put(const struct queued *queued)
{
	(void)queued;
}

void timecorr_boot_read(struct boot *boot)
{
	(void)boot;
}
