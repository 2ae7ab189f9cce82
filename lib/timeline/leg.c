#include "timeline/leg.h"

/* The flank whose rate is carried on beyond an end. */
#define EDGE_FLANK_NS NS_PER_S
/* Beyond an end, by what part a rate may differ: slewed to the kernel's limit, 500 ppm, 1 ppm. */
#define STEERED_DIVISOR 3
#define UNSTEERED_DIVISOR 2000
#define STEADY_DIVISOR 1000000

/* One column over one interval. */
struct line {
	uint64_t rise;
	uint64_t curve_slack; /* which cancels between two clocks on the same curve */
	uint64_t offset_slack;
};

uint64_t timecorr_column_ns(const struct timecorr_timeline *timeline, int column, uint64_t distance)
{
	if (column != TICKS)
		return distance;
	return add_capped(timecorr_muldiv(distance, NS_PER_S, timeline->info.frequency_hz), 1);
}

static uint64_t stated_ticks(const struct timecorr_timeline *timeline, uint64_t ns)
{
	return timecorr_muldiv(ns, timeline->info.frequency_hz, NS_PER_S);
}

static bool involves(const struct timecorr_route *route, int curve)
{
	return curve_of(route->from) == curve || curve_of(route->to) == curve;
}

static bool one_curve(const struct timecorr_route *route)
{
	return curve_of(route->from) == curve_of(route->to);
}

/* The ticks that a broken interval would have taken at the rate on one side of it. */
static void carry_ticks_on(const struct timecorr_timeline *timeline, size_t near,
			   enum timecorr_side side, uint64_t length_ns, struct line *line)
{
	size_t far = timecorr_flank_end(timeline, near, side, length_ns, TICKS);
	const struct timecorr_anchor *anchor = anchor_at(timeline, near);
	struct timecorr_forecast forecast =
		timecorr_forecast(anchor, anchor_at(timeline, far), RAW, TICKS, length_ns);

	if (far == near)
		forecast =
			(struct timecorr_forecast){ stated_ticks(timeline, length_ns), length_ns };
	line->rise = forecast.advance;
	line->curve_slack = add_capped(add_capped(forecast.noise_ns, anchor->error[RAW]),
				       length_ns / STEADY_DIVISOR + timeline->info.resolution_ns);
}

static uint64_t offset_slack(const struct timecorr_anchor *a, const struct timecorr_anchor *b,
			     int column)
{
	uint64_t slack = max_u64(a->error[column], b->error[column]);

	/* The order of several events is unknown, and so is every offset between them. */
	if (b->flags & BREAK_SEVERAL)
		return add_capped(
			add_capped(slack, offset_shift(a, b, BOOT, MONO)),
			add_capped(offset_shift(a, b, REAL, BOOT), offset_shift(a, b, TAI, BOOT)));
	/* A shift too small to be a break may still have been a step. */
	return b->flags & break_of(column) ? slack
					   : add_capped(slack, offset_shift(a, b, column, MONO));
}

static struct line line_within(const struct timecorr_route *route, size_t interval, int column,
			       enum timecorr_side side)
{
	const struct timecorr_timeline *timeline = route->timeline;
	const struct timecorr_anchor *a = anchor_at(timeline, interval - 1);
	const struct timecorr_anchor *b = anchor_at(timeline, interval);
	struct line line = { advance(a, b, column), 0, 0 };
	bool broken = b->flags & break_of(column);

	if (column == TICKS && broken)
		carry_ticks_on(timeline, side == LATER ? interval : interval - 1, side,
			       advance(a, b, RAW), &line);
	else if (broken)
		line.rise = advance(a, b, column == PERF ? RAW : MONO);

