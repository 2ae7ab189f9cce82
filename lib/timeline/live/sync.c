/* The call that takes an anchor. */
#include "timeline/live/live.h"

/* Returns how the perf column stands: 0, TIMECORR_ESTIMATED or an error. */
static int sync_anchor(bool perf_named, struct anchor *anchor)
{
	struct perf_state state;
	struct hold hold;
	int result;

	timecorr_live_open(&hold);
	timecorr_live_anchor(anchor);
	timecorr_unlock(&hold);
	if (!perf_named && !timecorr_perf_in_use())
		return 0;
	result = timecorr_perf_renew_if_due(&state);
	/* A correlation comes with an anchor of its own, at which the perf clock is known best. */
	if (state.model.last.raw_ns > anchor->value[RAW])
		*anchor = state.anchor;
	anchor->value[PERF] = timecorr_perf_model_at(&state.model, anchor).ns;
	return result;
}

int timecorr_sync(const enum timecorr_clock *clocks, uint64_t *values, size_t count)
{
	struct anchor anchor;
	bool perf_named = false;
	int result;

	if (count > 0 && (!clocks || !values))
		return -EINVAL;
	for (size_t i = 0; i < count; i++) {
		if (column_of(clocks[i]) < 0)
			return -EINVAL;
		perf_named |= clocks[i] == TIMECORR_PERF;
	}
	result = sync_anchor(perf_named, &anchor);
	if (!perf_named)
		result = 0;
	for (size_t i = 0; i < count; i++)
		if (!offers_column(&timecorr_live, column_of(clocks[i])) ||
		    anchor.error[column_of(clocks[i])] == REFUSED)
			return -ENODATA;
	for (size_t i = 0; result >= 0 && i < count; i++)
		values[i] = anchor.value[column_of(clocks[i])];
	return result;
}
