/* The line between two clocks over one interval or beyond an end, with its bound. */
#ifndef TIMECORR_TIMELINE_LEG_H
#define TIMECORR_TIMELINE_LEG_H

#include "timeline/chord.h"
#include "timeline/slack.h"

/* Two different columns of a timeline. */
struct timecorr_route {
	const struct timecorr_timeline *timeline;
	int from, to;
};

struct timecorr_leg {
	struct timecorr_chord chord;
	uint64_t first, last; /* the values that it may name */
	uint64_t error_ns;
	bool estimated;
};

/*
 * A break may have happened at any time in its interval, so there each side gives a leg: the
 * whole interval as if the break had come at the very end (EARLIER) or start (LATER). Elsewhere
 * both sides give the same.
 */
struct timecorr_leg timecorr_leg_within(const struct timecorr_route *route, size_t interval,
					enum timecorr_side side);

/* For a value before the first anchor (EARLIER) or after the last, and those about as far. */
struct timecorr_leg timecorr_leg_beyond(const struct timecorr_route *route, enum timecorr_side side,
					uint64_t value);

/* A distance on a column as ns. Ticks count at the stated frequency. */
uint64_t timecorr_column_ns(const struct timecorr_timeline *timeline, int column,
			    uint64_t distance);

#endif
