/* The calls that read ticks and convert their durations. */
#include "arch/arch.h"
#include "live/live.h"
#include "live/now.h"
#include "source/observe.h"
#include "source/source.h"

const struct timecorr_view *const timecorr_view_1 = &timecorr_unshared.view;

uint64_t timecorr_ticks_slow(void)
{
	uint32_t *use_counter = &timecorr_unshared.view.use_counter;

	if (!uses_counter(timecorr_source()))
		return read_clock(RAW);
	if (!__atomic_load_n(use_counter, __ATOMIC_RELAXED)) {
		timecorr_fork_generation();
		__atomic_store_n(use_counter, 1, __ATOMIC_RELAXED);
	}
	return timecorr_arch_read();
}

uint64_t timecorr_ticks(void)
{
#ifdef TIMECORR_HAVE_COUNTER
	if (timecorr_view_has_counter(&timecorr_unshared.view))
		return timecorr_counter_read();
#endif
	return timecorr_ticks_slow();
}

uint64_t timecorr_ticks_ordered(void)
{
#ifdef TIMECORR_HAVE_COUNTER
	if (timecorr_view_has_counter(&timecorr_unshared.view))
		return timecorr_counter_read_ordered();
#endif
	return timecorr_ticks_slow();
}

/* The ticks are read after the anchor, so a stamp that ends a long pause is not bounded by that. */
uint64_t timecorr_ticks_anchored_slow(void)
{
	struct timecorr_view_clock *view = &timecorr_unshared.view.clocks[TIMECORR_TICKS];
	const struct timecorr_source *source = timecorr_source();
	uint64_t raw_ns = read_clock(RAW), periods = timecorr_anchor_if_due(raw_ns);
	/* Where ticks are the raw clock every call comes here, and reads it again only after an
	 * anchor. */
	uint64_t ticks = uses_counter(source) || periods == PERIODS_PER_ANCHOR
				 ? timecorr_ticks_slow()
				 : raw_ns;

	if (uses_counter(source)) {
		store_racy(&view->base_ticks, ticks);
		__atomic_store_n(&view->span_ticks,
				 (uint32_t)((periods << PERIOD_SHIFT) * source->hz / NS_PER_S),
				 __ATOMIC_RELAXED);
	}
	return ticks;
}

uint64_t timecorr_ticks_anchored(void)
{
#ifdef TIMECORR_HAVE_COUNTER
	uint64_t ticks;

	if (timecorr_view_anchored(&timecorr_unshared.view, &ticks))
		return ticks;
#endif
	return timecorr_ticks_anchored_slow();
}

uint64_t timecorr_frequency(void)
{
	return timecorr_source()->hz;
}

uint64_t timecorr_ticks_to_ns(uint64_t ticks)
{
	const struct timecorr_source *source = timecorr_source();
	struct timecorr_wide exact = multiply_wide(ticks, NS_PER_S), next;
	uint64_t ns = scale_apply(source->ns_per_tick, ticks).high;

	if (exact.high >= source->hz)
		return UINT64_MAX;
	/* The scale rounds down, by less than 1 ns in all. */
	next = multiply_wide(ns + 1, source->hz);
	return ns + (ns != UINT64_MAX && (next.high < exact.high ||
					  (next.high == exact.high && next.low <= exact.low)));
}

/* This is the ceiling of ns * hz / 10^9, in two parts so that neither needs a wide division. */
uint64_t timecorr_ns_to_ticks(uint64_t ns)
{
	uint64_t hz = timecorr_source()->hz, rest_ns = ns % NS_PER_S;
	struct timecorr_wide of_seconds = multiply_wide(ns / NS_PER_S, hz);
	uint64_t of_rest =
		rest_ns * (hz / NS_PER_S) + (rest_ns * (hz % NS_PER_S) + NS_PER_S - 1) / NS_PER_S;

	return of_seconds.high ? UINT64_MAX : add_capped(of_seconds.low, of_rest);
}
