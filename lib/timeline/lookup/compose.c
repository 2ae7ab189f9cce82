/*
 * A conversion with an added clock goes by way of ticks, so it has two legs: one to ticks, and one
 * onwards. The first leaves the ticks in doubt by its bound, and the second must hold for
 * all ticks within that doubt, which may reach other lines than its own. A counter that was reset
 * shows the same ticks again, so the first leg also tells the second their generation.
 */
#include "timeline/lookup/lookup.h"

int timecorr_added_check(const struct route *route)
{
	const int places[] = { route->from, route->to };

	for (size_t i = 0; i < 2; i++) {
		const struct series *series = series_at(route->timeline, places[i]);

		if (is_added(places[i]) && (!series || series->count == 0))
			return -ENODATA;
	}
	return 0;
}

/* The line from the route's first clock to ticks (ON_VALUES), or from ticks to its second. */
static struct line leg_line(const struct route *route, int from, uint32_t generation,
			    uint64_t value)
{
	int place = from == ON_VALUES ? route->from : route->to;
	struct route part = anchored_part(route);

	return is_added(place)
		       ? timecorr_series_line(route->timeline, series_at(route->timeline, place),
					      from, generation, value)
		       : timecorr_line_find(&part, generation, value);
}

static struct wide subtract_wide(struct wide a, struct wide b)
{
	return (struct wide){ a.high - b.high - (a.low < b.low), a.low - b.low };
}

/* The lines onwards from some ticks, and from each end of the doubt around them. */
struct onwards {
	const struct route *route;
	const struct series *series; /* NULL for a built-in clock */
	struct line own, ends[2];
	uint32_t generation; /* of the ticks, as a line's */
	uint64_t doubt_ticks;
	bool may_break; /* the second clock, within the doubt; that leaves several answers */
};

static uint64_t doubt_end(const struct onwards *onwards, uint64_t ticks, enum side side)
{
	return side == LATER ? add_capped(ticks, onwards->doubt_ticks)
			     : subtract_capped(ticks, onwards->doubt_ticks);
}

/* Finds those lines, and narrows the line to ticks to the values for which they are the same. */
static struct onwards find_onwards(const struct route *route, struct line *line, uint64_t ticks)
{
	/* The joint line passes between whole ticks, and so moves them by up to one more. */
	uint64_t doubt = add_capped(column_distance(route->timeline, TICKS, line->error_ns), 2);
	struct onwards onwards = { .route = route,
				   .own = leg_line(route, ON_TICKS, line->generation, ticks),
				   .generation = line->generation,
				   .series = series_at(route->timeline, route->to),
				   .doubt_ticks = doubt };
	struct line *own = &onwards.own, *ends = onwards.ends;
	uint64_t low, high;

	for (enum side side = EARLIER; side <= LATER; side++) {
		uint64_t end = doubt_end(&onwards, ticks, side);

		ends[side] = line_holds(own, end)
				     ? *own
				     : leg_line(route, ON_TICKS, line->generation, end);
	}
	/*
	 * The doubt may reach back past the clock's 0, where the line saturates but no truth is.
	 * After a counter break, though, those ticks may be real ones of another run.
	 */
	if (onwards.series && ends[EARLIER].start.high == 0 &&
	    ends[EARLIER].error_ns == UINT64_MAX &&
	    onwards.series->samples[onwards.series->count - 1].counter_generation == 0)
		ends[EARLIER].error_ns = 0;
	low = max_u64(own->first, subtract_capped(ends[LATER].first, doubt));
	high = min_u64(own->last, add_capped(ends[EARLIER].last, doubt));
	if (ends[EARLIER].first > 0)
		low = max_u64(low, ends[EARLIER].first + doubt);
	if (ends[LATER].last < UINT64_MAX)
		high = min_u64(high, ends[LATER].last - doubt);
	timecorr_line_keep(line, low, high);
	return onwards;
}

/*
 * How far the truth can be from the result for `ticks`, if it lies on `line` at `other_ticks`. This
 * keeps the fractions, since one count of a slow clock is many ns.
 */
