/*
 * Adding a stream of blocks to a loaded timeline. Every block is checked, and all memory is
 * allocated, before the timeline changes.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "timeline/block/block.h"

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
	struct anchor with_perf; /* an anchor that has the perf clock */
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

/* Each block is compared with the one before it, and with the timeline unless the two join up. */
static int check_origins(const struct timecorr_timeline *timeline, struct stream *stream)
{
	int result = 0;

	for (size_t i = 0; i < stream->count && result >= 0; i++) {
		struct timecorr_timeline *block = &stream->read[i % 2];

		result = timecorr_format_read(block, stream->blocks[i].bytes,
					      stream->blocks[i].size);
		if (result == 0 && i > 0)
			result = timecorr_compare_origin(&stream->read[(i - 1) % 2], block);
		if (result == 0)
			result = timecorr_compare_origin(timeline, block);
	}
	return result < 0 ? result : 0;
}

/* Gives a timeline without the perf clock an estimate of it, which blocks can then improve. */
static void add_perf_column(struct timecorr_timeline *timeline, const struct anchor *known)
{
	for (size_t i = 0; i < timeline->count; i++) {
		struct entry *entry = entry_at(timeline, i);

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
	if (!timecorr_knows_boot(info))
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
	struct merge merge;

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

int timecorr_append_blocks(struct timecorr_timeline *timeline, const uint8_t *data, size_t size)
{
	struct stream stream = { 0 };
	int listed, result = 0;

	if (add_capped(size, (uint64_t)timeline->count * SAVED_ANCHOR_SIZE) > MOST_STREAM_BYTES)
		return -EFBIG;
	listed = list_blocks(&stream, data, size);
	if (listed >= 0 && stream.count > 0) {
		result = prepare_stream(timeline, &stream);
		if (result == 0)
			result = timecorr_added_reserve(timeline, data, stream.size);
		if (result == 0) {
			merge_stream(timeline, &stream);
			timecorr_added_merge(timeline, data, stream.size);
		}
	}
	timecorr_timeline_release(&stream.read[0]);
	timecorr_timeline_release(&stream.read[1]);
	free(stream.blocks);
	return result < 0 ? result : listed;
}
