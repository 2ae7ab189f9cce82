/* The newest anchor and the clocks' present rates, from which timecorr_now() draws its lines. */
#ifndef TIMECORR_LIVE_RATES_H
#define TIMECORR_LIVE_RATES_H

#include "timeline/anchor.h"

/* Rates are in ns per tick, shifted left by this. The inline code knows it too. */
#define MULT_SHIFT 32

/* RAW and the steered curve at some ticks. */
struct timecorr_mark {
	uint64_t ticks, ns[2];
};

/* Every member is 64 bits wide, so that a latch can hold it. */
struct timecorr_rates {
	struct timecorr_anchor anchor;
	uint64_t
		length_ticks; /* how long after the anchor the rates may be relied on; 0 at first */
	uint64_t mult[2];     /* of RAW and the steered curve */
	uint64_t measured_ticks;              /* the length over which they were measured */
	struct timecorr_mark base, next_base; /* where that length starts, now and next */
	uint64_t generation;                  /* of the process that took the anchor */
	uint64_t doubtful;   /* the rates changed in a long gap, and are only its averages */
	uint64_t on_raw;     /* its ticks are the raw clock */
	uint64_t unreported; /* the timeline was locked at the last change */
};

enum timecorr_change {
	CHANGE_NONE,
	CHANGE_CLOCK,  /* a clock was stepped or changed its rate */
	CHANGE_COUNTER /* the counter parted from the raw clock */
};

/* Takes in a later anchor. An empty estimate starts at the rate `hz`. */
enum timecorr_change timecorr_rates_update(struct timecorr_rates *rates,
					   const struct timecorr_anchor *anchor, uint64_t hz);

#endif
