/* Reading all the system clocks at one instant. Signal-safe. */
#ifndef TIMECORR_CLOCK_OBSERVE_H
#define TIMECORR_CLOCK_OBSERVE_H

#include "timeline/anchor.h"

/*
 * Sets every column but PERF, and no flags. Without `counter`, ticks are the raw clock. Returns
 * false if reading the clocks has suddenly become much slower, as on another clocksource.
 */
bool timecorr_observe(bool counter, struct timecorr_anchor *anchor);

#endif
