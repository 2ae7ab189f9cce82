#include "timeline/lookup/cache.h"

#include <stdlib.h>

/* With at least this many slots, no two routes start at the same one. */
#define FEWEST_SLOTS 64

int timecorr_cache_reserve(struct cache *cache, size_t anchors)
{
	struct slot *slots;
	size_t count = FEWEST_SLOTS;

	while (count < min_u64(anchors, MOST_ANCHORS))
		count *= 2;
	if (count <= cache->mask + 1)
		return 0;
	slots = calloc(count, sizeof(*slots) + HINTS_PER_SLOT * sizeof(*cache->hints));
	if (!slots)
		return -ENOMEM;
	free(cache->slots);
	*cache = (struct cache){ slots, (atomic_ushort *)(slots + count), count - 1, cache->tag };
	return 0;
}

static uint64_t bits_below(uint64_t width)
{
	return (uint64_t)(63 - leading_zeros(width | 1));
}

/* A hint covers a quarter to a half of the spacing that the newer anchors have. */
void timecorr_cache_invalidate(struct timecorr_timeline *timeline)
{
	size_t middle = (timeline->count - 1) / 2;
	uint64_t width_ns = advance(anchor_at(timeline, middle), last_anchor(timeline), RAW) /
			    (2 * (timeline->count - middle));
	uint64_t width_ticks = timecorr_muldiv(width_ns, timeline->info.frequency_hz, NS_PER_S);

	if (timeline->loaded)
		atomic_fetch_add(&timeline->changes, 1);
	timeline->cache.tag = (timeline->cache.tag / TAG_STEP + 1) * TAG_STEP |
			      bits_below(width_ns) << NS_SHIFT_AT |
			      bits_below(width_ticks) << TICKS_SHIFT_AT;
}

/* A writer that never resumes leaves the sequence odd, which costs only that slot. */
static void write_slot(struct slot *slot, uint64_t key, const struct line *line)
{
	unsigned sequence = atomic_load_explicit(&slot->sequence, memory_order_relaxed) & ~1u;

	if (!atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1))
		return;
	atomic_thread_fence(memory_order_release);
	store_racy(&slot->key, key | line->estimated | (unsigned)line->ahead << 1);
	store_racy(&slot->first, line->first);
	store_racy(&slot->last, line->last);
	store_racy(&slot->start.high, line->start.high);
	store_racy(&slot->start.low, line->start.low);
	store_racy(&slot->scale.whole, line->scale.whole);
	store_racy(&slot->scale.fraction, line->scale.fraction);
	atomic_store_explicit(&slot->error_ns, (unsigned)line->error_ns, memory_order_relaxed);
	atomic_store_explicit(&slot->sequence, sequence + 2, memory_order_release);
}

/* As for the anchors, but by the spacing of an added clock's newer samples if that is closer. */
static unsigned shift_for_added(const struct timecorr_timeline *timeline, int from, int to)
{
	const struct series *series = series_at(timeline, is_added(from) ? from : to);
	size_t middle = (series->count - 1) / 2;
	uint64_t width_ns =
		min_u64(distance_u64(series->samples[series->count - 1].raw_ns,
				     series->samples[middle].raw_ns) /
				(2 * (series->count - middle)),
			UINT64_C(1) << cache_shift(timeline, timeline->cache.tag, RAW, RAW));

	return (unsigned)bits_below(is_added(from)
					    ? timecorr_muldiv(width_ns, series_hz(series), NS_PER_S)
					    : column_distance(timeline, from, width_ns));
}

void timecorr_cache_put(const struct timecorr_timeline *timeline, uint64_t tag, int from, int to,
			uint64_t value, const struct line *line)
{
	const struct cache *cache = &timeline->cache;
	unsigned shift = cache_shift(timeline, tag, from, to);
	size_t slot = line->ordinal, hinted;

	if (line->error_ns > UINT32_MAX)
		return;
	/* The hint leads to the first line that shares it, unless that is too far back. */
	if (is_added(from) || is_added(to)) {
		shift = shift_for_added(timeline, from, to);
		atomic_store_explicit(added_shift(timeline, from, to), (unsigned char)shift,
				      memory_order_relaxed);
		hinted =
			line->first >> shift == value >> shift ? slot - (SLOTS_PER_HINT - 1) : slot;
	} else {
		hinted = slot =
			timecorr_timeline_search(timeline, 0, timeline->count - 1, from, value);
		while (hinted > 0 && slot - hinted < SLOTS_PER_HINT &&
		       anchor_at(timeline, hinted - 1)->value[from] >> shift == value >> shift)
			hinted--;
		if (slot - hinted == SLOTS_PER_HINT)
			hinted = slot;
	}
	write_slot(&cache->slots[(slot + cache_offset(from, to)) & cache->mask],
		   cache_key(tag, from, to), line);
	atomic_store_explicit(cache_hint(cache, shift, from, to, value),
			      (unsigned short)((hinted + cache_offset(from, to)) & cache->mask),
			      memory_order_relaxed);
}
