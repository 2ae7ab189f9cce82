/* The calls that describe, save, drain, load, append to and free a timeline. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "timeline/live/live.h"

/* The struct's size in version 1.0, below which no caller's can be. */
#define FIRST_INFO_SIZE 112

_Static_assert(sizeof(struct timecorr_info) >= FIRST_INFO_SIZE, "it only grows");

/* With the lock held: brings what the timeline's info says of the machine up to date. */
static void update_info(struct timecorr_timeline *timeline)
{
	const struct source *source = timecorr_source();

	/* First use may have had no descriptor to spare. */
	if (!timecorr_knows_boot(&timeline->info))
		timecorr_live_read_boot();
	if (uses_counter(source) && timecorr_source_trust(source) == TRUST_NONE)
		timeline->info.flags |= TIMECORR_INFO_DISTRUSTED;
}

static struct timecorr_timeline *open_informed(struct hold *hold)
{
	struct timecorr_timeline *timeline;

	timecorr_source_recheck(timecorr_source());
	timeline = timecorr_live_open(hold);
	update_info(timeline);
	return timeline;
}

int timecorr_timeline_info(const struct timecorr_timeline *timeline, struct timecorr_info *info,
			   size_t size)
{
	struct timecorr_info known;
	struct hold hold;

	if (!timeline || !info || size < FIRST_INFO_SIZE)
		return -EINVAL;
	if (is_live(timeline)) {
		timecorr_timeline_describe(open_informed(&hold), &known);
		timecorr_unlock(&hold);
	} else {
		timecorr_append_finish(timeline);
		timecorr_timeline_describe(timeline, &known);
	}
	memset(info, 0, size);
	memcpy(info, &known, (size_t)min_u64(size, sizeof(known)));
	return 0;
}

/* A block that is being saved. Clocks that are added after its room was found are left out. */
struct saving {
	uint8_t *block;
	size_t size, clocks;
	struct series *scratch;
};

static void write_all(const struct timecorr_timeline *timeline, struct saving *saving)
{
	saving->size =
		timecorr_format_write(timeline, saving->clocks, saving->block, saving->scratch);
}

static void write_live(struct saving *saving)
{
	bool renewed = timecorr_perf_in_use() && timecorr_perf_renew() == 0;
	struct anchor anchor;
	struct hold hold;
	struct timecorr_timeline *timeline = open_informed(&hold);

	/* A new correlation has brought an anchor with it. */
	if (!renewed)
		timecorr_live_anchor(&anchor);
	write_all(timeline, saving);
	timecorr_unlock(&hold);
}

static int save_block(const struct timecorr_timeline *timeline, void **data, size_t *size)
{
	struct saving saving = { .clocks = added_count(timeline) };
	uint8_t *fitted;

	/* The live timeline's size is known only under its lock, where malloc must not run. */
	saving.block = malloc(MOST_BLOCK_SIZE);
	if (saving.block && saving.clocks > 0)
		saving.scratch = malloc(series_size(MOST_SAVED_SAMPLES / saving.clocks));
	if (!saving.block || (saving.clocks > 0 && !saving.scratch)) {
		free(saving.block);
		return -ENOMEM;
	}
	if (is_live(timeline))
		write_live(&saving);
	else
		write_all(timeline, &saving);
	free(saving.scratch);
	timecorr_block_seal(saving.block, saving.size);
	fitted = realloc(saving.block, saving.size);
	*data = fitted ? fitted : saving.block;
	*size = saving.size;
	return 0;
}

/* A merged timeline can hold more than a block can. */
static int save_any(const struct timecorr_timeline *timeline, void **data, size_t *size)
{
	struct timecorr_timeline copy = { 0 };
	int result;

	timecorr_append_finish(timeline);
	if (is_live(timeline) ||
	    (timeline->count <= MOST_ANCHORS && timeline->break_count <= MOST_BREAKS))
		return save_block(timeline, data, size);
	result = timecorr_timeline_copy_compacted(&copy, timeline);
	copy.added = timeline->added;
	copy.added_count = timeline->added_count;
	if (result == 0)
		result = save_block(&copy, data, size);
	timecorr_timeline_release(&copy);
	return result;
}

int timecorr_timeline_save(const struct timecorr_timeline *timeline, void **data, size_t *size)
{
	int saved = save_errno();
	int result = timeline && data && size ? save_any(timeline, data, size) : -EINVAL;

	restore_errno(saved);
	return result;
}

void timecorr_free(void *data)
{
	int saved = save_errno();

	free(data);
	restore_errno(saved);
}

int timecorr_timeline_drain(uint64_t *position, void *buffer, size_t *size)
{
	struct timecorr_timeline *timeline;
	struct anchor anchor;
	struct hold hold;
	int result;

	if (!position || !buffer || !size)
		return -EINVAL;
	/* Reading the perf clock renews its correlation when that is due. */
	if (timecorr_perf_in_use())
		timecorr_perf_clock(&anchor.value[PERF]);
	timeline = timecorr_live_open_soon(&hold);
	if (!timeline)
		return -EAGAIN;
	timecorr_live_anchor(&anchor);
	update_info(timeline);
	timecorr_drain_review(timeline);
	result = timecorr_drain_write(timeline, position, buffer, size);
	timecorr_unlock(&hold);
	if (result >= 0)
		timecorr_block_seal(buffer, *size);
	return result;
}

int timecorr_timeline_load(struct timecorr_timeline **timeline, const void *data, size_t size)
{
	int saved = save_errno();
	int result = timeline && data ? timecorr_load_blocks(timeline, data, size) : -EINVAL;

	restore_errno(saved);
	return result;
}

int timecorr_timeline_append(struct timecorr_timeline *timeline, const void *data, size_t size)
{
	int saved = save_errno();
	int result = timeline && !is_live(timeline) && data
			     ? timecorr_append_blocks(timeline, data, size)
			     : -EINVAL;

	restore_errno(saved);
	return result;
}

void timecorr_timeline_free(struct timecorr_timeline *timeline)
{
	int saved = save_errno();

	if (timeline && !is_live(timeline))
		timecorr_loaded_free(timeline);
	restore_errno(saved);
}
