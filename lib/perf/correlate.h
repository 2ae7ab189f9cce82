/* Finding the perf clock where the kernel publishes no conversion. */
#ifndef TIMECORR_PERF_CORRELATE_H
#define TIMECORR_PERF_CORRELATE_H

#include "perf/perf.h"

/*
 * Has the kernel stamp mmap records of the calling thread on both clocks. It keeps no state and
 * leaves nothing open. Errors are those of perf_event_open and mmap, or -ENODATA.
 */
int timecorr_correlate(struct timecorr_correlation *correlation);

#endif
