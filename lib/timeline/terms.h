/* The terms that the bounds of bound.c, beyond.c and taper.c have in common. */
#ifndef TIMECORR_TIMELINE_TERMS_H
#define TIMECORR_TIMELINE_TERMS_H

#include "timeline/route.h"

static inline bool involves(const struct timecorr_route *route, int column)
{
	return route->from == column || route->to == column;
}

/* Two clocks on one curve differ only by their offsets, so the curve's errors cancel. */
static inline bool one_curve(const struct timecorr_route *route,
			     const struct timecorr_anchor *anchor)
{
	return curve_of(anchor, route->from) == curve_of(anchor, route->to);
}

/* Whether a daemon can change the rate of the one clock against the other. */
static inline bool is_steered(const struct timecorr_route *route,
			      const struct timecorr_anchor *anchor)
{
	return (curve_of(anchor, route->from) == steered_curve(anchor)) !=
	       (curve_of(anchor, route->to) == steered_curve(anchor));
}

/*
 * The clocks move on while the counter stands still, which costs one step of it, or two steps if
 * the result is in ticks. Rounding the result costs 1 ns. The kernel's formula makes perf time of
 * the ticks themselves, so only the rounding remains.
 */
static inline uint64_t quantisation_error(const struct timecorr_route *route, uint64_t resolution,
					  bool by_formula)
{
	if (route->from == TICKS && route->to == PERF && by_formula)
		return 1;
	return add_capped(resolution, route->to == TICKS ? add_capped(resolution, 1) : 1);
}

/* The error in the offset of BOOT, REAL or TAI from MONO, anywhere between two anchors. */
static inline uint64_t offset_error(const struct timecorr_anchor *a,
				    const struct timecorr_anchor *b, int column)
{
	uint64_t error = max_u64(a->error[column], b->error[column]);

	/* The order of several events is unknown, and so is every offset between them. */
	if (b->flags & BREAK_SEVERAL)
		return add_capped(
			add_capped(error, offset_shift(a, b, BOOT, MONO)),
			add_capped(offset_shift(a, b, REAL, BOOT), offset_shift(a, b, TAI, BOOT)));
	/* A wall clock that is a curve has no offset, but reads up to half a step off it. */
	if (curve_of(b, column) == column)
		return (b->flags >> WALL_STEP_SHIFT) / 2;
	/* A shift too small to be a break may still have been a step. */
	return b->flags & break_of(column) ? error
					   : add_capped(error, offset_shift(a, b, column, MONO));
}

static inline uint64_t curve_errors(const struct timecorr_route *route,
				    const struct timecorr_anchor *anchor)
{
	if (one_curve(route, anchor))
		return 0;
	return add_capped(anchor->error[curve_of(anchor, route->from)],
			  anchor->error[curve_of(anchor, route->to)]);
}

/*
 * The bound of an anchor's own value. The curves' errors count twice, since an error in `from` is
 * scaled by a slope that is below 2.
 */
static inline uint64_t anchor_bound(const struct timecorr_route *route,
				    const struct timecorr_anchor *anchor, uint64_t resolution)
{
	uint64_t curves = curve_errors(route, anchor);
	uint64_t offsets = add_capped(route->from >= CURVES ? anchor->error[route->from] : 0,
				      route->to >= CURVES ? anchor->error[route->to] : 0);

	return add_capped(
		add_capped(curves, curves),
		add_capped(offsets, one_curve(route, anchor)
					    ? 0
					    : quantisation_error(route, resolution, false)));
}

/* Whether results between two anchors are estimates, if the later one has these flags. */
bool timecorr_is_estimated(const struct timecorr_route *route, const struct timecorr_anchor *a,
			   const struct timecorr_anchor *b, uint64_t flags);

#endif
