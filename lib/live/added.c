/*
 * The added clocks of this process. They are under the live timeline's lock, but a fork can come
 * while another thread holds that. So a clock has two series: each change is made in the spare one,
 * and one store of a pointer puts that in use.
 */
#include "live/added.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/observe.h"
#include "source/source.h"

#define MOST_LIVE_ADDED 16
/* A series that is this full is thinned by a quarter. */
#define MOST_SAMPLES 4096

static struct timecorr_series *in_use[MOST_LIVE_ADDED], *pairs[MOST_LIVE_ADDED];
/* The two series of a clock start with this many samples in common, which need no copying. */
static size_t in_common[MOST_LIVE_ADDED];
static uint64_t started_raw_ns; /* the live timeline's first anchor, as the samples know it */
static atomic_uint breaks_seen[MOST_ADDED];

_Static_assert(sizeof(struct timecorr_sample) <= 64, "the stated cap is 513 KiB for a clock");

size_t timecorr_added_count(void)
{
	return __atomic_load_n(&timecorr_live.added_count, __ATOMIC_ACQUIRE);
}

static unsigned breaks_at(int place)
{
	return is_added(place)
		       ? atomic_load_explicit(&breaks_seen[place - COLUMNS], memory_order_relaxed)
		       : 0;
}

unsigned timecorr_added_breaks(const struct timecorr_route *route)
{
	return breaks_at(route->from) + breaks_at(route->to);
}

/* A new first anchor means a restart, unless the timeline has only forgotten old history. */
void timecorr_added_follow_restart(void)
{
	uint64_t raw_ns = anchor_at(&timecorr_live, 0)->value[RAW];

	if (timecorr_live.added_count == 0 || raw_ns == started_raw_ns)
		return;
	for (size_t i = 0; !timecorr_live.has_forgotten && i < timecorr_live.added_count; i++) {
		atomic_fetch_add_explicit(&breaks_seen[i], in_use[i]->count > 0,
					  memory_order_relaxed);
		in_use[i]->count = 0;
		in_use[i]->dropped = (struct timecorr_dropped){ 0 };
	}
	atomic_thread_fence(memory_order_release);
	started_raw_ns = raw_ns;
}

static void lock_if_live(const struct timecorr_timeline *timeline, struct timecorr_hold *hold)
{
	if (is_live(timeline)) {
		timecorr_live_open(hold);
		timecorr_added_follow_restart();
	}
}

static void unlock_if_live(const struct timecorr_timeline *timeline, struct timecorr_hold *hold)
{
	if (is_live(timeline))
		timecorr_unlock(hold);
}

static struct timecorr_series *second_of(struct timecorr_series *pair)
{
	return (void *)((char *)pair + series_size(MOST_SAMPLES));
}

/* With the lock held: returns the clock's place or an error, and takes `*pair` for a new clock. */
static int add_clock(const struct timecorr_clock_spec *spec, struct timecorr_series **pair)
{
	int place = timecorr_place_named(&timecorr_live, spec->name);
	size_t count = timecorr_live.added_count;

	if (place >= 0)
		return timecorr_specs_agree(&in_use[place - COLUMNS]->spec, spec) ? place : -EEXIST;
	if (count == MOST_LIVE_ADDED)
		return -ENOSPC;
	if (!*pair)
		return -ENOMEM;
	**pair = (struct timecorr_series){ .spec = *spec };
	in_use[count] = pairs[count] = *pair;
	*pair = NULL;
	timecorr_live.added = in_use;
	__atomic_store_n(&timecorr_live.added_count, count + 1, __ATOMIC_RELEASE);
	return COLUMNS + (int)count;
}

int timecorr_clock_add(const struct timecorr_clock_spec *spec, enum timecorr_clock *clock)
{
	struct timecorr_clock_spec copy;
	struct timecorr_series *pair;
	struct timecorr_hold hold;
	int saved = errno, result = spec && clock ? timecorr_spec_copy(&copy, spec) : -EINVAL;

	if (result < 0)
		return result;
	pair = malloc(2 * series_size(MOST_SAMPLES));
	lock_if_live(&timecorr_live, &hold);
	result = add_clock(&copy, &pair);
	timecorr_unlock(&hold);
	free(pair);
	errno = saved;
	if (result < 0)
		return result;
	*clock = clock_at(result);
	return 0;
}

/* Returns the spare series, as a copy of the first `count` samples of the one in use. */
static struct timecorr_series *take_spare(size_t index, size_t count)
{
	const struct timecorr_series *series = in_use[index];
	struct timecorr_series *spare =
		series == pairs[index] ? second_of(pairs[index]) : pairs[index];
	size_t common = (size_t)min_u64(in_common[index], count);

