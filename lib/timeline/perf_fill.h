/*
 * The perf column. Correlations are rarer than anchors, so most of its values are worked out: by
 * extrapolation at first, and again once a later correlation spans them.
 */
#ifndef TIMECORR_TIMELINE_PERF_FILL_H
#define TIMECORR_TIMELINE_PERF_FILL_H

#include "timeline/timeline.h"

void timecorr_perf_extrapolate(struct timecorr_timeline *timeline, size_t i);

/* Takes in a correlation made just before the last anchor. */
void timecorr_perf_correlated(struct timecorr_timeline *timeline,
			      const struct timecorr_correlation *correlation);

/* Takes in the kernel's conversion, read just before the last anchor. */
void timecorr_perf_published(struct timecorr_timeline *timeline,
			     const struct timecorr_tsc_conv *conv);

#endif
