/*
 * Adding a stream of blocks to a loaded timeline. Every block is checked, and all memory is
 * allocated, before the timeline changes.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "timeline/format.h"
#include "timeline/merge.h"
#include "timeline/route.h"

/* A stream that is drained once a second takes over two weeks to come to this. */
#define MOST_STREAM_BYTES (UINT64_C(1) << 32)

struct block {
	const uint8_t *bytes;
	size_t size;
	uint64_t first_raw_ns;
};

struct stream {
	struct block *blocks;
	size_t count, anchors, size;
	struct timecorr_timeline read[2]; /* a block, and the one before it */
	bool has_perf;
	struct timecorr_anchor with_perf; /* an anchor that has the perf clock */
};

/* Lists the whole blocks. It returns TIMECORR_ESTIMATED if the last one is cut short. */
static int list_blocks(struct stream *stream, const uint8_t *data, size_t room)
{
	struct timecorr_timeline *block = &stream->read[0];

	stream->blocks = malloc((room / timecorr_format_size(1) + 1) * sizeof(*stream->blocks));
	if (!stream->blocks)
		return -ENOMEM;
	for (size_t size = 0; room > 0; data += size, room -= size) {
		int result = timecorr_format_check(data, room, &size);

		if (result == 0)
			result = timecorr_format_read(block, data, size);
		if (result != 0)
			return result;
		stream->blocks[stream->count++] =
			(struct block){ data, size, anchor_at(block, 0)->value[RAW] };
		stream->anchors += block->count;
		stream->size += size;
		if (block->has_perf && !stream->has_perf) {
			stream->has_perf = true;
			stream->with_perf = *anchor_at(block, 0);
		}
	}
	return 0;
}

