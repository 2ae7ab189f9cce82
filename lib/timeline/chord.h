/* Straight lines from one clock to another. */
#ifndef TIMECORR_TIMELINE_CHORD_H
#define TIMECORR_TIMELINE_CHORD_H

#include <stdbool.h>

#include "math/wide.h"

/* Through (x, y), rising by `rise` over `run`. Flat if `run` is 0. */
struct timecorr_chord {
	uint64_t x, y, run, rise;
};

/* Values from `first` to `last` that convert along one line, with one bound. */
struct timecorr_piece {
	uint64_t first, last;
	struct timecorr_wide start; /* the result at `first`, with its fraction */
	struct timecorr_scale scale;
	uint64_t error_ns;
	bool estimated;
};

/*
 * The part of a chord from `first` to `last`, which hold `value`. It is cut short where results
 * would leave 64 bits; if that of `value` does, it is the saturated part beyond.
 */
struct timecorr_piece timecorr_chord_piece(const struct timecorr_chord *chord, uint64_t first,
					   uint64_t last, uint64_t value, uint64_t error_ns);

static inline bool piece_holds(const struct timecorr_piece *piece, uint64_t value)
{
	return value - piece->first <= piece->last - piece->first;
}

static inline struct timecorr_wide piece_at(const struct timecorr_piece *piece, uint64_t value)
{
	struct timecorr_wide sum = scale_apply(piece->scale, value - piece->first);

	sum.low += piece->start.low;
	sum.high += piece->start.high + (sum.low < piece->start.low);
	return sum;
}

/* Narrows a piece without changing any result. */
static inline void piece_clip(struct timecorr_piece *piece, uint64_t first, uint64_t last)
{
	if (first > piece->first) {
		piece->start = piece_at(piece, first);
		piece->first = first;
	}
	piece->last = min_u64(piece->last, last);
}

#endif
