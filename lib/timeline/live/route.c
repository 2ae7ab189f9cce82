/* Getting the line of a route, on the live timeline or a loaded one. */
#include "timeline/live/live.h"

#define PERF_TRIES 2

static bool holds_columns(const struct route *route)
{
	struct route part = anchored_part(route);

	return offers_column(route->timeline, part.from) && offers_column(route->timeline, part.to);
}

int timecorr_route_check(const struct route *route)
{
	struct hold hold;
	int result = holds_columns(route) ? 0 : -ENODATA;

	if (result < 0 || !has_added_clock(route))
		return result;
	result = lock_if_live(route->timeline, &hold);
	if (result < 0)
		return result;
	result = timecorr_added_check(route);
	unlock_if_live(route->timeline, &hold);
	return result;
}

/* Whether the last correlation lies beyond a value, with no break since. */
static bool correlated_beyond(const struct timecorr_timeline *timeline, int column, uint64_t value)
{
	size_t at = first_from(timeline, timeline->correlated_raw_ns);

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
		/* Another thread's renewal may come too late to give this result status 0. */
		bool urgent = !timeline->has_perf ||
			      (raw_ns >= timeline->perf_fresh_raw_ns && !state.error);
		int result;

		timecorr_unlock(hold);
		result = urgent ? timecorr_perf_renew() : timecorr_perf_renew_if_due(&state);
		if (result < 0)
			return result;
		timecorr_live_open(hold);
		if (timeline->has_perf)
			return result;
	}
	timecorr_unlock(hold);
	timecorr_perf_state(&state);
	return state.error ? (int)state.error : -EAGAIN;
}

/* With the lock held: takes the anchor and the correlation that a route needs for `value`. */
static int update_live(const struct route *route, uint64_t value, struct hold *hold)
{
	struct anchor anchor;

	timecorr_live_reach(route->from, subtract_capped(value, route->lookahead), &anchor);
	if (!involves(route, PERF) || correlated_beyond(route->timeline, route->from, value))
		return 0;
	return update_perf(route->timeline, anchor.value[RAW], hold);
}

/* The latest ticks at which a route's added clock can have shown a value. */
static uint64_t latest_ticks(const struct route *route, uint64_t value)
{
	const struct timecorr_timeline *timeline = route->timeline;
	struct line line = timecorr_series_line(timeline, series_at(timeline, route->from),
						ON_VALUES, 0, value);

	return add_capped(line_at(&line, value).high,
			  column_distance(timeline, TICKS, add_capped(line.error_ns, 2)));
}

int timecorr_route_open(const struct route *route, uint64_t value, struct hold *hold)
{
	struct route part = anchored_part(route);
	int result;

	if (!holds_columns(route))
		return -ENODATA;
	if (is_live(route->timeline) && has_added_clock(route))
		timecorr_anchor_if_due();
	result = lock_if_live(route->timeline, hold);
	if (result < 0)
		return result;
	if (is_live(route->timeline) && has_added_clock(route))
		timecorr_live.now_ticks = timecorr_ticks();
	if (is_live(route->timeline) && part.from != part.to && timecorr_added_check(route) == 0)
		result = update_live(
			&part, is_added(route->from) ? latest_ticks(route, value) : value, hold);
	/* Catching up may have started the timeline again, without its samples. */
	if (result < 0 || timecorr_added_check(route) == 0)
		return result;
	unlock_if_live(route->timeline, hold);
	return -ENODATA;
}

/* A sample outdates the lines of added clocks, and leaves the others in the cache. */
static inline uint64_t route_tag(const struct route *route, uint64_t tag)
{
	return has_added_clock(route) ? tag + route->timeline->changes * TAG_STEP : tag;
}

static void remember(const struct route *route, uint64_t value, const struct line *line)
{
	const struct timecorr_timeline *timeline = route->timeline;
	uint64_t tag = route_tag(route, timeline->cache.tag), edge;

	if (!is_live(timeline) || has_added_clock(route)) {
		/* Time alone outdates some live lines, and no sample or anchor need follow. */
		if (!is_live(timeline) || !(line->estimated || line->lifetime))
			timecorr_cache_put(timeline, tag, route->from, route->to, value, line);
		return;
	}
	edge = last_anchor(timeline)->value[route->from];
	if (value <= add_capped(edge, route->lookahead))
		timecorr_cache_put(timeline, tag, route->from, route->to, value, line);
	/* A cursor that has just caused an anchor will soon pass it, and need not come back. */
	if (route->lookahead != 0 && line->last == edge && edge < UINT64_MAX) {
		struct line ahead = timecorr_line_find(route, 0, edge + 1);

		timecorr_cache_put(timeline, tag, route->from, route->to, edge + 1, &ahead);
		timecorr_cache_put(timeline, tag, route->from, route->to, ahead.last, &ahead);
	}
}

NOINLINE static int find_anew(const struct route *route, uint64_t value, struct line *line)
{
	struct hold hold;
	int result = timecorr_route_open(route, value, &hold);

	if (result < 0)
		return result;
	*line = has_added_clock(route) ? timecorr_added_line_find(route, value)
				       : timecorr_line_find(route, 0, value);
	/* After a failed renewal the next call should come here too, to try again. */
	if (result == 0)
		remember(route, value, line);
	unlock_if_live(route->timeline, &hold);
	return 0;
}

static inline bool find_cached(const struct route *route, uint64_t value, struct line *line)
{
	const struct timecorr_timeline *timeline = route->timeline;
	struct summary summary;

	if (!is_live(timeline))
		return cache_get(timeline, route_tag(route, timeline->cache.tag), route->from,
				 route->to, value, line);
	LATCH_READ(&timecorr_live_summary, &summary);
	if (summary.generation != timecorr_fork_generation() ||
	    !cache_get(timeline, route_tag(route, summary.cache_tag), route->from, route->to, value,
		       line))
		return false;
	/* Only a sample can show that an added clock has gone back. */
	return is_added(route->from) ||
	       (value <= add_capped(summary.value[route->from], route->lookahead) &&
		timecorr_still_unbroken(&summary, route->from, value));
}

int timecorr_route_line(const struct route *route, uint64_t value, struct line *line)
{
	if (route->from == route->to) {
		*line = (struct line){ .last = UINT64_MAX, .scale.whole = 1 };
		return timecorr_route_check(route);
	}
	return find_cached(route, value, line) ? 0 : find_anew(route, value, line);
}
