/* The calls that read ticks, take the anchors that are due, and convert durations. */
#include "arch/arch.h"
#include "live/live.h"
#include "live/now.h"
#include "live/queue.h"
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

/* After a step a cursor must go to the timeline, or it would hold its results to keep their order.
 */
RARE_PATH static bool follows_newest(const struct timecorr_anchor *anchor)
{
	struct timecorr_anchor newest;
	bool follows = timecorr_newest_read(&newest);

	for (int column = CURVES; column < COLUMNS; column++)
		follows = follows && !offset_changed(&newest, anchor, column, MONO);
	return follows;
}

/* An anchor waits in the queue, so that taking one costs no lock and no system call. */
RARE_PATH static void take_due_anchor(unsigned generation, uint64_t *ticks)
{
	struct timecorr_queued queued;

	queued.generation = generation;
	timecorr_source_anchor(timecorr_source(), &queued.anchor);
	/* A handler that forked meanwhile has left an anchor that may be of neither process. */
	if (timecorr_fork_generation() != generation)
		return;
	if (follows_newest(&queued.anchor))
		timecorr_newest_write(&queued.anchor);
	if (!timecorr_queue_push(&queued))
		timecorr_live_offer(NULL, &queued.anchor);
	*ticks = queued.anchor.value[TICKS];
}

/* The periods until an anchor is due, or 0. */
static inline unsigned periods_left(unsigned period, unsigned anchored_period)
{
	/* One period back is a thread that read the clock just before another took an anchor. */
	if (anchored_period - period == 1)
		return PERIODS_PER_ANCHOR;
	return period - anchored_period < PERIODS_PER_ANCHOR
		       ? PERIODS_PER_ANCHOR - (period - anchored_period)
		       : 0;
}

/* As timecorr_anchor_if_due(), and it sets `*ticks` to those of an anchor that it takes. */
RARE_PATH static unsigned anchor_when_due(uint64_t raw_ns, uint64_t *ticks)
{
	unsigned generation = timecorr_fork_generation(), period = period_of(raw_ns);
	unsigned last = atomic_load(&timecorr_unshared.anchored_period);
	unsigned left = periods_left(period, last);

	if (left == 0 &&
	    atomic_compare_exchange_strong(&timecorr_unshared.anchored_period, &last, period))
		take_due_anchor(generation, ticks);
	return left ? left : PERIODS_PER_ANCHOR;
}

RARE_PATH unsigned timecorr_anchor_if_due(uint64_t raw_ns)
{
	return anchor_when_due(raw_ns, &(uint64_t){ 0 });
}

/* The stamp is the anchor's own ticks, so that its bound does not depend on the pause to come. */
RARE_PATH static uint64_t stamp_and_anchor(int unused)
{
	struct timecorr_view_clock *view = &timecorr_unshared.view.clocks[TIMECORR_TICKS];
	const struct timecorr_source *source = timecorr_source();
	uint64_t raw_ns = read_clock(RAW), ticks = 0;
	uint64_t left_ns = ((uint64_t)anchor_when_due(raw_ns, &ticks) << PERIOD_SHIFT) -
			   raw_ns % (1u << PERIOD_SHIFT);

	(void)unused;
	if (ticks == 0)
		ticks = read_ticks(uses_counter(source));
	if (uses_counter(source)) {
		store_racy(&view->base_ticks, ticks);
		__atomic_store_n(&view->span_ticks, (uint32_t)(left_ns * source->hz / NS_PER_S),
				 __ATOMIC_RELAXED);
	}
	return ticks;
}

RARE_PATH uint64_t timecorr_ticks_anchored_slow(void)
{
	/* Where ticks are the raw clock every call comes here, so it must be quick. */
	if (!uses_counter(timecorr_source())) {
		uint64_t raw_ns = read_clock(RAW);

		if (periods_left(period_of(raw_ns),
				 atomic_load(&timecorr_unshared.anchored_period)))
			return raw_ns;
	}
	return timecorr_arch_keep_vectors(stamp_and_anchor, 0);
}

RARE_PATH uint64_t timecorr_ticks_anchored(void)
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
