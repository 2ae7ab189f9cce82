/* One instant, seen on every clock. */
#ifndef TIMECORR_CLOCK_ANCHOR_H
#define TIMECORR_CLOCK_ANCHOR_H

#include <timecorr.h>

#include "clock/assumptions.h"

/* A column is a clock's index in an anchor. The order is that of the saved format. */
enum column {
	/* These have a rate of their own, so each draws its own curve against true time. */
	TICKS,
	RAW,
	MONO,
	PERF,
	/* MONO plus an offset that changes only at a step or a suspend. */
	BOOT,
	REAL,
	TAI,
	COLUMNS,
	CURVES = BOOT
};

/* The values are those of the saved format. */
enum anchor_flag {
	ANCHOR_DRIVES_CLOCKS = 1 << 0, /* the kernel computed its clocks from these ticks */
	ANCHOR_DISTRUSTED = 1 << 1,    /* it had stopped trusting them */
	ANCHOR_PERF_MEASURED = 1 << 2, /* the perf value is at a correlation or between two */
	/* What happened since the anchor before. */
	BREAK_COUNTER = 1 << 3, /* it jumped, or the machine slept */
	BREAK_BOOT = 1 << 4,    /* these three: the offset from MONO changed */
	BREAK_REAL = 1 << 5,
	BREAK_TAI = 1 << 6,
	BREAK_SEVERAL = 1 << 7, /* no one event explains them all */
	BREAKS = BREAK_COUNTER | BREAK_BOOT | BREAK_REAL | BREAK_TAI | BREAK_SEVERAL,
	ANCHOR_SPARSE = 1 << 8,      /* some of that time had no anchor for over 10 s */
	ANCHOR_UNCOVERED = 1 << 9,   /* no appended block covers that time */
	ANCHOR_PERF_FRESH = 1 << 10, /* in a block: the perf value is from a recent correlation */
	PERF_FLAGS = ANCHOR_PERF_MEASURED | ANCHOR_PERF_FRESH,
	ANCHOR_FLAGS = 0x7ff,
	INTERVAL_FLAGS = BREAKS | ANCHOR_SPARSE | ANCHOR_UNCOVERED,
	/*
	 * Other systems have one monotonic clock, which is both RAW and MONO. All the anchors of a
	 * timeline have the same of these, which are saved in the header.
	 */
	ANCHOR_WALL_SLEWED = 1 << 11, /* REAL is a curve, and the only one that is steered */
	ANCHOR_RAW_STEERED = 1 << 12, /* the monotonic clock is steered */
	WALL_STEP_SHIFT = 13, /* with the first, the bits from here hold REAL's step in ns */
	MOST_WALL_STEP_NS = 0x3fff,
	SYSTEM_FLAGS =
		ANCHOR_WALL_SLEWED | ANCHOR_RAW_STEERED | MOST_WALL_STEP_NS << WALL_STEP_SHIFT
};

/* The error of an offset whose clock the kernel refused to read. */
#define REFUSED UINT64_MAX

struct anchor {
	uint64_t value[COLUMNS];
	/*
	 * In ns. For a curve this is the error of its value, and for the others that of the offset
	 * from MONO. It is 0 for TICKS, which define the instant.
	 */
	uint64_t error[COLUMNS];
	uint64_t flags;
};

static inline enum timecorr_clock clock_of(int column)
{
	static const uint8_t clocks[COLUMNS] = {
		TIMECORR_TICKS,    TIMECORR_MONOTONIC_RAW, TIMECORR_MONOTONIC, TIMECORR_PERF,
		TIMECORR_BOOTTIME, TIMECORR_REALTIME,      TIMECORR_TAI,
	};

	return (enum timecorr_clock)clocks[column];
}

/* Negative for an unknown clock. */
static inline int column_of(enum timecorr_clock clock)
{
	/* Each entry is one more than its column, so that the gaps are 0. */
	static const uint8_t columns[TIMECORR_PERF + 1] = {
		[TIMECORR_TICKS] = TICKS + 1,    [TIMECORR_MONOTONIC_RAW] = RAW + 1,
		[TIMECORR_MONOTONIC] = MONO + 1, [TIMECORR_PERF] = PERF + 1,
		[TIMECORR_BOOTTIME] = BOOT + 1,  [TIMECORR_REALTIME] = REAL + 1,
		[TIMECORR_TAI] = TAI + 1,
	};

	return (unsigned)clock <= TIMECORR_PERF ? columns[clock] - 1 : -1;
}

/* The wall clocks are the ones that can be set, and so can go back. */
static inline bool is_wall(int column)
{
	return column == REAL || column == TAI;
}

static inline bool is_uncovered(const struct anchor *end)
{
	return end->flags & ANCHOR_UNCOVERED;
}

