/* This stands in for the files that open perf events, which only Linux has. */
#include <errno.h>

#include "perf/perf.h"

int timecorr_perf_measure(bool on_counter, const char *driver, struct timecorr_tsc_conv *conv,
			  struct correlation *correlation)
{
	(void)on_counter, (void)driver, (void)conv, (void)correlation;
	return -ENOSYS;
}

int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv)
{
	(void)page, (void)conv;
	return -ENOSYS;
}

void timecorr_perf_close(void)
{
}