static int by_first_anchor(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	if (a->first_raw_ns != b->first_raw_ns)
		return a->first_raw_ns < b->first_raw_ns ? -1 : 1;
	return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static bool knows_boot(const struct timecorr_info *info)
{
	static const uint8_t unknown[sizeof(info->boot_id)];

	return memcmp(info->boot_id, unknown, sizeof(unknown)) != 0;
}

/* Whether the counter moved by `ns`, which is modulo 2^64, from one anchor to another. */
static bool counter_moved_by(const struct timecorr_timeline *timeline,
			     const struct timecorr_anchor *a, const struct timecorr_anchor *b,
			     uint64_t ns)
{
	uint64_t size = column_ns(timeline, TICKS, distance_u64(a->value[TICKS], b->value[TICKS]));

	return magnitude_of(b->value[TICKS] < a->value[TICKS] ? ns + size : ns - size) <=
	       DRIFT_OVER(size, LEAST_JUMP_PPB) + NS_PER_MS;
}

/* Whether two anchors, in the order of their raw time, cannot be of one time namespace. */
static bool namespaces_differ(const struct timecorr_timeline *timeline,
			      const struct timecorr_anchor *a, const struct timecorr_anchor *b)
{
	uint64_t raw_ns = advance(a, b, RAW), mono_ns = advance(a, b, MONO);
	uint64_t slept_ns = advance(a, b, BOOT) - mono_ns,
		 stepped_ns = advance(a, b, REAL) - mono_ns;
	bool has_wall = max_u64(a->error[REAL], b->error[REAL]) != REFUSED;
	bool stepped = offset_changed(a, b, REAL, MONO);

	/* Such a system has none, and its wall clock drifts too much to tell. */
	if (b->flags & ANCHOR_WALL_SLEWED)
		return false;
	/* Time asleep never shrinks, and it moves the wall clock too. */
	if (offset_changed(a, b, BOOT, MONO) && ((int64_t)slept_ns < 0 || (has_wall && !stepped)))
		return true;
	/* A namespace moves every clock but the counter and the wall clock. */
	return stepped && counter_moved_by(timeline, a, b, raw_ns + stepped_ns) &&
	       !counter_moved_by(timeline, a, b, raw_ns) &&
	       !counter_moved_by(timeline, a, b, raw_ns + slept_ns);
}

/* Returns 1 if a block starts with an anchor of `other`, 0 if it may join it, or -EXDEV. */
static int compare_origin(const struct timecorr_timeline *other,
			  const struct timecorr_timeline *block)
{
	const struct timecorr_anchor *first = anchor_at(block, 0), *after;
	size_t at = timecorr_timeline_search(other, 0, other->count - 1, RAW, first->value[RAW]);
	bool boots_known = knows_boot(&other->info) && knows_boot(&block->info);

	if (other->info.tick_source != block->info.tick_source ||
	    (last_anchor(other)->flags ^ first->flags) & SYSTEM_FLAGS ||
	    (boots_known &&
	     memcmp(other->info.boot_id, block->info.boot_id, sizeof(block->info.boot_id)) != 0))
		return -EXDEV;
	if (at == other->count)
		return namespaces_differ(other, last_anchor(other), first) ? -EXDEV : 0;
	after = anchor_at(other, at);
	if (same_anchor(after, first))
		return 1;
	if (namespaces_differ(other, first, after))
		return -EXDEV;
	if (at == 0 || after->flags & (BREAKS | ANCHOR_UNCOVERED) ||
	    (boots_known && other->info.tick_source != TIMECORR_SOURCE_SYSTEM))
		return 0;
	/* Without a counter or a boot id, only the wall clock at a time that both saw can tell. */
	return offset_changed(anchor_at(other, at - 1), first, REAL, MONO) &&
			       offset_changed(first, after, REAL, MONO)
		       ? -EXDEV
		       : 0;
}

/* Each block is compared with the one before it, and with the timeline unless the two join up. */
static int check_origins(const struct timecorr_timeline *timeline, struct stream *stream)
{
	int result = 0;

	for (size_t i = 0; i < stream->count && result >= 0; i++) {
		struct timecorr_timeline *block = &stream->read[i % 2];

		result = timecorr_format_read(block, stream->blocks[i].bytes,
					      stream->blocks[i].size);
		if (result == 0 && i > 0)
			result = compare_origin(&stream->read[(i - 1) % 2], block);
		if (result == 0)
			result = compare_origin(timeline, block);
	}
	return result < 0 ? result : 0;
}

/* Gives a timeline without the perf clock an estimate of it, which blocks can then improve. */
static void add_perf_column(struct timecorr_timeline *timeline, const struct timecorr_anchor *known)
{
	for (size_t i = 0; i < timeline->count; i++) {
		struct timecorr_entry *entry = entry_at(timeline, i);

		timecorr_cover_extrapolate_perf(known, &entry->anchor);
		entry->interpolation_error[PERF] =
			add_capped(max_u64(anchor_at(timeline, i - (i > 0))->error[PERF],
					   entry->anchor.error[PERF]),
				   entry->interpolation_error[RAW]);
	}
	timeline->has_perf = true;
	timecorr_timeline_forget_perf(timeline);
}

static void merge_info(struct timecorr_timeline *timeline, const struct timecorr_timeline *block,
		       uint64_t first_raw_ns)
{
	struct timecorr_info *info = &timeline->info;
	uint32_t lacking = info->flags & block->info.flags & INFO_LACKS_ANY;

	info->flags = ((info->flags | block->info.flags) & ~INFO_LACKS_ANY) | lacking;
	info->breaks = max_u64(info->breaks, block->info.breaks);
	info->resolution_ns = max_u64(info->resolution_ns, block->info.resolution_ns);
	if (!knows_boot(info))
		memcpy(info->boot_id, block->info.boot_id, sizeof(info->boot_id));
	/* What a block's writer had dropped is no loss if earlier blocks go back that far. */
	if (block->has_forgotten &&
	    min_u64(block->forgotten_low[RAW], block->forgotten_high[RAW]) < first_raw_ns)
		timecorr_timeline_forget(timeline, block->forgotten_low, block->forgotten_high);
}

static void merge_stream(struct timecorr_timeline *timeline, struct stream *stream)
{
	uint64_t first_raw_ns = anchor_at(timeline, 0)->value[RAW];
	struct timecorr_timeline *block = &stream->read[0];
	struct timecorr_merge merge;

	if (stream->has_perf && !timeline->has_perf)
		add_perf_column(timeline, &stream->with_perf);
	merge = timecorr_merge_begin(timeline, stream->anchors);
	for (size_t i = 0; i < stream->count; i++) {
		/* This cannot fail, as the block has been read into the same room before. */
		timecorr_format_read(block, stream->blocks[i].bytes, stream->blocks[i].size);
		merge_info(timeline, block, first_raw_ns);
		timecorr_merge_block(&merge, block);
		first_raw_ns = min_u64(first_raw_ns, stream->blocks[i].first_raw_ns);
	}
	timecorr_merge_end(&merge);
	timeline->info.breaks = max_u64(timeline->info.breaks, timeline->break_count);
	timecorr_cache_invalidate(timeline);
}

static int prepare_stream(struct timecorr_timeline *timeline, struct stream *stream)
{
	int result;

	qsort(stream->blocks, stream->count, sizeof(*stream->blocks), by_first_anchor);
	result = check_origins(timeline, stream);
	if (result == 0)
		result = timecorr_timeline_reserve(timeline, timeline->count + stream->anchors);
	if (result == 0)
		result =
			timecorr_cache_reserve(&timeline->cache, timeline->count + stream->anchors);
	return result;
}

int timecorr_append_blocks(struct timecorr_timeline *timeline, const uint8_t *data, size_t *size,
			   int (*accept)(struct timecorr_timeline *timeline, const uint8_t *blocks,
					 size_t size))
{
	struct stream stream = { 0 };
	int listed, result = 0;

	if (add_capped(*size, (uint64_t)timeline->count * SAVED_ANCHOR_SIZE) > MOST_STREAM_BYTES)
		return -EFBIG;
	listed = list_blocks(&stream, data, *size);
	if (listed >= 0 && stream.count > 0) {
		result = prepare_stream(timeline, &stream);
		if (result == 0)
			result = accept(timeline, data, stream.size);
		if (result == 0)
			merge_stream(timeline, &stream);
	}
	*size = stream.size;
	timecorr_timeline_release(&stream.read[0]);
	timecorr_timeline_release(&stream.read[1]);
	free(stream.blocks);
	return result < 0 ? result : listed;
}
