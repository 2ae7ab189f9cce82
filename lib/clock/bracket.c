/*
 * Reading one anchor. The clocks are read in nested pairs around the counter, so each pair holds
 * its clock's value at the instant of the ticks, whatever the rate. A step inside this bracket
 * shows as a pair that is far apart or out of order.
 */
#include "clock/clock.h"

/* The readings in their order. Up to OUT_REAL, reading i pairs with reading OUT_REAL - i. */
enum {
	IN_REAL,
	IN_TAI,
	IN_BOOT,
	IN_RAW,
	IN_MONO,
	AT_TICKS,
	OUT_REAL = 2 * AT_TICKS,
	COARSE_BEFORE,
	COARSE_WALL,
	COARSE_AFTER,
	READINGS
};

/* This many tries may be made to reach the usual width. */
#define USUAL_TRIES 3
/* This many may be made to get below FAR_TOO_WIDE times that, as after a preemption. */
#define MOST_TRIES 8
#define FAR_TOO_WIDE 3
/* The innermost pair matters most, so it counts this many times. */
#define INNER_WEIGHT 8

/* Bit N is set if the kernel refused clock N at the last try. */
static atomic_uint last_refused;
/* This is a running mean of the brackets that were not slow. Threads may overwrite each other's. */
static atomic_uint usual_width;
static uint64_t slow_since_ns;

_Static_assert(TIMECORR_TAI == 0xb && COARSE_REALTIME == 5, "the digits are Linux's numbers");

/* Each hexadecimal digit is a reading's clock, last to first. A table would be a cold page. */
static inline int clock_read_at(int i)
{
	return (int)(UINT64_C(0x6560b741f147b0) >> 4 * i & 0xf);
}

uint64_t timecorr_bracket_slow_since(void)
{
	return load_racy(&slow_since_ns);
}

void timecorr_bracket_accept_speed(void)
{
	atomic_store(&usual_width, 0);
	store_racy(&slow_since_ns, 0);
}

/*
 * A clock with a bit in `left_out` reads as 0. In a loop the outer readings warm the code for the
 * inner ones, which narrows those by 20 ns.
 */
static inline uint64_t read_in_turn(bool counter, bool hasty, unsigned left_out,
				    uint64_t readings[READINGS])
{
	uint64_t widest = 0;

	UNROLL(1)
	for (int i = 0; i < READINGS; i++) {
		int clock = clock_read_at(i);

		if (i == AT_TICKS)
			readings[i] = read_ticks(counter);
		else if (left_out >> clock & 1)
			readings[i] = 0;
		else if (hasty)
			readings[i] = timecorr_clock_again_ns(clock);
		else
			readings[i] = clock == TIMECORR_MONOTONIC       ? read_clock(MONO)
				      : clock == TIMECORR_MONOTONIC_RAW ? read_clock(RAW)
									: timecorr_clock_ns(clock);
	}
	for (int i = 0; i < AT_TICKS; i++)
		widest = max_u64(widest, readings[OUT_REAL - i] - readings[i]);
	return min_u64(widest, UINT32_MAX) +
	       INNER_WEIGHT * min_u64(readings[OUT_REAL - IN_MONO] - readings[IN_MONO], UINT32_MAX);
}

/* A refusal takes a system call, so a clock that is still refused must not widen the bracket. */
static unsigned still_refused(unsigned refused)
{
	for (unsigned left = refused; left != 0; left &= left - 1)
		if (timecorr_clock_ns(trailing_zeros(left)) != 0)
			refused &= ~(1u << trailing_zeros(left));
	return refused;
}

/* Returns the narrowest of a few tries, which it leaves in one of the two buffers. */
RARE_PATH static uint64_t *read_narrowest(const struct source *source, bool hasty,
					  unsigned left_out, uint64_t buffers[2][READINGS],
					  bool *slow)
{
	uint64_t usual = atomic_load_explicit(&usual_width, memory_order_relaxed),
		 least = UINT64_MAX;
	int tries = 0, best = 0, most = timecorr_bracket_slow_since() ? USUAL_TRIES : MOST_TRIES;

	do {
		uint64_t width =
			read_in_turn(uses_counter(source), hasty, left_out, buffers[!best]);

		best ^= width < least;
		least = min_u64(least, width);
	} while (++tries < most &&
		 least > (tries < USUAL_TRIES ? usual + usual / 4 : usual * FAR_TOO_WIDE));
	*slow = usual != 0 && least > usual * FAR_TOO_WIDE;
	if (!*slow)
		atomic_store_explicit(
			&usual_width,
			(unsigned)min_u64(usual ? (7 * usual + least + 7) / 8 : least, UINT32_MAX),
			memory_order_relaxed);
	return buffers[best];
}

