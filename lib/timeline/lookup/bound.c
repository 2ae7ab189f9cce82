/*
 * The line across one interval, and its bound. For the usual case, from ticks to a system clock
 * with no break between the two anchors, the terms of bound_within() come to:
 *
 *   bound = the larger of the anchors' errors on the clock's curve    (clock/bracket.c)
 *         + the bend of that curve between them                       (interpolation.c, steering.c)
 *         + the error of the offset from MONO, for BOOT, REAL and TAI (offset_error)
 *         + one step of the counter + 1 ns                            (the quantisation error)
 */
#include "timeline/lookup/lookup.h"

/* How far a clock advanced over an interval, and its largest distance from the straight line. */
struct movement {
	uint64_t advance, error_ns;
};

/* The ticks that an interval with a counter break would have taken at the rate on one side. */
static struct movement unbroken_ticks(const struct timecorr_timeline *timeline, size_t near,
				      enum side side, uint64_t length_ns)
{
	size_t far = timecorr_span_end(timeline, near, side, length_ns, TICKS);
	const struct anchor *anchor = anchor_at(timeline, near);
	struct forecast forecast =
		timecorr_forecast(anchor, anchor_at(timeline, far), RAW, TICKS, length_ns);
	uint64_t change_ns = anchor->flags & ANCHOR_RAW_STEERED
				     ? SLEW_OVER_STEERED(length_ns)
				     : DRIFT_OVER(length_ns, UNSTEERED_BAND_PPB);

	/* With no span on that side, the stated frequency may be wrong by any amount. */
	if (far == near)
		forecast =
			(struct forecast){ column_distance(timeline, TICKS, length_ns), length_ns };
	return (struct movement){
		forecast.advance,
		SUM(forecast.noise_ns, anchor->error[RAW],
		    change_ns + timeline->info.resolution_ns),
	};
}

/*
 * A small step back of a slewed wall clock passes for a slew. If it came near an anchor, a value
 * from the step's interval seems to lie in the next interval over, so that needs the step's error.
 */
static uint64_t wall_error_beside(const struct timecorr_timeline *timeline, size_t interval)
{
	uint64_t error_ns = 0;

	for (size_t i = interval - 1; i <= interval + 1; i += 2)
		if (i > 0 && i < timeline->count && !(anchor_at(timeline, i)->flags & BREAK_REAL))
			error_ns =
				max_u64(error_ns, timecorr_interpolation_error(timeline, i, REAL));
	return error_ns;
}

/* A column that jumped in the interval is taken to have kept pace with one that did not. */
static struct movement movement_within(const struct route *route, size_t interval, int column,
				       enum side side)
{
	const struct timecorr_timeline *timeline = route->timeline;
	const struct anchor *a = anchor_at(timeline, interval - 1);
	const struct anchor *b = anchor_at(timeline, interval);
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
	else if (column != TICKS && !one_curve(route, b))
		moved.error_ns =
			timecorr_interpolation_error(timeline, interval, curve_of(b, column));
	if (column == route->from && curve_of(b, column) == REAL && !one_curve(route, b))
		moved.error_ns = max_u64(moved.error_ns, wall_error_beside(timeline, interval));
	if (column == PERF && broken)
		moved.error_ns =
			add_capped(moved.error_ns, DRIFT_OVER(moved.advance, MOST_DRIFT_PPB));
	if (column >= CURVES)
		moved.error_ns = add_capped(moved.error_ns, offset_error(a, b, column));
	return moved;
}

/*
 * The error of `from` moves a value sideways, and so moves the result by that times the slope,
 * rounded up. Where a column's values were guessed or moved, it may seem to have advanced much
 * further than it can have. The line is then too flat, so the true slope is taken.
 */
static uint64_t source_error(const struct route *route, const struct anchor *a,
			     const struct anchor *b, struct movement from, uint64_t to_ns)
{
	uint64_t true_ns = advance(a, b, route->from >= CURVES ? MONO : RAW);
	bool guessed =
		route->from >= PERF &&
		from.advance > true_ns + 2 * (DRIFT_OVER(true_ns, LEAST_JUMP_PPB) + NS_PER_US);
	uint64_t from_ns = route->from == TICKS || guessed ? true_ns : from.advance;

	if (from.error_ns == 0 || (one_curve(route, b) && to_ns == from_ns && to_ns != 0))
		return from.error_ns;
	return from_ns ? add_capped(timecorr_muldiv(from.error_ns, to_ns, from_ns), 1) : to_ns;
}

/*
 * Each clock is near its own straight line against the interval's axis, so the bound is the sum of:
 *
 * 1. the source error, above;
 * 2. the target error, which is that of `to`. A result in ticks counts at the stated frequency;
 * 3. the wrong-interval error. A value within its error of an anchor may belong to the next
 *    interval, whose slope the first term did not use. Within the kernel's limits of 23 %, two
 *    slopes differ by less than a half, so that moves the result by less than half of the error;
 * 4. the quantisation error.
 */