static uint64_t bound_by(const struct onwards *onwards, uint64_t ticks, const struct line *line,
			 uint64_t other_ticks)
{
	struct wide a = line_at(&onwards->own, ticks), b = line_at(line, other_ticks);
	bool rises = a.high != b.high ? a.high < b.high : a.low < b.low;
	struct wide apart = rises ? subtract_wide(b, a) : subtract_wide(a, b);
	uint64_t hz = onwards->series ? max_u64(series_hz(onwards->series), 1) : NS_PER_S;

	return SUM(timecorr_muldiv(apart.high, NS_PER_S, hz), line->error_ns,
		   multiply_wide(apart.low, NS_PER_S).high / hz + 2);
}

/* The same for a result that the second clock is known to have had, within `error_ns`. */
static uint64_t bound_by_result(const struct onwards *onwards, uint64_t ticks, uint64_t result,
				uint64_t error_ns)
{
	return bound_by(onwards, ticks,
			&(struct line){ .start.high = result, .error_ns = error_ns }, 0);
}

/*
 * These two raise `*error_ns` to what the second clock showed at the ends of its runs within the
 * doubt. They return whether it has a break at all.
 */
static bool bound_by_samples(const struct onwards *onwards, uint64_t ticks, uint64_t *error_ns)
{
	const struct series *series = onwards->series;
	const struct sample *samples = series->samples;
	struct limits limits = timecorr_limits_of(onwards->route->timeline, series);
	uint32_t generation =
		onwards->generation ? onwards->generation - 1 : samples[0].counter_generation;
	size_t first = 0, last = series->count - 1;
	bool has_break = samples[last].run_start > 0 || samples[last].holes != samples[0].holes;

	if (onwards->generation || samples[last].counter_generation == generation) {
		struct sample key = { .at[ON_TICKS] = onwards->ends[EARLIER].last + 1,
				      .counter_generation = generation & INT32_MAX };

		first = timecorr_series_search(series, &key);
		key.at[ON_TICKS] = onwards->ends[LATER].first;
		last = (size_t)min_u64(timecorr_series_search(series, &key), last);
	}
	if (has_break && first < last &&
	    (samples[last].run_start >= first || samples[last].holes != samples[first].holes)) {
		struct range shown = timecorr_series_shown(&limits, series, first, last);

		*error_ns = max_u64(bound_by_result(onwards, ticks, shown.first, limits.steps_ns),
				    bound_by_result(onwards, ticks, shown.last, limits.steps_ns));
	}
	return has_break;
}

static uint64_t bound_by_anchor(const struct onwards *onwards, uint64_t ticks, size_t i)
{
	const struct timecorr_timeline *timeline = onwards->route->timeline;
	const struct entry *entry = entry_at(timeline, i);
	const struct anchor *anchor = &entry->anchor;
	struct route part = anchored_part(onwards->route);

	if (anchor->value[TICKS] <= onwards->ends[EARLIER].last ||
	    anchor->value[TICKS] >= onwards->ends[LATER].first ||
	    (onwards->generation && onwards->generation != entry->counter_generation + 1))
		return 0;
	/* A line's bound is tighter, but to find one at each break would cost their square. */
	if (i == 0 || i == timeline->count - 1) {
		struct line line = timecorr_line_find(&part, entry->counter_generation + 1,
						      anchor->value[TICKS]);

		return bound_by(onwards, ticks, &line, anchor->value[TICKS]);
	}
	return bound_by_result(onwards, ticks, anchor->value[part.to],
			       anchor_bound(&part, anchor, timeline->info.resolution_ns));
}

/* The doubt may span the turn from one side of a break to the other, and reach neither anchor. */
static bool turns_within(const struct onwards *onwards, size_t interval)
{
	const struct timecorr_timeline *timeline = onwards->route->timeline;

	return anchor_at(timeline, interval - 1)->value[TICKS] <= onwards->ends[EARLIER].last &&
	       onwards->ends[LATER].first <= anchor_at(timeline, interval)->value[TICKS];
}

