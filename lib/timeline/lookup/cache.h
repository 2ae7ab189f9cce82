/*
 * Lines that were found before, for any thread to reuse without a lock. Each interval has a slot,
 * and a table of hints leads from a value to about the right one. A slot says itself whether it
 * serves, so a wrong hint costs only a miss.
 */
#ifndef TIMECORR_TIMELINE_CACHE_H
#define TIMECORR_TIMELINE_CACHE_H

#include <stdatomic.h>

#include "math/line.h"
#include "os/latch.h"
#include "timeline/history/series.h"

#define HINTS_PER_SLOT 4
/* A hint leads to this many slots in a row. */
#define SLOTS_PER_HINT 3

/* From its low bits up, a key has two flags, the route, and the tag's two shifts and count. */
#define TICKS_SHIFT_AT 13
#define NS_SHIFT_AT 19
#define TAG_STEP (UINT64_C(1) << 25)

/* This is one cache line of the CPU. */
struct slot {
	atomic_uint sequence; /* odd while the rest is being written */
	atomic_uint error_ns;
	uint64_t key; /* the tag, the route, and in bits 0 and 1 `estimated` and `ahead` */
	uint64_t first, last;
	struct wide start;
	struct scale scale;
};

/* Gives a cache on the heap enough slots for this many anchors, or fails with -ENOMEM. */
int timecorr_cache_reserve(struct cache *cache, size_t anchors);

/* Makes every line in the cache out of date. No other thread may be reading `tag` itself. */
void timecorr_cache_invalidate(struct timecorr_timeline *timeline);

/* Stores the line that holds `value`, unless another thread is storing one there. */
void timecorr_cache_put(const struct timecorr_timeline *timeline, uint64_t tag, int from, int to,
			uint64_t value, const struct line *line);

static inline uint64_t cache_key(uint64_t tag, int from, int to)
{
	return tag | (unsigned)(from * PLACES_IN_ROUTE + to) << 2;
}

static inline atomic_uchar *added_shift(const struct timecorr_timeline *timeline, int from, int to)
{
	return (atomic_uchar *)&timeline
		->added_shifts[(size_t)(from * COLUMNS + to) % sizeof(timeline->added_shifts)];
}

/* How many low bits of a value a hint ignores. */
static inline unsigned cache_shift(const struct timecorr_timeline *timeline, uint64_t tag, int from,
				   int to)
{
	if (is_added(from) || is_added(to))
		return atomic_load_explicit(added_shift(timeline, from, to), memory_order_relaxed);
	return tag >> (from == TICKS ? TICKS_SHIFT_AT : NS_SHIFT_AT) & 63;
}

/* Each route starts at its own place in both tables. */
static inline size_t cache_offset(int from, int to)
{
	return (size_t)(from * COLUMNS + to) * 1237;
}

static inline atomic_ushort *cache_hint(const struct cache *cache, unsigned shift, int from, int to,
					uint64_t value)
{
	size_t place = (size_t)(value >> shift) + HINTS_PER_SLOT * cache_offset(from, to);

	return &cache->hints[place & (HINTS_PER_SLOT * (cache->mask + 1) - 1)];
}

static inline bool cache_read_slot(struct slot *slot, uint64_t key, uint64_t value,
				   struct line *line)
{
	unsigned sequence = atomic_load_explicit(&slot->sequence, memory_order_acquire);
	uint64_t own_key = load_racy(&slot->key);

	*line = (struct line){
		load_racy(&slot->first),
		load_racy(&slot->last),
		{ load_racy(&slot->start.high), load_racy(&slot->start.low) },
		{ load_racy(&slot->scale.whole), load_racy(&slot->scale.fraction) },
		atomic_load_explicit(&slot->error_ns, memory_order_relaxed),
		.estimated = own_key & 1,
		.ahead = own_key & 2,
	};
	atomic_thread_fence(memory_order_acquire);
	return (own_key ^ key) <= 3 && line_holds(line, value) &&
	       atomic_load_explicit(&slot->sequence, memory_order_relaxed) == (sequence & ~1u);
}

/* This is always inlined, so that the line stays in registers. */
ALWAYS_INLINE static inline bool cache_get(const struct timecorr_timeline *timeline, uint64_t tag,
					   int from, int to, uint64_t value, struct line *line)
{
	const struct cache *cache = &timeline->cache;
	size_t at = atomic_load_explicit(
		cache_hint(cache, cache_shift(timeline, tag, from, to), from, to, value),
		memory_order_relaxed);

	/* For values in no order, a branch at this first step would often be mispredicted. */
	at += value > load_racy(&cache->slots[at].last);
	for (size_t end = at + SLOTS_PER_HINT; at < end; at++)
		if (cache_read_slot(&cache->slots[at & cache->mask], cache_key(tag, from, to),
				    value, line))
			return true;
	return false;
}

#endif
