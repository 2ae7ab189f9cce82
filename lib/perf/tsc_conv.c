/* The perf clock as the fields of the kernel's formula: its own, or derived from a correlation. */
#include <errno.h>

#include "perf/perf.h"
#include "timeline/history/history.h"
#include "timeline/live/live.h"

/* For how long either side of the call derived fields keep their bound, as the header says. */
#define CONV_HORIZON_NS (10 * NS_PER_MS)

/* The bound sums the errors of the model, the anchor, the counter's step, the rate and rounding. */
static struct timecorr_tsc_conv derive_conv(const struct timecorr_timeline *timeline,
					    const struct perf_model *model)
{
	const struct anchor *last = last_anchor(timeline);
	const struct anchor *far =
		anchor_at(timeline, timecorr_span_end(timeline, timeline->count - 1, EARLIER,
						      NS_PER_S, TICKS));
	const struct timecorr_info *info = &timeline->info;
	uint64_t hz = info->frequency_hz;
	uint64_t rate_error_ns = CONV_HORIZON_NS * (2 * info->frequency_error_ppb + 1) / NS_PER_S;
	struct timecorr_tsc_conv conv;

	/* The rate at first use is best until anchors span a while, or the counter breaks. */
	if (advance(far, last, RAW) >= NS_PER_S / 2 ||
	    (entry_at(timeline, timeline->count - 1)->counter_generation > 0 && far != last)) {
		hz = max_u64(timecorr_forecast(far, last, RAW, TICKS, NS_PER_S).advance, 1);
		rate_error_ns = timecorr_forecast(far, last, RAW, TICKS, CONV_HORIZON_NS).noise_ns;
	}
	conv = timecorr_conv_through(last->value[TICKS],
				     timecorr_perf_model_predict(model, last->value[RAW]), hz,
				     timecorr_perf_model_scale(model, NS_PER_S));
	conv.error_ns = timecorr_perf_model_error(model, last->value[RAW] + CONV_HORIZON_NS) +
			last->error[RAW] + info->resolution_ns + rate_error_ns +
			(timecorr_muldiv(CONV_HORIZON_NS, hz, NS_PER_S) >> conv.time_shift) +
			3; /* what three divisions drop */
	if (last->flags & ANCHOR_DISTRUSTED)
		conv.error_ns += CONV_HORIZON_NS;
	return conv;
}

int timecorr_tsc_conv_read(struct timecorr_tsc_conv *conv, const struct perf_event_mmap_page *page)
{
	struct timecorr_timeline *timeline;
	struct perf_model model;
	struct hold hold;
	int result;

	if (!conv)
		return -EINVAL;
	if (page)
		return timecorr_page_read(page, conv);
	result = timecorr_perf_renew();
	if (result < 0)
		return result;
	timeline = timecorr_live_open(&hold);
	timecorr_live_perf_model(&model);
	if (result == 0 && model.conv.time_mult != 0) {
		*conv = model.conv;
	} else {
		*conv = derive_conv(timeline, &model);
		result = TIMECORR_ESTIMATED;
	}
	timecorr_unlock(&hold);
	return result;
}
