/* How far a curve may have strayed from the straight line between two anchors. */
#ifndef TIMECORR_TIMELINE_SLACK_H
#define TIMECORR_TIMELINE_SLACK_H

#include "timeline/timeline.h"

/* A rate that stays within a band of w strays by w / 4 of the interval: 1 ppm and 0.1 ppm. */
#define STEERED_WANDER_DIVISOR 4000000
#define STEADY_WANDER_DIVISOR 40000000

enum timecorr_side {
	EARLIER,
	LATER
};

/* The column that an interval's slacks are measured against: ticks, unless they misbehaved. */
static inline int axis_of(const struct timecorr_anchor *end)
{
	return end->flags & (BREAK_COUNTER | ANCHOR_DISTRUSTED) ? RAW : TICKS;
}

/*
 * The far end of a flank: the nearest anchor that is `length_ns` from anchor `near`, or the
 * furthest there is, which may be `near` itself. On the TICKS axis it stays within the stretch.
 */
size_t timecorr_flank_end(const struct timecorr_timeline *timeline, size_t near,
			  enum timecorr_side side, uint64_t length_ns, int axis);

/* What the rate between two anchors makes of a distance along the axis. */
struct timecorr_forecast {
	uint64_t advance;
	uint64_t noise_ns; /* from the errors of those two */
};

struct timecorr_forecast timecorr_forecast(const struct timecorr_anchor *a,
					   const struct timecorr_anchor *b, int axis, int column,
					   uint64_t distance);

/* In ns, anchor errors included, for RAW, MONO or PERF. */
uint64_t timecorr_slack(const struct timecorr_timeline *timeline, size_t interval, int column);

#endif
