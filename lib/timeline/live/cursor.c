/* The cursor: one line in the caller's memory, replaced when a value leaves it. */
#include "timeline/live/live.h"

/* A cursor extrapolates this far, and holds for at most as long, so it follows a step in 10 ms. */
#define LOOKAHEAD_NS (4 * NS_PER_MS)
/* While stamps convert with no lock, the kernel is asked about the counter once in this many. */
#define ANCHORS_PER_TRUST_CHECK 256

/*
 * The inline code serves the `count` values from `first` without asking. A line that a sample or an
 * append can make wrong has a `count` of 0, so that each value comes here to be checked.
 */
enum {
	LOOKAHEAD,    /* the route's; 0 on a loaded timeline */
	LENGTH,       /* how many values the line has; 0 before the first */
	CHANGES,      /* the timeline's, when the line was found */
	FOUND_TICKS,  /* when that was */
	LIFETIME,     /* for how many ticks from then the line serves; 0 for good */
	LATEST_VALUE, /* the last that came here */
};

static struct route route_of(const struct timecorr_cursor *cursor)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the struct has one layout on 32 and 64 bits */
	return (struct route){ (const struct timecorr_timeline *)(uintptr_t)cursor->timeline,
			       (int)(cursor->route / PLACES_IN_ROUTE % PLACES_IN_ROUTE),
			       (int)(cursor->route % PLACES_IN_ROUTE),
			       cursor->reserved[LOOKAHEAD] };
}

/* For a clock that the live timeline holds. An added clock's is 0 until it has one. */
static uint64_t live_hz(int place)
{
	struct timecorr_clock_spec spec = { .hz = NS_PER_S };

	if (is_added(place))
		timecorr_clock_describe(&timecorr_live, clock_at(place), &spec);
	return place == TICKS ? timecorr_frequency() : spec.hz;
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
	if (is_live(timeline))
		cursor->reserved[LOOKAHEAD] =
			live_hz(anchored_part(&route).from) / (NS_PER_S / LOOKAHEAD_NS);
	return 0;
}

/* Whether the timeline as it now stands has no step back between two values. */
static bool rises_from(const struct route *route, uint64_t earlier, uint64_t result)
{
	struct line line;

	return timecorr_route_line(route, earlier, &line) == 0 &&
	       line_at(&line, earlier).high <= result;
}

/*
 * The live timeline changes between two lines, so a new line may start below the end of the last.
 * Results then hold at that end until the new line reaches it. They do go back if a clock has
 * stepped: the drop is over the lookahead, and either the two lines' bounds cannot explain it or
 * the timeline itself goes back there. If the new line is an estimate, that very step may have
 * widened its bound, so the old line's bound counts twice instead.
 */
