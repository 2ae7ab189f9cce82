/* Reading all the system clocks at one instant. Signal-safe. */
#ifndef TIMECORR_SOURCE_OBSERVE_H
#define TIMECORR_SOURCE_OBSERVE_H

#include "source/bracket.h"

/* A refused clock is 0. RAW and MONO carry the rest, so each stands in for the other. */
static inline uint64_t read_clock(int column)
{
	uint64_t ns = timecorr_clock_ns((int)clock_of(column));

	if (ns == 0 && column < CURVES)
		ns = timecorr_clock_ns(column == RAW ? TIMECORR_MONOTONIC : TIMECORR_MONOTONIC_RAW);
	return ns;
}

/* An ordered read of the counter, or of the raw clock where that stands in for it. */
static inline uint64_t read_ticks(bool counter)
{
	return counter ? timecorr_arch_read() : read_clock(RAW);
}

/* As read_bracket(), for any machine. Without `counter`, ticks are the raw clock. */
bool timecorr_bracket_read(bool counter, const struct timecorr_clock_traits *traits,
			   struct timecorr_bracket *bracket);

/* Sets every column of an anchor but PERF, and no flags but SYSTEM_FLAGS. */
void timecorr_bracket_resolve(bool counter, const struct timecorr_clock_traits *traits,
			      const struct timecorr_bracket *bracket,
			      struct timecorr_anchor *anchor);

#endif
