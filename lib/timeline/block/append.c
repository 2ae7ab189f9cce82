/*
 * Loading blocks, and adding them to a loaded timeline. Every block is checked, and all memory is
 * allocated, before the timeline changes. The blocks then wait in a backlog to be merged.
 *
 * They are usually merged at once. But merging moves whatever lies after a block, so a call for
 * each of many blocks in no order would cost the square of their number. So a merge that has moved
 * much leaves a debt, and the next blocks wait until they are enough to pay it off. A call that
 * reads the timeline merges them whatever the debt, under a lock, as threads may read at once.
 */
#include <stdlib.h>

#include "os/lock.h"
#include "timeline/block/block.h"

/* A stream that is drained once a second takes over a month to come to this. */
#define MOST_LOADED_ANCHORS ((size_t)1 << 25)
/* A merge may move this many anchors and samples for nothing, and this many for each new one. */
#define FREE_MOVES 256
#define MOVES_PER_ITEM 4

struct backlog {
	struct block_list list;  /* of copies, which it owns */
	struct contents read[2]; /* the first has room for any of them */
	struct clock_plan plan;
};

/* The blocks of one call, and what the timeline will be with them. */
struct intake {
	struct timecorr_timeline *timeline;
	struct block_list list; /* in the caller's data */
	size_t samples;
	struct origin origin;
	struct clock_plan plan;
	bool in_doubt; /* a header does not tell all of its origin */
	bool has_perf;
	struct anchor with_perf; /* an anchor that has the perf clock */
};

