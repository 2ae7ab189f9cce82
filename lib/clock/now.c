/*
 * timecorr_now() and its two quick paths: the view for dense calls, and the kernel's clock for rare
 * ones. chain.c has the rest, and says why the two keep each other's order. Both paths only load,
 * compare and store, and reach all other code through timecorr_arch_keep_vectors().
 */
#include "clock/clock.h"

/* This many direct reads in one period, about a millisecond, make segments the cheaper way. */
#define DENSE_READS 32

static uint64_t close_chain(int column)
{
	timecorr_chain_close(column);
	return 0;
}

/* The library's turn among direct reads: they may have become dense, or an anchor may be due. */
RARE_PATH NOINLINE static void review_direct(enum timecorr_clock clock, uint64_t ns)
{
	struct timecorr_view_direct *direct = &timecorr_unshared.view.direct[clock];
	uint64_t passed_ns = ns - load_racy(&direct->first_ns),
		 span_ns = load_racy(&direct->span_ns);
	bool dense = TIMECORR_LOAD(&direct->reads_left) == 0 && passed_ns >> PERIOD_SHIFT == 0;
	bool can_close;

	store_racy(&direct->span_ns,
		   passed_ns < span_ns ? span_ns - passed_ns : timecorr_anchor_if_due());
	store_racy(&direct->first_ns, ns);
	/* Where all reads are direct, threads must not go on writing one count. */
	can_close = timecorr_chain_can_close();
	TIMECORR_STORE(&direct->reads_left, can_close ? DENSE_READS - 1 : UINT32_MAX);
	if (dense && can_close)
		timecorr_arch_keep_vectors(close_chain, column_of(clock));
}

/* After an anchor the clock is read again, or the anchor would lie in the span that begins here. */
RARE_PATH NOINLINE static uint64_t review_and_read(enum timecorr_clock clock, uint64_t ns,
						   uint32_t gate)
{
	struct timecorr_view_direct *direct = &timecorr_unshared.view.direct[clock];
	bool anchor_due = ns - load_racy(&direct->first_ns) >= load_racy(&direct->span_ns);
	uint64_t later_ns;

	review_direct(clock, ns);
	later_ns = anchor_due ? timecorr_clock_again_ns((int)clock) : ns;
	return atomic_load(as_atomic(&direct->gate)) == gate ? later_ns : ns;
}

static uint64_t read_chain(int clock)
{
	bool direct;
	uint64_t ns = timecorr_chain_read(column_of((enum timecorr_clock)clock), &direct);

	if (direct && ns != 0 && !timecorr_view_count(&timecorr_unshared.view.direct[clock], ns))
		review_direct((enum timecorr_clock)clock, ns);
	return ns;
}

/* This is out of line, so that the quick paths stay short. */
NOINLINE static uint64_t now_in_full(enum timecorr_clock clock)
{
	timecorr_source(); /* First use is deep enough without another frame under it. */
	if (clock == TIMECORR_TICKS)
		return timecorr_ticks_anchored_slow();
	if (column_of(clock) < 0)
		return timecorr_clock_reader() ? timecorr_clock_ns((int)clock) : 0;
	return timecorr_arch_keep_vectors(read_chain, (int)clock);
}

/* After a pause each jump is a cache miss, so this is one straight run that ends in `otherwise`. */
ALWAYS_INLINE static inline uint64_t read_directly(enum timecorr_clock clock,
						   uint64_t (*otherwise)(enum timecorr_clock clock))
{
	struct timecorr_view_direct *direct;
	uint32_t gate;
	uint64_t ns;

	if (unlikely((unsigned)clock > TIMECORR_TAI))
		return otherwise(clock);
	direct = &timecorr_unshared.view.direct[clock];
	gate = TIMECORR_LOAD_ACQUIRE(&direct->gate);
	if (unlikely(!(gate & 1)))
		return otherwise(clock);
	ns = timecorr_clock_again_ns((int)clock);
	if (unlikely(atomic_load(as_atomic(&direct->gate)) != gate))
		return now_in_full(clock);
	return likely(timecorr_view_count(direct, ns)) ? ns : review_and_read(clock, ns, gate);
}

uint64_t timecorr_now_slow(enum timecorr_clock clock)
{
	return read_directly(clock, now_in_full);
}

ALWAYS_INLINE static inline uint64_t read_view(enum timecorr_clock clock, bool ordered)
{
#ifdef TIMECORR_HAVE_COUNTER
	uint64_t value;

	if (clock == TIMECORR_TICKS
		    ? timecorr_view_anchored(&timecorr_unshared.view, ordered, &value)
		    : timecorr_view_read(&timecorr_unshared.view, clock, ordered, &value))
		return value;
#else
	(void)ordered;
#endif
	return now_in_full(clock);
}

/* Dense calls of the exported functions, as from other languages, end in these two. */
NOINLINE static uint64_t read_plain(enum timecorr_clock clock)
{
	return read_view(clock, false);
}

NOINLINE static uint64_t read_ordered(enum timecorr_clock clock)
{
	return read_view(clock, true);
}

RARE_PATH uint64_t timecorr_clock_now(enum timecorr_clock clock)
{
	return read_directly(clock, read_plain);
}

RARE_PATH uint64_t timecorr_clock_now_ordered(enum timecorr_clock clock)
{
	return read_directly(clock, read_ordered);
}
