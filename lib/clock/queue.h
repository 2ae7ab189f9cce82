/* The far end of the queue, and what thinning and the timeline both ask of anchors. */
#ifndef TIMECORR_CLOCK_QUEUE_H
#define TIMECORR_CLOCK_QUEUE_H

#include "clock/anchor.h"

struct queued;

/* The wall clocks are the ones that can be set, and so can go back. */
static inline bool is_wall(int column)
{
	return column == REAL || column == TAI;
}

static inline bool is_uncovered(const struct anchor *end)
{
	return end->flags & ANCHOR_UNCOVERED;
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

/* queue.c and thin.c */

/* This many anchors can wait before any is thinned. */
#define QUEUED_ANCHORS 4096

/* The clocks whose bends thinning follows, each against an axis. */
enum bend {
	BEND_RAW,     /* the raw clock, against ticks */
	BEND_STEERED, /* the steered clock, against the raw one */
	BEND_PERF,    /* correlations, against the raw clock */
	BENDS
};

/* What the anchors that were dropped just before a queued one have shown. */
struct thinned {
	uint64_t start_raw_ns;    /* of the anchor before them; 0 if there may be a break instead */
	uint64_t error[BENDS];    /* how far each clock lay from the line across them all */
	uint64_t longest_ns;      /* of their intervals */
	uint64_t largest_gain_ns; /* of the steered clock in one of those, beyond its noise */
};

/* The values that each clock had in a time of which no anchor is left. */
struct lost_history {
	uint64_t low[COLUMNS], high[COLUMNS];
};

/* Removes the oldest anchor, for one caller at a time. False if there is none. */
bool timecorr_queue_take(struct queued *queued, struct thinned *thinned);

/* Returns how often the queue has overflowed, which first takes some 900 breaks. */
unsigned timecorr_queue_lost(struct lost_history *lost);

/* Copies the newest anchor if it is still waiting, and returns its number, or else 0. */
unsigned timecorr_queue_peek(struct queued *queued);

/* thin.c sees one level of the queue as a window on consecutive anchors. */
#define LARGEST_BATCH 8
#define WINDOW_MARGIN 2

struct window {
	/* The batch starts at WINDOW_MARGIN. An anchor that is missing is NULL. */
	const struct queued *anchors[LARGEST_BATCH + 2 * WINDOW_MARGIN];
	const struct thinned *thinned[LARGEST_BATCH + 2 * WINDOW_MARGIN]; /* NULL for fresh ones */
};

/* Makes one interval of those at the start of a window, and returns how many they were. */
unsigned timecorr_thin(const struct window *window, struct queued *kept, struct thinned *merged);

#endif
