/*
 * The interpolation error of an interval is its anchors' error plus its bend, which is the furthest
 * that a change of rate can have taken the clock from the straight line.
 *
 *                                           b - - - - o  the span after
 *                                      .  / |
 *                       the line  .      /  | miss
 *                            .  | bend  /   |
 *   o - - - - a ----------------------- x . :  the span before, carried on
 *                                the rate changes
 *
 * If the rate changed once in the interval, the clock kept the rate of the span before the interval
 * up to the change, and had that of the span after it from then on. Either span therefore limits
 * the bend: it is at most the distance by which that span's rate, carried across the interval,
 * misses the far end, plus the noise of that forecast. The larger limit is taken, so that one of
 * the two spans may hold a change of its own. That, with the wander, is the possible bend.
 *
 * A miss that is larger than all its noise proves a change of rate, and is a revealed bend. That
 * counts from these two spans and from the next two beyond them, even for a clock that is thought
 * to be steady. The bend is the largest of the possible one, the revealed ones, and what steering.c
 * allows for a rate that changes more often.
 */
#include "timeline/history/history.h"

/* A span this many times shorter than the other has too much noise to count. */
#define SHORT_SPAN_FACTOR 4

struct interval {
	const struct timecorr_timeline *timeline;
	const struct anchor *a, *b;
	int axis, column;
	uint64_t length_ns;
};

/* What a neighbouring span tells of an interval. */
struct comparison {
	size_t far;
	uint64_t length_ns; /* at most the interval's */
	uint64_t bend, revealed;
};

static struct comparison compare_span(const struct interval *interval, size_t near, enum side side)
{
	const struct timecorr_timeline *timeline = interval->timeline;
	const struct anchor *a = interval->a, *b = interval->b, *from, *to;
	int axis = interval->axis, column = interval->column;
	struct forecast forecast;
	struct comparison span = { 0 };
	uint64_t miss, own_noise_ns;

	span.far = timecorr_span_end(timeline, near, side,
				     column == REAL ? WALL_SPAN_FOR(interval->length_ns)
						    : SPAN_FOR(interval->length_ns),
				     axis);
	if (span.far == near)
		return span;
	from = anchor_at(timeline, near);
	to = anchor_at(timeline, span.far);
	forecast = timecorr_forecast(from, to, axis, column, advance(a, b, axis));
	miss = distance_u64(forecast.advance, advance(a, b, column));
	own_noise_ns = add_capped(error_on(a, axis, column), error_on(b, axis, column));
	span.length_ns =
		min_u64(distance_u64(from->value[RAW], to->value[RAW]), interval->length_ns);
	span.bend = add_capped(miss, forecast.noise_ns);
	if (miss > add_capped(own_noise_ns, forecast.noise_ns))
		span.revealed = add_capped(span.bend, own_noise_ns);
	return span;
}

static uint64_t possible_bend(const struct comparison spans[2], uint64_t length_ns)
{
	uint64_t longest = max_u64(spans[EARLIER].length_ns, spans[LATER].length_ns);
	uint64_t bend = 0;

	for (int side = EARLIER; side <= LATER; side++)
		if (spans[side].length_ns >= longest / SHORT_SPAN_FACTOR)
			bend = max_u64(bend, spans[side].bend);
	return min_u64(add_capped(bend, BEND_OVER(length_ns, UNSTEERED_BAND_PPB)),
		       BEND_OVER(length_ns, 2 * MOST_SLEW_PPB));
}

/* A short slew that straddles an anchor shows only against the spans beyond. */
static uint64_t revealed_by(const struct interval *interval, const struct comparison spans[2])
{
	uint64_t bend = 0;

	/* With nothing to compare it with, not even a jump of the counter would show. */
	if (spans[EARLIER].length_ns == 0 && spans[LATER].length_ns == 0)
		return interval->length_ns;
	for (enum side side = EARLIER; side <= LATER; side++)
		bend = max_u64(bend,
			       max_u64(spans[side].revealed,
				       compare_span(interval, spans[side].far, side).revealed));
	return bend;
}

