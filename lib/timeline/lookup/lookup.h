/* Finding the line along which a value converts. Nothing here changes the timeline. */
#ifndef TIMECORR_TIMELINE_LOOKUP_H
#define TIMECORR_TIMELINE_LOOKUP_H

#include "math/line.h"
#include "timeline/history/series.h"

/* Two different columns of a timeline. */
struct route {
	const struct timecorr_timeline *timeline;
	int from, to;
	uint64_t lookahead; /* values up to this far past the last anchor share one line */
};

/* How the bound of a line across an interval narrows towards each of its two anchors. */
struct taper {
	struct taper_end {
		uint64_t value;   /* the anchor's own */
		uint64_t extent;  /* nearer values narrow: 0 for none, 1 for the anchor's alone */
		uint64_t own_ns;  /* the bound of the anchor's value */
		uint64_t near_ns; /* the least bound of the values near the anchor */
	} ends[2];
	struct scale growth; /* what each unit of distance adds to `near_ns` */
	bool own_estimated[2], near_estimated;
};

/*
 * The line that holds a value. Every value in its range gets this same line. The cost is a binary
 * search, and one more for each break of the two clocks at which `from` stepped back across
 * `value`. Ticks of a known `generation`, which is as a line's, meet only that one's anchors.
 */
struct line timecorr_line_find(const struct route *route, uint32_t generation, uint64_t value);

/* The same, but a line that tapers is left whole, and `taper` is set for timecorr_taper_apply(). */
struct line timecorr_line_find_whole(const struct route *route, uint32_t generation, uint64_t value,
				     struct taper *taper);

/* Sets the taper for a line of timecorr_line_within(), and returns whether it narrows anything. */
bool timecorr_taper_find(const struct route *route, size_t interval, enum side side,
			 const struct line *line, struct taper *taper);

/* Cuts a line down to the values that share the bound of this one, and gives it that bound. */
void timecorr_taper_apply(const struct taper *taper, uint64_t value, struct line *line);

/*
 * The line across one interval. A break may have come at any time in its interval, so there each
 * side has a line: the clocks as they ran before the break (EARLIER), or after it (LATER).
 */
struct line timecorr_line_within(const struct route *route, size_t interval, enum side side,
				 uint64_t value);

/* The line for a value before the first anchor (EARLIER) or after the last (LATER). */
struct line timecorr_line_beyond(const struct route *route, enum side side, uint64_t value);

/* Whether either clock may jump in the interval that ends at this anchor. */
static inline bool breaks_route(const struct route *route, const struct anchor *end)
{
	return end->flags & (break_of(route->from) | break_of(route->to));
}

static inline bool has_added_clock(const struct route *route)
{
	return is_added(route->from) || is_added(route->to);
}

/* The part of a route that the anchors convert, between ticks and a built-in clock. */
static inline struct route anchored_part(const struct route *route)
{
	struct route part = *route;

	part.from = is_added(route->from) ? TICKS : route->from;
	part.to = is_added(route->to) ? TICKS : route->to;
	return part;
}

/* The terms that the bounds of bound.c, beyond.c and taper.c have in common. */

static inline bool involves(const struct route *route, int column)
{
	return route->from == column || route->to == column;
}

/* Two clocks on one curve differ only by their offsets, so the curve's errors cancel. */
static inline bool one_curve(const struct route *route, const struct anchor *anchor)
{
	return curve_of(anchor, route->from) == curve_of(anchor, route->to);
}

/* Whether a daemon can change the rate of the one clock against the other. */
static inline bool is_steered(const struct route *route, const struct anchor *anchor)
{
	return (curve_of(anchor, route->from) == steered_curve(anchor)) !=
	       (curve_of(anchor, route->to) == steered_curve(anchor));
}

/*
 * The clocks move on while the counter stands still, which costs one step of it, or two steps if
 * the result is in ticks. Rounding the result costs 1 ns. The kernel's formula makes perf time of
 * the ticks themselves, so only the rounding remains.
 */
static inline uint64_t quantisation_error(const struct route *route, uint64_t resolution,
					  bool by_formula)
{
	if (route->from == TICKS && route->to == PERF && by_formula)
		return 1;
	return add_capped(resolution, route->to == TICKS ? add_capped(resolution, 1) : 1);
}

/* The error in the offset of BOOT, REAL or TAI from MONO, anywhere between two anchors. */
static inline uint64_t offset_error(const struct anchor *a, const struct anchor *b, int column)
{
	uint64_t error = max_u64(a->error[column], b->error[column]);

	/* The order of several events is unknown, and so is every offset between them. */
	if (b->flags & BREAK_SEVERAL)
		return SUM(error, offset_shift(a, b, BOOT, MONO), offset_shift(a, b, REAL, BOOT),
			   offset_shift(a, b, TAI, BOOT));
	/* A wall clock that is a curve has no offset, but reads up to half a step off it. */
	if (curve_of(b, column) == column)
		return (b->flags >> WALL_STEP_SHIFT) / 2;
	/* A shift too small to be a break may still have been a step. */
	return b->flags & break_of(column) ? error
					   : add_capped(error, offset_shift(a, b, column, MONO));
}

