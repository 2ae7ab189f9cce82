#include "perf/perf.h"

/* The kernel never publishes a larger shift, so tools that read ours may not expect one. */
#define KERNEL_SHIFT 31

bool timecorr_conv_valid(const struct timecorr_tsc_conv *conv)
{
	if (conv->cap_user_time_short &&
	    (conv->time_mask == 0 || (conv->time_mask & (conv->time_mask + 1)) != 0))
		return false;
	return conv->time_mult != 0 && conv->time_mult <= UINT32_MAX && conv->time_shift <= 32;
}

/* Of the values that share a short counter's low bits, returns the nearest to time_cycles. */
static uint64_t extend_short_counter(const struct timecorr_tsc_conv *conv, uint64_t ticks)
{
	uint64_t distance = (ticks - conv->time_cycles) & conv->time_mask;

	if (distance > conv->time_mask / 2)
		distance |= ~conv->time_mask;
	return conv->time_cycles + distance;
}

uint64_t timecorr_conv_apply(const struct timecorr_tsc_conv *conv, uint64_t ticks)
{
	uint64_t below;

	if (conv->cap_user_time_short)
		ticks = extend_short_counter(conv, ticks);
	below = ticks & ((UINT64_C(1) << conv->time_shift) - 1);
	return conv->time_zero + (ticks >> conv->time_shift) * conv->time_mult +
	       (below * conv->time_mult >> conv->time_shift);
}

struct timecorr_tsc_conv timecorr_conv_through(uint64_t ticks, uint64_t ns, uint64_t per_ticks,
					       uint64_t per_ns)
{
	struct timecorr_tsc_conv conv = { .time_shift = KERNEL_SHIFT + 1 };

	do {
		conv.time_shift--;
		conv.time_mult = timecorr_muldiv(per_ns, UINT64_C(1) << conv.time_shift, per_ticks);
	} while (conv.time_mult > UINT32_MAX && conv.time_shift > 0);
	conv.time_zero = ns - timecorr_conv_apply(&conv, ticks);
	return conv;
}

uint64_t timecorr_tsc_to_perf(const struct timecorr_tsc_conv *conv, uint64_t ticks)
{
	return conv && timecorr_conv_valid(conv) ? timecorr_conv_apply(conv, ticks) : 0;
}

uint64_t timecorr_perf_to_tsc(const struct timecorr_tsc_conv *conv, uint64_t ns)
{
	uint64_t since_zero;

	if (!conv || !timecorr_conv_valid(conv))
		return 0;
	since_zero = ns - conv->time_zero;
	return (since_zero / conv->time_mult << conv->time_shift) +
	       (since_zero % conv->time_mult << conv->time_shift) / conv->time_mult;
}
