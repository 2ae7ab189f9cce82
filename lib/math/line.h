/* A straight line from one clock to another. It is what every conversion ends in. */
#ifndef TIMECORR_MATH_LINE_H
#define TIMECORR_MATH_LINE_H

#include <stdbool.h>

#include "math/wide.h"

/* A value from `first` to `last` converts to start + (value - first) * scale, rounded down. */
struct line {
	uint64_t first, last;
	struct wide start; /* whole and fraction */
	struct scale scale;
	uint64_t error_ns; /* the bound of every result */
	bool estimated;
	bool tapers; /* results near an anchor have a smaller bound, which is yet to be applied */
	bool ahead;  /* it is the one line of a cursor's lookahead, with the bound of the furthest
			value */
	/* These three are for the timeline's lookups with added clocks. */
	uint32_t lifetime;   /* ticks until the clock may show these values again; 0 for never */
	uint32_t generation; /* 1 + the counter generation of its ticks; 0 if that is in doubt */
	uint32_t ordinal;    /* how many anchors and samples come before it */
};

static inline bool line_holds(const struct line *line, uint64_t value)
{
	return line->first <= value && value <= line->last;
}

static inline struct wide line_at(const struct line *line, uint64_t value)
{
	struct wide sum = scale_apply(line->scale, value - line->first);

	sum.low += line->start.low;
	sum.high += line->start.high + (sum.low < line->start.low);
	return sum;
}

/* Narrows the range without changing any result. */
static inline void line_clip(struct line *line, uint64_t first, uint64_t last)
{
	if (first > line->first) {
		line->start = line_at(line, first);
		line->first = first;
	}
	line->last = min_u64(line->last, last);
}

/*
 * Draws a line, whose range and bound are set, through (x, y) with the slope rise / run, or flat if
 * `run` is 0. The range is cut where results would leave 64 bits, and the side that holds `value`
 * is kept. It does nothing if `value` is out of the range, as the caller needs only that.
 */
void timecorr_line_draw(struct line *line, uint64_t x, uint64_t y, uint64_t run, uint64_t rise,
			uint64_t value);

#endif
