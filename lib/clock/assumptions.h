/*
 * What the bounds assume of real clocks, of which docs/accuracy.md gives users the gist.
 * A band is the width of a range in which a rate stays.
 */
#ifndef TIMECORR_CLOCK_ASSUMPTIONS_H
#define TIMECORR_CLOCK_ASSUMPTIONS_H

#include "math/wide.h"

/* What a difference in rate comes to over a time. The divisor is a constant, and rounds down. */
#define DRIFT_OVER(ns, ppb) ((ns) / (NS_PER_S / (ppb)))

/* A steered rate is within this of the raw one. The kernel's limits add up to 23 %. */
#define MOST_SLEW_PPB 250000000
/* Where only the wall clock is steered, it is slewed by at most this. More is taken for a step. */
#define WALL_SLEW_PPB 1000000
/* The same on macOS, whose timed works off a sixteenth of up to 0.5 s each second. */
#define MACOS_SLEW_PPB 40000000
/* A BSD slews by at most this, so a frequency measured against its clocks may be that far off. */
#define BSD_SLEW_PPB 5500000
/* Two clocks that may run on different oscillators differ in rate by at most this. */
#define MOST_DRIFT_PPB 500000
/* A clock that nothing steers keeps its rate against the counter within this band. */
#define UNSTEERED_BAND_PPB 1000
/* The band is this narrow for the raw clock and the perf clock, where the counter drives them. */
#define DRIVEN_BAND_PPB 100
/* A counter that misses its forecast by more than this has jumped. A smaller miss is a bend. */
#define LEAST_JUMP_PPB (NS_PER_S / 1024)
/* The counters of two CPUs differ by at most this, while the kernel trusts them. */
#define COUNTER_SKEW_NS NS_PER_US
/* An added clock has some rate within this of its nominal one, and keeps to its band. */
#define NOMINAL_RATE_PPB 1000000

/* No suspend is shorter than this. */
#define SHORTEST_SUSPEND_NS (100 * NS_PER_US)
/* At a suspend the kernel stops and starts the perf clock and the raw one within this. */
#define SLEEP_SKEW_NS (10 * NS_PER_MS)

/* part: timeline */

/* The rest are of time daemons. They leave a margin over chronyd and over tests/sim/daemon.c. */

/* Corrections start further apart than this, so a shorter interval holds at most one. */
#define CORRECTION_SPACING_NS (150 * NS_PER_MS)
/* Between corrections a steered rate jitters within this band, unless the anchors show more. */
#define JITTER_BAND_PPB 8000
/* Stronger jitter bends an interval by at most this many times the median change of gain. */
#define JITTER_FACTOR 3
/* Corrections that cancel in a long interval come to at most this part of it. */
#define CANCELLING_PPB 50000
/* They also come to at most this many times the largest gain that did not cancel. */
#define CANCELLING_FACTOR 16
/* Until anchors have watched a daemon, it may slew by this to either side, as NTP allows. */
#define UNWATCHED_SLEW_PPB 500000
/* Anchors further apart than this can hide anything of a steered clock, so results are flagged. */
#define SPARSE_NS (10 * NS_PER_S)

/* The most slew over a time that is itself measured on a steered clock, which is a third of it. */
#define SLEW_OVER_STEERED(ns) ((ns) / (NS_PER_S / MOST_SLEW_PPB - 1))

/*
 * How far a clock whose rate stays in a band can stray from the line between two instants. The
 * worst is to run at one edge of the band for half of the time, and at the other for the rest. It
 * then parts from the line at half of the band for half of the time.
 */
#define BEND_OVER(ns, band_ppb) (DRIFT_OVER(ns, band_ppb) / 4)

/* part: clock */

#endif
