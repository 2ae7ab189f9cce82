/* Finding when a sample of an added clock was taken. */
#include "timeline/live/live.h"

enum dated {
	EARLIER_SIDE,
	LATER_SIDE,
	EITHER_SIDE
};

/*
 * Which side of a suspend or a counter break a bracket is of. The break came at some time between
 * two anchors, so the ticks of each side reach from its own anchor for up to that whole time. The
 * two ranges overlap if the ticks stood still. `latest` is the end of the ticks after the break.
 */
static enum dated side_of(size_t interval, struct range bracket, uint64_t latest)
{
	const struct anchor *a = anchor_at(&timecorr_live, interval - 1);
	const struct anchor *b = anchor_at(&timecorr_live, interval);
	uint64_t awake_ns = advance(a, b, RAW);
	uint64_t awake = column_distance(&timecorr_live, TICKS,
					 awake_ns + least_jump(b, awake_ns) + NS_PER_US);
	bool went_back = b->value[TICKS] < a->value[TICKS];

	if (bracket.first > add_capped(a->value[TICKS], awake))
		return LATER_SIDE;
	if (add_capped(bracket.last, awake) < b->value[TICKS] ||
	    (went_back && bracket.last > latest))
		return EARLIER_SIDE;
	if (bracket.first >= b->value[TICKS])
		return LATER_SIDE;
	if (bracket.last >= a->value[TICKS])
		return EITHER_SIDE;
	return went_back ? LATER_SIDE : EARLIER_SIDE;
}

/*
 * A sample may be given long after it was taken, and even after a suspend. So its raw time is
 * counted back by its ticks: from now, or from the last anchor before a break that it precedes. It
 * stays on its own side of the break's interval, which is how a reader tells that side. A sample
 * that may be of either side is dated within the interval, and so joins neither run.
 */
void timecorr_date_sample(struct sample *sample, uint64_t ticks_before, uint64_t ticks_after,
			  const struct anchor *now)
{
	const struct timecorr_timeline *live = &timecorr_live;
	const struct anchor *later = now;
	size_t last = live->count - 1;
	uint64_t earliest_ns = 1, age_ns;

	for (size_t i = live->break_count; i > 0 && earliest_ns == 1; i--) {
		size_t interval = live->breaks[i - 1];
		enum dated side;

		if (!(anchor_at(live, interval)->flags & (BREAK_COUNTER | BREAK_BOOT)))
			continue;
		side = side_of(interval, (struct range){ ticks_before, ticks_after },
			       later->value[TICKS]);
		if (side == LATER_SIDE) {
			earliest_ns = anchor_at(live, interval)->value[RAW];
			break;
		}
		last = interval - 1;
		later = anchor_at(live, last);
		if (side == EITHER_SIDE)
			earliest_ns = later->value[RAW] + 1;
	}
	age_ns = timecorr_muldiv(subtract_capped(later->value[TICKS], ticks_after), NS_PER_S,
				 live->info.frequency_hz);
	sample->raw_ns = max_u64(subtract_capped(later->value[RAW], age_ns), earliest_ns);
	sample->counter_generation = entry_at(live, last)->counter_generation & INT32_MAX;
}
