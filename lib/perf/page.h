/* The time fields of a perf event's mapped page. */
#ifndef TIMECORR_PERF_PAGE_H
#define TIMECORR_PERF_PAGE_H

#include <timecorr.h>

/* A consistent copy. -EOPNOTSUPP if the page holds no conversion, -EAGAIN if it stays locked. */
int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv);

/* Maps the page of an event that counts nothing. Unmap it with no data pages. */
int timecorr_page_map(struct perf_event_mmap_page **page);

/*
 * Today's conversion, from a page mapped for the purpose: a page is refreshed only as its thread
 * is scheduled in, so one that is kept can miss a suspend.
 */
int timecorr_page_fetch(struct timecorr_tsc_conv *conv);

#endif
