/* The anchors that reading calls take ten times a second, and the stamp that is such an anchor. */
#include "clock/clock.h"

/* An anchor is due after this many periods, which comes to just under 100 ms. */
#define PERIODS_PER_ANCHOR 95u

/* A program that cannot convert has no queue, and its stamps are spared the anchors. */
static inline bool has_queue(void)
{
#ifdef TIMECORR_WITHOUT_TIMELINE
	return false;
#else
	return is_linked(timecorr_queue_put);
#endif
}

static inline unsigned period_of(uint64_t ns)
{
	return (unsigned)(ns >> PERIOD_SHIFT);
}

RARE_PATH void timecorr_anchor_note(uint64_t raw_ns)
{
	atomic_store_explicit(&timecorr_unshared.anchored_period, period_of(raw_ns),
			      memory_order_relaxed);
	store_racy(&timecorr_unshared.anchored_ns, raw_ns);
}

RARE_PATH void timecorr_anchor_put(struct queued *queued)
{
	timecorr_anchor_note(queued->anchor.value[RAW]);
	/* A handler that forked meanwhile has left an anchor that may be of neither process. */
	if (has_queue() && queued->generation == stamp_generation())
		timecorr_queue_put(queued);
}

RARE_PATH bool timecorr_anchor_claim(uint64_t raw_ns)
{
	unsigned last = atomic_load(&timecorr_unshared.anchored_period), period = period_of(raw_ns);

	/* One period back is a thread that read the clock just before another took an anchor. */
	return period - last >= PERIODS_PER_ANCHOR && last - period != 1 &&
	       atomic_compare_exchange_strong(&timecorr_unshared.anchored_period, &last, period);
}

static inline uint64_t ns_until_due(uint64_t raw_ns)
{
	unsigned passed = period_of(raw_ns) - atomic_load(&timecorr_unshared.anchored_period);

	return ((uint64_t)(PERIODS_PER_ANCHOR - (passed < PERIODS_PER_ANCHOR ? passed : 0))
		<< PERIOD_SHIFT) -
	       raw_ns % (1u << PERIOD_SHIFT);
}

/* It returns the anchor's ticks. */
RARE_PATH static uint64_t queue_anchor(int unused)
{
	const struct source *source = timecorr_source();
	struct queued queued = { .generation = stamp_generation() };

	(void)unused;
	timecorr_bracket_read(source, true, &queued.anchor);
	timecorr_source_qualify(source, &queued.anchor);
	timecorr_anchor_put(&queued);
	return queued.anchor.value[TICKS];
}

static inline uint64_t read_raw(const struct source *source)
{
	uint64_t ns = source->is_plain ? timecorr_clock_again_ns(TIMECORR_MONOTONIC_RAW) : 0;

	return likely(ns != 0) ? ns : read_clock(RAW);
}

RARE_PATH uint64_t timecorr_anchor_if_due(void)
{
	uint64_t raw_ns = read_raw(timecorr_source());

	if (timecorr_anchor_claim(raw_ns) && has_queue())
		timecorr_arch_keep_vectors(queue_anchor, 0);
	return ns_until_due(raw_ns);
}

/* The stamp is the anchor's own ticks, so that its bound does not depend on the pause to come. */
RARE_PATH uint64_t timecorr_ticks_anchored_slow(void)
{
	struct timecorr_view_clock *view = &timecorr_unshared.view.clocks[TIMECORR_TICKS];
	const struct source *source = timecorr_source();
	uint64_t raw_ns = read_raw(source), ticks;

	if (timecorr_anchor_claim(raw_ns) && has_queue())
		ticks = timecorr_arch_keep_vectors(queue_anchor, 0);
	else
		ticks = uses_counter(source) ? timecorr_arch_read() : raw_ns;
	/* Where ticks are the raw clock, every call comes here. */
	if (uses_counter(source)) {
		store_racy(&view->base_ticks, ticks);
		TIMECORR_STORE(&view->span_ticks,
			       (uint32_t)(ns_until_due(raw_ns) * source->hz / NS_PER_S));
	}
	return ticks;
}

RARE_PATH uint64_t timecorr_ticks_anchored(void)
{
#ifdef TIMECORR_HAVE_COUNTER
	uint64_t ticks;

	if (timecorr_view_anchored(&timecorr_unshared.view, false, &ticks))
		return ticks;
#endif
	return timecorr_ticks_anchored_slow();
}