/* The curve that a column follows, on the system that an anchor is of. */
static inline int curve_of(const struct anchor *anchor, int column)
{
	if (column == TICKS || column == RAW || column == PERF ||
	    (column == REAL && anchor->flags & ANCHOR_WALL_SLEWED))
		return column;
	return anchor->flags & SYSTEM_FLAGS ? RAW : MONO;
}

/* The one curve whose rate a time daemon can change. */
static inline int steered_curve(const struct anchor *anchor)
{
	return curve_of(anchor, REAL);
}

/* The least that the counter must miss its forecast for a time by, to have jumped. */
static inline uint64_t least_jump(const struct anchor *anchor, uint64_t ns)
{
	return anchor->flags & ANCHOR_RAW_STEERED ? DRIFT_OVER(ns, MOST_SLEW_PPB)
						  : DRIFT_OVER(ns, LEAST_JUMP_PPB);
}

/* The breaks at which a column may jump against the raw clock; 0 if it never does. */
static inline unsigned break_of(int column)
{
	if (column >= CURVES)
		return (unsigned)BREAK_BOOT << (column - BOOT);
	/* The perf clock stops in most kinds of sleep, and runs on through others. */
	if (column == PERF)
		return BREAK_COUNTER | BREAK_BOOT;
	return column == TICKS ? BREAK_COUNTER : 0;
}

/* How far a column moved from `a` to `b`, modulo 2^64. */
static inline uint64_t advance(const struct anchor *a, const struct anchor *b, int column)
{
	return b->value[column] - a->value[column];
}

/* The size of a difference that is modulo 2^64. */
static inline uint64_t magnitude_of(uint64_t difference)
{
	return min_u64(difference, -difference);
}

/* By how much the offset between two columns was seen to move. */
static inline uint64_t offset_shift(const struct anchor *a, const struct anchor *b, int column,
				    int base)
{
	return magnitude_of(advance(a, b, column) - advance(a, b, base));
}

/* The most that a slewed wall clock gains in a time. Only macOS's moves in whole microseconds. */
static inline uint64_t most_wall_slew(const struct anchor *anchor, uint64_t ns)
{
	return (anchor->flags >> WALL_STEP_SHIFT & MOST_WALL_STEP_NS) >= NS_PER_US
		       ? DRIFT_OVER(ns, MACOS_SLEW_PPB)
		       : DRIFT_OVER(ns, WALL_SLEW_PPB);
}

/* Whether that is more than errors and slew explain, for two of MONO, BOOT, REAL and TAI. */
static inline bool offset_changed(const struct anchor *a, const struct anchor *b, int column,
				  int base)
{
	uint64_t errors = add_capped(a->error[column], b->error[column]);

	if (base != MONO)
		errors = SUM(errors, a->error[base], b->error[base]);
	if (column == REAL && b->flags & ANCHOR_WALL_SLEWED)
		errors = SUM(errors, a->error[MONO] + b->error[MONO],
			     most_wall_slew(b, magnitude_of(advance(a, b, base))));
	return offset_shift(a, b, column, base) > errors;
}

/* How far a curve moved against RAW, or against ticks where that is steered, modulo 2^64. */
static inline uint64_t gain_of(const struct anchor *a, const struct anchor *b, int curve,
			       uint64_t hz)
{
	uint64_t ticks = advance(a, b, TICKS), counted_ns;

	if (!(b->flags & ANCHOR_RAW_STEERED))
		return advance(a, b, curve) - advance(a, b, RAW);
	counted_ns = timecorr_muldiv(magnitude_of(ticks), NS_PER_S, hz);
	return advance(a, b, curve) - ((int64_t)ticks < 0 ? -counted_ns : counted_ns);
}

/* The error of a column against an axis, which is that of both. */
static inline uint64_t error_on(const struct anchor *anchor, int axis, int column)
{
	return add_capped(anchor->error[column], anchor->error[axis]);
}

/* Widens the errors of an anchor's offsets to cover those of one before it, which is dropped. */
static inline void absorb_offsets(struct anchor *kept, const struct anchor *dropped)
{
	for (int column = CURVES; column < COLUMNS; column++)
		if (curve_of(dropped, column) != column)
			kept->error[column] =
				max_u64(kept->error[column],
					add_capped(dropped->error[column],
						   offset_shift(dropped, kept, column, MONO)));
}

/* Gives a clock that the kernel refused the offset that it has in another anchor. */
static inline void carry_refused_offsets(struct anchor *anchor, const struct anchor *from)
{
	for (int column = CURVES; column < COLUMNS; column++)
		if (anchor->error[column] == REFUSED)
			anchor->value[column] = from->value[column] + advance(from, anchor, MONO);
}

/* forecast.c */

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