static uint64_t bound_within(const struct route *route, const struct anchor *a,
			     const struct anchor *b, struct movement from, struct movement to)
{
	uint64_t to_ns = column_ns(route->timeline, route->to, to.advance);
	uint64_t target_ns = to.error_ns, wrong_interval_ns = 0, quantisation_ns = 0;
	int curve = curve_of(b, route->from);

	if (route->to == TICKS && target_ns > 0)
		target_ns = timecorr_muldiv(target_ns, to_ns, advance(a, b, RAW));
	if (!one_curve(route, b)) {
		/* No correlation is good to 1 ns, so such an error marks the kernel's formula. */
		bool perf_by_formula = route->to == PERF && to.error_ns <= 1;

		wrong_interval_ns = max_u64(a->error[curve], b->error[curve]) / 2;
		quantisation_ns = quantisation_error(route, route->timeline->info.resolution_ns,
						     perf_by_formula);
	}
	return SUM(source_error(route, a, b, from, to_ns), target_ns, wrong_interval_ns,
		   quantisation_ns);
}

/* Perf time is sure between two correlations, and after the last until the next is overdue. */
static bool perf_is_sure(const struct timecorr_timeline *timeline, const struct anchor *a,
			 const struct anchor *b)
{
	return a->flags & b->flags & ANCHOR_PERF_MEASURED || perf_is_fresh(timeline, b) ||
	       (a->flags & PERF_FLAGS && b->flags & PERF_FLAGS && !(b->flags & break_of(PERF)));
}

/* Whether the kernel refused this clock, or its steps of that time had to be dropped. */
static bool lacks_offset(const struct timecorr_timeline *timeline, const struct anchor *a,
			 const struct anchor *b, int column)
{
	if (is_wall(column) && is_forgotten(timeline, b))
		return true;
	return column >= CURVES && max_u64(a->error[column], b->error[column]) == REFUSED;
}

bool timecorr_is_estimated(const struct route *route, const struct anchor *a,
			   const struct anchor *b, uint64_t flags)
{
	if (lacks_offset(route->timeline, a, b, route->from) ||
	    lacks_offset(route->timeline, a, b, route->to))
		return true;
	if (is_steered(route, b) && flags & ANCHOR_SPARSE)
		return true;
	if (involves(route, PERF) && !perf_is_sure(route->timeline, a, b))
		return true;
	if ((route->from >= CURVES || route->to >= CURVES) && flags & BREAK_SEVERAL)
		return true;
	return involves(route, TICKS) && flags & ANCHOR_DISTRUSTED;
}

struct line timecorr_line_within(const struct route *route, size_t interval, enum side side,
				 uint64_t value)
{
	const struct anchor *a = anchor_at(route->timeline, interval - 1);
	const struct anchor *b = anchor_at(route->timeline, interval);
	struct movement from = movement_within(route, interval, route->from, side);
	struct movement to = movement_within(route, interval, route->to, side);
	/* After a break only the later anchor lies on the line, and before it only the earlier. */
	bool later = side == LATER && breaks_route(route, b);
	uint64_t x = (later ? b : a)->value[route->from], y = (later ? b : a)->value[route->to];
	uint64_t margin = 0;
	struct line line = {
		/* The value of an anchor belongs to the interval that ends there. */
		.first = add_capped(later ? subtract_capped(x, from.advance) : x, interval > 1),
		.last = later ? x : add_capped(x, from.advance),
		.error_ns = bound_within(route, a, b, from, to),
		.estimated = is_uncovered(b) || timecorr_is_estimated(route, a, b, b->flags),
	};

	/* The instant of an anchor is known to lie on its own side of a break. */
	if (breaks_route(route, b) && !(b->flags & break_of(route->from))) {
		line.first = add_capped(a->value[route->from], later || interval > 1);
		line.last = subtract_capped(b->value[route->from], !later);
	}
	/* Across a counter break, the far end of the range is only a forecast. */
	if (route->from == TICKS && b->flags & BREAK_COUNTER)
		margin = timecorr_muldiv(from.error_ns, from.advance, advance(a, b, RAW));
	/* So it is across a step of a slewed wall clock, which need not have kept MONO's pace. */
	if (curve_of(b, route->from) == REAL && b->flags & BREAK_REAL)
		margin = most_wall_slew(b, from.advance);
	line.first = subtract_capped(line.first, later ? margin : 0);
	line.last = add_capped(line.last, later ? 0 : margin);
	timecorr_line_draw(&line, x, y, from.advance, to.advance, value);
	return line;
}
