/*
 * All that the portable code needs of perf, which only Linux has. The rest of this folder, thread/
 * and probe/ are built only there, and are otherwise entered by their public calls alone.
 */
#ifndef TIMECORR_PERF_PERF_H
#define TIMECORR_PERF_PERF_H

#include <timecorr.h>

struct timecorr_correlation {
	uint64_t offset_ns; /* the perf clock less the raw clock, modulo 2^64 */
	uint64_t error_ns;
	uint64_t raw_ns; /* the raw clock just before the measurement */
};

/*
 * Returns 1 with the kernel's conversion, if that is published and `on_counter` says that it is of
 * use. Otherwise it returns 0 with a correlation, or an error of timecorr_perf_clock(). `driver`
 * names the clocksource on which the perf clock's stability depends, or is NULL.
 */
int timecorr_perf_measure(bool on_counter, const char *driver, struct timecorr_tsc_conv *conv,
			  struct timecorr_correlation *correlation);

/*
 * Copies a page's conversion. It is -EOPNOTSUPP if there is none, and -EAGAIN if it stays locked.
 */
int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv);

/* These close what measuring keeps open, and the calling thread's counter and CPU clock. */
void timecorr_perf_close(void);
void timecorr_thread_release(void);

#endif
