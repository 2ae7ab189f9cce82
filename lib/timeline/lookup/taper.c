/*
 * Whatever a clock did in a long interval, near an anchor it cannot have got far from that anchor.
 * So the bound of the line across the interval narrows towards both ends:
 *
 *   bound
 *     ^        ,---------------------------,      the interval's bound (bound.c)
 *     |     ,--'                           '--,
 *     |  ,--'                                 '--,
 *     +--a---------------------------------------b--> value
 *
 *   bound = the nearer anchor's own bound                                  (anchor_bound)
 *         + what may have jumped, too little to be a break                 (hidden_jumps)
 *         + the slew over the distance, rounded up to a power of two       (growth_of)
 *
 * The anchor's own value has only the first term. Results stay on the line, and so keep their
 * order.
 */
#include "timeline/lookup/lookup.h"

/* A bound that would narrow by less is left alone, so that a usual interval stays one line. */
#define LEAST_NARROWING_NS 250

/* A step of an offset or a jump of the counter may have come at any distance from the anchor. */
static uint64_t hidden_jumps(const struct route *route, size_t interval)
{
	const struct anchor *a = anchor_at(route->timeline, interval - 1);
	const struct anchor *b = anchor_at(route->timeline, interval);
	uint64_t steps = add_capped(route->from >= CURVES ? offset_error(a, b, route->from) : 0,
				    route->to >= CURVES ? offset_error(a, b, route->to) : 0);

	/* A step of a slewed wall clock that passed for a slew may lie anywhere. */
	if (involves(route, REAL) && b->flags & ANCHOR_WALL_SLEWED)
		return UINT64_MAX;
	return involves(route, TICKS)
		       ? add_capped(steps, timecorr_revealed_jump(route->timeline, interval))
		       : steps;
}

/*
 * The true slope differs from 1 by at most the kernel's limit, and the line's by what the one clock
 * gained on the other. Their sum is the rate at which the two can part.
 */
static struct scale growth_of(const struct route *route, const struct anchor *a,
			      const struct anchor *b)
{
	uint64_t from_ns = advance(a, b, route->from == TICKS ? RAW : route->from);
	uint64_t to_ns = advance(a, b, route->to == TICKS ? RAW : route->to);
	bool from_is_unsteered =
		route->from == TICKS || (route->from == RAW && steered_curve(b) != RAW);
	uint64_t slew_ns =
		from_is_unsteered ? DRIFT_OVER(from_ns, MOST_SLEW_PPB) : SLEW_OVER_STEERED(from_ns);
	uint64_t apart_ns = add_capped(slew_ns, distance_u64(from_ns, to_ns));

	if (b->flags & ANCHOR_RAW_STEERED)
		apart_ns = add_capped(
			apart_ns,
			magnitude_of(gain_of(a, b, RAW, route->timeline->info.frequency_hz)));
	/* A result in ticks counts at the stated frequency. */
	if (route->to == TICKS)
		apart_ns = timecorr_muldiv(
			apart_ns, column_ns(route->timeline, TICKS, advance(a, b, TICKS)), to_ns);
	return timecorr_scale_of(apart_ns, advance(a, b, route->from));
}

/* Sets how far from each anchor the bound narrows, beyond the anchor's own value. */
static void find_extents(const struct route *route, size_t interval, uint64_t error_ns,
			 struct taper *taper)
{
	const struct anchor *a = anchor_at(route->timeline, interval - 1);
	const struct anchor *b = anchor_at(route->timeline, interval);
	uint64_t jumps_ns = hidden_jumps(route, interval), length = advance(a, b, route->from),
		 all_ns;

	taper->growth = growth_of(route, a, b);
	/* However sparse the anchors are, the kernel's limits hold. */
	taper->near_estimated =
		timecorr_is_estimated(route, a, b, b->flags & ~(uint64_t)ANCHOR_SPARSE);
	all_ns = add_capped(scale_apply(taper->growth, length).high, 1);
	for (enum side side = EARLIER; side <= LATER; side++) {
		struct taper_end *end = &taper->ends[side];
		uint64_t even; /* the distance at which the two bounds meet */

		end->near_ns = SUM(end->own_ns, jumps_ns, 1);
		even = timecorr_muldiv(subtract_capped(error_ns, end->near_ns), length, all_ns);
		if (end->extent != 0)
			end->extent = max_u64(min_u64(octave_of(even).first, length / 2), 1);
	}
}

bool timecorr_taper_find(const struct route *route, size_t interval, enum side side,
			 const struct line *line, struct taper *taper)
{
	const struct anchor *b = anchor_at(route->timeline, interval);
	bool broken = breaks_route(route, b), narrows = false;
	struct taper found = { 0 };

	if (involves(route, TICKS) && b->flags & ANCHOR_DISTRUSTED)
		return false;
	for (enum side end = EARLIER; end <= LATER; end++) {
		const struct anchor *anchor = anchor_at(route->timeline, interval - 1 + end);
		uint64_t own_ns = anchor_bound(route, anchor, route->timeline->info.resolution_ns);
		bool estimated = timecorr_is_estimated(route, anchor, anchor,
						       anchor->flags & ~(uint64_t)INTERVAL_FLAGS);
		/* A line on one side of a break passes through only that side's anchor. */
		bool narrows_here = (!broken || end == side) &&
				    (line->error_ns > add_capped(own_ns, LEAST_NARROWING_NS) ||
				     line->estimated > estimated);

		found.ends[end] = (struct taper_end){ .value = anchor->value[route->from],
						      .extent = narrows_here ? 1 : 0,
						      .own_ns = own_ns };
		found.own_estimated[end] = estimated;
		narrows |= narrows_here;
	}
	if (narrows && !broken && !one_curve(route, b) && !is_uncovered(b))
		find_extents(route, interval, line->error_ns, &found);
	if (narrows)
		*taper = found;
	return narrows;
}

/* Keeps the values that lie on one side of an anchor, at these distances. */
static void clip_to(struct line *line, uint64_t anchor, bool before, struct range distances)
{
	if (before)
		line_clip(line, subtract_capped(anchor, distances.last), anchor - distances.first);
	else
		line_clip(line, anchor + distances.first, add_capped(anchor, distances.last));
}

void timecorr_taper_apply(const struct taper *taper, uint64_t value, struct line *line)
{
	line->tapers = false;
	for (enum side side = EARLIER; side <= LATER; side++) {
		const struct taper_end *end = &taper->ends[side];
		uint64_t distance = distance_u64(value, end->value), error_ns;
		struct range near = octave_of(distance);

		if (distance >= end->extent) {
			if (end->extent != 0)
				clip_to(line, end->value, value < end->value,
					(struct range){ end->extent, UINT64_MAX });
			continue;
		}
		near.last = min_u64(near.last, end->extent - 1);
		clip_to(line, end->value, value < end->value, near);
		error_ns = add_capped(end->near_ns, scale_apply(taper->growth, near.last).high);
		line->error_ns = min_u64(line->error_ns, distance ? error_ns : end->own_ns);
		line->estimated &= distance ? taper->near_estimated : taper->own_estimated[side];
		return;
	}
}
