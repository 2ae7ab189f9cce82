/* Bringing the live timeline up to date for a conversion. */
#include <errno.h>

#include "timeline/live/live.h"

#define PERF_TRIES 2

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
	struct perf_state state;

	timecorr_perf_state(&state);
	if (raw_ns < timeline->perf_fresh_raw_ns && !timecorr_perf_is_due(&state, raw_ns))
		return 0;
	/* A correlation is lost if its anchor is overtaken just as the clocks break. */
	for (int tries = 0; tries < PERF_TRIES; tries++) {
		/* Another thread's renewal may come too late to keep this result from being an
		 * estimate. */
		bool urgent = !timeline->has_perf ||
			      (raw_ns >= timeline->perf_fresh_raw_ns && !state.error);
		int result;

		timecorr_unlock(hold);
		result = urgent ? timecorr_perf_renew() : timecorr_perf_renew_if_due(&state);
		if (result < 0)
			return result;
		if (timecorr_live_open(hold)->has_perf)
			return result;
	}
	timecorr_unlock(hold);
	timecorr_perf_state(&state);
	return state.error ? (int)state.error : -EAGAIN;
}

int timecorr_live_update(const struct route *route, uint64_t value, struct hold *hold)
{
	struct anchor anchor;

	timecorr_live_reach(route->from, subtract_capped(value, route->lookahead), &anchor);
	if (!needs_perf(route) || correlated_beyond(route->timeline, route->from, value))
		return 0;
	return update_perf(route->timeline, anchor.value[RAW], hold);
}
