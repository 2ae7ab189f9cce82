/* What two anchors tell of a third. */
#ifndef TIMECORR_CLOCK_FORECAST_H
#define TIMECORR_CLOCK_FORECAST_H

#include "clock/anchor.h"

/* The least that the counter must miss its forecast for a time by, to have jumped. */
static inline uint64_t least_jump(const struct anchor *anchor, uint64_t ns)
{
	return anchor->flags & ANCHOR_RAW_STEERED ? DRIFT_OVER(ns, MOST_SLEW_PPB)
						  : DRIFT_OVER(ns, LEAST_JUMP_PPB);
}

/* The error of a column against an axis, which is that of both. */
static inline uint64_t error_on(const struct anchor *anchor, int axis, int column)
{
	return add_capped(anchor->error[column], anchor->error[axis]);
}

struct forecast {
	uint64_t advance;
	uint64_t noise_ns; /* the doubt in `advance` that the two anchors' errors cause */
};

/* How far `column` moves over a `distance` along the axis, at the rate between two anchors. */
struct forecast timecorr_forecast(const struct anchor *a, const struct anchor *b, int axis,
				  int column, uint64_t distance);

/* How far an anchor lies from the straight line between two others, against the axis. */
uint64_t timecorr_deviation(const struct anchor *a, const struct anchor *middle,
			    const struct anchor *b, int axis, int column);

#endif