/* The offset is `exact` if the bracket allows that, and otherwise the middle of what it allows. */
RARE_PATH static void set_offset(struct anchor *anchor, int column, const uint64_t *readings,
				 int pair, bool has_exact, uint64_t exact, uint64_t step)
{
	/* Either clock may be up to a step behind, in either pair. */
	uint64_t least = readings[pair] - readings[IN_MONO] - step;
	uint64_t range = readings[OUT_REAL - pair] - readings[OUT_REAL - IN_MONO] + step - least;

	if (readings[pair] == 0 || readings[OUT_REAL - pair] == 0) {
		anchor->value[column] = anchor->value[MONO];
		anchor->error[column] = REFUSED;
		return;
	}
	/* The ends cross if the clock was set back between them, or is coarser than it says. */
	if ((int64_t)range < 0) {
		least += range;
		range = -range;
	}
	has_exact = has_exact && exact - least <= range;
	anchor->value[column] = anchor->value[MONO] + (has_exact ? exact : least + range / 2);
	anchor->error[column] = has_exact ? 0 : range / 2 + 1 + step;
}

static inline void set_curve(struct anchor *anchor, int column, uint64_t in, uint64_t out)
{
	anchor->value[column] = in + (out - in) / 2;
	anchor->error[column] = (out - in) / 2 + 2; /* the kernel rounds down, and so did we */
}

static inline void resolve(bool counter, const struct clock_traits *traits,
			   const uint64_t *readings, struct anchor *anchor)
{
	uint64_t step = max_u64(traits->step_ns, traits->wall_step_ns);
	/* The coarse clocks stand still between timer ticks, so their difference is exact. */
	uint64_t wall = readings[COARSE_WALL] - readings[COARSE_BEFORE];
	/* TAI is whole seconds ahead of REALTIME, and was read just after it. */
	uint64_t leap = (readings[IN_TAI] - readings[IN_REAL]) / NS_PER_S * NS_PER_S;

	*anchor = (struct anchor){ .value[TICKS] = readings[AT_TICKS],
				   .flags = ANCHOR_DRIVES_CLOCKS };
	set_curve(anchor, RAW, readings[counter ? IN_RAW : AT_TICKS],
		  readings[counter ? OUT_REAL - IN_RAW : AT_TICKS]);
	set_curve(anchor, MONO, readings[IN_MONO], readings[OUT_REAL - IN_MONO]);
	if (traits->wall_slewed || traits->raw_steered) {
		anchor->flags |= traits->wall_slewed ? ANCHOR_WALL_SLEWED : ANCHOR_RAW_STEERED;
		if (traits->wall_slewed)
			anchor->flags |= min_u64(traits->wall_step_ns, MOST_WALL_STEP_NS)
					 << WALL_STEP_SHIFT;
		anchor->value[MONO] = anchor->value[RAW];
		anchor->error[MONO] = anchor->error[RAW] += counter ? traits->step_ns : 0;
	}
	set_offset(anchor, BOOT, readings, IN_BOOT,
		   readings[OUT_REAL - IN_BOOT] - readings[IN_BOOT] < SHORTEST_SUSPEND_NS, 0,
		   traits->step_ns);
	set_offset(anchor, REAL, readings, IN_REAL,
		   readings[COARSE_AFTER] == readings[COARSE_BEFORE], wall, step);
	set_offset(anchor, TAI, readings, IN_TAI, anchor->error[REAL] == 0, wall + leap, step);
	/* The curve runs through the middle of each step. */
	if (traits->wall_slewed && anchor->error[REAL] != REFUSED) {
		set_curve(anchor, REAL, readings[IN_REAL], readings[OUT_REAL]);
		anchor->error[REAL] += traits->wall_step_ns / 2;
	}
}

RARE_PATH void timecorr_bracket_read(const struct source *source, bool hasty, struct anchor *anchor)
{
	unsigned was = atomic_load_explicit(&last_refused, memory_order_relaxed), refused = 0;
	/* A second name for MONOTONIC adds nothing either. */
	unsigned same = source->traits.same_as_monotonic & ~(1u << TIMECORR_MONOTONIC);
	uint64_t buffers[2][READINGS], *readings;
	bool slow;

	hasty = hasty && was == 0 && source->is_plain;
	readings = read_narrowest(source, hasty, (was ? still_refused(was) : 0) | same, buffers,
				  &slow);
	for (int i = 0; i < READINGS; i++) {
		if (same >> clock_read_at(i) & 1)
			readings[i] = readings[i < AT_TICKS ? IN_MONO : OUT_REAL - IN_MONO];
		refused |= (unsigned)(i != AT_TICKS && readings[i] == 0) << clock_read_at(i);
	}
	if (refused != was)
		atomic_store_explicit(&last_refused, refused, memory_order_relaxed);
	/* Only a careful read lets RAW and MONO stand in for each other. */
	if (hasty && refused)
		readings = read_narrowest(source, false, same, buffers, &slow);
	resolve(uses_counter(source), &source->traits, readings, anchor);
	if (slow != (timecorr_bracket_slow_since() != 0))
		store_racy(&slow_since_ns, slow ? anchor->value[RAW] : 0);
}
