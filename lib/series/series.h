/*
 * A series is the samples of one added clock, in the order of time. A run is those between two
 * breaks, and within one both ticks and values rise. A gap is the time between two samples. A
 * sample is quick or slow by its half-width: half of the time between its two tick reads. The bend
 * is how far a clock whose rate stays in its band can leave the straight line across a gap.
 *
 * This folder is plain arithmetic on samples: nothing here reads a clock or takes a lock.
 */
#ifndef TIMECORR_SERIES_SERIES_H
#define TIMECORR_SERIES_SERIES_H

#include "timeline/route.h"

#define MOST_ADDED (TIMECORR_ADDED_LAST - TIMECORR_ADDED_FIRST + 1)
/* A search for a quicker sample passes no more than this many. */
#define MOST_NEIGHBOURS 64

/* Rates are against ticks, and this one is the nominal rate. */
#define UNIT_RATE (UINT64_C(1) << 40)

/* The two ends of a conversion. */
enum timecorr_axis {
	ON_TICKS,
	ON_VALUES,
	AXES
};

/*
 * What samples prove: at some time the rate was at least the first of these, and at some time at
 * most the second. The first is the greater once the rate has been seen to wander.
 */
struct timecorr_rates_seen {
	uint64_t at_least, at_most;
};

struct timecorr_sample {
	uint64_t at[AXES];   /* the middle of the two tick reads, and the value */
	uint64_t half_ticks; /* from that middle to either read */
	uint64_t raw_ns;     /* of the second read, and never 0; it tells a reader the generation */
	uint64_t revision;   /* as an entry's on the live timeline; it rises along a series */
	unsigned counter_generation : 31;
	unsigned broke : 1; /* it was found not to square with those before it */

	/* These two are of its run, up to itself. */
	uint32_t run_start;
	struct timecorr_rates_seen seen;
};

/* The range of each axis over runs that had to be dropped, of which the first began at `raw_ns`. */
struct timecorr_dropped {
	uint64_t raw_ns; /* 0 if there are none */
	uint64_t low[AXES], high[AXES];
	uint64_t revision; /* the highest of their samples on the live timeline; it is not saved */
};

struct timecorr_series {
	struct timecorr_clock_spec spec;
	struct timecorr_dropped dropped;
	size_t count, capacity;
	size_t waiting; /* an append has put this many more after them, in no order */
	struct timecorr_sample samples[];
};

/* What a clock's spec comes to against one timeline's ticks. */
struct timecorr_limits {
	uint64_t hz, tick_hz;
	uint64_t band;                     /* with the raw clock's own against the ticks */
	struct timecorr_rates_seen stated; /* what the spec alone tells */
	uint64_t slowest, fastest;         /* of any rate that the spec allows */
	uint64_t bend;                     /* for each tick of a gap, in units of 2^-64 */
	uint64_t steps_ns, steps_ticks;    /* one step of the clock, and one of the counter */
};

/*
 * A route names each of its clocks by a place: a built-in clock's column, or COLUMNS plus an added
 * clock's index. An unknown clock's is negative.
 */
static inline int place_of(enum timecorr_clock clock)
{
	unsigned added = (unsigned)clock - TIMECORR_ADDED_FIRST;

	return added < MOST_ADDED ? COLUMNS + (int)added : column_of(clock);
}

static inline bool is_added(int place)
{
	return place >= COLUMNS;
}

static inline enum timecorr_clock clock_at(int place)
{
	return is_added(place) ? (enum timecorr_clock)(TIMECORR_ADDED_FIRST + place - COLUMNS)
			       : clock_of(place);
}

static inline bool has_added_clock(const struct timecorr_route *route)
{
	return is_added(route->from) || is_added(route->to);
}

/* NULL if the timeline has no such added clock. */
static inline struct timecorr_series *series_at(const struct timecorr_timeline *timeline, int place)
{
	size_t index = (size_t)(place - COLUMNS);

	return index < timeline->added_count ? timeline->added[index] : NULL;
}

