/*
 * timecorr_now() for the perf clock. It is a chain of segments like a system clock's, but it cannot
 * be read directly, so every segment is drawn from the model.
 */
#include <errno.h>

#include "perf/perf.h"

static LATCH_OF(struct segment) perf_chain;

/* This is out of line, so that the rates are not on the stack during a renewal. */
NOINLINE static void draw_from_model(const struct perf_model *model, const struct segment *old,
				     struct segment *next)
{
	uint64_t floor = model->restarts == old->origin ? timecorr_segment_end(old) : 0;
	struct rates rates;
	uint64_t ticks = timecorr_rates_find(&rates, RAW, 0);

	*next = (struct segment){ .origin = model->restarts };
	timecorr_segment_draw(next, &rates, ticks, timecorr_perf_model_at(model, &rates.anchor).ns,
			      timecorr_perf_model_scale(model, rates.mult[0]), floor);
}

/* Where perf is refused, a caller that cannot be told why must not ask at each call. */
static bool was_just_refused(const struct perf_state *state)
{
	return !state->model.known && state->error &&
	       read_clock(RAW) - state->anchor.value[RAW] <
		       state->model.due_raw_ns - state->anchor.value[RAW];
}

uint64_t timecorr_perf_follow(struct segment *segment)
{
	uint64_t distance;

	for (int busy = 0;;) {
		unsigned long version = LATCH_READ(&perf_chain, segment);
		struct perf_state state;
		struct segment next;
		int result;

		distance = timecorr_segment_distance(segment);
		if (distance < segment->length_ticks)
			break;
		timecorr_perf_state(&state);
		if (was_just_refused(&state) || timecorr_perf_renew_if_due(&state) < 0)
			return 0;
		draw_from_model(&state.model, segment, &next);
		result = LATCH_REPLACE(&perf_chain, version, &next);
		if (result == -EBUSY && ++busy == MOST_BUSY_TRIES)
			return next.ns;
		if (result == 0) {
			*segment = next;
			distance = 0;
			break;
		}
	}
	timecorr_segment_show(segment, &timecorr_unshared.view.clocks[TIMECORR_PERF]);
	return segment_at(segment, distance);
}

static uint64_t follow_perf(int unused)
{
	struct segment segment;

	(void)unused;
	return timecorr_perf_follow(&segment);
}

uint64_t timecorr_perf_now_slow(void)
{
	timecorr_source(); /* First use is deep enough without another frame under it. */
	return timecorr_arch_keep_vectors(follow_perf, 0);
}

uint64_t timecorr_perf_now(bool ordered)
{
#ifdef TIMECORR_HAVE_COUNTER
	uint64_t ns;

	if (timecorr_view_read(&timecorr_unshared.view, TIMECORR_PERF, ordered, &ns))
		return ns;
#else
	(void)ordered;
#endif
	return timecorr_perf_now_slow();
}
