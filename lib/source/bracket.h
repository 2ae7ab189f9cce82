/*
 * The readings that make an anchor. The clocks are read in nested pairs around the counter, so each
 * pair holds its clock's value at the instant of the ticks, whatever the rate. A step inside the
 * bracket shows as a pair that is far apart or out of order.
 *
 * A stamp runs this with no vector register saved. So all of it is signal-safe and in integers, and
 * the readings are volatile or atomic, which keeps compilers from copying them as vectors.
 */
#ifndef TIMECORR_SOURCE_BRACKET_H
#define TIMECORR_SOURCE_BRACKET_H

#include "arch/arch.h"
#include "os/latch.h"
#include "os/os.h"
#include "timeline/anchor.h"

/* The readings in their order. Up to OUT_REAL, reading i pairs with reading OUT_REAL - i. */
enum {
	IN_REAL,
	IN_TAI,
	IN_BOOT,
	IN_RAW,
	IN_MONO,
	AT_TICKS,
	OUT_REAL = 2 * AT_TICKS,
	COARSE_BEFORE,
	COARSE_WALL,
	COARSE_AFTER,
	READINGS
};

struct timecorr_bracket {
	uint64_t readings[READINGS]; /* 0 for a clock that was refused or left out */
};

/* This many tries may be made to reach the usual width. */
#define USUAL_TRIES 3
/* This many may be made to get below FAR_TOO_WIDE times that, as after a preemption. */
#define MOST_TRIES 8
#define FAR_TOO_WIDE 3
/* The innermost pair matters most, so it counts this many times. */
#define INNER_WEIGHT 8

static inline int clock_read_at(int i)
{
	static const uint8_t clocks[READINGS] = {
		TIMECORR_REALTIME,  TIMECORR_TAI,     TIMECORR_BOOTTIME,  TIMECORR_MONOTONIC_RAW,
		TIMECORR_MONOTONIC, TIMECORR_TICKS,   TIMECORR_MONOTONIC, TIMECORR_MONOTONIC_RAW,
		TIMECORR_BOOTTIME,  TIMECORR_TAI,     TIMECORR_REALTIME,  COARSE_MONOTONIC,
		COARSE_REALTIME,    COARSE_MONOTONIC,
	};

	return clocks[i];
}

/* It takes every reading once, in their order. */
typedef void (*bracket_reader)(unsigned context, volatile uint64_t readings[READINGS]);

__attribute__((always_inline)) static inline uint64_t
bracket_width(const volatile uint64_t readings[READINGS])
{
	uint64_t widest = 0;

#pragma GCC unroll 5
	for (int i = 0; i < AT_TICKS; i++)
		widest = max_u64(widest, readings[OUT_REAL - i] - readings[i]);
	return min_u64(widest, UINT32_MAX) +
	       INNER_WEIGHT * min_u64(readings[OUT_REAL - IN_MONO] - readings[IN_MONO], UINT32_MAX);
}

/*
 * Keeps the narrowest of a few tries. It returns false if reading the clocks has suddenly become
 * much slower, as on another clocksource. The usual width is a running mean, and only a guide, so
 * threads may overwrite each other's.
 */
__attribute__((always_inline)) static inline bool
read_bracket(bracket_reader read_all, unsigned context, struct timecorr_bracket *best)
{
	uint64_t usual = atomic_load_explicit(&timecorr_unshared.usual_width, memory_order_relaxed);
	uint64_t least = UINT64_MAX;
	int tries = 0;

	do {
		volatile uint64_t readings[READINGS] UNFILLED;
		uint64_t width;

		read_all(context, readings);
		width = bracket_width(readings);
		if (width < least) {
#pragma GCC unroll 14
			for (int i = 0; i < READINGS; i++)
				store_racy(&best->readings[i], readings[i]);
			least = width;
		}
	} while (++tries < MOST_TRIES &&
		 least > (tries < USUAL_TRIES ? usual + usual / 4 : usual * FAR_TOO_WIDE));
	least = min_u64(least, UINT32_MAX);
	atomic_store_explicit(
		&timecorr_unshared.usual_width,
		(unsigned)(least <= usual * FAR_TOO_WIDE ? (7 * usual + least + 7) / 8 : least),
		memory_order_relaxed);
	return least <= usual * FAR_TOO_WIDE || usual == 0;
}

#endif
