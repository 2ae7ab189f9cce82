/* When the perf clock is measured again, and by which thread. Nobody waits for anybody. */
#include <errno.h>

#include "perf/perf.h"

/* After a failure, and while another thread renews, the next try waits this long. */
#define RETRY_NS (10 * NS_PER_MS)
/* A model that is overdue by more is not used while another thread renews it. */
#define GRACE_NS NS_PER_S
#define RENEWAL_TRIES 3

static LATCH_OF(struct perf_state) states;
static atomic_uint using_generation; /* of the process that has asked for the perf clock, or 0 */

/* One try at measuring, between an anchor of the rates and one of its own. */
struct renewal {
	struct queued queued;
	struct correlation correlation;
	struct timecorr_tsc_conv conv;
	uint64_t counter_jumps, before_ticks, before_raw_ns, before_error_ns;
	int result; /* as timecorr_perf_measure() */
};

bool timecorr_perf_in_use(void)
{
	unsigned generation = atomic_load_explicit(&using_generation, memory_order_relaxed);

	return generation != 0 && generation == timecorr_fork_generation();
}

void timecorr_perf_release(void)
{
	atomic_store(&using_generation, 0);
	timecorr_perf_close();
}

void timecorr_perf_state(struct perf_state *state)
{
	LATCH_READ(&states, state);
}

bool timecorr_perf_is_due(const struct perf_state *state, uint64_t raw_ns)
{
	return !state->model.known || raw_ns >= state->model.due_raw_ns || !timecorr_perf_in_use();
}

/* A suspend can move the perf clock against the raw one, and a time namespace moves the raw one. */
static bool has_broken(const struct perf_state *state, const struct anchor *anchor,
		       uint64_t counter_jumps)
{
	return state->counter_jumps != counter_jumps ||
	       offset_changed(&state->anchor, anchor, BOOT, MONO) ||
	       offset_changed(&state->anchor, anchor, REAL, MONO);
}

static int measure_perf(struct renewal *renewal)
{
	const struct source *source = timecorr_source();

	/* Records are stamped on the true raw clock, for which another may be standing in here. */
	if (source->refused & 1u << RAW)
		return -ENODATA;
	return timecorr_perf_measure(uses_counter(source) && !counter_lost(source),
				     source->drives_perf_clock ? source->clocksource : NULL,
				     &renewal->conv, &renewal->correlation);
}

/* The NOINLINE functions below have large structs, which must not be on the stack together. */
NOINLINE static void note_rates(struct renewal *renewal)
{
	struct rates rates;

	timecorr_rates_renew(&rates);
	*renewal = (struct renewal){ .queued.anchor = rates.anchor,
				     .queued.generation = (uint32_t)rates.generation,
				     .counter_jumps = rates.counter_jumps,
				     .before_ticks = rates.anchor.value[TICKS],
				     .before_raw_ns = rates.anchor.value[RAW],
				     .before_error_ns = rates.anchor.error[RAW] };
}

/* The result becomes -EAGAIN if the machine has slept since the anchor before the measurement. */
NOINLINE static void anchor_renewal(struct renewal *renewal)
{
	struct anchor after;

	take_anchor(timecorr_source(), &after);
	if (renewal->result >= 0 && offset_changed(&renewal->queued.anchor, &after, BOOT, MONO))
		renewal->result = -EAGAIN;
	renewal->queued.anchor = after;
}

/* Puts the measurement in its anchor's PERF column. */
static void fill_column(struct renewal *renewal, const struct perf_model *model)
{
	const struct source *source = timecorr_source();
	struct anchor *anchor = &renewal->queued.anchor;

	if (renewal->result == 1) {
		anchor->value[PERF] = timecorr_conv_apply(&renewal->conv, anchor->value[TICKS]);
		anchor->error[PERF] = anchor->error[RAW] + FORMULA_ERROR_NS;
		renewal->queued.perf_mult = (uint32_t)renewal->conv.time_mult;
		renewal->queued.perf_shift = (uint32_t)renewal->conv.time_shift;
	} else {
		anchor->value[PERF] = anchor->value[RAW] + renewal->correlation.offset_ns;
		anchor->error[PERF] =
			timecorr_perf_model_age(model, &renewal->correlation, anchor->value[RAW]);
		/* A coarse raw clock may have stood still while the perf clock went on. */
		if (!uses_counter(source) || !(anchor->flags & ANCHOR_DRIVES_CLOCKS))
			anchor->error[PERF] += source->resolution_ns;
	}
	anchor->flags |= ANCHOR_PERF_MEASURED;
}

