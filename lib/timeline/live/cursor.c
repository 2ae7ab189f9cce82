/* The cursor: one line in the caller's memory, replaced when a value leaves it. */
#include <errno.h>

#include "timeline/live/live.h"

/* A cursor extrapolates this far, and holds for at most as long, so it follows a step in 10 ms. */
#define LOOKAHEAD_NS (4 * NS_PER_MS)

#define PLACES_IN_ROUTE (COLUMNS + MOST_ADDED)

/* What a cursor on the live timeline keeps in its reserved words. */
enum {
	TICKS_OR_NS_AHEAD, /* the route's lookahead */
	VALUES_AHEAD,      /* the same time in the values that it converts */
	RESULT_HZ,
	SURE_LAST,  /* the unclipped end of a line from an added clock that is no estimate, or 0 */
	SURE_BREAKS /* that line holds until its added clocks have had more breaks than this */
};

static struct route route_of(const struct timecorr_cursor *cursor)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the struct has one layout on 32 and 64 bits */
	return (struct route){ (const struct timecorr_timeline *)(uintptr_t)cursor->timeline,
			       (int)(cursor->route / PLACES_IN_ROUTE % PLACES_IN_ROUTE),
			       (int)(cursor->route % PLACES_IN_ROUTE),
			       cursor->reserved[TICKS_OR_NS_AHEAD] };
}

static unsigned added_breaks(const struct route *route)
{
	return (is_added(route->from) ? timecorr_added_breaks[route->from - COLUMNS] : 0) +
	       (is_added(route->to) ? timecorr_added_breaks[route->to - COLUMNS] : 0);
}

/* For a clock that the live timeline holds. */
static uint64_t live_hz(enum timecorr_clock clock)
{
	struct timecorr_clock_spec spec = { .hz = NS_PER_S };

	if (is_added(place_of(clock)))
		timecorr_clock_describe(&timecorr_live, clock, &spec);
	return clock == TIMECORR_TICKS ? timecorr_frequency() : spec.hz;
}

int timecorr_cursor_init(struct timecorr_cursor *cursor, const struct timecorr_timeline *timeline,
			 enum timecorr_clock from, enum timecorr_clock to)
{
	struct route route = { timeline, place_of(from), place_of(to), 0 };
	int result = cursor && timeline && route.from >= 0 && route.to >= 0
			     ? timecorr_route_check(&route)
			     : -EINVAL;

	if (result == 0 && is_live(timeline) && (from == TIMECORR_PERF) != (to == TIMECORR_PERF))
		result = timecorr_perf_clock(&(uint64_t){ 0 });
	if (result < 0)
		return result;
	*cursor = (struct timecorr_cursor){ .route = (uint32_t)(route.from * PLACES_IN_ROUTE +
								route.to),
					    .timeline = (uintptr_t)timeline };
	if (is_live(timeline)) {
		cursor->reserved[TICKS_OR_NS_AHEAD] =
			live_hz(is_added(route.from) ? TIMECORR_TICKS : from) /
			(NS_PER_S / LOOKAHEAD_NS);
		cursor->reserved[VALUES_AHEAD] = live_hz(from) / (NS_PER_S / LOOKAHEAD_NS);
		cursor->reserved[RESULT_HZ] = live_hz(to);
	}
	return 0;
}

/*
 * The live timeline changes between two lines, so a new line may start below the end of the last.
 * Results then hold at that end until the new line reaches it. A larger drop is a break, and shows.
 */
static void keep_order(const struct timecorr_cursor *cursor, const struct route *route,
		       uint64_t value, struct line *line)
{
	uint64_t floor = timecorr_cursor_at(cursor, cursor->count - 1);
	uint64_t lift = subtract_capped(floor, line_at(line, value).high), lift_ns = lift;
	uint64_t scale = min_u64(line->scale.whole, UINT32_MAX) << 32 | line->scale.fraction >> 32;
	struct summary summary;

	if (lift == 0)
		return;
	if (cursor->reserved[RESULT_HZ] != NS_PER_S)
		lift_ns =
			add_capped(timecorr_muldiv(lift, NS_PER_S, cursor->reserved[RESULT_HZ]), 1);
	LATCH_READ(&timecorr_live_summary, &summary);
	if (lift_ns > LOOKAHEAD_NS && (summary.breaks > 0 || added_breaks(route) > 0))
		return;
	*line = (struct line){
		.first = value,
		.last = min_u64(line->last,
				add_capped(value, timecorr_muldiv(lift, UINT64_C(1) << 32, scale))),
		.start.high = floor,
		.error_ns = add_capped(line->error_ns, lift_ns),
		.estimated = line->estimated,
	};
}