static void keep_order(const struct timecorr_cursor *cursor, const struct route *route,
		       uint64_t value, struct line *line)
{
	uint64_t earlier =
		cursor->count ? cursor->first + cursor->count - 1 : cursor->reserved[LATEST_VALUE];
	uint64_t floor = timecorr_cursor_at(cursor, earlier - cursor->first);
	uint64_t result = line_at(line, value).high, lift = subtract_capped(floor, result), lift_ns;
	uint64_t scale = min_u64(line->scale.whole, UINT32_MAX) << 32 | line->scale.fraction >> 32;
	uint64_t explained_ns;

	if (value < earlier || lift == 0 || cursor->error_ns == UINT64_MAX)
		return;
	lift_ns = add_capped(timecorr_muldiv(lift, NS_PER_S, live_hz(route->to)),
			     route->to == TICKS || is_added(route->to));
	explained_ns =
		add_capped(cursor->error_ns, line->estimated ? cursor->error_ns : line->error_ns);
	if (lift_ns > LOOKAHEAD_NS &&
	    (lift_ns > explained_ns || !rises_from(route, earlier, result)))
		return;
	*line = (struct line){
		.first = value,
		.last = min_u64(line->last,
				add_capped(value, timecorr_muldiv(lift, UINT64_C(1) << 32, scale))),
		.start.high = floor,
		.error_ns = add_capped(line->error_ns, lift_ns),
		.estimated = line->estimated,
		.lifetime = line->lifetime,
	};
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

static int next_line(const struct timecorr_cursor *cursor, const struct route *route,
		     uint64_t value, struct line *line)
{
	int result = timecorr_route_line(route, value, line);

	if (result < 0 || route->lookahead == 0 || route->from == route->to)
		return result;
	if (line->ahead && !has_added_clock(route))
		narrow_ahead(route, value, line);
	if (cursor->reserved[LENGTH] > 0)
		keep_order(cursor, route, value, line);
	/* An estimate goes out of date, and a clock that goes back gives values a new meaning. */
	if (!is_added(route->from))
		line_clip(line, subtract_capped(value, route->lookahead),
			  add_capped(value, route->lookahead));
	return 0;
}

/* Gives the line for a stamp that took the newest anchor, with no lock, if the route allows. */
RARE_PATH static bool stamp_line(const struct route *route, uint64_t ticks, struct line *line)
{
	const struct source *source = timecorr_source();
	struct queued queued;
	struct anchor *anchor = &queued.anchor;
	unsigned number;

	if (route->from != TICKS || route->to == TICKS || route->to == PERF || route->to >= COLUMNS)
		return false;
	number = timecorr_queue_peek(&queued);
	if (number == 0 || anchor->value[TICKS] != ticks || queued.generation != stamp_generation())
		return false;
	if (timecorr_bracket_slow_since() || number % ANCHORS_PER_TRUST_CHECK == 0) {
		timecorr_source_recheck(source);
		timecorr_source_qualify(source, anchor);
	}
	*line = (struct line){ ticks, ticks, .start.high = anchor->value[route->to],
			       .error_ns = anchor_bound(route, anchor, source->resolution_ns) };
	return !(anchor->flags & ANCHOR_DISTRUSTED) && anchor->error[route->to] != REFUSED;
}

/* A result that would go back is left to next_line(), which knows whether a clock has stepped. */
static inline bool follows_from_stamp(const struct timecorr_cursor *cursor,
				      const struct route *route, uint64_t value, struct line *line)
{
	return route->lookahead != 0 && stamp_line(route, value, line) &&
	       (cursor->count == 0 ||
		line->start.high >= timecorr_cursor_at(cursor, cursor->count - 1));
}

/* An append can fill in an estimate, and bring values again of a clock that can go back. */
static bool needs_checks(const struct route *route, const struct line *line)
{
	return has_added_clock(route) ||
	       (!is_live(route->timeline) && (line->estimated || is_wall(route->from)));
}

static inline int apply_cursor(struct timecorr_cursor *cursor, uint64_t value, uint64_t *result,
			       uint64_t *error_ns)
{
	cursor->reserved[LATEST_VALUE] = value;
	*result = timecorr_cursor_at(cursor, value - cursor->first);
	if (error_ns)
		*error_ns = cursor->error_ns;
	return cursor->status;
}

static int take_line(struct timecorr_cursor *cursor, uint64_t value)
{
	struct route route = route_of(cursor);
	unsigned changes = route.timeline ? route.timeline->changes : 0;
	bool ages = route.lookahead && is_added(route.from);
	/* The line's life starts before the search, in which the thread may be preempted. */
	uint64_t found_ticks = ages ? timecorr_ticks() : 0;
	struct line line;
	int status = route.timeline ? 0 : -EINVAL;

	if (status == 0 && !follows_from_stamp(cursor, &route, value, &line))
		status = next_line(cursor, &route, value, &line);
	if (status < 0)
		return status;
	/* A line of all 2^64 values loses its last, which takes this path each time. */
	cursor->reserved[LENGTH] = add_capped(line.last - line.first, 1);
	cursor->reserved[CHANGES] = changes;
	cursor->reserved[LIFETIME] = 0;
	if (ages && (line.estimated || line.lifetime)) {
		cursor->reserved[FOUND_TICKS] = found_ticks;
		cursor->reserved[LIFETIME] =
			min_u64(route.lookahead, line.lifetime ? line.lifetime : UINT32_MAX);
	}
	cursor->first = line.first;
	cursor->count = needs_checks(&route, &line) ? 0 : cursor->reserved[LENGTH];
	cursor->start = line.start.high;
	cursor->start_fraction = line.start.low;
	cursor->scale = line.scale.whole;
	cursor->scale_fraction = line.scale.fraction;
	cursor->error_ns = line.error_ns;
	cursor->status = line.estimated ? TIMECORR_ESTIMATED : 0;
	return 0;
}

static inline bool keeps_line(const struct timecorr_cursor *cursor, uint64_t value)
{
	return value - cursor->first < cursor->reserved[LENGTH] &&
	       cursor->reserved[CHANGES] == route_of(cursor).timeline->changes;
}

/* This is out of line, so that a line that is kept needs no frame. */
NOINLINE static int convert_anew(struct timecorr_cursor *cursor, uint64_t value, uint64_t *result,
				 uint64_t *error_ns)
{
	bool kept = keeps_line(cursor, value) &&
		    timecorr_ticks() - cursor->reserved[FOUND_TICKS] < cursor->reserved[LIFETIME];
	int status = kept ? 0 : take_line(cursor, value);

	return status < 0 ? status : apply_cursor(cursor, value, result, error_ns);
}

RARE_PATH int timecorr_cursor_convert(struct timecorr_cursor *cursor, uint64_t value,
				      uint64_t *result, uint64_t *error_ns)
{
	if (!cursor || !result)
		return -EINVAL;
	if (value - cursor->first < cursor->count ||
	    (keeps_line(cursor, value) && cursor->reserved[LIFETIME] == 0))
		return apply_cursor(cursor, value, result, error_ns);
	return convert_anew(cursor, value, result, error_ns);
}