static inline uint64_t curve_errors(const struct route *route, const struct anchor *anchor)
{
	if (one_curve(route, anchor))
		return 0;
	return add_capped(anchor->error[curve_of(anchor, route->from)],
			  anchor->error[curve_of(anchor, route->to)]);
}

/*
 * The bound of an anchor's own value. The curves' errors count twice, since an error in `from` is
 * scaled by a slope that is below 2.
 */
static inline uint64_t anchor_bound(const struct route *route, const struct anchor *anchor,
				    uint64_t resolution)
{
	uint64_t curves = curve_errors(route, anchor);
	uint64_t offsets = add_capped(route->from >= CURVES ? anchor->error[route->from] : 0,
				      route->to >= CURVES ? anchor->error[route->to] : 0);

	return SUM(curves, curves, offsets,
		   one_curve(route, anchor) ? 0 : quantisation_error(route, resolution, false));
}

/* Whether results between two anchors are estimates, if the later one has these flags. */
bool timecorr_is_estimated(const struct route *route, const struct anchor *a,
			   const struct anchor *b, uint64_t flags);

/* search.c: what the lookup among anchors shares with the one among an added clock's samples. */

/* A value within this of an end is also extrapolated, even if another line holds it too. */
#define NEAR_END_S 10

/*
 * Returns whether a value lies from `first` to `last`, and narrows `alike`, which holds the value,
 * to the values for which the answer is the same.
 */
bool timecorr_narrow(struct range *alike, uint64_t value, uint64_t first, uint64_t last);

/* The most by which the results of two lines differ, over values that both hold. */
uint64_t timecorr_lines_apart(const struct line *a, const struct line *b, struct range values);

/* run.c */

/* How well an instant matches a value. The best wins, and of those the latest. */
enum match {
	NOT_FOUND,
	OUTSIDE,  /* before the first sample, or after the timeline's end */
	IN_BREAK, /* extrapolated into the gap between two runs */
	BETWEEN,  /* the same, and the two samples of that gap enclose the value */
	SHOWN     /* within a run, or between the last sample and the timeline's end */
};

struct series_lookup {
	struct limits limits;
	const struct series *series;
	int from, to;
	uint64_t value;
	struct sample ends[2]; /* the timeline's start and end, as if they were samples */
	struct range alike;    /* every value in this range would have met the same lines */
	size_t skipped;        /* the sample after the latest break that jumped over the value */
	enum match match;
	struct line line;
};

static inline uint64_t hz_of(const struct series_lookup *lookup, int axis)
{
	return axis == ON_TICKS ? lookup->limits.tick_hz : lookup->limits.hz;
}

static inline uint64_t result_ns(const struct series_lookup *lookup, uint64_t distance)
{
	return add_capped(timecorr_muldiv(distance, NS_PER_S, hz_of(lookup, lookup->to)), 1);
}

/* The bound of a result whose ticks are this far off. */
uint64_t timecorr_series_bound_ns(const struct series_lookup *lookup, uint64_t error_ticks);

/* The line of the run that ends with sample `last`, however far the value is from it. */
struct line timecorr_run_line(const struct series_lookup *lookup, size_t last);

/* Narrows a line to the values whose results lie from `low` to `high`. There must be one. */
void timecorr_line_keep(struct line *line, uint64_t low, uint64_t high);

/* series_search.c */

/*
 * As timecorr_line_find(), from one axis of a series to the other. The series must have a sample.
 * A narrow counter's results are still extended.
 */
struct line timecorr_series_line(const struct timecorr_timeline *timeline,
				 const struct series *series, int from, uint32_t generation,
				 uint64_t value);

/* compose.c */

/* Fails with -ENODATA unless each added clock of the route has a sample. */
int timecorr_added_check(const struct route *route);

/* As timecorr_line_find(), for a route with an added clock that has passed that check. */
struct line timecorr_added_line_find(const struct route *route, uint64_t value);

/* array.c: converting many values. */

struct job {
	struct route route;
	const uint64_t *values;
	uint64_t *results;
	size_t count;
	uint64_t low, high; /* no value lies outside these */

	/* Every line from `low` to `high`, where that pays. */
	struct line *table;
	struct taper *tapers; /* one for each line, set where that tapers */
	size_t capacity, lines;

	uint64_t error_ns;
	bool estimated;
};

/* Finds the values' range, and tries to allocate `table` for the caller to free. Needs no lock. */
void timecorr_job_prepare(struct job *job);

/* Fills the table. If that succeeds, running the job no longer reads the timeline. */
bool timecorr_job_tabulate(struct job *job);

void timecorr_job_run(struct job *job);

#endif
