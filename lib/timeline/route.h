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

/* How the bound of a line across an interval narrows towards each of its two anchors. */
struct timecorr_taper {
	struct timecorr_taper_end {
		uint64_t value,
			reach; /* nearer values narrow; a reach of 1 is the anchor's alone */
		uint64_t own_ns, near_ns; /* the bound of that value, and the least of the others */
	} ends[2];
	struct timecorr_scale growth; /* what each unit of distance adds to that */
	bool own_estimated[2], near_estimated;
};

/*
 * The line that holds a value. Every value in its range gets this same line. The cost is a binary
 * search, and one more for each break of the two clocks at which `from` stepped back across
 * `value`.
 */
struct timecorr_line timecorr_line_find(const struct timecorr_route *route, uint64_t value);

/* The same, but a line that tapers is left whole, and `taper` is set for timecorr_taper_apply(). */
struct timecorr_line timecorr_line_find_whole(const struct timecorr_route *route, uint64_t value,
					      struct timecorr_taper *taper);

/* Sets the taper for a line of timecorr_line_within(), and returns whether it narrows anything. */
bool timecorr_taper_find(const struct timecorr_route *route, size_t interval,
			 enum timecorr_side side, const struct timecorr_line *line,
			 struct timecorr_taper *taper);

/* Cuts a line down to the values that share the bound of this one, and gives it that bound. */
void timecorr_taper_apply(const struct timecorr_taper *taper, uint64_t value,
			  struct timecorr_line *line);

/*
 * The line across one interval. A break may have come at any time in its interval, so there each
 * side has a line: the clocks as they ran before the break (EARLIER), or after it (LATER).
 */
struct timecorr_line timecorr_line_within(const struct timecorr_route *route, size_t interval,
					  enum timecorr_side side, uint64_t value);

/* The line for a value before the first anchor (EARLIER) or after the last (LATER). */
struct timecorr_line timecorr_line_beyond(const struct timecorr_route *route,
					  enum timecorr_side side, uint64_t value);

/* Whether either clock may jump in the interval that ends at this anchor. */
static inline bool breaks_route(const struct timecorr_route *route,
				const struct timecorr_anchor *end)
{
	return end->flags & (break_of(route->from) | break_of(route->to));
}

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
