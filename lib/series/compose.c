/*
 * A conversion with an added clock goes by way of ticks, so its line is made of two: one to ticks,
 * and one onwards. The first leaves the ticks in doubt by its bound, and the second must hold for
 * all ticks within that doubt, which may reach other lines than its own.
 */
#include <errno.h>

#include "series/series.h"

int timecorr_added_check(const struct timecorr_route *route)
{
	const int places[] = { route->from, route->to };

	for (size_t i = 0; i < 2; i++) {
		const struct timecorr_series *series = series_at(route->timeline, places[i]);

		if (is_added(places[i]) && (!series || series->count == 0))
			return -ENODATA;
	}
	return 0;
}

/* The line from the route's first clock to ticks, or from ticks to its second. */
static struct timecorr_line half_line(const struct timecorr_route *route, enum timecorr_side half,
				      uint64_t value)
{
	int place = half == EARLIER ? route->from : route->to;
	struct timecorr_route part = anchored_part(route);

	if (!is_added(place))
		return timecorr_line_find(&part, value);
	return timecorr_series_line(route->timeline, series_at(route->timeline, place),
				    half == EARLIER ? ON_VALUES : ON_TICKS, value);
}

static struct timecorr_wide subtract_wide(struct timecorr_wide a, struct timecorr_wide b)
{
	return (struct timecorr_wide){ a.high - b.high - (a.low < b.low), a.low - b.low };
}

/* A distance with its fraction, since one count of a slow clock is many ns. It rounds up. */
static uint64_t wide_ns(struct timecorr_wide distance, uint64_t hz)
{
	return add_capped(timecorr_muldiv(distance.high, NS_PER_S, hz),
			  multiply_wide(distance.low, NS_PER_S).high / hz + 2);
}

/* The lines onwards from some ticks, and from each end of the doubt around them. */
struct onwards {
	struct timecorr_line own, ends[2];
	uint64_t hz; /* of their results */
	uint64_t doubt_ticks;
	uint64_t doubt_ns; /* what that comes to along the ticks' own line */
};

static uint64_t doubt_end(const struct onwards *onwards, uint64_t ticks, enum timecorr_side side)
{
	return side == LATER ? add_capped(ticks, onwards->doubt_ticks)
			     : subtract_capped(ticks, onwards->doubt_ticks);
}

/*
 * A clock that only goes forward lies between its values at the two ends of the doubt. One that has
 * moved less than it should to an end has stepped back by the rest, which can add to the doubt.
 */
static uint64_t bound_to_end(const struct onwards *onwards, uint64_t ticks, enum timecorr_side side)
{
	struct timecorr_wide own = line_at(&onwards->own, ticks);
	struct timecorr_wide end = line_at(&onwards->ends[side], doubt_end(onwards, ticks, side));
	struct timecorr_wide a = side == LATER ? own : end, b = side == LATER ? end : own;
	bool forward = a.high != b.high ? a.high < b.high : a.low <= b.low;
	uint64_t moved_ns =
		wide_ns(forward ? subtract_wide(b, a) : subtract_wide(a, b), onwards->hz);
	uint64_t twice_ns = add_capped(onwards->doubt_ns, onwards->doubt_ns);

	return add_capped(forward ? max_u64(moved_ns, subtract_capped(twice_ns, moved_ns))
				  : add_capped(twice_ns, moved_ns),
			  onwards->ends[side].error_ns);
}

/* Finds those lines, and narrows the line to ticks to the values for which they are the same. */
static void find_onwards(const struct timecorr_route *route, struct timecorr_line *line,
			 uint64_t ticks, struct onwards *onwards)
{
	struct timecorr_line *own = &onwards->own, *ends = onwards->ends;
	/* The joint line passes between whole ticks, and so moves them by up to one more. */
	uint64_t doubt = add_capped(column_distance(route->timeline, TICKS, line->error_ns), 2);
	uint64_t low, high;

	*own = half_line(route, LATER, ticks);
	onwards->hz =
		is_added(route->to) ? series_at(route->timeline, route->to)->spec.hz : NS_PER_S;
	onwards->doubt_ticks = doubt;
	onwards->doubt_ns = multiply_wide(doubt, add_capped(own->scale.whole, 1)).high
				    ? UINT64_MAX
				    : wide_ns(scale_apply(own->scale, doubt), onwards->hz);
	for (enum timecorr_side side = EARLIER; side <= LATER; side++) {
		uint64_t end = doubt_end(onwards, ticks, side);

		ends[side] = line_holds(own, end) ? *own : half_line(route, LATER, end);
	}
	low = max_u64(own->first, subtract_capped(ends[LATER].first, doubt));
	high = min_u64(own->last, add_capped(ends[EARLIER].last, doubt));
	if (ends[EARLIER].first > 0)
		low = max_u64(low, ends[EARLIER].first + doubt);
	if (ends[LATER].last < UINT64_MAX)
		high = min_u64(high, ends[LATER].last - doubt);
	timecorr_line_keep(line, low, high);
}

/* The joint line runs between the results for its two ends, so that order is kept across lines. */
static void join_onwards(struct timecorr_line *line, const struct onwards *onwards)
{
	const uint64_t ticks[2] = { line->start.high, line_at(line, line->last).high };
	struct timecorr_wide start = line_at(&onwards->own, ticks[0]);
	struct timecorr_wide rise = subtract_wide(line_at(&onwards->own, ticks[1]), start);
	uint64_t run = max_u64(line->last - line->first, 1);
	uint64_t error_ns = add_capped(onwards->own.error_ns, onwards->doubt_ns);

	for (size_t i = 0; i < 2; i++)
		for (enum timecorr_side side = EARLIER; side <= LATER; side++)
			error_ns = max_u64(error_ns, bound_to_end(onwards, ticks[i], side));
	line->start = start;
	line->scale = timecorr_scale_of(rise.high, run);
	line->scale.fraction += rise.low / run;
	line->scale.whole += line->scale.fraction < rise.low / run;
	line->error_ns = line->error_ns == UINT64_MAX ? UINT64_MAX : error_ns;
	line->estimated |= onwards->own.estimated;
}

struct timecorr_line timecorr_added_line_find(const struct timecorr_route *route, uint64_t value)
{
	struct timecorr_line line;
	struct onwards onwards;

	if (route->from == route->to)
		return (struct timecorr_line){ .last = UINT64_MAX, .scale.whole = 1 };
	if (route->from == TICKS)
		return half_line(route, LATER, value);
	line = half_line(route, EARLIER, value);
	if (route->to != TICKS) {
		find_onwards(route, &line, line_at(&line, value).high, &onwards);
		join_onwards(&line, &onwards);
	}
	return line;
}
