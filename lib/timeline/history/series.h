/*
 * A series is the samples of one added clock, in the order of time. A run is those between two
 * breaks, and within one both ticks and values rise. A gap is the time between two samples. A
 * sample is quick or slow by its half-width: half of the time between its two tick reads. Samples
 * square if rates in the clock's band can explain them all. The bend is how far a clock whose rate
 * stays in its band can leave the straight line across a gap.
 */
#ifndef TIMECORR_TIMELINE_SERIES_H
#define TIMECORR_TIMELINE_SERIES_H

#include "timeline/history/history.h"

#define MOST_ADDED (TIMECORR_ADDED_LAST - TIMECORR_ADDED_FIRST + 1)
#define PLACES_IN_ROUTE (COLUMNS + MOST_ADDED)
/* A search for a quicker sample passes no more than this many. */
#define MOST_NEIGHBOURS 64

/* Rates are against ticks, and this one is the nominal rate. */
#define UNIT_RATE (UINT64_C(1) << 40)

/* The two ends of a conversion. */
enum axis {
	ON_TICKS,
	ON_VALUES,
	AXES
};

/*
 * What samples prove: at some time the rate was at least the first of these, and at some time at
 * most the second. The first is the greater once the rate has been seen to wander.
 */
struct rates_seen {
	uint64_t at_least, at_most;
};

struct sample {
	uint64_t at[AXES];   /* the middle of the two tick reads, and the value */
	uint64_t half_ticks; /* from that middle to either read */
	uint64_t raw_ns;     /* of the second read, and never 0; it tells a reader the generation */
	uint64_t revision;   /* as an entry's on the live timeline; it rises along a series */
	unsigned counter_generation : 31;
	unsigned broke : 1; /* it was found not to square with those before it */
	uint32_t holes;     /* how many stretches that no block covers lie before it */
	bool firm; /* it broke beside samples that were thinned or saved: no new rate undoes that */

	/* These two are of its run, up to itself. */
	uint32_t run_start;
	struct rates_seen seen;

	/*
	 * The values that the clock can have shown in the last few gaps up to this sample: as many
	 * gaps as the lowest set bit of the sample's number, counted from 1. That is a Fenwick
	 * tree, by which a search passes over all the runs that do not hold its value.
	 */
	struct range shown;
};

/* The range of each axis over runs that had to be dropped, of which the first began at `raw_ns`. */
struct dropped {
	uint64_t raw_ns; /* 0 if there are none */
	uint64_t low[AXES], high[AXES];
	uint64_t revision; /* the highest of their samples on the live timeline; it is not saved */
};

/* What the samples have taught. A reader learns it all again, with the rate as a hint. */
struct learnt {
	uint64_t hz;        /* 0 unless the samples have overruled the spec's, or it has none */
	uint64_t divisor;   /* the greatest that all gaps within runs have in common, in values */
	bool from_one_gap;  /* that divisor is a whole gap, so it says little of the step */
	uint64_t most_step; /* no step is larger, be it a whole number of counts or not; or 0 */
	bool scatters;      /* samples have strayed as only a step with a fraction explains */
	bool confirmed;     /* a run has been long enough to tell that the nominal rate is right */
	bool went_back;     /* a sample has had a lower value than the one before */
	unsigned lessons;   /* how often a new rate or step has had all samples judged again */
	size_t longest_run; /* in gaps */
};

struct series {
	struct timecorr_clock_spec spec;
	struct learnt learnt;
	struct dropped dropped;
	/* Learning starts from this, which blocks gave in place of dropped samples, or 0. */
	uint64_t told_divisor;
	size_t count, capacity;
	size_t waiting; /* an append has put this many more after them, in no order */
	struct sample samples[];
};

