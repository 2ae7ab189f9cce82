/* The time fields of a perf event's mapped page. */
#ifndef TIMECORR_PERF_PAGE_H
#define TIMECORR_PERF_PAGE_H

#include "perf/perf.h"

/* Maps the page of an event that counts nothing. Undo it with timecorr_event_unmap(page, 0). */
int timecorr_page_map(struct perf_event_mmap_page **page);

/*
 * Reads the conversion from a newly mapped page. The kernel refreshes a page only when its thread
 * is scheduled in, so an older page can still hold the conversion from before a suspend.
 */
int timecorr_page_fetch(struct timecorr_tsc_conv *conv);

#endif
