/*
 * The line for one interval, or for the time beyond an end, and its bound. For the usual case, from
 * ticks to a system clock with no break between the two anchors, the terms below come to:
 *
 *   bound = the larger of the anchors' errors on the clock's curve    (source/observe.c)
 *         + the bend of that curve between them                       (interpolation.c, steering.c)
 *         + the error of the offset from MONO, for BOOT, REAL and TAI (offset_error)
 *         + one step of the counter + 1 ns                            (quantisation_error)
 */
#include "timeline/route.h"

/* Beyond an end, the clocks go on at the rate that they had over this long a span. */
#define EDGE_SPAN_NS NS_PER_S
/* A few milliseconds ahead, the latest rate is a better guide than the most exact one. */
#define LOOKAHEAD_SPAN_NS (16 * NS_PER_MS)

/* How far a clock advanced over an interval, and its largest distance from the straight line. */
struct movement {
	uint64_t advance, error_ns;
};

static bool involves(const struct timecorr_route *route, int curve)
{
	return curve_of(route->from) == curve || curve_of(route->to) == curve;
}

/* Two clocks on one curve differ only by their offsets, so the curve's errors cancel. */
static bool one_curve(const struct timecorr_route *route)
{
	return curve_of(route->from) == curve_of(route->to);
}

/* The ticks that an interval with a counter break would have taken at the rate on one side. */
static struct movement unbroken_ticks(const struct timecorr_timeline *timeline, size_t near,
				      enum timecorr_side side, uint64_t length_ns)
{
	size_t far = timecorr_span_end(timeline, near, side, length_ns, TICKS);
	const struct timecorr_anchor *anchor = anchor_at(timeline, near);
	struct timecorr_forecast forecast =
		timecorr_forecast(anchor, anchor_at(timeline, far), RAW, TICKS, length_ns);

	/* With no span on that side, the stated frequency may be wrong by any amount. */
	if (far == near)
		forecast = (struct timecorr_forecast){ column_distance(timeline, TICKS, length_ns),
						       length_ns };
	return (struct movement){
		forecast.advance,
		add_capped(add_capped(forecast.noise_ns, anchor->error[RAW]),
			   DRIFT_OVER(length_ns, UNSTEERED_BAND_PPB) +
				   timeline->info.resolution_ns),
	};
}

/* The error in the offset of BOOT, REAL or TAI from MONO, anywhere between two anchors. */
static uint64_t offset_error(const struct timecorr_anchor *a, const struct timecorr_anchor *b,
			     int column)
{
	uint64_t error = max_u64(a->error[column], b->error[column]);

	/* The order of several events is unknown, and so is every offset between them. */
	if (b->flags & BREAK_SEVERAL)
		return add_capped(
			add_capped(error, offset_shift(a, b, BOOT, MONO)),
			add_capped(offset_shift(a, b, REAL, BOOT), offset_shift(a, b, TAI, BOOT)));
	/* A shift too small to be a break may still have been a step. */
	return b->flags & break_of(column) ? error
					   : add_capped(error, offset_shift(a, b, column, MONO));
}

/* A column that jumped in the interval is taken to have kept pace with one that did not. */
static struct movement movement_within(const struct timecorr_route *route, size_t interval,
				       int column, enum timecorr_side side)
{
	const struct timecorr_timeline *timeline = route->timeline;
	const struct timecorr_anchor *a = anchor_at(timeline, interval - 1);
	const struct timecorr_anchor *b = anchor_at(timeline, interval);
	struct movement moved = { advance(a, b, column), 0 };
	bool broken = b->flags & break_of(column);

	if (column == TICKS && broken)
		moved = unbroken_ticks(timeline, side == LATER ? interval : interval - 1, side,
				       advance(a, b, RAW));
	else if (broken)
		moved.advance = advance(a, b, column == PERF ? RAW : MONO);

	/* A distrusted counter may have done all of its counting at either end of the interval. */
	if (column == TICKS && b->flags & ANCHOR_DISTRUSTED)
		moved.error_ns = add_capped(moved.error_ns, advance(a, b, RAW));
	else if (column != TICKS && !one_curve(route))
		moved.error_ns = timecorr_interpolation_error(timeline, interval, curve_of(column));
	if (column == PERF && broken)
		moved.error_ns =
			add_capped(moved.error_ns, DRIFT_OVER(moved.advance, MOST_DRIFT_PPB));
	if (column >= CURVES)
		moved.error_ns = add_capped(moved.error_ns, offset_error(a, b, column));
	return moved;
}

