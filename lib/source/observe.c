/*
 * The clocks are read in nested pairs around the counter: REAL, TAI, BOOT, RAW, MONO, ticks, and
 * out again. Each pair of reads then holds that clock's value at the instant of the ticks, whatever
 * its rate, and a step inside the bracket shows as a pair that is far apart or out of order.
 */
#include "source/observe.h"

#include "timeline/assumptions.h"

/* For a bracket of the usual width, before the narrowest one so far has to do. */
#define USUAL_TRIES 3
/* For a bracket that is far too wide, as when the thread was preempted in it. */
#define MOST_TRIES 8
#define FAR_TOO_WIDE 3
/* The innermost pair matters most, so it counts this many times. */
#define INNER_WEIGHT 8

struct bracket {
	uint64_t in[COLUMNS], out[COLUMNS];
	uint64_t ticks;
	uint64_t width;
};

static const uint8_t inwards[] = { REAL, TAI, BOOT, RAW, MONO };
#define BRACKETED sizeof(inwards)

/* A running mean. Threads may overwrite each other's updates: it is only a guide. */
static atomic_uint usual_width;

/* A bit for each column whose clock the kernel refused at the last try. */
static atomic_uint last_refused;

/* A refusal takes a system call, which must not widen the pairs of the other clocks. */
RARE_PATH static unsigned still_refused(void)
{
	unsigned refused = atomic_load_explicit(&last_refused, memory_order_relaxed);

	for (size_t i = 0; i < BRACKETED; i++)
		if (refused >> inwards[i] & 1 && read_clock(inwards[i]) != 0)
			refused &= ~(1u << inwards[i]);
	return refused;
}

RARE_PATH static void read_bracket(bool counter, struct bracket *bracket)
{
	unsigned refused = still_refused();
	uint64_t widest = 0;

	for (size_t i = 0; i < BRACKETED; i++)
		bracket->in[inwards[i]] = refused >> inwards[i] & 1 ? 0 : read_clock(inwards[i]);
	bracket->ticks = read_ticks(counter);
	for (size_t i = BRACKETED; i-- > 0;)
		bracket->out[inwards[i]] = refused >> inwards[i] & 1 ? 0 : read_clock(inwards[i]);
	for (size_t i = 0; i < BRACKETED; i++)
		refused |= (unsigned)(bracket->in[inwards[i]] == 0) << inwards[i];
	if (refused != atomic_load_explicit(&last_refused, memory_order_relaxed))
		atomic_store_explicit(&last_refused, refused, memory_order_relaxed);
	for (size_t i = 0; i < BRACKETED; i++)
		widest = max_u64(widest, bracket->out[inwards[i]] - bracket->in[inwards[i]]);
	bracket->width = add_capped(
		widest, INNER_WEIGHT * min_u64(bracket->out[MONO] - bracket->in[MONO], UINT32_MAX));
}

static bool read_narrow_bracket(bool counter, struct bracket *best)
{
	uint64_t usual = atomic_load_explicit(&usual_width, memory_order_relaxed);
	uint64_t width;

	read_bracket(counter, best);
	for (int tries = 1; tries < MOST_TRIES; tries++) {
		struct bracket bracket;

		if (best->width <= (tries < USUAL_TRIES ? usual + usual / 4 : usual * FAR_TOO_WIDE))
			break;
		read_bracket(counter, &bracket);
		if (bracket.width < best->width)
			*best = bracket;
	}
	width = min_u64(best->width, UINT32_MAX);
	if (width <= usual * FAR_TOO_WIDE) {
		atomic_store_explicit(&usual_width, (unsigned)((7 * usual + width + 7) / 8),
				      memory_order_relaxed);
		return true;
	}
	atomic_store_explicit(&usual_width, (unsigned)width, memory_order_relaxed);
	return usual == 0;
}

/* The coarse clocks stand still between timer ticks, so their difference is exact. */
static bool exact_wall_offset(uint64_t *offset)
{
	uint64_t monotonic = timecorr_clock_ns(COARSE_MONOTONIC);

	*offset = timecorr_clock_ns(COARSE_REALTIME) - monotonic;
	return timecorr_clock_ns(COARSE_MONOTONIC) == monotonic;
}

/* The offset is `exact` if the bracket allows that, and otherwise the middle of what it allows. */
static void set_offset(struct timecorr_anchor *anchor, const struct bracket *bracket, int column,
		       bool has_exact, uint64_t exact)
{
	uint64_t least = bracket->in[column] - bracket->in[MONO];
	uint64_t range = bracket->out[column] - bracket->out[MONO] - least;

	if (bracket->in[column] == 0 || bracket->out[column] == 0) {
		anchor->value[column] = anchor->value[MONO];
		anchor->error[column] = REFUSED;
		return;
	}
	has_exact = has_exact && exact - least <= range;
	anchor->value[column] = anchor->value[MONO] + (has_exact ? exact : least + range / 2);
	anchor->error[column] = has_exact ? 0 : range / 2 + 1;
}

static void set_offsets(struct timecorr_anchor *anchor, const struct bracket *bracket)
{
	uint64_t wall, leap = bracket->in[TAI] - bracket->in[REAL];
	bool wall_known = exact_wall_offset(&wall);

	set_offset(anchor, bracket, BOOT,
		   bracket->out[BOOT] - bracket->in[BOOT] < SHORTEST_SUSPEND_NS, 0);
	set_offset(anchor, bracket, REAL, wall_known, wall);
	/* TAI is whole seconds ahead of REALTIME, and was read just after it. */
	set_offset(anchor, bracket, TAI, anchor->error[REAL] == 0,
		   wall + leap / NS_PER_S * NS_PER_S);
}

RARE_PATH bool timecorr_observe(bool counter, struct timecorr_anchor *anchor)
{
	struct bracket bracket;
	bool as_usual = read_narrow_bracket(counter, &bracket);

	*anchor = (struct timecorr_anchor){ .value[TICKS] = bracket.ticks };
	if (!counter)
		bracket.in[RAW] = bracket.out[RAW] = bracket.ticks;
	for (int column = RAW; column <= MONO; column++) {
		uint64_t width = bracket.out[column] - bracket.in[column];

		anchor->value[column] = bracket.in[column] + width / 2;
		anchor->error[column] = width / 2 + 2; /* the kernel rounds down, and so did we */
	}
	set_offsets(anchor, &bracket);
	return as_usual;
}
