/* The interpolation error: how far a clock may lie from the straight line between two anchors. */
#ifndef TIMECORR_TIMELINE_INTERPOLATION_H
#define TIMECORR_TIMELINE_INTERPOLATION_H

#include "timeline/span.h"

/*
 * Anchors jitter, so a span that is a quarter shorter than an interval will do to compare it with.
 */
#define SPAN_FOR(length_ns) ((length_ns) / 4 * 3)
/*
 * A wall clock may move in steps of a microsecond, and a span of two intervals halves that noise.
 */
#define WALL_SPAN_FOR(length_ns) ((length_ns) + SPAN_FOR(length_ns))

/*
 * A system that slews its wall clock has no perf clock, so that one's interpolation error holds the
 * wall clock's once an interval has been thinned. It is 0 until then.
 */
#define THINNED_WALL PERF

/* The bend that a time daemon can have hidden in an interval, or 0 if none is at work. */
uint64_t timecorr_steering_error(const struct timecorr_timeline *timeline, size_t interval);

/* How far a curve moved against RAW, or against ticks where that is steered, modulo 2^64. */
uint64_t timecorr_gain(const struct timecorr_timeline *timeline, const struct timecorr_anchor *a,
		       const struct timecorr_anchor *b, int curve);

/* Remembers the steering that the next anchor shows, against the last and the first. */
void timecorr_steering_note(struct timecorr_timeline *timeline, const struct timecorr_anchor *next);

/* The bend of RAW that the spans around an interval prove, which is a small jump of the counter. */
uint64_t timecorr_revealed_jump(const struct timecorr_timeline *timeline, size_t interval);

/* In ns, with the anchors' own errors included, for any curve but TICKS. */
uint64_t timecorr_interpolation_error(const struct timecorr_timeline *timeline, size_t interval,
				      int curve);

#endif