static bool bound_by_anchors(const struct onwards *onwards, uint64_t ticks, uint64_t *error_ns)
{
	const struct timecorr_timeline *timeline = onwards->route->timeline;
	struct route part = anchored_part(onwards->route);
	bool has_break = false;

	*error_ns = max_u64(bound_by_anchor(onwards, ticks, 0),
			    bound_by_anchor(onwards, ticks, timeline->count - 1));
	for (size_t i = 0; i < 2 * timeline->break_count; i++) {
		size_t interval = timeline->breaks[i / 2];

		if (!breaks_route(&part, anchor_at(timeline, interval)))
			continue;
		has_break = true;
		/* Any error above 0 has bound_onwards() allow for the whole width of the doubt. */
		if (turns_within(onwards, interval))
			*error_ns = max_u64(*error_ns, 1);
		*error_ns = max_u64(*error_ns, bound_by_anchor(onwards, ticks, interval - i % 2));
	}
	return has_break;
}

/*
 * A clock that only goes forward lies between its values at the two ends of the doubt. One that
 * broke is checked at the ends of its runs too. It may have gone on from such an end for the whole
 * width of the doubt, which is twice `doubt_ticks`, at up to 1.5 times its rate: hence the 3. A
 * bound that has to allow for that sets `may_break`.
 */
static uint64_t bound_onwards(struct onwards *onwards, uint64_t ticks)
{
	const struct line *ends = onwards->ends;
	bool estimated = ends[EARLIER].estimated || onwards->own.estimated || ends[LATER].estimated;
	uint64_t error_ns = onwards->own.error_ns, runs_ns = 0;

	for (enum side side = EARLIER; side <= LATER; side++)
		error_ns = max_u64(error_ns, bound_by(onwards, ticks, &ends[side],
						      doubt_end(onwards, ticks, side)));
	if (ends[EARLIER].last >= ends[LATER].first ||
	    !(onwards->series ? bound_by_samples : bound_by_anchors)(onwards, ticks, &runs_ns) ||
	    (runs_ns == 0 && !estimated))
		return error_ns;
	onwards->may_break = true;
	return add_capped(
		max_u64(error_ns, runs_ns),
		timecorr_muldiv(column_ns(onwards->route->timeline, TICKS, onwards->doubt_ticks), 3,
				1));
}

/* The joint line runs between the results for its two ends, so that order is kept across lines. */
static void join_onwards(struct line *line, struct onwards *onwards)
{
	const uint64_t ticks[2] = { line->start.high, line_at(line, line->last).high };
	struct wide start = line_at(&onwards->own, ticks[0]);
	struct wide rise = subtract_wide(line_at(&onwards->own, ticks[1]), start);
	uint64_t length = max_u64(line->last - line->first, 1);
	uint64_t error_ns =
		max_u64(bound_onwards(onwards, ticks[0]), bound_onwards(onwards, ticks[1]));

	line->start = start;
	line->ordinal += onwards->own.ordinal;
	line->scale = timecorr_scale_of(rise.high, length);
	line->scale.fraction += rise.low / length;
	line->scale.whole += line->scale.fraction < rise.low / length;
	line->error_ns = line->error_ns == UINT64_MAX ? UINT64_MAX : error_ns;
	line->estimated |=
		onwards->own.estimated || onwards->may_break || line->error_ns == UINT64_MAX;
}

struct line timecorr_added_line_find(const struct route *route, uint64_t value)
{
	const struct series *target = series_at(route->timeline, route->to);
	uint64_t wrap = target ? series_wrap(target) : 0;
	struct line line = leg_line(route, route->from == TICKS ? ON_TICKS : ON_VALUES, 0, value);

	if (route->from != TICKS && route->to != TICKS) {
		struct onwards onwards = find_onwards(route, &line, line_at(&line, value).high);

		join_onwards(&line, &onwards);
	}
	/* A result is what a narrow counter showed, so the line ends where that wraps. */
	if (wrap) {
		uint64_t wrapped = line_at(&line, value).high & ~(wrap - 1);

		timecorr_line_keep(&line, wrapped, wrapped + (wrap - 1));
		line.start.high -= wrapped;
	}
	return line;
}