/* What a clock's spec and samples allow it to do, against one timeline's ticks. */
struct limits {
	const struct timecorr_timeline *timeline;
	uint64_t hz, tick_hz;
	uint64_t band;                  /* with the raw clock's own against the ticks */
	struct rates_seen stated;       /* what `hz` alone tells */
	uint64_t slowest, fastest;      /* of any rate that `hz` and the band allow */
	uint64_t bend;                  /* for each tick of a gap, in units of 2^-64 */
	uint64_t steps_ns, steps_ticks; /* one step of the clock, and one of the counter */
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

static inline size_t added_count(const struct timecorr_timeline *timeline)
{
	return atomic_load_explicit((const atomic_size_t *)&timeline->added_count,
				    memory_order_acquire);
}

/* NULL if the timeline has no such added clock. */
static inline struct series *series_at(const struct timecorr_timeline *timeline, int place)
{
	size_t index = (size_t)(place - COLUMNS);

	return index < timeline->added_count ? timeline->added[index] : NULL;
}

static inline size_t series_size(size_t capacity)
{
	return sizeof(struct series) + capacity * sizeof(struct sample);
}

/* The nominal rate, or 0 if there is none yet. */
static inline uint64_t series_hz(const struct series *series)
{
	return series->learnt.hz ? series->learnt.hz : series->spec.hz;
}

/* Whether all that tells the step is one difference between values. */
static inline bool guesses_step(const struct series *series)
{
	return series->spec.step == 0 && series->learnt.from_one_gap;
}

/*
 * The counts in one wrap of a narrow counter, or 0. Its samples hold values that are extended from
 * WRAP_ORIGIN, which leaves room on both sides. A counter of 63 bits is taken never to wrap.
 */
#define WRAP_ORIGIN (UINT64_C(1) << 62)
static inline uint64_t series_wrap(const struct series *series)
{
	return series->spec.bits - 1 < 62 ? UINT64_C(1) << series->spec.bits : 0;
}

/* The first number from `lowest` on that a counter with this wrap shows as `value`. */
static inline uint64_t unwrap(uint64_t wrap, uint64_t value, uint64_t lowest)
{
	return lowest + ((value - lowest) & (wrap - 1));
}

static inline struct range join_ranges(struct range a, struct range b)
{
	return (struct range){ min_u64(a.first, b.first), max_u64(a.last, b.last) };
}

/* The doubt in the ticks between two samples: their brackets, and where in a step each fell. */
static inline uint64_t pair_errors(const struct limits *limits, const struct sample *a,
				   const struct sample *b)
{
	return SUM(a->half_ticks, b->half_ticks, limits->steps_ticks);
}

static inline bool sample_precedes(const struct sample *a, const struct sample *b)
{
	return a->counter_generation != b->counter_generation
		       ? a->counter_generation < b->counter_generation
		       : a->at[ON_TICKS] < b->at[ON_TICKS];
}

/* spec.c */

/* Copies a spec with zeroes after its name, or fails: -EINVAL; -EEXIST for a built-in name. */
int timecorr_spec_copy(struct timecorr_clock_spec *copy, const struct timecorr_clock_spec *spec);
bool timecorr_spec_is_named(const struct timecorr_clock_spec *spec, const char *name);

/* Joins the hints that two callers gave for one name, and returns whether `held` has changed. */
bool timecorr_spec_join(struct timecorr_clock_spec *held, const struct timecorr_clock_spec *other);

/* The place of a built-in or added clock, or -1. */
int timecorr_place_named(const struct timecorr_timeline *timeline, const char *name);
struct timecorr_clock_spec timecorr_column_spec(int column, uint64_t tick_hz);

struct limits timecorr_limits_of(const struct timecorr_timeline *timeline,
				 const struct series *series);

/* series.c */

/*
 * The ns that the machine may have slept between two raw times; 1 if only the counter broke, and 0
 * if neither happened.
 */
uint64_t timecorr_sleep_between(const struct timecorr_timeline *timeline, uint64_t first_raw_ns,
				uint64_t last_raw_ns);

/* Whether a suspend or a break of the counter may lie between two samples. */
bool timecorr_sleep_parts(const struct timecorr_timeline *timeline, const struct sample *a,
			  const struct sample *b);

/* How many ticks the clock can be from the line between two samples of a run, steps aside. */
uint64_t timecorr_gap_error(const struct limits *limits, const struct sample *a,
			    const struct sample *b);

/* How far one axis can have moved between two neighbouring samples, on either side of a break. */
uint64_t timecorr_gap_reach(const struct limits *limits, const struct sample *a,
			    const struct sample *b, int axis);

/*
 * An edge of the run that ends with sample `last`: the sample from which an extrapolation beyond
 * one end has the least bound. It is that end itself, unless a much quicker sample is near.
 */
size_t timecorr_run_edge(const struct limits *limits, const struct series *series, size_t last,
			 enum side side);

/* How many samples precede this one. */
size_t timecorr_series_search(const struct series *series, const struct sample *sample);

/*
 * Two samples give a lowest and a highest mean rate between them, which narrow `seen`. They square
 * with the run if one band can still hold all that was seen.
 */
bool timecorr_samples_square(const struct limits *limits, struct rates_seen *seen,
			     const struct sample *earlier, const struct sample *later);

/* Sets `shown` in the samples from `first` on. */
void timecorr_series_index(const struct limits *limits, struct series *series, size_t first);

/* The values that the clock can have shown in the gaps that end at samples `first` to `last`. */
struct range timecorr_series_shown(const struct limits *limits, const struct series *series,
				   size_t first, size_t last);

/* As timecorr_series_push(), but by the limits as they stand, and for an extended value. */
bool timecorr_series_place(const struct limits *limits, struct series *series,
			   struct sample sample);

/* learn.c */

/* Whether the samples have borne the nominal rate out, or at least have not spoken against it. */
bool timecorr_series_has_rate(const struct series *series);

/*
 * Adds a sample that precedes none, and returns whether it shows a new break. It needs room. If it
 * teaches another rate or step, `limits` follow, and the earlier samples may change.
 */
bool timecorr_series_push(struct limits *limits, struct series *series, struct sample sample);

#endif
