/* Bringing the live timeline up to date for a conversion. */
#include <errno.h>

#include "timeline/live/live.h"

static bool needs_perf(const struct route *route)
{
	return route->from == PERF || route->to == PERF;
}

/* Whether the last correlation lies beyond a value, with no break since. */
static bool correlated_beyond(const struct timecorr_timeline *timeline, int column, uint64_t value)
{
	size_t at = timecorr_timeline_search(timeline, 0, timeline->count - 1, RAW,
					     timeline->correlated_raw_ns);

	return timeline->has_perf &&
	       (timeline->break_count == 0 || timeline->breaks[timeline->break_count - 1] <= at) &&
	       value <= anchor_at(timeline, at)->value[column];
}

/* It gives the lock up, and has it again unless it fails. */
static int update_perf(const struct timecorr_timeline *timeline, uint64_t raw_ns, struct hold *hold)
{
	bool overdue = raw_ns >= timeline->perf_fresh_raw_ns;
	struct perf_model model;
	int result;

	timecorr_live_perf_model(&model);
	if (!overdue && !perf_renewal_due(&model, raw_ns) && timecorr_perf_in_use())
		return 0;
	timecorr_unlock(hold);
	/* Another thread's renewal may come too late to keep this result from being an estimate. */
	result = overdue && !model.failed ? timecorr_perf_renew()
					  : timecorr_perf_renew_if_due(raw_ns, &model);
	if (result < 0)
		return result;
	if (timecorr_live_open(hold)->has_perf)
		return result;
	timecorr_unlock(hold);
	return -EAGAIN;
}

int timecorr_live_update(const struct route *route, uint64_t value, struct hold *hold)
{
	struct anchor anchor;

	if (route->lookahead == 0)
		timecorr_live_check_trust(read_clock(RAW));
	timecorr_live_reach(route->from, subtract_capped(value, route->lookahead), &anchor);
	if (!needs_perf(route) || correlated_beyond(route->timeline, route->from, value))
		return 0;
	return update_perf(route->timeline, anchor.value[RAW], hold);
}