	/* A child that is forked during the change must not rely on anything in the spare. */
	in_common[index] = 0;
	atomic_thread_fence(memory_order_release);
	*spare = *series;
	spare->count = count;
	memcpy(spare->samples + common, series->samples + common,
	       (count - common) * sizeof(*spare->samples));
	return spare;
}

/* A sample that has kept both its index and its revision has lost none of those before it. */
static void put_in_use(size_t index, struct timecorr_series *series)
{
	const struct timecorr_series *old = in_use[index];
	size_t common = (size_t)min_u64(old->count, series->count);

	while (common > 0 &&
	       old->samples[common - 1].revision != series->samples[common - 1].revision)
		common--;
	__atomic_store_n(&in_use[index], series, __ATOMIC_RELEASE);
	in_common[index] = common;
}

/* A sample that moves gets a new revision, so that revisions rise along the series. */
static bool push_revised(const struct timecorr_limits *limits, struct timecorr_series *series,
			 struct timecorr_sample sample)
{
	sample.revision = ++timecorr_live.revision;
	return timecorr_series_push(limits, series, sample);
}

/* With the lock held. It returns whether the sample shows a break. */
static bool add_sample(size_t index, const struct timecorr_sample *sample)
{
	struct timecorr_limits limits = timecorr_limits_of(&timecorr_live, &in_use[index]->spec);
	struct timecorr_series *series, *spare;
	size_t earlier;
	bool broke;

	if (in_use[index]->count == MOST_SAMPLES) {
		spare = take_spare(index, 0);
		timecorr_series_thin(&limits, spare, in_use[index], MOST_SAMPLES / 4 * 3);
		put_in_use(index, spare);
	}
	series = in_use[index];
	earlier = series->count;
	if (earlier > 0 && sample_precedes(sample, &series->samples[earlier - 1]))
		earlier = timecorr_series_search(series, sample);
	spare = take_spare(index, earlier);
	broke = push_revised(&limits, spare, *sample);
	/* A late sample can make a later one the break. A counter's break was told when it came. */
	for (size_t i = earlier; i < series->count; i++)
		if (push_revised(&limits, spare, series->samples[i]))
			broke |=
				series->samples[i].counter_generation == sample->counter_generation;
	put_in_use(index, spare);
	return broke;
}

/* The last interval up to anchor `last` in which the counter broke, or 0. */
static size_t last_counter_break(size_t last)
{
	for (size_t i = timecorr_live.break_count; i > 0; i--) {
		size_t interval = timecorr_live.breaks[i - 1];

		if (interval <= last && anchor_at(&timecorr_live, interval)->flags & BREAK_COUNTER)
			return interval;
	}
	return 0;
}

/* Ticks from before a counter break are below it, or in the future if the counter went back. */
static bool precedes_break(size_t interval, uint64_t ticks, uint64_t now_ticks)
{
	uint64_t before = anchor_at(&timecorr_live, interval - 1)->value[TICKS];

	return anchor_at(&timecorr_live, interval)->value[TICKS] < before
		       ? now_ticks < min_u64(ticks, before)
		       : ticks < before;
}

/*
 * A sample may be given long after it was taken, and even after a suspend. So its raw time is
 * counted back by its ticks: from now, or from the last anchor before a counter break that it
 * precedes. It stays on its own side of every such break, which is how a reader tells that side.
 */
static void date_sample(struct timecorr_sample *sample, uint64_t ticks_after,
			const struct timecorr_anchor *now)
{
	const struct timecorr_timeline *live = &timecorr_live;
	const struct timecorr_anchor *later = now;
	size_t last = live->count - 1, first = last_counter_break(last);
	uint64_t age_ns;

	if (first > 0 && precedes_break(first, ticks_after, now->value[TICKS])) {
		last = first - 1;
		first = last_counter_break(last);
		later = anchor_at(live, last);
	}
	age_ns = timecorr_muldiv(subtract_capped(later->value[TICKS], ticks_after), NS_PER_S,
				 live->info.frequency_hz);
	sample->raw_ns = max_u64(subtract_capped(later->value[RAW], age_ns),
				 first > 0 ? anchor_at(live, first)->value[RAW] : 1);
	sample->counter_generation = entry_at(live, last)->counter_generation & INT32_MAX;
}

