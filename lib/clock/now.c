/*
 * timecorr_now() and its two quick paths: the view for dense calls, and the kernel's clock for rare
 * ones. chain.c has the rest, and says why the two keep each other's order. Both paths use integers
 * alone, and reach all other code through timecorr_arch_keep_vectors().
 */
#include "clock/clock.h"

#include "timeline/live/live.h"

/* This many direct reads in one period, about a millisecond, make segments the cheaper way. */
#define DENSE_READS 32

static uint64_t close_chain(int clock)
{
	timecorr_chain_close((enum timecorr_clock)clock);
	return 0;
}

/* No segment runs out during direct reads, so their values say when an anchor may be due. */
RARE_PATH __attribute__((noinline)) static void check_anchor(struct direct *direct, unsigned period)
{
	unsigned periods = timecorr_anchor_if_due();

	atomic_store_explicit(&direct->checked_period, period, memory_order_relaxed);
	atomic_store_explicit(&direct->periods_to_anchor, periods, memory_order_relaxed);
}

/* Counts a direct read, and returns true for the one at which they have become dense. */
__attribute__((always_inline)) static inline bool count_read(struct direct *direct, uint64_t ns)
{
	unsigned period = period_of(ns),
		 reads = atomic_load_explicit(&direct->reads, memory_order_relaxed);

	reads = atomic_load_explicit(&direct->period, memory_order_relaxed) == period ? reads : 0;
	/* Without a counter all reads are direct, and must not go on writing here. */
	if (__builtin_expect(reads >= DENSE_READS, 0))
		return false;
	atomic_store_explicit(&direct->period, period, memory_order_relaxed);
	atomic_store_explicit(&direct->reads, reads + 1, memory_order_relaxed);
	if (__builtin_expect(
		    period - atomic_load_explicit(&direct->checked_period, memory_order_relaxed) >=
			    atomic_load_explicit(&direct->periods_to_anchor, memory_order_relaxed),
		    0))
		check_anchor(direct, period);
	return reads + 1 == DENSE_READS;
}

static uint64_t read_chain(int clock)
{
	struct segment segment = { 0 };
	uint64_t ns = timecorr_chain_read(column_of((enum timecorr_clock)clock), &segment);

	if (clock != TIMECORR_PERF && segment.kind == SEGMENT_DIRECT && ns != 0 &&
	    count_read(&timecorr_unshared.direct[clock], ns))
		close_chain(clock);
	return ns;
}

/* This is out of line, so that the quick paths stay short. */
__attribute__((noinline)) static uint64_t now_in_full(enum timecorr_clock clock)
{
	int column = column_of(clock);

	if (column <= TICKS)
		return column == TICKS ? timecorr_ticks_slow() : 0;
	if (column == PERF && !timecorr_live_ever_correlated())
		return 0;
	timecorr_source(); /* First use is deep enough without the saved registers under it. */
	return timecorr_arch_keep_vectors(read_chain, (int)clock);
}

/* After a pause each jump is a cache miss, so this is one straight run that ends in `otherwise`. */
__attribute__((always_inline)) static inline uint64_t
read_directly(enum timecorr_clock clock, uint64_t (*otherwise)(enum timecorr_clock clock))
{
	struct direct *direct;
	unsigned gate;
	uint64_t ns;

	if (__builtin_expect((unsigned)clock > TIMECORR_TAI, 0))
		return otherwise(clock);
	direct = &timecorr_unshared.direct[clock];
	gate = atomic_load_explicit(&direct->gate, memory_order_acquire);
	if (__builtin_expect(!(gate & GATE_OPEN), 0))
		return otherwise(clock);
	ns = timecorr_clock_again_ns((int)clock);
	if (__builtin_expect(atomic_load(&direct->gate) != gate, 0))
		return now_in_full(clock);
	if (__builtin_expect(count_read(direct, ns), 0))
		timecorr_arch_keep_vectors(close_chain, (int)clock);
	return ns;
}

uint64_t timecorr_now_slow(enum timecorr_clock clock)
{
	return read_directly(clock, now_in_full);
}

__attribute__((always_inline)) static inline uint64_t read_view(enum timecorr_clock clock,
								bool ordered)
{
#ifdef TIMECORR_HAVE_COUNTER
	uint64_t ns;

	if (timecorr_view_read(&timecorr_unshared.view, clock, ordered, &ns))
		return ns;
	if (clock == TIMECORR_TICKS && timecorr_view_has_counter(&timecorr_unshared.view))
		return ordered ? timecorr_counter_read_ordered() : timecorr_counter_read();
#else
	(void)ordered;
#endif
	return now_in_full(clock);
}

/* Dense calls of the exported functions, as from other languages, end in these two. */
__attribute__((noinline)) static uint64_t read_plain(enum timecorr_clock clock)
{
	return read_view(clock, false);
}

__attribute__((noinline)) static uint64_t read_ordered(enum timecorr_clock clock)
{
	return read_view(clock, true);
}

RARE_PATH uint64_t timecorr_now(enum timecorr_clock clock)
{
	return read_directly(clock, read_plain);
}

RARE_PATH uint64_t timecorr_now_ordered(enum timecorr_clock clock)
{
	return read_directly(clock, read_ordered);
}
