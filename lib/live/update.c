/* Bringing the live timeline up to date for a conversion, and telling when it already is. */
#include "live/update.h"

#include <errno.h>

#include "source/observe.h"
#include "source/source.h"

/* A change of time namespace must show within 10 ms, so the counter is checked this often. */
#define CHECKS_PER_SECOND 250

/* Two clocks that are read one after the other are in step within this. */
static uint64_t read_gap_ns(void)
{
	return NS_PER_US + 2 * timecorr_source()->resolution_ns;
}

static bool wall_clock_unbroken(const struct timecorr_summary *summary, int column)
{
	uint64_t wall_ns = read_clock(column) - summary->value[column];
	uint64_t mono_ns = read_clock(MONO) - summary->value[MONO];
	bool slewed = timecorr_source()->first_anchors[0].flags & ANCHOR_WALL_SLEWED;

	return distance_u64(wall_ns, mono_ns) <=
	       read_gap_ns() + (slewed ? DRIFT_OVER(mono_ns, WALL_SLEW_PPB) : 0);
}

/*
 * The counter is compared with the raw clock. That is spared while it is still just past the ticks
 * of the last comparison, and so can have gone back only over values that are as recent.
 */
static bool counter_unbroken(const struct timecorr_summary *summary, uint64_t stored_ticks)
{
	static uint64_t compared_ticks;
	const struct timecorr_source *source = timecorr_source();
	uint64_t compared = load_racy(&compared_ticks), period = source->hz / CHECKS_PER_SECOND;
	uint64_t ticks = timecorr_ticks(), raw_ns, counted_ns;
	bool recent = ticks - compared < period;

	if (recent && stored_ticks < compared - period)
		return true;
	raw_ns = read_clock(RAW) - summary->value[RAW];
	counted_ns = scale_apply(source->ns_per_tick, ticks - summary->value[TICKS]).high;
	if ((int64_t)raw_ns < 0 ||
	    distance_u64(counted_ns, raw_ns) >
		    read_gap_ns() + least_jump(&source->first_anchors[0], raw_ns))
		return false;
	if (!recent)
		store_racy(&compared_ticks, ticks);
	return true;
}

/*
 * Even a value within the anchored span may be a new one, if its clock has gone back since the last
 * anchor. This reads at most two clocks where an anchor reads thirteen. It may fail when nothing is
 * wrong, which costs only the lock.
 */
static bool still_unbroken(const struct timecorr_summary *summary, int from, uint64_t value)
{
	return is_wall(from) ? wall_clock_unbroken(summary, from)
			     : counter_unbroken(summary, from == TICKS ? value : 0);
}

static bool needs_perf(const struct timecorr_route *route)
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
static int update_perf(const struct timecorr_timeline *timeline, uint64_t raw_ns,
		       struct timecorr_hold *hold)
{
	bool overdue = raw_ns >= timeline->perf_fresh_raw_ns;
	struct timecorr_perf_model model;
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

int timecorr_live_update(const struct timecorr_route *route, uint64_t value,
			 struct timecorr_hold *hold)
{
	const struct timecorr_timeline *timeline = timecorr_live_open(hold);
	struct timecorr_anchor anchor;

	if (route->lookahead == 0)
		timecorr_live_check_trust(read_clock(RAW));
	timecorr_live_reach(route->from, subtract_capped(value, route->lookahead), &anchor);
	if (!needs_perf(route) || correlated_beyond(timeline, route->from, value))
		return 0;
	return update_perf(timeline, anchor.value[RAW], hold);
}

__attribute__((noinline)) static int find_under_lock(const struct timecorr_route *route,
						     uint64_t value, struct timecorr_line *line)
{
	struct timecorr_hold hold;
	int result = timecorr_live_update(route, value, &hold);
	uint64_t edge;

	if (result < 0)
		return result;
	edge = last_anchor(route->timeline)->value[route->from];
	*line = timecorr_line_find(route, value);
	/* After a failed renewal the next call should come here too, to try again. */
	if (result == 0 && value <= add_capped(edge, route->lookahead))
		timecorr_cache_put(route->timeline, route->from, route->to, value, line);
	/* A cursor that has just caused an anchor will soon pass it, and need not come back. */
	if (result == 0 && route->lookahead != 0 && line->last == edge && edge < UINT64_MAX) {
		struct timecorr_line ahead = timecorr_line_find(route, edge + 1);

		timecorr_cache_put(route->timeline, route->from, route->to, edge + 1, &ahead);
		timecorr_cache_put(route->timeline, route->from, route->to, ahead.last, &ahead);
	}
	timecorr_unlock(&hold);
	return 0;
}

static int live_line(const struct timecorr_route *route, uint64_t value, struct timecorr_line *line)
{
	struct timecorr_summary summary;

	LATCH_READ(&timecorr_live_summary, &summary);
	if (summary.generation == timecorr_fork_generation() &&
	    value <= add_capped(summary.value[route->from], route->lookahead) &&
	    cache_get(&route->timeline->cache, summary.cache_tag, route->from, route->to, value,
		      line) &&
	    still_unbroken(&summary, route->from, value))
		return 0;
	return timecorr_route_check(route) < 0 ? -ENODATA : find_under_lock(route, value, line);
}

int timecorr_route_check(const struct timecorr_route *route)
{
	if (is_live(route->timeline))
		return timecorr_source()->refused & (1u << route->from | 1u << route->to) ? -ENODATA
											  : 0;
	return holds_clock(route->timeline, route->from) && holds_clock(route->timeline, route->to)
		       ? 0
		       : -ENODATA;
}

int timecorr_route_line(const struct timecorr_route *route, uint64_t value,
			struct timecorr_line *line)
{
	const struct timecorr_cache *cache = &route->timeline->cache;

	if (route->from == route->to) {
		*line = (struct timecorr_line){ .last = UINT64_MAX, .scale.whole = 1 };
		return timecorr_route_check(route);
	}
	if (is_live(route->timeline))
		return live_line(route, value, line);
	if (cache_get(cache, cache->tag, route->from, route->to, value, line))
		return 0;
	if (timecorr_route_check(route) < 0)
		return -ENODATA;
	*line = timecorr_line_find(route, value);
	timecorr_cache_put(route->timeline, route->from, route->to, value, line);
	return 0;
}