static int by_first_anchor(const void *left, const void *right)
{
	const struct listed_block *a = left, *b = right;

	if (a->first_raw_ns != b->first_raw_ns)
		return a->first_raw_ns < b->first_raw_ns ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

static void sort_blocks(struct block_list *list)
{
	if (!list->sorted && list->count > 0)
		qsort(list->blocks, list->count, sizeof(*list->blocks), by_first_anchor);
	list->sorted = true;
}

static bool reserve_blocks(struct block_list *list, size_t count)
{
	struct listed_block *blocks =
		timecorr_array_grow(list->blocks, &list->capacity, count, sizeof(*blocks));

	list->blocks = blocks ? blocks : list->blocks;
	return blocks;
}

static void drop_copies(struct block_list *list)
{
	while (list->count > 0)
		free((void *)list->blocks[--list->count].bytes);
}

/* Merging */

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

/* What a block's writer had dropped is no loss if earlier blocks go back that far. */
static void merge_forgotten(struct timecorr_timeline *timeline,
			    const struct timecorr_timeline *block, uint64_t first_raw_ns)
{
	if (block->has_forgotten &&
	    min_u64(block->forgotten_low[RAW], block->forgotten_high[RAW]) < first_raw_ns)
		timecorr_timeline_forget(timeline, block->forgotten_low, block->forgotten_high);
}

/* Other threads read `info.flags`, `has_perf` and the cache meanwhile, so take_in() sets those. */
static void merge_backlog(struct timecorr_timeline *timeline)
{
	struct backlog *backlog = timeline->backlog;
	struct block_list *list = &backlog->list;
	struct contents *block = &backlog->read[0];
	uint64_t first_raw_ns = anchor_at(timeline, 0)->value[RAW];
	struct merge merge;
	size_t first;

	sort_blocks(list);
	first = first_from(timeline, list->blocks->first_raw_ns);
	timeline->debt = timeline->count - first;
	timecorr_merge_begin(&merge, timeline, list->anchors);
	for (size_t i = 0; i < list->count; i++) {
		timecorr_block_read(block, list->blocks[i].bytes, list->blocks[i].size);
		merge_forgotten(timeline, &block->timeline, first_raw_ns);
		timecorr_merge_block(&merge, &block->timeline);
		timecorr_samples_take(timeline, block);
		first_raw_ns = min_u64(first_raw_ns, list->blocks[i].first_raw_ns);
	}
	timecorr_merge_end(&merge);
	timeline->info.breaks = max_u64(timeline->info.breaks, timeline->break_count);
	timeline->debt += timecorr_samples_sort_in(
		timeline, &backlog->plan,
		entry_at(timeline, first - (first > 0))->counter_generation !=
			entry_at(timeline, timeline->count - 1)->counter_generation);
	drop_copies(list);
	list->anchors = 0;
	atomic_store_explicit(&timeline->unmerged, false, memory_order_release);
}

/* A child that was forked while another thread merged has half a merge, which nobody can finish. */
static bool is_torn(const struct timecorr_timeline *timeline)
{
	unsigned generation = atomic_load(&timeline->merging_generation);

	return generation != 0 && atomic_load(&timeline->unmerged) &&
	       generation != timecorr_fork_generation();
}

int timecorr_append_finish(const struct timecorr_timeline *timeline)
{
	/* Only a loaded timeline can have a backlog, and it is on the heap, so the cast is safe. */
	struct timecorr_timeline *loaded = (struct timecorr_timeline *)timeline;
	struct hold hold;
	int saved;

	if (!atomic_load_explicit(&loaded->unmerged, memory_order_acquire))
		return 0;
	if (is_torn(loaded))
		return -EIO;
	saved = save_errno();
	atomic_store(&loaded->merging_generation, timecorr_fork_generation());
	timecorr_lock(&hold, &loaded->merge_lock);
	if (atomic_load(&loaded->unmerged))
		merge_backlog(loaded);
	timecorr_unlock(&hold);
	restore_errno(saved);
	return 0;
}

static void free_backlog(struct timecorr_timeline *timeline)
{
	struct backlog *backlog = timeline->backlog;

	if (!backlog || is_torn(timeline))
		return;
	drop_copies(&backlog->list);
	free(backlog->list.blocks);
	timecorr_contents_release(&backlog->read[0]);
	timecorr_contents_release(&backlog->read[1]);
	free(backlog);
	timeline->backlog = NULL;
}

/* Taking blocks in */

static int open_intake(struct intake *intake, struct timecorr_timeline *timeline)
{
	*intake = (struct intake){ .timeline = timeline,
				   .origin = { timeline->info, timeline->time_namespace,
					       last_anchor(timeline)->flags & SYSTEM_FLAGS },
				   .in_doubt = !timecorr_origin_is_known(timeline) };
	if (atomic_load(&timeline->unmerged))
		intake->plan = timeline->backlog->plan;
	else
		timecorr_plan_start(&intake->plan, timeline);
	if (!timeline->backlog)
		timeline->backlog = calloc(1, sizeof(*timeline->backlog));
	return timeline->backlog ? 0 : -ENOMEM;
}

/* Lists the block that has just been read, if its header and its clocks allow. */
static int admit(struct intake *intake, const uint8_t *bytes, size_t size)
{
	struct backlog *backlog = intake->timeline->backlog;
	const struct timecorr_timeline *block = &backlog->read[0].timeline;
	struct block_list *list = &intake->list;
	int result = timecorr_origin_join(&intake->origin, block);

	if (!reserve_blocks(list, list->count + 1))
		return -ENOMEM;
	list->blocks[list->count] =
		(struct listed_block){ bytes, size, list->count, anchor_at(block, 0)->value[RAW],
				       last_anchor(block)->value[RAW] };
	list->count++;
	list->anchors += block->count;
	if (intake->timeline->count + backlog->list.anchors + list->anchors > MOST_LOADED_ANCHORS)
		return -EFBIG;
	intake->samples += backlog->read[0].sample_count;
	intake->in_doubt |= !timecorr_origin_is_known(block);
	if (block->has_perf && !intake->has_perf) {
		intake->has_perf = true;
		intake->with_perf = *anchor_at(block, 0);
	}
	return result < 0 ? result : timecorr_plan_add(&intake->plan, &backlog->read[0]);
}

/* Gives each block of a list a copy of its bytes, or none of them. */
static bool copy_blocks(struct block_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		struct listed_block *block = &list->blocks[i];
		void *copy = malloc(block->size);

		if (!copy) {
			list->count = i;
			drop_copies(list);
			return false;
		}
		block->bytes = memcpy(copy, block->bytes, block->size);
	}
	return true;
}

