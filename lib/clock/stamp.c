/*
 * The anchors that reading calls take ten times a second, and the stamp that is such an anchor.
 *
 * After a pause each page and each branch is cold, and costs as much as several reads of a clock.
 * So the quick way only reads a bracket into the queue, in straight code that saves neither errno
 * nor a vector register. It is open once the careful way has seen every clock answer,
 * which happens only on Linux.
 */
#include "clock/clock.h"
#include "timeline/live/live.h"
#include "timeline/lookup/lookup.h"

static inline unsigned ticks_per_period(const struct source *source)
{
	return (unsigned)((source->hz << PERIOD_SHIFT) / NS_PER_S);
}

static inline bool has_every_clock(const struct bracket *bracket)
{
	uint64_t least = UINT64_MAX;

	for (int place = 0; place < READINGS; place++)
		least = min_u64(least, load_racy(&bracket->readings[place]));
	return least != 0;
}

/* It returns the ticks, or 0. If the queue is full it adds the anchor to the timeline itself. */
static uint64_t anchor_carefully(int place)
{
	const struct source *source = timecorr_source();
	struct bracket *bracket = &timecorr_queue.places[place % QUEUE_PLACES].bracket;
	struct anchor anchor;
	bool quick;

	if (place == QUEUE_PLACES)
		return timecorr_live_offer(NULL, &anchor) ? anchor.value[TICKS] : 0;
	/* If the quick way is open, we are here because it failed, which casts doubt too. */
	if (!timecorr_bracket_read(uses_counter(source), &source->traits, bracket) ||
	    atomic_load(&timecorr_unshared.period_ticks) != 0)
		timecorr_source_recheck(source);
	atomic_store(&timecorr_unshared.trust, timecorr_source_trust(source));
	quick = uses_counter(source) && !counter_lost(source) && has_every_clock(bracket);
	atomic_store(&timecorr_unshared.period_ticks, quick ? ticks_per_period(source) : 0);
	return bracket->readings[AT_TICKS];
}

__attribute__((always_inline)) static inline void read_again(unsigned unused,
							     volatile uint64_t readings[READINGS])
{
	(void)unused;
#pragma GCC unroll 14
	for (int i = 0; i < READINGS; i++)
		readings[i] = i == AT_TICKS ? timecorr_arch_read()
					    : timecorr_clock_again_ns(clock_read_at(i));
}

/* It returns the anchor's ticks, or 0 if it could take none. */
RARE_PATH static uint64_t take_due_anchor(unsigned generation)
{
	unsigned place = queue_take();
	struct bracket *bracket = &timecorr_queue.places[place % QUEUE_PLACES].bracket;
	uint64_t ticks;

	__builtin_prefetch(bracket, 1);
	if (__builtin_expect(
		    place < QUEUE_PLACES && atomic_load(&timecorr_unshared.period_ticks) != 0 &&
			    read_bracket(read_again, 0, bracket) && has_every_clock(bracket),
		    1))
		ticks = bracket->readings[AT_TICKS];
	else
		ticks = timecorr_arch_keep_vectors(anchor_carefully, (int)place);
	/* A handler that forked meanwhile has left a bracket that may be of neither process. */
	if (place < QUEUE_PLACES)
		queue_commit(place, timecorr_fork_generation() == generation ? generation : 0);
	return ticks;
}

/* As timecorr_anchor_if_due(), and it sets `*ticks` to those of an anchor that it takes. */
__attribute__((always_inline)) static inline unsigned anchor_when_due(uint64_t raw_ns,
								      uint64_t *ticks)
{
	unsigned generation = timecorr_fork_generation(), period = period_of(raw_ns);
	unsigned last = atomic_load(&timecorr_unshared.anchored_period);

	if (period - last < PERIODS_PER_ANCHOR)
		return PERIODS_PER_ANCHOR - (period - last);
	/* One period back is a thread that read the clock just before another took an anchor. */
	if (last - period != 1 &&
	    atomic_compare_exchange_strong(&timecorr_unshared.anchored_period, &last, period))
		*ticks = take_due_anchor(generation);
	return PERIODS_PER_ANCHOR;
}

/* The queue is prefetched, so that its cache miss overlaps those of the clock's read. */
__attribute__((always_inline)) static inline uint64_t read_raw(unsigned period_ticks)
{
	__builtin_prefetch(&timecorr_queue, 1);
	return __builtin_expect(period_ticks != 0, 1)
		       ? timecorr_clock_again_ns(TIMECORR_MONOTONIC_RAW)
		       : read_clock(RAW);
}

RARE_PATH unsigned timecorr_anchor_if_due(void)
{
	uint64_t ticks;

	return anchor_when_due(read_raw(atomic_load(&timecorr_unshared.period_ticks)), &ticks);
}

/* The stamp is the anchor's own ticks, so that its bound does not depend on the pause to come. */
RARE_PATH uint64_t timecorr_ticks_anchored_slow(void)
{
	struct timecorr_view_clock *view = &timecorr_unshared.view.clocks[TIMECORR_TICKS];
	unsigned period_ticks = atomic_load(&timecorr_unshared.period_ticks);
	const struct source *source =
		__builtin_expect(period_ticks != 0, 1) ? NULL : timecorr_source();
	uint64_t raw_ns = read_raw(period_ticks), ticks = 0;
	uint64_t left_ns = ((uint64_t)anchor_when_due(raw_ns, &ticks) << PERIOD_SHIFT) -
			   raw_ns % (1u << PERIOD_SHIFT);

	/* Where ticks are the raw clock, every call comes here. */
	if (source && !uses_counter(source))
		return ticks ? ticks : raw_ns;
	if (source)
		period_ticks = ticks_per_period(source);
	if (__builtin_expect(ticks == 0, 0))
		ticks = timecorr_arch_read();
	store_racy(&view->base_ticks, ticks);
	__atomic_store_n(&view->span_ticks, (uint32_t)(left_ns * period_ticks >> PERIOD_SHIFT),
			 __ATOMIC_RELAXED);
	return ticks;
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

RARE_PATH bool timecorr_stamp_line(const struct route *route, uint64_t ticks, struct line *line)
{
	struct queued queued;
	struct anchor anchor;

	if (route->from != TICKS || route->to == TICKS || route->to == PERF ||
	    route->to >= COLUMNS || !timecorr_queue_peek(ticks, &queued) ||
	    queued.generation != timecorr_fork_generation())
		return false;
	timecorr_source_resolve(timecorr_source(), &queued.bracket, (enum trust)queued.trust,
				&anchor);
	*line = (struct line){ ticks, ticks, .start.high = anchor.value[route->to],
			       .error_ns = anchor_bound(route, &anchor,
							timecorr_source()->resolution_ns) };
	return !(anchor.flags & ANCHOR_DISTRUSTED) && anchor.error[route->to] != REFUSED;
}
