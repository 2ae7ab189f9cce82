/* The interpolation error: how far a clock may lie from the straight line between two anchors. */
#ifndef TIMECORR_TIMELINE_INTERPOLATION_H
#define TIMECORR_TIMELINE_INTERPOLATION_H

#include "timeline/span.h"

/* The bend that a time daemon can have hidden in an interval, or 0 if none is at work. */
uint64_t timecorr_steering_error(const struct timecorr_timeline *timeline, size_t interval);

/* How far a curve moved against RAW, or against ticks where that is steered, modulo 2^64. */
uint64_t timecorr_gain(const struct timecorr_timeline *timeline, const struct timecorr_anchor *a,
		       const struct timecorr_anchor *b, int curve);

/* Remembers the steering that the next anchor shows, against the last and the first. */
void timecorr_steering_note(struct timecorr_timeline *timeline, const struct timecorr_anchor *next);

/* The bend that the spans around an interval prove. On RAW it is a small jump of the counter. */
uint64_t timecorr_revealed_bend(const struct timecorr_timeline *timeline, size_t interval,
				int column);

/* In ns, with the anchors' own errors included, for any curve but TICKS. */
uint64_t timecorr_interpolation_error(const struct timecorr_timeline *timeline, size_t interval,
				      int curve);

#endif