/* The part of a route that the anchors convert, between ticks and a built-in clock. */
static inline struct timecorr_route anchored_part(const struct timecorr_route *route)
{
	struct timecorr_route part = *route;

	part.from = is_added(route->from) ? TICKS : route->from;
	part.to = is_added(route->to) ? TICKS : route->to;
	return part;
}

static inline size_t series_size(size_t capacity)
{
	return sizeof(struct timecorr_series) + capacity * sizeof(struct timecorr_sample);
}

static inline bool sample_precedes(const struct timecorr_sample *a, const struct timecorr_sample *b)
{
	return a->counter_generation != b->counter_generation
		       ? a->counter_generation < b->counter_generation
		       : a->at[ON_TICKS] < b->at[ON_TICKS];
}

/* spec.c */

/* Copies a spec with zeroes after its name, or fails: -EINVAL; -EEXIST for a built-in name. */
int timecorr_spec_copy(struct timecorr_clock_spec *copy, const struct timecorr_clock_spec *spec);
bool timecorr_spec_is_named(const struct timecorr_clock_spec *spec, const char *name);
bool timecorr_specs_agree(const struct timecorr_clock_spec *a, const struct timecorr_clock_spec *b);

/* The place of a built-in or added clock, or -1. */
int timecorr_place_named(const struct timecorr_timeline *timeline, const char *name);
struct timecorr_clock_spec timecorr_column_spec(int column, uint64_t tick_hz);

struct timecorr_limits timecorr_limits_of(const struct timecorr_timeline *timeline,
					  const struct timecorr_clock_spec *spec);

/* series.c */

/* How many ticks the clock can be from the line between two samples of a run, steps aside. */
uint64_t timecorr_gap_error(const struct timecorr_limits *limits, const struct timecorr_sample *a,
			    const struct timecorr_sample *b);

/* How far one axis can have moved between two neighbouring samples, on either side of a break. */
uint64_t timecorr_gap_reach(const struct timecorr_limits *limits, const struct timecorr_sample *a,
			    const struct timecorr_sample *b, int axis);

/*
 * An edge of the run that ends with sample `last`: the sample from which an extrapolation beyond
 * one end has the least bound. It is that end itself, unless a much quicker sample is near.
 */
size_t timecorr_run_edge(const struct timecorr_limits *limits, const struct timecorr_series *series,
			 size_t last, enum timecorr_side side);

/* How many samples precede this one. */
size_t timecorr_series_search(const struct timecorr_series *series,
			      const struct timecorr_sample *sample);

/* Adds a sample that precedes none, and returns whether it shows a new break. It needs room. */
bool timecorr_series_push(const struct timecorr_limits *limits, struct timecorr_series *series,
			  struct timecorr_sample sample);

/* thin.c */

/* Copies a series with no more than `most` samples, which is at least 24. */
void timecorr_series_thin(const struct timecorr_limits *limits, struct timecorr_series *copy,
			  const struct timecorr_series *series, size_t most);

/* Widens the ranges of dropped runs by those of another copy of the clock. */
void timecorr_dropped_join(struct timecorr_dropped *dropped, const struct timecorr_dropped *other);

/* lookup.c */

/* As timecorr_line_find(), from one axis of a series with a sample to the other. */
struct timecorr_line timecorr_series_line(const struct timecorr_timeline *timeline,
					  const struct timecorr_series *series, int from,
					  uint64_t value);

/* Narrows a line to the values whose results lie from `low` to `high`. There must be one. */
void timecorr_line_keep(struct timecorr_line *line, uint64_t low, uint64_t high);

/* compose.c */

/* Fails with -ENODATA unless each added clock of the route has a sample. */
int timecorr_added_check(const struct timecorr_route *route);

/* As timecorr_line_find(), for a route with an added clock that has passed that check. */
struct timecorr_line timecorr_added_line_find(const struct timecorr_route *route, uint64_t value);

#endif