/* A suspend moves the wall clock and BOOTTIME alike. A new time namespace parts them. */
static void take_failure(struct perf_state *state, const struct renewal *renewal)
{
	const struct anchor *anchor = &renewal->queued.anchor;

	if ((state->counter_jumps != renewal->counter_jumps || !uses_counter(timecorr_source())) &&
	    offset_changed(&state->anchor, anchor, REAL, BOOT))
		state->model = (struct perf_model){ .restarts = state->model.restarts + 1 };
	if (has_broken(state, anchor, renewal->counter_jumps))
		state->model.conv.time_mult = 0;
	state->model.due_raw_ns = anchor->value[RAW] + RETRY_NS;
}

static void take_renewal(struct perf_state *state, const struct renewal *renewal)
{
	const struct anchor *anchor = &renewal->queued.anchor;

	if (renewal->result < 0) {
		take_failure(state, renewal);
	} else {
		struct correlation correlation = correlation_of(anchor);

		timecorr_perf_model_learn(&state->model, &correlation);
		state->model.conv =
			renewal->result == 1 ? renewal->conv : (struct timecorr_tsc_conv){ 0 };
	}
	if (state->steady_raw_ns == 0 || state->counter_jumps != renewal->counter_jumps) {
		state->steady_ticks = renewal->before_ticks;
		state->steady_raw_ns = renewal->before_raw_ns;
		state->steady_error_ns = renewal->before_error_ns;
	}
	state->anchor = *anchor;
	state->counter_jumps = renewal->counter_jumps;
	state->error = renewal->result < 0 ? renewal->result : 0;
}

/* It returns whether the model knows the perf clock. */
NOINLINE static bool publish_renewal(struct renewal *renewal)
{
	struct perf_state state;
	unsigned long version;

	do {
		version = LATCH_READ(&states, &state);
		if (renewal->result >= 0)
			fill_column(renewal, &state.model);
		/* Another thread may have begun later, and ended sooner. */
		if (state.model.known &&
		    state.model.last.raw_ns >= renewal->queued.anchor.value[RAW] &&
		    !has_broken(&state, &renewal->queued.anchor, renewal->counter_jumps))
			break;
		take_renewal(&state, renewal);
	} while (LATCH_REPLACE(&states, version, &state) == -EAGAIN);
	return state.model.known;
}

int timecorr_perf_renew(void)
{
	const struct source *source = timecorr_source();
	unsigned generation = timecorr_fork_generation();
	struct renewal renewal;
	int tries = 0;

	timecorr_source_check(source, read_clock(RAW), TRUST_CHECK_NS);
	do {
		note_rates(&renewal);
		renewal.result = measure_perf(&renewal);
		anchor_renewal(&renewal);
	} while (renewal.result == -EAGAIN && ++tries < RENEWAL_TRIES);
	if (!publish_renewal(&renewal))
		return renewal.result;
	if (renewal.result >= 0)
		timecorr_anchor_put(&renewal.queued);
	atomic_store(&using_generation, generation);
	return renewal.result < 0 ? TIMECORR_ESTIMATED : 0;
}

/* Of many threads that find a renewal due, the one that puts the next off makes it. */
NOINLINE static bool claim_renewal(struct perf_state *state)
{
	struct rates rates;

	timecorr_rates_find(&rates, RAW, 0);
	for (;;) {
		unsigned long version = LATCH_READ(&states, state);
		uint64_t raw_ns = read_clock(RAW);

		if (!state->model.known || !timecorr_perf_in_use() ||
		    counter_doubted(timecorr_source()) ||
		    has_broken(state, &rates.anchor, rates.counter_jumps))
			return true;
		if (raw_ns < state->model.due_raw_ns)
			return false;
		if (raw_ns - state->model.due_raw_ns >= GRACE_NS)
			return true;
		state->model.due_raw_ns = raw_ns + RETRY_NS;
		if (LATCH_REPLACE(&states, version, state) != -EAGAIN)
			return true;
	}
}

int timecorr_perf_renew_if_due(struct perf_state *state)
{
	int result = 0;

	if (claim_renewal(state)) {
		result = timecorr_perf_renew();
		timecorr_perf_state(state);
	}
	/* The kernel's formula lasts only while the counter is trusted. */
	if (counter_lost(timecorr_source()))
		state->model.conv.time_mult = 0;
	return result == 0 && state->error ? TIMECORR_ESTIMATED : result;
}