int timecorr_clock_sample(enum timecorr_clock clock, uint64_t ticks_before, uint64_t value,
			  uint64_t ticks_after)
{
	size_t index = (unsigned)clock - TIMECORR_ADDED_FIRST;
	uint64_t width = ticks_after - ticks_before;
	struct timecorr_sample sample = { .at = { ticks_before + width / 2, value },
					  .half_ticks = width - width / 2 };
	struct timecorr_anchor anchor;
	struct timecorr_hold hold;
	bool broke;

	if (index >= timecorr_added_count() || ticks_after < ticks_before)
		return -EINVAL;
	timecorr_anchor_if_due();
	timecorr_live_open(&hold);
	/* Ticks of 0 ask for an anchor only after a break, which is needed to date the sample. */
	timecorr_live_reach(TICKS, 0, &anchor);
	timecorr_added_follow_restart();
	date_sample(&sample, ticks_after, &anchor);
	broke = add_sample(index, &sample);
	timecorr_unlock(&hold);
	if (!broke)
		return 0;
	atomic_fetch_add_explicit(&breaks_seen[index], 1, memory_order_relaxed);
	return TIMECORR_ESTIMATED;
}

static int check_column(const struct timecorr_timeline *timeline, int column)
{
	return timecorr_route_check(
		&(struct timecorr_route){ .timeline = timeline, .from = column, .to = column });
}

int timecorr_clock_find(const struct timecorr_timeline *timeline, const char *name,
			enum timecorr_clock *clock)
{
	struct timecorr_hold hold;
	int place;

	if (!timeline || !name || !clock)
		return -EINVAL;
	lock_if_live(timeline, &hold);
	place = timecorr_place_named(timeline, name);
	unlock_if_live(timeline, &hold);
	if (place < 0 || (!is_added(place) && check_column(timeline, place) < 0))
		return -ENODATA;
	*clock = clock_at(place);
	return 0;
}

int timecorr_clock_describe(const struct timecorr_timeline *timeline, enum timecorr_clock clock,
			    struct timecorr_clock_spec *spec)
{
	int place = place_of(clock), result = 0;
	struct timecorr_hold hold;

	if (!timeline || !spec || place < 0)
		return -EINVAL;
	if (!is_added(place) && check_column(timeline, place) < 0)
		return -ENODATA;
	lock_if_live(timeline, &hold);
	if (!is_added(place))
		*spec = timecorr_column_spec(place, timeline->info.frequency_hz);
	else if (series_at(timeline, place))
		*spec = series_at(timeline, place)->spec;
	else
		result = -ENODATA;
	unlock_if_live(timeline, &hold);
	return result;
}

int timecorr_added_route_check(const struct timecorr_route *route)
{
	struct timecorr_route part = anchored_part(route);
	struct timecorr_hold hold;
	int result;

	lock_if_live(route->timeline, &hold);
	result = timecorr_added_check(route);
	unlock_if_live(route->timeline, &hold);
	return result < 0 ? result : timecorr_route_check(&part);
}

/* The latest ticks at which a route's added clock can have shown a value. */
static uint64_t latest_ticks(const struct timecorr_route *route, uint64_t value)
{
	const struct timecorr_timeline *timeline = route->timeline;
	struct timecorr_line line =
		timecorr_series_line(timeline, series_at(timeline, route->from), ON_VALUES, value);

	return add_capped(line_at(&line, value).high,
			  column_distance(timeline, TICKS, add_capped(line.error_ns, 2)));
}

int timecorr_added_live_update(const struct timecorr_route *route, uint64_t value,
			       struct timecorr_hold *hold)
{
	struct timecorr_route part = anchored_part(route);
	int result = timecorr_route_check(&part);

	if (result < 0)
		return result;
	timecorr_anchor_if_due();
	lock_if_live(route->timeline, hold);
	if (part.from != part.to && timecorr_added_check(route) == 0) {
		if (is_added(route->from))
			value = latest_ticks(route, value);
		timecorr_unlock(hold);
		result = timecorr_live_update(&part, value, hold);
		if (result < 0)
			return result;
		timecorr_added_follow_restart();
	}
	if (timecorr_added_check(route) == 0)
		return result;
	timecorr_unlock(hold);
	return -ENODATA;
}

/* A result from an added clock that is no estimate has nothing to gain from another anchor. */
static bool find_sure_line(const struct timecorr_route *route, uint64_t value,
			   struct timecorr_line *line)
{
	struct timecorr_hold hold;

	lock_if_live(route->timeline, &hold);
	line->estimated = true;
	if (timecorr_added_check(route) == 0 &&
	    holds_clock(route->timeline, anchored_part(route).to))
		*line = timecorr_added_line_find(route, value);
	timecorr_unlock(&hold);
	return !line->estimated;
}

int timecorr_added_route_line(const struct timecorr_route *route, uint64_t value,
			      struct timecorr_line *line)
{
	struct timecorr_hold hold;
	int result;

	if (is_live(route->timeline) && is_added(route->from) && find_sure_line(route, value, line))
		return 0;
	result = is_live(route->timeline) ? timecorr_added_live_update(route, value, &hold)
					  : timecorr_added_route_check(route);
	if (result < 0)
		return result;
	*line = timecorr_added_line_find(route, value);
	unlock_if_live(route->timeline, &hold);
	return 0;
}