/*
 * The clocks move on while the counter stands still, which costs one step of it, or two steps if
 * the result is in ticks. Rounding the result costs 1 ns. The kernel's formula makes perf time of
 * the ticks themselves, so only the rounding remains.
 */
static uint64_t quantisation_error(const struct timecorr_route *route, bool by_formula)
{
	uint64_t resolution = route->timeline->info.resolution_ns;

	if (one_curve(route))
		return 0;
	if (route->from == TICKS && route->to == PERF && by_formula)
		return 1;
	return add_capped(resolution, route->to == TICKS ? add_capped(resolution, 1) : 1);
}

/* What an error in `from` does to the result: it is scaled by the line's slope, and rounded up. */
static uint64_t scaled_error(const struct timecorr_route *route, uint64_t error_ns,
			     uint64_t from_ns, uint64_t to_ns)
{
	uint64_t round_up_ns = one_curve(route) && to_ns == from_ns ? 0 : 1;
	uint64_t scaled_ns =
		from_ns ? add_capped(timecorr_muldiv(error_ns, to_ns, from_ns), round_up_ns)
			: to_ns;

	return error_ns == 0 ? 0 : scaled_ns;
}

/*
 * Each clock is near its own straight line against the interval's axis, so the bound is the sum of:
 *
 * 1. the error of `from`, scaled;
 * 2. the error of `to`, which is scaled only if a result in ticks counts at the stated frequency;
 * 3. the cost of the wrong interval. A value within its error of an anchor may belong to the next
 *    interval. Two rates that are each within 23 % of the nominal one differ by less than half of
 *    it, so that moves the result by less than half of the error;
 * 4. the quantisation error.
 */
static uint64_t bound_within(const struct timecorr_route *route, const struct timecorr_anchor *a,
			     const struct timecorr_anchor *b, struct movement from,
			     struct movement to)
{
	uint64_t length_ns = advance(a, b, RAW);
	uint64_t to_ns = column_ns(route->timeline, route->to, to.advance);
	uint64_t of_from = scaled_error(route, from.error_ns,
					route->from == TICKS ? length_ns : from.advance, to_ns);
	uint64_t of_to = to.error_ns, wrong_interval_ns = 0;
	/* No correlation is good to 1 ns, so such an error marks values of the kernel's formula. */
	bool by_formula = to.error_ns <= 1;
	int curve = curve_of(route->from);
	uint64_t paced_ns = curve == PERF ? length_ns : advance(a, b, MONO);

	/* Guessed or moved values can give a slope that the clock cannot have had. */
	if (route->from >= PERF &&
	    distance_u64(from.advance, paced_ns) > paced_ns / 512 + 2 * NS_PER_US)
		of_from = max_u64(of_from, scaled_error(route, from.error_ns, paced_ns, to_ns));
	if (route->to == TICKS && of_to > 0)
		of_to = timecorr_muldiv(of_to, to_ns, length_ns);
	if (!one_curve(route))
		wrong_interval_ns = max_u64(a->error[curve], b->error[curve]) / 2;
	return add_capped(add_capped(of_from, of_to),
			  add_capped(wrong_interval_ns, quantisation_error(route, by_formula)));
}

