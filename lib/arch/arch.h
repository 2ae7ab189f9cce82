/* What a backend supplies. Everything here is signal-safe. */
#ifndef TIMECORR_ARCH_H
#define TIMECORR_ARCH_H

#include <timecorr.h>

#include "math/wide.h"

/* What the machine says of its counter. None of it is taken on trust. */
struct timecorr_counter {
	enum timecorr_backend backend;
	enum timecorr_tick_source instruction; /* TIMECORR_SOURCE_SYSTEM if there is none */
	const char *clocksource;               /* the kernel's name for this counter */
	bool invariant;                        /* promised to keep one rate */
	bool steadies_perf; /* unless it is stable, each CPU keeps its own perf clock */
	uint64_t stated_hz; /* 0 if nothing is stated */
	enum timecorr_frequency_origin stated_by;
};

/* Must not fault, so it never reads the counter. `traps`: PR_SET_TSC has switched it off. */
struct timecorr_counter timecorr_arch_describe(bool traps);

/* The ordered read, for all but the hot path. Only for a counter with an instruction. */
uint64_t timecorr_arch_read(void);

/* Values from `first` to first + width, each to become start + (value - first) * scale. */
struct timecorr_window {
	uint64_t first;
	uint32_t width;
	struct timecorr_wide start;  /* whole and fraction */
	struct timecorr_scale scale; /* its whole part is below 2^32 */
};

/*
 * Converts values while they are in the window, a vector at a time, rounding down, and returns how
 * many. It may stop at any point. `stream` asks it to bypass the cache.
 */
size_t timecorr_arch_convert(const struct timecorr_window *window, const uint64_t *values,
			     size_t count, uint64_t *results, bool stream);

#endif