/* Lines from an added clock are in no cache, so this spares the lock while one lasts. */
static bool resume_line(const struct timecorr_cursor *cursor, unsigned breaks, uint64_t value,
			struct line *line)
{
	*line = (struct line){ .first = cursor->first,
			       .last = cursor->reserved[SURE_LAST],
			       .start = { cursor->start, cursor->start_fraction },
			       .scale = { cursor->scale, cursor->scale_fraction },
			       .error_ns = cursor->error_ns };
	return line->last > 0 && line_holds(line, value) && cursor->reserved[SURE_BREAKS] == breaks;
}

/*
 * One line serves the whole lookahead, so that a cursor seldom takes the lock. All of its bound but
 * the anchor's own is in proportion to the distance, so nearer values need only their share.
 */
static void narrow_ahead(const struct route *route, uint64_t value, struct line *line)
{
	struct anchor last;
	struct range near;
	uint64_t edge, own_ns;

	timecorr_live_last_anchor(&last);
	if (last.value[route->from] + 1 != line->first)
		return;
	edge = line->first - 1;
	near = octave_of(value - edge);
	own_ns = anchor_bound(route, &last, timecorr_source()->resolution_ns);
	line->error_ns =
		min_u64(line->error_ns, SUM(own_ns,
					    timecorr_muldiv(subtract_capped(line->error_ns, own_ns),
							    near.last, route->lookahead),
					    1));
	line_clip(line, edge + near.first, add_capped(edge, near.last));
}

__attribute__((noinline)) static int next_line(struct timecorr_cursor *cursor, uint64_t value,
					       struct line *line)
{
	struct route route = route_of(cursor);
	unsigned breaks = added_breaks(&route);

	if (!resume_line(cursor, breaks, value, line)) {
		int result = route.timeline ? timecorr_route_line(&route, value, line) : -EINVAL;

		if (result < 0 || route.lookahead == 0 || route.from == route.to)
			return result;
		if (line->ahead && !has_added_clock(&route))
			narrow_ahead(&route, value, line);
		if (cursor->count > 0 && value > cursor->first)
			keep_order(cursor, &route, value, line);
		cursor->reserved[SURE_LAST] =
			is_added(route.from) && !line->estimated ? line->last : 0;
		cursor->reserved[SURE_BREAKS] = breaks;
	}
	/* An estimate goes out of date, and a clock that goes back gives values a new meaning. */
	line_clip(line, subtract_capped(value, cursor->reserved[VALUES_AHEAD]),
		  add_capped(value, cursor->reserved[VALUES_AHEAD]));
	return 0;
}

/* A result that would go back is left to next_line(), which knows whether a clock has stepped. */
static inline bool follows_from_stamp(const struct timecorr_cursor *cursor, uint64_t value,
				      struct line *line)
{
	struct route route = route_of(cursor);

	return route.lookahead != 0 && timecorr_stamp_line(&route, value, line) &&
	       (cursor->count == 0 ||
		line->start.high >= timecorr_cursor_at(cursor, cursor->count - 1));
}

RARE_PATH int timecorr_cursor_convert(struct timecorr_cursor *cursor, uint64_t value,
				      uint64_t *result, uint64_t *error_ns)
{
	if (!cursor || !result)
		return -EINVAL;
	if (value - cursor->first >= cursor->count) {
		struct line line;
		int status = follows_from_stamp(cursor, value, &line)
				     ? 0
				     : next_line(cursor, value, &line);

		if (status < 0)
			return status;
		cursor->first = line.first;
		/* A line of all 2^64 values loses its last, which takes this path each time. */
		cursor->count = add_capped(line.last - line.first, 1);
		cursor->start = line.start.high;
		cursor->start_fraction = line.start.low;
		cursor->scale = line.scale.whole;
		cursor->scale_fraction = line.scale.fraction;
		cursor->error_ns = line.error_ns;
		cursor->status = line.estimated ? TIMECORR_ESTIMATED : 0;
	}
	*result = timecorr_cursor_at(cursor, value - cursor->first);
	if (error_ns)
		*error_ns = cursor->error_ns;
	return cursor->status;
}
