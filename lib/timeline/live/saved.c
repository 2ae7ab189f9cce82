/* The calls that describe, save, drain, load, append to and free a timeline. */
#include <stdlib.h>

#include "timeline/live/live.h"

/* The struct's size in version 1.0, below which no caller's can be. */
#define FIRST_INFO_SIZE 112
/* Drains that are this far apart can each afford a correlation. */
#define SELDOM_NS (500 * NS_PER_MS)

_Static_assert(sizeof(struct timecorr_info) >= FIRST_INFO_SIZE, "it only grows");

/* With the lock held: brings what the timeline's info says of the machine up to date. */
static void update_info(void)
{
	const struct source *source = timecorr_source();

	/* First use may have had no descriptor to spare. */
	if (!timecorr_knows_boot(&timecorr_live.info))
		timecorr_live_read_boot();
	if (uses_counter(source) && timecorr_source_trust(source) == TRUST_NONE)
		timecorr_live.info.flags |= TIMECORR_INFO_DISTRUSTED;
}

static void open_informed(struct hold *hold)
{
	timecorr_source_recheck(timecorr_source());
	timecorr_live_open(hold);
	update_info();
}

int timecorr_timeline_info(const struct timecorr_timeline *timeline, struct timecorr_info *info,
			   size_t size)
{
	struct timecorr_info known;
	struct hold hold;
	int result;

	if (!timeline || !info || size < FIRST_INFO_SIZE)
		return -EINVAL;
	result = timecorr_append_finish(timeline);
	if (result < 0)
		return result;
	if (is_live(timeline))
		open_informed(&hold);
	timecorr_timeline_describe(timeline, &known);
	unlock_if_live(timeline, &hold);
	memset(info, 0, size);
	memcpy(info, &known, (size_t)min_u64(size, sizeof(known)));
	return 0;
}

/* Locks the live timeline, and ends it with a new anchor. */
static void open_anchored(struct hold *hold)
{
	bool renewed = timecorr_perf_in_use() && timecorr_perf_renew() == 0;
	struct anchor anchor;

	open_informed(hold);
	/* A new correlation has brought an anchor with it. */
	if (!renewed)
		timecorr_live_anchor(&anchor);
}

/*
 * The live timeline's size is known only under its lock, where malloc must not run. So the block
 * starts at the largest size, and a clock that is added meanwhile is left out.
 */
static int save_block(const struct timecorr_timeline *timeline, void **data, size_t *size)
{
	size_t clocks = added_count(timeline);
	uint8_t *block = malloc(MOST_BLOCK_SIZE), *fitted;
	struct series *scratch = NULL;
	struct hold hold;

	if (block && clocks > 0)
		scratch = malloc(series_size(MOST_SAVED_SAMPLES / clocks));
	if (!block || (clocks > 0 && !scratch)) {
		free(block);
		return -ENOMEM;
	}
	if (is_live(timeline))
		open_anchored(&hold);
	*size = timecorr_format_write(timeline, clocks, block, scratch);
	unlock_if_live(timeline, &hold);
	free(scratch);
	timecorr_block_seal(block, *size);
	fitted = realloc(block, *size);
	*data = fitted ? fitted : block;
	return 0;
}

/* A merged timeline can hold more than a block can. */
static int save_any(const struct timecorr_timeline *timeline, void **data, size_t *size)
{
	struct timecorr_timeline copy = { 0 };
	int result = timecorr_append_finish(timeline);

	if (result < 0)
		return result;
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

/*
 * A correlation changes the anchors since the last one, and those that were drained go out again.
 * So drains that come seldom each take one, and others only when it is due. This returns whether
 * it is sure to have brought an anchor.
 */
static bool correlate_for_drain(void)
{
	static uint64_t drained_ns;
	uint64_t raw_ns = read_clock(RAW), passed_ns = raw_ns - load_racy(&drained_ns);

	store_racy(&drained_ns, raw_ns);
	if (passed_ns >= SELDOM_NS)
		return timecorr_perf_renew() == 0;
	timecorr_perf_clock(&raw_ns);
	return false;
}

int timecorr_timeline_drain(uint64_t *position, void *buffer, size_t *size)
{
	struct anchor anchor;
	struct hold hold;
	bool renewed;
	int result;

	if (!position || !buffer || !size)
		return -EINVAL;
	renewed = timecorr_perf_in_use() && correlate_for_drain();
	if (!timecorr_live_open_soon(&hold))
		return -EAGAIN;
	if (!renewed)
		timecorr_live_anchor(&anchor);
	update_info();
	timecorr_drain_review(&timecorr_live);
	result = timecorr_drain_write(&timecorr_live, position, buffer, size);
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