	if (column == TICKS && b->flags & ANCHOR_DISTRUSTED)
		line.curve_slack = add_capped(line.curve_slack, advance(a, b, RAW));
	else if (column != TICKS && !one_curve(route))
		line.curve_slack = timecorr_slack(timeline, interval, curve_of(column));
	if (column == PERF && broken)
		line.curve_slack = add_capped(line.curve_slack, line.rise / UNSTEERED_DIVISOR);
	if (column >= CURVES)
		line.offset_slack = offset_slack(a, b, column);
	return line;
}

/* Rounding, and the counter's resolution unless the result is a formula of what was given. */
static uint64_t graininess(const struct timecorr_route *route, bool by_formula)
{
	uint64_t resolution = route->timeline->info.resolution_ns;

	if (one_curve(route))
		return 0;
	if (route->from == TICKS && route->to == PERF && by_formula)
		return 1;
	return add_capped(resolution, route->to == TICKS ? add_capped(resolution, 1) : 1);
}

static bool less_sure(const struct timecorr_route *route, const struct timecorr_anchor *a,
		      const struct timecorr_anchor *b)
{
	if (involves(route, MONO) && !one_curve(route) && b->flags & ANCHOR_SPARSE)
		return true;
	if (involves(route, PERF) && !(a->flags & b->flags & ANCHOR_PERF_SPANNED))
		return true;
	if ((route->from >= CURVES || route->to >= CURVES) && b->flags & BREAK_SEVERAL)
		return true;
	return involves(route, TICKS) && b->flags & ANCHOR_DISTRUSTED;
}

struct timecorr_leg timecorr_leg_within(const struct timecorr_route *route, size_t interval,
					enum timecorr_side side)
{
	const struct timecorr_timeline *timeline = route->timeline;
	const struct timecorr_anchor *a = anchor_at(timeline, interval - 1);
	const struct timecorr_anchor *b = anchor_at(timeline, interval);
	struct line from = line_within(route, interval, route->from, side);
	struct line to = line_within(route, interval, route->to, side);
	uint64_t length_ns = advance(a, b, RAW);
	uint64_t from_ns = route->from == TICKS ? length_ns : from.rise;
	uint64_t to_ns = timecorr_column_ns(timeline, route->to, to.rise);
	uint64_t from_slack = add_capped(from.curve_slack, from.offset_slack);
	uint64_t to_slack = add_capped(to.curve_slack, to.offset_slack);
	bool later = side == LATER && b->flags & (break_of(route->from) | break_of(route->to));
	struct timecorr_leg leg = { .estimated = less_sure(route, a, b) };

	/* Pinned at the end that is real: the other may lie outside 64 bits. */
	leg.chord =
		(struct timecorr_chord){ (later ? b : a)->value[route->from],
					 (later ? b : a)->value[route->to], from.rise, to.rise };
	leg.first = later ? subtract_capped(leg.chord.x, from.rise) : leg.chord.x;
	leg.last = later ? leg.chord.x : add_capped(leg.chord.x, from.rise);
	leg.first = add_capped(leg.first, interval > 1);
	if (route->from == TICKS && b->flags & BREAK_COUNTER) {
		uint64_t margin = timecorr_muldiv(from_slack, from.rise, length_ns);

		leg.first = later ? subtract_capped(leg.first, margin) : leg.first;
		leg.last = later ? leg.last : add_capped(leg.last, margin);
	}
	if (route->to == TICKS && to_slack > 0)
		to_slack = timecorr_muldiv(to_slack, to_ns, length_ns);
	if (from_slack > 0)
		from_slack = from_ns ? add_capped(timecorr_muldiv(from_slack, to_ns, from_ns),
						  !one_curve(route) || to_ns != from_ns)
				     : to_ns;
	/* A value within its error of an anchor may belong to the next interval, and its rate. */
	if (!one_curve(route))
		from_slack = add_capped(from_slack, max_u64(a->error[curve_of(route->from)],
							    b->error[curve_of(route->from)]) /
							    2);
	leg.error_ns =
		add_capped(add_capped(from_slack, to_slack), graininess(route, to_slack <= 1));
	return leg;
}

