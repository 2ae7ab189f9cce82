/* Finding what has broken between two anchors: steps, suspends and jumps of the counter. */
#include "timeline/history/history.h"

enum counted {
	COUNTED_UNKNOWN, /* no span tells the counter's rate */
	COUNTED_SAME,
	COUNTED_OTHER
};

/* Whether the ticks from the last anchor to the next stand for `ns`, at the rate before them. */
static enum counted counts_as(const struct timecorr_timeline *timeline, const struct anchor *next,
			      uint64_t ns)
{
	const struct anchor *last = last_anchor(timeline);
	size_t near = timeline->count - 1;
	size_t far = timecorr_span_end(timeline, near, EARLIER, advance(last, next, RAW), TICKS);
	struct forecast forecast = timecorr_forecast(anchor_at(timeline, far), last, TICKS, RAW,
						     advance(last, next, TICKS));
	uint64_t errors = last->error[RAW] + next->error[RAW] + least_jump(next, forecast.advance);

	if (far == near)
		return COUNTED_UNKNOWN;
	return distance_u64(forecast.advance, ns) <= add_capped(errors, forecast.noise_ns)
		       ? COUNTED_SAME
		       : COUNTED_OTHER;
}

unsigned timecorr_breaks_between(const struct timecorr_timeline *timeline, const struct anchor *a,
				 const struct anchor *b, bool jumped)
{
	bool wall = offset_changed(a, b, REAL, BOOT), tai = offset_changed(a, b, TAI, BOOT);
	/* Ticks that stand in for the counter are the raw clock, and never jump against it. */
	bool counter = timeline->info.tick_source != TIMECORR_SOURCE_SYSTEM;
	unsigned breaks = 0;

	for (int column = CURVES; column < COLUMNS; column++)
		if (offset_changed(a, b, column, MONO) ||
		    (b->value[column] < a->value[column] && b->error[column] != REFUSED))
			breaks |= break_of(column);
	if (counter && (jumped || breaks & BREAK_BOOT || b->value[TICKS] < a->value[TICKS]))
		breaks |= BREAK_COUNTER;
	/* A suspend moves all three offsets alike, and a step moves the two wall clocks alike. */
	if (breaks & (BREAK_COUNTER | BREAK_BOOT) ? wall || tai
						  : wall && tai && offset_changed(a, b, TAI, REAL))
		breaks |= BREAK_SEVERAL;
	return breaks;
}

unsigned timecorr_timeline_breaks_to(const struct timecorr_timeline *timeline,
				     const struct anchor *anchor)
{
	const struct anchor *last = last_anchor(timeline);
	bool jumped = counts_as(timeline, anchor, advance(last, anchor, RAW)) == COUNTED_OTHER;

	return timecorr_breaks_between(timeline, last, anchor, jumped);
}

/* A time namespace moves RAW and MONO, and leaves the counter and REALTIME in step. */
bool timecorr_entered_namespace(const struct timecorr_timeline *timeline, const struct anchor *next,
				unsigned breaks)
{
	const struct anchor *last = last_anchor(timeline);
	uint64_t gain = advance(last, next, MONO) - advance(last, next, REAL);

	if (next->value[RAW] < last->value[RAW] || next->value[MONO] < last->value[MONO])
		return true;
	return breaks & BREAK_COUNTER && breaks & BREAK_REAL && (int64_t)gain > 0 &&
	       counts_as(timeline, next, advance(last, next, RAW) - gain) == COUNTED_SAME;
}

/*
 * With no spans to compare, a clock may have done anything that is no break: a steered one up to
 * the kernel's limits, and the others up to a jump of the counter and 500 ppm of drift together.
 */
void timecorr_mark_uncovered(const struct timecorr_timeline *timeline, const struct anchor *start,
			     struct entry *end)
{
	struct anchor *b = &end->anchor;
	uint64_t length_ns = advance(start, b, RAW),
		 errors = add_capped(start->error[RAW], b->error[RAW]);
	uint64_t counted_ns =
		timecorr_muldiv(advance(start, b, TICKS), NS_PER_S, timeline->info.frequency_hz);
	bool jumped =
		distance_u64(counted_ns, length_ns) > add_capped(errors, least_jump(b, length_ns));

	b->flags &= ~(uint64_t)INTERVAL_FLAGS;
	b->flags |= timecorr_breaks_between(timeline, start, b, jumped) | ANCHOR_UNCOVERED;
	for (int column = RAW; column < CURVES; column++)
		end->interpolation_error[column] =
			SUM(errors, max_u64(start->error[column], b->error[column]),
			    2 * least_jump(b, length_ns) +
				    (column == MONO ? BEND_OVER(length_ns, 2 * MOST_SLEW_PPB) : 0));
	end->settled = true;
}
