/* Finding the line along which a value converts. Nothing here changes the timeline. */
#ifndef TIMECORR_TIMELINE_ROUTE_H
#define TIMECORR_TIMELINE_ROUTE_H

#include "math/line.h"
#include "timeline/interpolation.h"

/* Two different columns of a timeline. */
struct timecorr_route {
	const struct timecorr_timeline *timeline;
	int from, to;
	uint64_t lookahead; /* values up to this far past the last anchor share one line */
};

/*
 * The line that holds a value. Every value in its range gets this same line. The cost is a binary
 * search, and one more for each break of the two clocks at which `from` stepped back across
 * `value`.
 */
struct timecorr_line timecorr_line_find(const struct timecorr_route *route, uint64_t value);

/*
 * The line across one interval. A break may have come at any time in its interval, so there each
 * side has a line: the clocks as they ran before the break (EARLIER), or after it (LATER).
 */
struct timecorr_line timecorr_line_within(const struct timecorr_route *route, size_t interval,
					  enum timecorr_side side, uint64_t value);

/* The line for a value before the first anchor (EARLIER) or after the last (LATER). */
struct timecorr_line timecorr_line_beyond(const struct timecorr_route *route,
					  enum timecorr_side side, uint64_t value);

static inline bool involves(const struct timecorr_route *route, int curve)
{
	return curve_of(route->from) == curve || curve_of(route->to) == curve;
}

/* Two clocks on one curve differ only by their offsets, so the curve's errors cancel. */
static inline bool one_curve(const struct timecorr_route *route)
{
	return curve_of(route->from) == curve_of(route->to);
}

/* What a coarse counter and rounding add to a bound. `by_formula` is for the kernel's perf time. */
uint64_t timecorr_quantisation_error(const struct timecorr_route *route, bool by_formula);

/* A distance on a column as ns. Ticks count at the stated frequency. */
static inline uint64_t column_ns(const struct timecorr_timeline *timeline, int column,
				 uint64_t distance)
{
	if (column != TICKS)
		return distance;
	return add_capped(timecorr_muldiv(distance, NS_PER_S, timeline->info.frequency_hz), 1);
}

/* A duration as a distance on a column. */
static inline uint64_t column_distance(const struct timecorr_timeline *timeline, int column,
				       uint64_t ns)
{
	return column == TICKS ? timecorr_muldiv(ns, timeline->info.frequency_hz, NS_PER_S) : ns;
}

#endif
