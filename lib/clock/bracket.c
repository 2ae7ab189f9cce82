#include "clock/clock.h"

/*
 * The context of a read has bit N set if clock N is left out, and this one if ticks are the
 * counter.
 */
#define ON_COUNTER (1u << 31)

/* Bit N is set if the kernel refused clock N at the last try. */
static atomic_uint last_refused;

static uint64_t read_unless_refused(int clock, unsigned context)
{
	int column = column_of((enum timecorr_clock)clock);

	if (column == TICKS)
		return read_ticks(context & ON_COUNTER);
	if (context >> clock & 1)
		return 0;
	return column < 0 ? timecorr_clock_ns(clock) : read_clock(column);
}

/* In a loop the outer readings warm the code for the inner ones, which narrows those by 20 ns. */
static void read_in_turn(unsigned context, volatile uint64_t readings[READINGS])
{
	for (int i = 0; i < READINGS; i++)
		readings[i] = read_unless_refused(clock_read_at(i), context);
}

/* A refusal takes a system call, and a second name adds nothing, so neither widens the bracket. */
bool timecorr_bracket_read(bool counter, const struct clock_traits *traits, struct bracket *bracket)
{
	unsigned was = atomic_load_explicit(&last_refused, memory_order_relaxed), refused = 0;
	unsigned same = traits->same_as_monotonic & ~(1u << TIMECORR_MONOTONIC);
	uint64_t *readings = bracket->readings;
	bool as_usual;

	for (int pair = 0; pair < AT_TICKS; pair++)
		if (was >> clock_read_at(pair) & 1 && timecorr_clock_ns(clock_read_at(pair)) == 0)
			refused |= 1u << clock_read_at(pair);
	as_usual = read_bracket(read_in_turn, refused | same | (counter ? ON_COUNTER : 0), bracket);
	for (int pair = 0; pair < AT_TICKS; pair++) {
		if (same >> clock_read_at(pair) & 1) {
			store_racy(&readings[pair], readings[IN_MONO]);
			store_racy(&readings[OUT_REAL - pair], readings[OUT_REAL - IN_MONO]);
		}
		refused |= (unsigned)(readings[pair] == 0) << clock_read_at(pair);
	}
	if (refused != was)
		atomic_store_explicit(&last_refused, refused, memory_order_relaxed);
	return as_usual;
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
	has_exact = has_exact && exact - least <= range;
	anchor->value[column] = anchor->value[MONO] + (has_exact ? exact : least + range / 2);
	anchor->error[column] = has_exact ? 0 : range / 2 + 1 + step;
}

static inline void set_curve(struct anchor *anchor, int column, uint64_t in, uint64_t out)
{
	anchor->value[column] = in + (out - in) / 2;
	anchor->error[column] = (out - in) / 2 + 2; /* the kernel rounds down, and so did we */
}

RARE_PATH void timecorr_bracket_resolve(bool counter, const struct clock_traits *traits,
					const struct bracket *bracket, struct anchor *anchor)
{
	const uint64_t *readings = bracket->readings;
	uint64_t step = max_u64(traits->step_ns, traits->wall_step_ns);
	/* The coarse clocks stand still between timer ticks, so their difference is exact. */
	uint64_t wall = readings[COARSE_WALL] - readings[COARSE_BEFORE];
	/* TAI is whole seconds ahead of REALTIME, and was read just after it. */
	uint64_t leap = (readings[IN_TAI] - readings[IN_REAL]) / NS_PER_S * NS_PER_S;

	*anchor = (struct anchor){ .value[TICKS] = readings[AT_TICKS] };
	set_curve(anchor, RAW, readings[counter ? IN_RAW : AT_TICKS],
		  readings[counter ? OUT_REAL - IN_RAW : AT_TICKS]);
	set_curve(anchor, MONO, readings[IN_MONO], readings[OUT_REAL - IN_MONO]);
	if (traits->wall_slewed || traits->raw_steered) {
		anchor->flags = traits->wall_slewed ? ANCHOR_WALL_SLEWED : ANCHOR_RAW_STEERED;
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
