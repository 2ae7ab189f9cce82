#include "timeline/history/history.h"

static bool same_counter(const struct timecorr_timeline *timeline, size_t i, size_t near, int axis)
{
	return axis != TICKS || entry_at(timeline, i)->counter_generation ==
					entry_at(timeline, near)->counter_generation;
}

size_t timecorr_span_end(const struct timecorr_timeline *timeline, size_t near, enum side side,
			 uint64_t length_ns, int axis)
{
	uint64_t origin = anchor_at(timeline, near)->value[RAW];
	size_t most = side == LATER ? timeline->count - 1 - near : near;
	size_t short_of = 0, beyond = most + 1, far;

	/* The search starts with short steps, because the next anchor is usually the one. */
	while (beyond - short_of > 1) {
		size_t steps = short_of + (size_t)min_u64(short_of + 1, (beyond - short_of) / 2);
		size_t at = side == LATER ? near + steps : near - steps;

		if (same_counter(timeline, at, near, axis) &&
		    distance_u64(anchor_at(timeline, at)->value[RAW], origin) < length_ns)
			short_of = steps;
		else
			beyond = steps;
	}
	far = side == LATER ? near + beyond : near - beyond;
	if (beyond <= most && same_counter(timeline, far, near, axis))
		return far;
	return side == LATER ? near + short_of : near - short_of;
}
