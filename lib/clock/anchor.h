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

#endif