/* Keeping a list sorted moves its later blocks, which pays only if each call has to compare. */
static void join_lists(struct block_list *list, const struct block_list *fresh, bool keep_sorted)
{
	struct listed_block *blocks = list->blocks;

	for (size_t k = list->count, i = fresh->count; i-- > 0;) {
		struct listed_block block = fresh->blocks[i];

		for (; keep_sorted && k > 0 && blocks[k - 1].first_raw_ns > block.first_raw_ns; k--)
			blocks[k + i] = blocks[k - 1];
		block.number += list->count;
		blocks[k + i] = block;
	}
	list->count += fresh->count;
	list->anchors += fresh->anchors;
	list->sorted = keep_sorted;
}

/* Copies the blocks to the backlog, and reserves all the room that merging them takes. */
static int put_in_backlog(struct intake *intake)
{
	struct timecorr_timeline *timeline = intake->timeline;
	struct block_list *list = &timeline->backlog->list;
	size_t anchors = timeline->count + list->anchors + intake->list.anchors;
	size_t items = anchors + (size_t)intake->plan.all_samples;

	if (timecorr_timeline_reserve(timeline, anchors) < 0 ||
	    timecorr_cache_reserve(&timeline->cache, items) < 0 ||
	    !reserve_blocks(list, list->count + intake->list.count) || !copy_blocks(&intake->list))
		return -ENOMEM;
	if (timecorr_plan_reserve(&intake->plan, timeline) < 0) {
		drop_copies(&intake->list);
		return -ENOMEM;
	}
	join_lists(list, &intake->list, intake->in_doubt);
	timeline->backlog->plan = intake->plan;
	/* A child may have been forked between the end of a merge and the release of its lock. */
	atomic_store(&timeline->merge_lock, 0);
	atomic_store(&timeline->merging_generation, 0);
	atomic_store(&timeline->unmerged, true);
	return 0;
}

static int take_in(struct intake *intake)
{
	struct timecorr_timeline *timeline = intake->timeline;
	struct block_list *list = &intake->list;
	struct backlog *backlog = timeline->backlog;
	int result = 0;

	sort_blocks(list);
	if (intake->in_doubt) {
		sort_blocks(&backlog->list);
		result = timecorr_origin_compare(timeline, list, &backlog->list, backlog->read);
	}
	if (result == 0)
		result = put_in_backlog(intake);
	if (result < 0)
		return result;
	timeline->info = intake->origin.info;
	timeline->time_namespace = intake->origin.time_namespace;
	if (intake->has_perf && !timeline->has_perf)
		add_perf_column(timeline, &intake->with_perf);
	timeline->debt = subtract_capped(
		timeline->debt, MOVES_PER_ITEM * ((uint64_t)list->anchors + intake->samples));
	if (timeline->debt <= FREE_MOVES)
		merge_backlog(timeline);
	timecorr_cache_invalidate(timeline);
	return 0;
}

/* Takes the listed blocks in, unless `result` is an error. */
static int close_intake(struct intake *intake, int result)
{
	if (result == 0 && intake->list.count > 0)
		result = take_in(intake);
	if (!atomic_load(&intake->timeline->unmerged))
		free_backlog(intake->timeline);
	free(intake->list.blocks);
	return result;
}

/* Finding blocks */

/*
 * Each preamble inside a damaged block could claim another megabyte to check. So a block that
 * starts there must end by the next preamble, and no byte is checked more than twice.
 */
