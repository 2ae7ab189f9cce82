/* The kernel's conversion between the counter and the perf clock. */
#ifndef TIMECORR_MATH_CONV_H
#define TIMECORR_MATH_CONV_H

#include <timecorr.h>

/* Whether the formula's products fit 64 bits, and its division has a divisor. */
bool timecorr_conv_valid(const struct timecorr_tsc_conv *conv);

/* As timecorr_tsc_to_perf(), for fields that are known to be valid. */
uint64_t timecorr_conv_apply(const struct timecorr_tsc_conv *conv, uint64_t ticks);

/* Returns the conversion that maps `ticks` to `ns`, with the positive slope per_ns / per_ticks. */
struct timecorr_tsc_conv timecorr_conv_through(uint64_t ticks, uint64_t ns, uint64_t per_ticks,
					       uint64_t per_ns);

#endif
