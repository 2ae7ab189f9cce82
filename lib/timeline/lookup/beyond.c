/*
 * The line for a value beyond the first or the last anchor, which is the edge. The clocks are taken
 * to go on at the rate that they had over a span that ends there:
 *
 *   far ---------- edge . . . . . . . . value
 *          span            distance
 *
 *   bound = the edge anchor's own bound                         (anchor_bound)
 *         + the doubt in the span's rate, over the distance   (rate_error)
 *         + the change of rate since, over the distance       (drift_error)
 *         + before the first anchor, the machine's sleep      (sleep_error)
 */
#include "timeline/lookup/lookup.h"

#define EDGE_SPAN_NS NS_PER_S
/* A few milliseconds ahead, the latest rate is a better guide than the most exact one. */
#define LOOKAHEAD_SPAN_NS (16 * NS_PER_MS)

/* The curve that tells a column's rate over a span. A wall clock that stepped in it tells none. */
static int pace_of(const struct anchor *edge, const struct anchor *far, int column)
{
	int curve = curve_of(edge, column);

	return curve == REAL && offset_changed(far, edge, REAL, MONO) ? RAW : curve;
}

/* A span's rate is off by its anchors' errors and any gain in it, doubled as in anchor_bound(). */
static uint64_t rate_error(const struct route *route, const struct anchor *edge,
			   const struct anchor *far, uint64_t distance_ns)
{
	uint64_t noise = add_capped(curve_errors(route, edge), curve_errors(route, far));

	if (is_steered(route, edge))
		noise = add_capped(
			noise,
			magnitude_of(gain_of(far, edge, pace_of(edge, far, steered_curve(edge)),
					     route->timeline->info.frequency_hz)));
	return timecorr_muldiv(distance_ns, add_capped(noise, noise),
			       distance_u64(edge->value[RAW], far->value[RAW]));
}

/* Clocks that the counter drives keep their ratio best, and one that is steered the worst. */
static uint64_t drift_error(const struct route *route, const struct anchor *edge,
			    const struct anchor *far, uint64_t distance_ns)
{
	uint64_t driven = ANCHOR_DRIVES_CLOCKS | (involves(route, PERF) ? ANCHOR_PERF_MEASURED : 0);

	if (is_steered(route, edge))
		return SLEW_OVER_STEERED(distance_ns);
	return (edge->flags & far->flags & driven) == driven
		       ? DRIFT_OVER(distance_ns, UNSTEERED_BAND_PPB)
		       : DRIFT_OVER(distance_ns, MOST_DRIFT_PPB);
}

/*
 * BOOTTIME less MONOTONIC is all the sleep before the first anchor, which may have come at any
 * time. BOOTTIME and the wall clocks count it, RAW and MONO do not, and ticks and perf do in some
 * kinds.
 */
static uint64_t sleep_error(const struct route *route, const struct anchor *first,
			    uint64_t distance)
{
	const struct time_namespace *offsets = &route->timeline->time_namespace;
	uint64_t boot_ns = first->value[BOOT] - (offsets->known ? offsets->boot_ns : 0);
	uint64_t mono_ns = first->value[MONO] - (offsets->known ? offsets->mono_ns : 0);
	uint64_t slept_ns = distance_u64(boot_ns, mono_ns);
	bool counter = involves(route, TICKS) &&
		       route->timeline->info.tick_source != TIMECORR_SOURCE_SYSTEM;

	if (slept_ns <= first->error[BOOT] || (!counter && !involves(route, PERF) &&
					       (route->from >= CURVES) == (route->to >= CURVES)))
		return 0;
	/* A counter that shows less than the time awake was reset, and may have had any value. */
	if (counter && column_ns(route->timeline, TICKS, first->value[TICKS]) <
			       mono_ns - DRIFT_OVER(mono_ns, LEAST_JUMP_PPB))
		return add_capped(boot_ns, first->error[BOOT]);
	slept_ns = add_capped(slept_ns, first->error[BOOT]);
	/* A counter that ran on through the sleep did so at its own rate, not at the stated one. */
	if (counter || involves(route, PERF))
		slept_ns = add_capped(slept_ns, DRIFT_OVER(slept_ns, MOST_DRIFT_PPB));
	return route->from >= CURVES ? min_u64(slept_ns, distance) : slept_ns;
}

static uint64_t bound_beyond(const struct route *route, const struct anchor *edge,
			     const struct anchor *far, uint64_t distance_ns)
{
	uint64_t own = anchor_bound(route, edge, route->timeline->info.resolution_ns);

	if (one_curve(route, edge))
		return own;
	/* With no span, or a counter that may stop, the rate can be wrong by all of itself. */
	if (edge->value[RAW] == far->value[RAW] ||
	    (involves(route, TICKS) && edge->flags & ANCHOR_DISTRUSTED))
		return add_capped(own, distance_ns);
	return SUM(own, rate_error(route, edge, far, distance_ns),
		   drift_error(route, edge, far, distance_ns));
}

/* Sets a line's slope and bound, for values up to `furthest` from the edge. */
static void draw_beyond(const struct route *route, const struct anchor *edge,
			const struct anchor *far, uint64_t furthest, uint64_t value,
			struct line *line)
{
	int from = pace_of(edge, far, route->from), to = pace_of(edge, far, route->to);
	uint64_t run = distance_u64(edge->value[from], far->value[from]);
	uint64_t rise = distance_u64(edge->value[to], far->value[to]);

	/* Without a span that tells the rate, the stated one has to do. */
	if (run == 0 || rise == 0) {
		far = edge;
		run = column_distance(route->timeline, from, NS_PER_S);
		rise = column_distance(route->timeline, to, NS_PER_S);
	}
	line->error_ns =
		bound_beyond(route, edge, far,
			     column_ns(route->timeline, to, timecorr_muldiv(furthest, rise, run)));
	timecorr_line_draw(line, edge->value[route->from], edge->value[route->to], run, rise,
			   value);
}

struct line timecorr_line_beyond(const struct route *route, enum side side, uint64_t value)
{
	const struct timecorr_timeline *timeline = route->timeline;
	size_t edge = side == LATER ? timeline->count - 1 : 0, far;
	uint64_t x = anchor_at(timeline, edge)->value[route->from], span_ns = EDGE_SPAN_NS;
	struct range distances = octave_of(distance_u64(value, x));
	struct line line = { .estimated = value != x };

	/* All values within the lookahead share one line, whose bound the cursor narrows. */
	if (side == LATER && value != x && value - x <= route->lookahead) {
		distances = (struct range){ 1, route->lookahead };
		span_ns = LOOKAHEAD_SPAN_NS;
		line.ahead = true;
	} else if (side == LATER && value != x) {
		distances.first = max_u64(distances.first, route->lookahead + 1);
	}
	line.first = side == LATER ? x + distances.first : subtract_capped(x, distances.last);
	line.last = side == LATER ? add_capped(x, distances.last) : x - distances.first;
	far = timecorr_span_end(timeline, edge, side == LATER ? EARLIER : LATER, span_ns, TICKS);
	draw_beyond(route, anchor_at(timeline, edge), anchor_at(timeline, far), distances.last,
		    value, &line);
	if (side == EARLIER && value != x)
		line.error_ns = add_capped(
			line.error_ns, sleep_error(route, anchor_at(timeline, 0), distances.last));
	return line;
}
