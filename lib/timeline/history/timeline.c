/* Keeping the list of anchors, and searching it. */
#include "timeline/history/history.h"

#include <stdlib.h>
#include <string.h>

struct entry *timecorr_timeline_push(struct timecorr_timeline *timeline,
				     const struct anchor *anchor)
{
	size_t at = timeline->count++;
	uint32_t generation = at > 0 ? entry_at(timeline, at - 1)->counter_generation : 0;
	int holes = at > 0 ? entry_at(timeline, at - 1)->holes + is_uncovered(anchor) : 0;

	if (at == timeline->used)
		timeline->order[at] = (uint32_t)timeline->used++;
	if (anchor->flags & BREAKS)
		timeline->breaks[timeline->break_count++] = (uint32_t)at;
	*entry_to_change(timeline, at) = (struct entry){
		.anchor = *anchor,
		.revision = ++timeline->revision,
		.counter_generation = generation + !!(anchor->flags & BREAK_COUNTER),
		.holes = (uint16_t)holes,
	};
	return entry_at(timeline, at);
}

void timecorr_timeline_drop(struct timecorr_timeline *timeline, size_t first, size_t count)
{
	uint32_t *order = timeline->order;
	size_t kept = 0;

	timecorr_undo_keep(timeline->undo, order + first,
			   (timeline->count - first) * sizeof(*order));
	for (size_t i = 0; i < count; i++) {
		uint32_t spare = order[first];

		timeline->count--;
		memmove(order + first, order + first + 1,
			(timeline->count - first) * sizeof(*order));
		order[timeline->count] = spare;
	}
	for (size_t i = 0; i < timeline->break_count; i++) {
		size_t at = timeline->breaks[i];

		if (at < first)
			timeline->breaks[kept++] = (uint32_t)at;
		else if (at > first + count || (at == first + count && first > 0))
			timeline->breaks[kept++] = (uint32_t)(at - count);
	}
	timeline->break_count = kept;
	if (timeline->count > 0)
		entry_to_change(timeline, 0)->anchor.flags &= ~(uint64_t)BREAKS;
}

void timecorr_timeline_restart(struct timecorr_timeline *timeline)
{
	timeline->count = timeline->break_count = 0;
	timeline->has_perf = timeline->has_forgotten = timeline->provisional = false;
	timeline->perf_fresh_raw_ns = timeline->steering_seen_ns = 0;
}

size_t timecorr_timeline_search(const struct timecorr_timeline *timeline, size_t low, size_t high,
				int column, uint64_t value)
{
	for (high++; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (anchor_at(timeline, middle)->value[column] < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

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

/* The newest goes first, so that revisions still rise in a child that is forked meanwhile. */
void timecorr_timeline_revise(struct timecorr_timeline *timeline, size_t first)
{
	uint64_t revision = timeline->revision += timeline->count - first;

	for (size_t i = timeline->count; i > first; i--) {
		atomic_signal_fence(memory_order_release);
		entry_at(timeline, i - 1)->revision = revision--;
	}
}

int timecorr_timeline_reserve(struct timecorr_timeline *timeline, size_t anchors)
{
	struct entry *entries;
	uint32_t *order, *breaks;

	if (anchors <= timeline->capacity)
		return 0;
	/* Growing by a half keeps the cost of many small appends in proportion to their sum. */
	anchors = (size_t)max_u64(anchors, timeline->capacity + timeline->capacity / 2);
	if (anchors > PTRDIFF_MAX / sizeof(*entries))
		return -ENOMEM;
	entries = realloc(timeline->entries, anchors * sizeof(*entries));
	timeline->entries = entries ? entries : timeline->entries;
	order = realloc(timeline->order, anchors * sizeof(*order));
	timeline->order = order ? order : timeline->order;
	breaks = realloc(timeline->breaks, anchors * sizeof(*breaks));
	timeline->breaks = breaks ? breaks : timeline->breaks;
	if (!entries || !order || !breaks)
		return -ENOMEM;
	timeline->capacity = anchors;
	return 0;
}

void timecorr_timeline_release(struct timecorr_timeline *timeline)
{
	free(timeline->entries);
	free(timeline->order);
	free(timeline->breaks);
	free(timeline->cache.slots);
}

void timecorr_timeline_describe(const struct timecorr_timeline *timeline,
				struct timecorr_info *info)
{
	*info = timeline->info;
	info->flags &= ~INFO_LACKS_ANY;
	if (timeline->time_namespace.mono_ns || timeline->time_namespace.boot_ns)
		info->flags |= TIMECORR_INFO_NAMESPACED;
	info->anchors = timeline->count;
	info->first_raw_ns = anchor_at(timeline, 0)->value[RAW];
	info->last_raw_ns = last_anchor(timeline)->value[RAW];
	for (int clock = 0; clock <= TIMECORR_PERF; clock++)
		if (column_of((enum timecorr_clock)clock) >= 0 &&
		    holds_clock(timeline, column_of((enum timecorr_clock)clock)))
			info->clocks[info->clock_count++] = (uint8_t)clock;
}
