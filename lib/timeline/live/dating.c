/* Finding when a sample of an added clock was taken. */
#include "timeline/live/live.h"

/* The last interval up to anchor `last` in which the counter broke, or 0. */
static size_t last_counter_break(size_t last)
{
	for (size_t i = timecorr_live.break_count; i > 0; i--) {
		size_t interval = timecorr_live.breaks[i - 1];

		if (interval <= last && anchor_at(&timecorr_live, interval)->flags & BREAK_COUNTER)
			return interval;
	}
	return 0;
}

/* Ticks from before a counter break are below it, or in the future if the counter went back. */
static bool precedes_break(size_t interval, uint64_t ticks, uint64_t now_ticks)
{
	uint64_t before = anchor_at(&timecorr_live, interval - 1)->value[TICKS];

	return anchor_at(&timecorr_live, interval)->value[TICKS] < before
		       ? now_ticks < min_u64(ticks, before)
		       : ticks < before;
}

/*
 * A sample may be given long after it was taken, and even after a suspend. So its raw time is
 * counted back by its ticks: from now, or from the last anchor before a counter break that it
 * precedes. It stays on its own side of every such break, which is how a reader tells that side.
 */
void timecorr_date_sample(struct sample *sample, uint64_t ticks_after, const struct anchor *now)
{
	const struct timecorr_timeline *live = &timecorr_live;
	const struct anchor *later = now;
	size_t last = live->count - 1, first = last_counter_break(last);
	uint64_t age_ns;

	if (first > 0 && precedes_break(first, ticks_after, now->value[TICKS])) {
		last = first - 1;
		first = last_counter_break(last);
		later = anchor_at(live, last);
	}
	age_ns = timecorr_muldiv(subtract_capped(later->value[TICKS], ticks_after), NS_PER_S,
				 live->info.frequency_hz);
	sample->raw_ns = max_u64(subtract_capped(later->value[RAW], age_ns),
				 first > 0 ? anchor_at(live, first)->value[RAW] : 1);
	sample->counter_generation = entry_at(live, last)->counter_generation & INT32_MAX;
}
