/*
 * The newest anchor and the clocks' present rates, from which segments are drawn.
 *
 * A rate is relied on for no longer than it has been measured, so the error of a line stays near
 * that of an anchor. After a surprise the measurement starts again, and segments grow from short.
 */
#include "clock/clock.h"

/* A change takes one segment to be seen and one to be worked off, which makes under 10 ms. */
#define LONGEST_SEGMENT_NS (4 * NS_PER_MS)
#define SHORTEST_SEGMENT_NS (16 * NS_PER_US)
/* Where clocks are slow to read, a segment is at least this many of their errors. */
#define ERRORS_PER_SEGMENT 128
/* Rates are measured over one to two times this, to follow changes too small to surprise. */
#define BASELINE_NS (32 * NS_PER_MS)
/* A rate is checked over an interval of at most this many times the length it was measured over. */
#define MOST_EXTRAPOLATION 8
/* An advance this many times off the nominal rate was a jump, and tells of no rate. */
#define BELIEVABLE_FACTOR 8

static LATCH_OF(struct rates) shared_rates;

static struct mark mark_of(const struct anchor *anchor)
{
	return (struct mark){ anchor->value[TICKS],
			      { anchor->value[RAW], anchor->value[steered_curve(anchor)] } };
}

static void measure_rates(struct rates *rates, const struct mark *from, const struct mark *to,
			  uint64_t hz)
{
	uint64_t nominal = (NS_PER_S << MULT_SHIFT) / hz, ticks = to->ticks - from->ticks, mult[2];

	for (int i = 0; i < 2; i++) {
		mult[i] =
			timecorr_muldiv(to->ns[i] - from->ns[i], UINT64_C(1) << MULT_SHIFT, ticks);
		if (mult[i] < nominal / BELIEVABLE_FACTOR || mult[i] > nominal * BELIEVABLE_FACTOR)
			return;
	}
	rates->mult[0] = mult[0];
	rates->mult[1] = mult[1];
	rates->measured_ticks = ticks;
}

/* Compares a curve with its forecast. `*rate_held` is cleared if the rate cannot be kept. */
static bool surprises(const struct rates *rates, const struct anchor *next, int column,
		      bool *rate_held)
{
	const struct anchor *last = &rates->anchor;
	uint64_t ticks = advance(last, next, TICKS), elapsed = advance(last, next, column);
	struct wide forecast = multiply_wide(ticks, rates->mult[column != RAW]);
	uint64_t miss =
		distance_u64(forecast.high << MULT_SHIFT | forecast.low >> MULT_SHIFT, elapsed);
	uint64_t errors = last->error[column] + next->error[column];
	uint64_t noise = timecorr_muldiv(errors, ticks, rates->measured_ticks);

	if (forecast.high >> MULT_SHIFT || next->value[TICKS] < last->value[TICKS])
		miss = UINT64_MAX;
	if (miss > errors + min_u64(noise, MOST_EXTRAPOLATION * errors))
		*rate_held = false;
	return miss > errors + min_u64(noise, DRIFT_OVER(elapsed, MOST_SLEW_PPB)) +
			      DRIFT_OVER(elapsed, UNSTEERED_BAND_PPB);
}

/* Returns whether any clock was stepped or has changed its rate. */
static bool compare(struct rates *rates, const struct anchor *next, bool *rate_held)
{
	bool counter = surprises(rates, next, RAW, rate_held);
	bool clock = surprises(rates, next, steered_curve(next), rate_held);

	for (int column = CURVES; column < COLUMNS; column++)
		clock |= offset_changed(&rates->anchor, next, column, MONO);
	rates->counter_jumps += counter;
	return counter || clock;
}

/* Takes in a later anchor, and returns what compare() does. Empty rates start at `hz`. */
static bool update_rates(struct rates *rates, const struct anchor *anchor, uint64_t hz)
{
	struct mark last = mark_of(&rates->anchor), mark = mark_of(anchor);
	bool rate_held = rates->length_ticks != 0;
	bool changed = rate_held && compare(rates, anchor, &rate_held);
	uint64_t length_ns = max_u64(SHORTEST_SEGMENT_NS,
				     ERRORS_PER_SEGMENT * anchor->error[steered_curve(anchor)]);

	if (rates->length_ticks == 0) {
		rates->mult[0] = rates->mult[1] = (NS_PER_S << MULT_SHIFT) / hz;
		rates->measured_ticks = 0;
	} else {
		measure_rates(rates, rate_held ? &rates->base : &last, &mark, hz);
	}
	rates->doubtful =
		!rate_held && rates->length_ticks != 0 && mark.ns[0] - last.ns[0] > BASELINE_NS;
	if (!rate_held)
		rates->base = rates->next_base = mark;
	length_ns = min_u64(max_u64(length_ns, mark.ns[0] - rates->base.ns[0]), LONGEST_SEGMENT_NS);
	if (mark.ns[0] - rates->next_base.ns[0] >= BASELINE_NS) {
		rates->base = rates->next_base;
		rates->next_base = mark;
	}
	rates->anchor = *anchor;
	/* By the measured rate, since a restored snapshot may have another than `hz`. */
	rates->length_ticks = max_u64((length_ns << MULT_SHIFT) / rates->mult[0], 1);
	return changed;
}

/* Once the counter is of no use, the raw clock stands in for it. */
static bool update_on_raw(struct rates *rates, struct anchor anchor)
{
	if (!rates->on_raw)
		rates->length_ticks = 0;
	rates->on_raw = 1;
	anchor.value[TICKS] = anchor.value[RAW];
	return update_rates(rates, &anchor, NS_PER_S);
}

void timecorr_rates_renew(struct rates *rates)
{
	const struct source *source = timecorr_source();
	unsigned long version = LATCH_READ(&shared_rates, rates);
	struct queued earlier = { rates->anchor, .generation = (uint32_t)rates->generation };
	struct queued fresh = { .generation = stamp_generation() };
	bool had_real_ticks = rates->on_raw == !uses_counter(source), changed;

	take_anchor(source, &fresh.anchor);
	changed = uses_counter(source) && !counter_lost(source)
			  ? update_rates(rates, &fresh.anchor, source->hz)
			  : update_on_raw(rates, fresh.anchor);
	rates->generation = fresh.generation;
	LATCH_REPLACE(&shared_rates, version, rates); /* A racing thread's would do as well. */
	/* The anchor from before a change dates it, unless a later one has been queued. */
	if (changed && had_real_ticks &&
	    earlier.anchor.value[RAW] > load_racy(&timecorr_unshared.anchored_ns))
		timecorr_anchor_put(&earlier);
	if (changed || timecorr_anchor_claim(fresh.anchor.value[RAW]))
		timecorr_anchor_put(&fresh);
}

uint64_t timecorr_rates_find(struct rates *rates, int column, uint64_t least_ns)
{
	LATCH_READ(&shared_rates, rates);
	if (rates->generation == stamp_generation() && rates->anchor.value[column] >= least_ns) {
		uint64_t ticks = read_ticks(!rates->on_raw);

		if (ticks - rates->anchor.value[TICKS] < rates->length_ticks)
			return ticks;
	}
	timecorr_rates_renew(rates);
	return rates->anchor.value[TICKS];
}
