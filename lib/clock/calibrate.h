/* Measuring a counter. Signal-safe: it spins, and never sleeps. */
#ifndef TIMECORR_CLOCK_CALIBRATE_H
#define TIMECORR_CLOCK_CALIBRATE_H

#include <stdbool.h>
#include <stdint.h>

/* The step in which a counter, or else the raw clock, moves. At least 1. */
uint64_t timecorr_measure_step(bool counter);

/* The counter's rate against the raw clock. False if it has no believable one. */
bool timecorr_measure_rate(uint64_t step, uint64_t *hz, uint64_t *error_ppb);

#endif