int timecorr_append_blocks(struct timecorr_timeline *timeline, const uint8_t *data, size_t size)
{
	struct intake intake;
	int result, cause = -ENOMSG;
	uint64_t damage_end = 0;
	size_t taken = 0;

	if (is_torn(timeline))
		return -EIO;
	result = open_intake(&intake, timeline);
	for (size_t at = 0; result == 0 && at < size;) {
		size_t end = at < damage_end ? timecorr_block_search(data, at + 1, size) : size;
		size_t length;
		int read = timecorr_block_size(data + at, end - at, &length);

		if (read == 0) {
			read = timecorr_block_read(&timeline->backlog->read[0], data + at, length);
			damage_end = read < 0 ? max_u64(damage_end, at + length) : damage_end;
		}
		if (read == 0 || read == -ENOMEM) {
			result = read < 0 ? read : admit(&intake, data + at, length);
			taken += length;
			/* A block that lost its last byte, a 'T', may have borrowed the next's. */
			at += length - CHECKSUM_SIZE - 1;
		} else if (cause == -ENOMSG || read == -EPROTONOSUPPORT) {
			cause = read;
		}
		at = timecorr_block_search(data, at + 1, size);
	}
	result = close_intake(&intake, result == 0 && taken == 0 && size > 0 ? cause : result);
	return result < 0 || taken == size ? result : TIMECORR_ESTIMATED;
}

static int read_first(struct contents *contents, const uint8_t *data, size_t room, size_t *size)
{
	int result = timecorr_block_size(data, room, size);

	return result < 0 ? result : timecorr_block_read(contents, data, *size);
}

/* Appends the blocks at the start of the data, up to the first that is damaged or cannot join. */
static int append_row(struct timecorr_timeline *timeline, const uint8_t *data, size_t size)
{
	/* A refusal does not say which block is at fault, so the next try takes half as many. */
	for (size_t most = SIZE_MAX, tried = 1; most > 0 && tried > 0 && size > 0;) {
		struct intake intake;
		int result = open_intake(&intake, timeline), read = 0;
		size_t at = 0, length;

		for (tried = 0; result == 0 && tried < most; tried++, at += length) {
			read = read_first(&timeline->backlog->read[0], data + at, size - at,
					  &length);
			if (read < 0)
				break;
			result = admit(&intake, data + at, length);
		}
		result = close_intake(&intake, read == -ENOMEM ? read : result);
		if (result == -ENOMEM)
			return result;
		most = result < 0 ? tried / 2 : most;
		data += result < 0 ? 0 : at;
		size -= result < 0 ? 0 : at;
	}
	return 0;
}

/* Makes a timeline of one block's contents, and takes over their anchors. */
static int adopt(struct timecorr_timeline *timeline, struct contents *contents)
{
	struct clock_plan plan = { 0 };
	int result = timecorr_plan_add(&plan, contents);

	*timeline = contents->timeline;
	timeline->loaded = true;
	contents->timeline = (struct timecorr_timeline){ 0 };
	if (result == 0)
		result = timecorr_plan_reserve(&plan, timeline);
	if (result == 0)
		result = timecorr_cache_reserve(&timeline->cache,
						timeline->count + (size_t)plan.all_samples);
	if (result < 0)
		return result;
	timecorr_samples_take(timeline, contents);
	timecorr_samples_sort_in(timeline, &plan, false);
	timecorr_cache_invalidate(timeline);
	return 0;
}

int timecorr_load_blocks(struct timecorr_timeline **timeline, const uint8_t *data, size_t size)
{
	struct timecorr_timeline *loaded = calloc(1, sizeof(*loaded));
	struct contents *first = calloc(1, sizeof(*first));
	size_t length = 0;
	int result = loaded && first ? read_first(first, data, size, &length) : -ENOMEM;

	if (result == 0)
		result = adopt(loaded, first);
	if (first)
		timecorr_contents_release(first);
	free(first);
	if (result == 0)
		result = append_row(loaded, data + length, size - length);
	if (result == 0)
		*timeline = loaded;
	else if (loaded)
		timecorr_loaded_free(loaded);
	return result;
}

void timecorr_loaded_free(struct timecorr_timeline *timeline)
{
	free_backlog(timeline);
	for (size_t i = 0; timeline->added && i < MOST_ADDED; i++)
		free(timeline->added[i]);
	free(timeline->added);
	timecorr_timeline_release(timeline);
	free(timeline);
}
