/* A span is the time between any two anchors. It tells a rate, and so forecasts other times. */
#ifndef TIMECORR_TIMELINE_SPAN_H
#define TIMECORR_TIMELINE_SPAN_H

#include "timeline/assumptions.h"
#include "timeline/timeline.h"

enum timecorr_side {
	EARLIER,
	LATER
};

/* The column that an interval's errors are measured against: ticks, unless they misbehaved. */
static inline int axis_of(const struct timecorr_anchor *end)
{
	return end->flags & (BREAK_COUNTER | ANCHOR_DISTRUSTED) ? RAW : TICKS;
}

/* The error of a column against an axis, which is that of both. */
static inline uint64_t error_on(const struct timecorr_anchor *anchor, int axis, int column)
{
	return add_capped(anchor->error[column], anchor->error[axis]);
}

/*
 * The other end of a span that starts at anchor `near`: the nearest anchor on one side that is
 * `length_ns` away, or else the furthest, which may be `near` itself. On the TICKS axis a span
 * crosses no counter break.
 */
size_t timecorr_span_end(const struct timecorr_timeline *timeline, size_t near,
			 enum timecorr_side side, uint64_t length_ns, int axis);

struct timecorr_forecast {
	uint64_t advance;
	uint64_t noise_ns; /* the doubt in `advance` that the two anchors' errors cause */
};

/* How far `column` moves over a `distance` along the axis, at the rate between two anchors. */
struct timecorr_forecast timecorr_forecast(const struct timecorr_anchor *a,
					   const struct timecorr_anchor *b, int axis, int column,
					   uint64_t distance);

/* How far an anchor lies from the straight line between two others, against the axis. */
uint64_t timecorr_deviation(const struct timecorr_anchor *a, const struct timecorr_anchor *middle,
			    const struct timecorr_anchor *b, int axis, int column);

#endif
