/* Dropping anchors from a full timeline, so that their spacing grows with their age. */
#include <string.h>

#include "timeline/grow/grow.h"

/* The newest anchors are left alone, since their errors still wait for later spans. */
#define UNSETTLED 256
/* Anchors weighed for each one dropped, spread evenly over the history. */
#define CANDIDATES 16
/* Losing a bend of 1 ns costs as much as this many ns of spacing. */
#define BEND_WEIGHT 1000
/* Added to every age, so that a burst of anchors is dropped before the past is. */
#define LEAST_AGE_NS NS_PER_S

/* An interval waits for its two later spans, however many anchors a burst has added since. */
static void settle(struct timecorr_timeline *timeline, size_t interval)
{
	struct entry *entry = entry_at(timeline, interval);

	if (entry->settled ||
	    awaits_later_spans(timeline, interval, last_anchor(timeline)->value[RAW]))
		return;
	entry = entry_to_change(timeline, interval);
	for (int column = RAW; column <= MONO; column++)
		entry->interpolation_error[column] =
			timecorr_interpolation_error(timeline, interval, column);
	entry->settled = true;
}

/* How far anchor i lies from the line between its neighbours. */
static uint64_t deviation(const struct timecorr_timeline *timeline, size_t i, int column)
{
	const struct anchor *b = anchor_at(timeline, i + 1);

	return timecorr_deviation(anchor_at(timeline, i - 1), anchor_at(timeline, i), b, axis_of(b),
				  column);
}

/* The intervals either side of anchor i can share their errors only if they are of one kind. */
static bool alike(const struct timecorr_timeline *timeline, size_t i)
{
	return !((anchor_at(timeline, i)->flags ^ anchor_at(timeline, i + 1)->flags) &
		 (ANCHOR_DISTRUSTED | ANCHOR_UNCOVERED));
}

/* A break needs the anchors on both sides of it, and the next correlation needs the last. */
static bool pinned(const struct timecorr_timeline *timeline, size_t i)
{
	const struct anchor *middle = anchor_at(timeline, i);
	const struct anchor *b = anchor_at(timeline, i + 1);

	return (middle->flags | b->flags) & BREAKS || !entry_at(timeline, i)->settled ||
	       !entry_at(timeline, i + 1)->settled ||
	       (middle->value[RAW] == timeline->correlated_raw_ns && middle->value[RAW] != 0);
}

/* Spacing in proportion to age is cheapest, and an anchor where the rate changed costs more. */
static uint64_t cost_of_dropping(const struct timecorr_timeline *timeline, size_t i)
{
	const struct anchor *middle = anchor_at(timeline, i);
	uint64_t spacing = advance(anchor_at(timeline, i - 1), anchor_at(timeline, i + 1), RAW);
	int curve = steered_curve(middle);
	uint64_t bend = subtract_capped(deviation(timeline, i, curve), 2 * middle->error[curve]);
	uint64_t age = advance(middle, last_anchor(timeline), RAW) + LEAST_AGE_NS;

	return timecorr_muldiv(add_capped(spacing, timecorr_muldiv(bend, BEND_WEIGHT, 1)),
			       UINT32_MAX, age);
}

/* Old entries are seldom in the CPU's cache. Fetching them all at once overlaps the misses. */
static void prefetch_around(const struct timecorr_timeline *timeline, size_t i)
{
	for (size_t near = i - 1; near <= i + 1; near++) {
		const struct entry *entry = entry_at(timeline, near);

		prefetch(entry);
		prefetch(&entry->anchor.error[PERF]);
		prefetch(&entry->settled);
	}
}

static size_t choose_victim(const struct timecorr_timeline *timeline)
{
	size_t stride = (timeline->count - UNSETTLED - 2) / CANDIDATES;
	uint64_t least = UINT64_MAX;
	size_t victim = 0;

	/* This ends, because most anchors are not pinned. */
	for (size_t offset = timeline->appended * 97; victim == 0; offset++) {
		for (size_t k = 0; k < CANDIDATES; k++)
			prefetch_around(timeline, 1 + k * stride + offset % stride);
		for (size_t k = 0; k < CANDIDATES; k++) {
			size_t i = 1 + k * stride + offset % stride;
			uint64_t cost;

			if (pinned(timeline, i))
				continue;
			cost = alike(timeline, i) ? cost_of_dropping(timeline, i) : UINT64_MAX;
			if (cost <= least) {
				least = cost;
				victim = i;
			}
		}
	}
	return victim;
}

/* The curve was near the two old lines, and those are within the deviation of the new one. */
static void merge_around(struct timecorr_timeline *timeline, size_t i)
{
	const struct anchor *middle = anchor_at(timeline, i);
	struct entry *end = entry_to_change(timeline, i + 1);

	for (int column = RAW; column < CURVES; column++) {
		int curve = column == THINNED_WALL && middle->flags & ANCHOR_WALL_SLEWED ? REAL
											 : column;
		uint64_t error = max_u64(timecorr_interpolation_error(timeline, i, curve),
					 timecorr_interpolation_error(timeline, i + 1, curve));

		/* Values within 1 ns of one exact line stay so, however many are dropped. */
		if (curve != PERF || error > 1 || deviation(timeline, i, PERF) > 1)
			error = add_capped(error, deviation(timeline, i, curve) + 1);
		end->interpolation_error[column] = error;
	}
	absorb_offsets(&end->anchor, middle);
	if (!alike(timeline, i)) {
		timecorr_mark_uncovered(timeline, anchor_at(timeline, i - 1), end);
		end->anchor.flags &= ~(uint64_t)BREAKS;
	}
	end->anchor.flags |= middle->flags & (ANCHOR_SPARSE | ANCHOR_DISTRUSTED);
	timecorr_timeline_drop(timeline, i, 1);
}

void timecorr_timeline_compact(struct timecorr_timeline *timeline, bool for_break)
{
	timeline->appended++;
	if (timeline->count > UNSETTLED) {
		settle(timeline, timeline->count - UNSETTLED);
		/* This comes round to the intervals that still had to wait the first time. */
		settle(timeline, 1 + timeline->appended % (timeline->count - UNSETTLED));
	}
	if (for_break && timeline->break_count == MOST_BREAKS)
		timecorr_timeline_forget_break(timeline);
	if (timeline->count == MOST_ANCHORS)
		merge_around(timeline, choose_victim(timeline));
}

int timecorr_timeline_copy_compacted(struct timecorr_timeline *copy,
				     const struct timecorr_timeline *timeline)
{
	int result = timecorr_timeline_reserve(copy, MOST_ANCHORS);

	if (result < 0)
		return result;
	copy->info = timeline->info;
	copy->time_namespace = timeline->time_namespace;
	copy->has_perf = timeline->has_perf;
	copy->loaded = true;
	if (timeline->has_forgotten)
		timecorr_timeline_forget(copy, timeline->forgotten_low, timeline->forgotten_high);
	for (size_t i = 0; i < timeline->count; i++) {
		const struct entry *entry = entry_at(timeline, i);
		struct entry *added;

		timecorr_timeline_compact(copy, entry->anchor.flags & BREAKS);
		added = timecorr_timeline_push(copy, &entry->anchor);
		memcpy(added->interpolation_error, entry->interpolation_error,
		       sizeof(added->interpolation_error));
		added->revision = entry->revision;
		added->settled = true;
	}
	return 0;
}
