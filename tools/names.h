/* The library's values in words. Values from a later version are "unknown". */
#ifndef NAMES_H
#define NAMES_H

#include <timecorr.h>

const char *clock_name(enum timecorr_clock clock);
/* Takes any letter case, '-' for '_', and the prefix of CLOCK_MONOTONIC and its like. */
bool clock_by_name(const char *name, enum timecorr_clock *clock);

const char *backend_name(uint32_t backend);
const char *tick_source_name(uint32_t source);
const char *frequency_origin_name(uint32_t origin);

/* Prints the lines on the counter that `probe` and `show` share. */
void print_counter(const struct timecorr_info *info);

/* The cause and remedy of an error from a call that needs the perf clock, in static storage. */
const char *explain_perf_error(int error);

#endif
