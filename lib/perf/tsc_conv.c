/* The perf clock as the fields of the kernel's formula: its own, or derived from a correlation. */
#include <errno.h>

#include "perf/perf.h"

/* For how long either side of the call derived fields keep their bound, as the header says. */
#define CONV_HORIZON_NS (10 * NS_PER_MS)
/* Over a shorter span than this, the rate at first use is the better one. */
#define TELLING_SPAN_NS (NS_PER_S / 2)

/* The counter's rate, and by how much its error and wander can move a result within the horizon. */
static uint64_t counter_rate(const struct perf_state *state, uint64_t *error_ns)
{
	const struct source *source = timecorr_source();
	const struct anchor *last = &state->anchor;
	struct anchor far = source->first_anchors[0];

	/* The rates were not watching before the first renewal, so the counter may have jumped. */
	if (state->counter_jumps > 0 || offset_changed(&far, last, BOOT, MONO) ||
	    distance_u64(timecorr_ticks_to_ns(advance(&far, last, TICKS)),
			 advance(&far, last, RAW)) >
		    far.error[RAW] + last->error[RAW] +
			    least_jump(last, advance(&far, last, RAW))) {
		far.value[TICKS] = state->steady_ticks;
		far.value[RAW] = state->steady_raw_ns;
		far.error[RAW] = state->steady_error_ns;
	} else if (advance(&far, last, RAW) < TELLING_SPAN_NS) {
		*error_ns = CONV_HORIZON_NS * (2 * source->error_ppb + 1) / NS_PER_S;
		return source->hz;
	}
	*error_ns = timecorr_forecast(&far, last, RAW, TICKS, CONV_HORIZON_NS).noise_ns +
		    DRIFT_OVER(CONV_HORIZON_NS, UNSTEERED_BAND_PPB);
	return max_u64(timecorr_forecast(&far, last, RAW, TICKS, NS_PER_S).advance, 1);
}

/* The bound sums the errors of the model, the anchor, the counter's step, the rate and rounding. */
static struct timecorr_tsc_conv derive_conv(const struct perf_state *state)
{
	const struct perf_model *model = &state->model;
	uint64_t rate_error_ns, hz = counter_rate(state, &rate_error_ns);
	struct timecorr_tsc_conv conv;
	struct anchor now;

	take_anchor(timecorr_source(), &now);
	conv = timecorr_conv_through(now.value[TICKS],
				     timecorr_perf_model_predict(model, now.value[RAW]), hz,
				     timecorr_perf_model_scale(model, NS_PER_S));
	conv.error_ns = timecorr_perf_model_error(model, now.value[RAW] + CONV_HORIZON_NS) +
			now.error[RAW] + timecorr_source()->resolution_ns + rate_error_ns +
			(timecorr_muldiv(CONV_HORIZON_NS, hz, NS_PER_S) >> conv.time_shift) +
			3; /* what three divisions drop */
	if (now.flags & ANCHOR_DISTRUSTED)
		conv.error_ns += CONV_HORIZON_NS;
	return conv;
}

int timecorr_tsc_conv_read(struct timecorr_tsc_conv *conv, const struct perf_event_mmap_page *page)
{
	struct perf_state state;
	int result;

	if (!conv)
		return -EINVAL;
	if (page)
		return timecorr_page_read(page, conv);
	timecorr_source();
	result = timecorr_perf_renew_if_due(&state);
	if (result < 0)
		return result;
	if (result == 0 && state.model.conv.time_mult != 0) {
		*conv = state.model.conv;
		return 0;
	}
	*conv = derive_conv(&state);
	return TIMECORR_ESTIMATED;
}