static struct interval compare_spans(const struct timecorr_timeline *timeline, size_t end,
				     int column, struct comparison spans[2])
{
	const struct anchor *a = anchor_at(timeline, end - 1), *b = anchor_at(timeline, end);
	struct interval interval = { timeline, a, b, axis_of(b), column, advance(a, b, RAW) };

	spans[EARLIER] = compare_span(&interval, end - 1, EARLIER);
	spans[LATER] = compare_span(&interval, end, LATER);
	return interval;
}

uint64_t timecorr_revealed_jump(const struct timecorr_timeline *timeline, size_t interval)
{
	struct comparison spans[2];
	struct interval subject = compare_spans(timeline, interval, RAW, spans);

	return revealed_by(&subject, spans);
}

static uint64_t bend_of(const struct timecorr_timeline *timeline, size_t end, int column)
{
	struct comparison spans[2];
	struct interval interval = compare_spans(timeline, end, column, spans);
	bool driven = column == RAW && interval.b->flags & ANCHOR_DRIVES_CLOCKS;
	uint64_t bend = driven ? BEND_OVER(interval.length_ns, DRIVEN_BAND_PPB)
			       : possible_bend(spans, interval.length_ns);

	return max_u64(bend, revealed_by(&interval, spans));
}

static uint64_t error_by_spans(const struct timecorr_timeline *timeline, size_t interval, int curve)
{
	const struct anchor *a = anchor_at(timeline, interval - 1),
			    *b = anchor_at(timeline, interval);
	int axis = axis_of(b);
	uint64_t bend;

	if (curve == axis)
		return max_u64(a->error[curve], b->error[curve]);
	bend = bend_of(timeline, interval, curve);
	/* Ticks that are the steered clock itself cannot part from it. */
	if (curve == steered_curve(b) && !(curve == RAW && b->flags & ANCHOR_DRIVES_CLOCKS))
		bend = max_u64(bend, timecorr_steering_error(timeline, interval));
	return add_capped(max_u64(error_on(a, axis, curve), error_on(b, axis, curve)), bend);
}

static uint64_t error_of_curve(const struct timecorr_timeline *timeline, size_t interval, int curve)
{
	const struct entry *entry = entry_at(timeline, interval);

	if (curve != PERF && !entry->settled)
		return max_u64(error_by_spans(timeline, interval, curve),
			       entry->interpolation_error[curve]);
	return max_u64(max_u64(anchor_at(timeline, interval - 1)->error[curve],
			       entry->anchor.error[curve]),
		       entry->interpolation_error[curve]);
}

/*
 * A slewed wall clock's error is found from the spans each time, unless thinning has stored one.
 * Whatever the spans say, the wall clock and the line each part from the raw clock by no more than
 * the limit of a slew.
 */
static uint64_t error_of_wall(const struct timecorr_timeline *timeline, size_t interval)
{
	const struct anchor *a = anchor_at(timeline, interval - 1),
			    *b = anchor_at(timeline, interval);
	uint64_t thinned = entry_at(timeline, interval)->interpolation_error[THINNED_WALL];
	uint64_t most = SUM(max_u64(a->error[REAL], b->error[REAL]),
			    error_of_curve(timeline, interval, RAW),
			    2 * most_wall_slew(b, advance(a, b, RAW)));

	if (b->flags & BREAK_REAL || is_uncovered(b))
		return most;
	return min_u64(thinned ? thinned : error_by_spans(timeline, interval, REAL), most);
}

uint64_t timecorr_interpolation_error(const struct timecorr_timeline *timeline, size_t interval,
				      int curve)
{
	return curve == REAL ? error_of_wall(timeline, interval)
			     : error_of_curve(timeline, interval, curve);
}