static uint64_t errors_of(const struct timecorr_route *route, const struct timecorr_anchor *anchor)
{
	if (one_curve(route))
		return 0;
	return add_capped(anchor->error[curve_of(route->from)], anchor->error[curve_of(route->to)]);
}

/* How far the clocks may part over `reach_ns` from the rate that they had from `far` to `edge`. */
static uint64_t parting(const struct timecorr_route *route, const struct timecorr_anchor *edge,
			const struct timecorr_anchor *far, uint64_t reach_ns)
{
	uint64_t length_ns = distance_u64(edge->value[RAW], far->value[RAW]);
	uint64_t noise = add_capped(errors_of(route, edge), errors_of(route, far));
	uint64_t steady = ANCHOR_DRIVES_CLOCKS | (involves(route, PERF) ? ANCHOR_PERF_SPANNED : 0);
	uint64_t divisor =
		(edge->flags & far->flags & steady) == steady ? STEADY_DIVISOR : UNSTEERED_DIVISOR;

	if (one_curve(route))
		return 0;
	if (length_ns == 0 || (involves(route, TICKS) && edge->flags & ANCHOR_DISTRUSTED))
		return reach_ns;
	if (involves(route, MONO)) {
		noise = add_capped(noise, offset_shift(far, edge, MONO, RAW));
		divisor = STEERED_DIVISOR;
	}
	return add_capped(timecorr_muldiv(reach_ns, add_capped(noise, noise), length_ns),
			  reach_ns / divisor);
}

struct timecorr_leg timecorr_leg_beyond(const struct timecorr_route *route, enum timecorr_side side,
					uint64_t value)
{
	const struct timecorr_timeline *timeline = route->timeline;
	size_t near = side == LATER ? timeline->count - 1 : 0;
	const struct timecorr_anchor *edge = anchor_at(timeline, near);
	const struct timecorr_anchor *far = anchor_at(
		timeline, timecorr_flank_end(timeline, near, side == LATER ? EARLIER : LATER,
					     EDGE_FLANK_NS, TICKS));
	int from = curve_of(route->from), to = curve_of(route->to);
	uint64_t distance = distance_u64(value, edge->value[route->from]);
	/* Distances share a leg up to the next power of two, and get the bound of the furthest. */
	uint64_t nearest = distance ? UINT64_C(1) << (63 - __builtin_clzll(distance)) : 0;
	uint64_t furthest = distance ? 2 * nearest - 1 : 0;
	struct timecorr_leg leg = { .estimated = distance != 0 };
	struct timecorr_chord *chord = &leg.chord;
	uint64_t reach_ns, errors = errors_of(route, edge);

	*chord = (struct timecorr_chord){ edge->value[route->from], edge->value[route->to],
					  distance_u64(edge->value[from], far->value[from]),
					  distance_u64(edge->value[to], far->value[to]) };
	if (chord->run == 0 || chord->rise == 0) {
		far = edge;
		chord->run = from == TICKS ? timeline->info.frequency_hz : NS_PER_S;
		chord->rise = to == TICKS ? timeline->info.frequency_hz : NS_PER_S;
	}
	leg.first = side == LATER ? chord->x + nearest : subtract_capped(chord->x, furthest);
	leg.last = side == LATER ? add_capped(chord->x, furthest) : chord->x - nearest;
	reach_ns = timecorr_column_ns(timeline, to,
				      timecorr_muldiv(furthest, chord->rise, chord->run));
	leg.error_ns = add_capped(add_capped(errors, errors), graininess(route, false));
	leg.error_ns = add_capped(leg.error_ns, parting(route, edge, far, reach_ns));
	if (route->from >= CURVES)
		leg.error_ns = add_capped(leg.error_ns, edge->error[route->from]);
	if (route->to >= CURVES)
		leg.error_ns = add_capped(leg.error_ns, edge->error[route->to]);
	return leg;
}
