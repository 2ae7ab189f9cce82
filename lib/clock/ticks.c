/* The calls that read ticks and convert their durations. */
#include "clock/clock.h"

const struct timecorr_view *const timecorr_view_1 = &timecorr_unshared.view;

void timecorr_view_enable(void)
{
	struct timecorr_view *view = &timecorr_unshared.view;

	if (TIMECORR_LOAD(&view->use_counter))
		return;
	atomic_store_explicit((_Atomic(clock_reader) *)&view->read, timecorr_clock_reader(),
			      memory_order_relaxed);
	atomic_store(as_atomic(&view->use_counter), timecorr_clock_reader() ? 3 : 1);
}

uint64_t timecorr_ticks_slow(void)
{
	if (!uses_counter(timecorr_source()))
		return read_clock(RAW);
	timecorr_view_enable();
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

uint64_t timecorr_frequency(void)
{
	return timecorr_source()->hz;
}

uint64_t timecorr_ticks_to_ns(uint64_t ticks)
{
	const struct source *source = timecorr_source();
	struct wide exact = multiply_wide(ticks, NS_PER_S), next;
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
	struct wide of_seconds = multiply_wide(ns / NS_PER_S, hz);
	uint64_t of_rest =
		rest_ns * (hz / NS_PER_S) + (rest_ns * (hz % NS_PER_S) + NS_PER_S - 1) / NS_PER_S;

	return of_seconds.high ? UINT64_MAX : add_capped(of_seconds.low, of_rest);
}