/* Perf time is sure between two correlations, and after the last until the next is overdue. */
static bool perf_is_sure(const struct timecorr_timeline *timeline, const struct timecorr_anchor *a,
			 const struct timecorr_anchor *b)
{
	return a->flags & b->flags & ANCHOR_PERF_SPANNED ||
	       (a->value[RAW] >= timeline->correlated_raw_ns &&
		b->value[RAW] < timeline->perf_fresh_raw_ns);
}

/* Whether the kernel refused this clock, or its steps of that time had to be dropped. */
static bool lacks_offset(const struct timecorr_timeline *timeline, const struct timecorr_anchor *a,
			 const struct timecorr_anchor *b, int column)
{
	if (is_wall(column) && is_forgotten(timeline, b))
		return true;
	return column >= CURVES && max_u64(a->error[column], b->error[column]) == REFUSED;
}

static bool estimated_within(const struct timecorr_route *route, const struct timecorr_anchor *a,
			     const struct timecorr_anchor *b)
{
	if (is_uncovered(b) || lacks_offset(route->timeline, a, b, route->from) ||
	    lacks_offset(route->timeline, a, b, route->to))
		return true;
	if (involves(route, MONO) && !one_curve(route) && b->flags & ANCHOR_SPARSE)
		return true;
	if (involves(route, PERF) && !perf_is_sure(route->timeline, a, b))
		return true;
	if ((route->from >= CURVES || route->to >= CURVES) && b->flags & BREAK_SEVERAL)
		return true;
	return involves(route, TICKS) && b->flags & ANCHOR_DISTRUSTED;
}

struct timecorr_line timecorr_line_within(const struct timecorr_route *route, size_t interval,
					  enum timecorr_side side, uint64_t value)
{
	const struct timecorr_anchor *a = anchor_at(route->timeline, interval - 1);
	const struct timecorr_anchor *b = anchor_at(route->timeline, interval);
	struct movement from = movement_within(route, interval, route->from, side);
	struct movement to = movement_within(route, interval, route->to, side);
	/* After a break only the later anchor lies on the line, and before it only the earlier. */
	bool later = side == LATER && b->flags & (break_of(route->from) | break_of(route->to));
	uint64_t x = (later ? b : a)->value[route->from], y = (later ? b : a)->value[route->to];
	uint64_t margin = 0;
	struct timecorr_line line = {
		/* The value of an anchor belongs to the interval that ends there. */
		.first = add_capped(later ? subtract_capped(x, from.advance) : x, interval > 1),
		.last = later ? x : add_capped(x, from.advance),
		.error_ns = bound_within(route, a, b, from, to),
		.estimated = estimated_within(route, a, b),
	};

	/* Across a counter break, the far end of the range is only a forecast. */
	if (route->from == TICKS && b->flags & BREAK_COUNTER)
		margin = timecorr_muldiv(from.error_ns, from.advance, advance(a, b, RAW));
	line.first = subtract_capped(line.first, later ? margin : 0);
	line.last = add_capped(line.last, later ? 0 : margin);
	timecorr_line_draw(&line, x, y, from.advance, to.advance, value);
	return line;
}

static uint64_t anchor_errors(const struct timecorr_route *route,
			      const struct timecorr_anchor *anchor)
{
	if (one_curve(route))
		return 0;
	return add_capped(anchor->error[curve_of(route->from)], anchor->error[curve_of(route->to)]);
}

/*
 * How far the clocks may drift over `reach_ns` from the rate that they had from `far` to `edge`.
 * That rate is unsure by the anchors' errors and by any steering between them, over their distance.
 * Twice that is taken, and to it is added the part by which the true rate may have changed since.
 */
static uint64_t drift_error(const struct timecorr_route *route, const struct timecorr_anchor *edge,
			    const struct timecorr_anchor *far, uint64_t reach_ns)
{
	uint64_t length_ns = distance_u64(edge->value[RAW], far->value[RAW]);
	uint64_t noise = add_capped(anchor_errors(route, edge), anchor_errors(route, far));
	uint64_t steady = ANCHOR_DRIVES_CLOCKS | (involves(route, PERF) ? ANCHOR_PERF_SPANNED : 0);
	uint64_t change = (edge->flags & far->flags & steady) == steady
				  ? DRIFT_OVER(reach_ns, UNSTEERED_BAND_PPB)
				  : DRIFT_OVER(reach_ns, MOST_DRIFT_PPB);

	if (one_curve(route))
		return 0;
	if (length_ns == 0 || (involves(route, TICKS) && edge->flags & ANCHOR_DISTRUSTED))
		return reach_ns;
	if (involves(route, MONO)) {
		noise = add_capped(noise, offset_shift(far, edge, MONO, RAW));
		change = reach_ns / (NS_PER_S / MOST_SLEW_PPB - 1);
	}
	return add_capped(timecorr_muldiv(reach_ns, add_capped(noise, noise), length_ns), change);
}

/*
 * The bound is the sum of the edge anchor's errors, its errors of offset, the quantisation and the
 * drift. The first count twice, since an error in `from` is scaled by a slope that is below 2.
 */
static uint64_t bound_beyond(const struct timecorr_route *route, const struct timecorr_anchor *edge,
			     const struct timecorr_anchor *far, uint64_t reach_ns)
{
	uint64_t errors = anchor_errors(route, edge);
	uint64_t offsets = add_capped(route->from >= CURVES ? edge->error[route->from] : 0,
				      route->to >= CURVES ? edge->error[route->to] : 0);

	return add_capped(add_capped(add_capped(errors, errors), offsets),
			  add_capped(quantisation_error(route, false),
				     drift_error(route, edge, far, reach_ns)));
}

struct timecorr_line timecorr_line_beyond(const struct timecorr_route *route,
					  enum timecorr_side side, uint64_t value)
{
	const struct timecorr_timeline *timeline = route->timeline;
	size_t near = side == LATER ? timeline->count - 1 : 0;
	const struct timecorr_anchor *edge = anchor_at(timeline, near);
	int from = curve_of(route->from), to = curve_of(route->to);
	uint64_t x = edge->value[route->from], distance = distance_u64(value, x);
	uint64_t lookahead = side == LATER ? route->lookahead : 0;
	bool soon = distance != 0 && distance <= lookahead;
	/* Distances share a line up to the next power of two, and get the bound of the furthest. */
	uint64_t power = distance ? UINT64_C(1) << (63 - __builtin_clzll(distance)) : 0;
	uint64_t nearest = soon ? 1 : max_u64(power, min_u64(distance, lookahead + 1));
	uint64_t furthest = soon ? lookahead : 2 * power - (distance != 0);
	const struct timecorr_anchor *far = anchor_at(
		timeline, timecorr_span_end(timeline, near, side == LATER ? EARLIER : LATER,
					    soon ? LOOKAHEAD_SPAN_NS : EDGE_SPAN_NS, TICKS));
	uint64_t run = distance_u64(edge->value[from], far->value[from]);
	uint64_t rise = distance_u64(edge->value[to], far->value[to]);
	struct timecorr_line line = {
		.first = side == LATER ? x + nearest : subtract_capped(x, furthest),
		.last = side == LATER ? add_capped(x, furthest) : x - nearest,
		.estimated = distance != 0,
	};

	/* Without a span that tells the rate, the stated one has to do. */
	if (run == 0 || rise == 0) {
		far = edge;
		run = from == TICKS ? timeline->info.frequency_hz : NS_PER_S;
		rise = to == TICKS ? timeline->info.frequency_hz : NS_PER_S;
	}
	line.error_ns = bound_beyond(route, edge, far,
				     column_ns(timeline, to, timecorr_muldiv(furthest, rise, run)));
	timecorr_line_draw(&line, x, edge->value[route->to], run, rise, value);
	return line;
}
