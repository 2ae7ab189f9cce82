/* What a block holds, and the rules that this must keep in every version. */
#include <stdlib.h>

#include "timeline/block/block.h"

void timecorr_contents_release(struct contents *contents)
{
	timecorr_timeline_release(&contents->timeline);
	free(contents->samples);
}

int timecorr_contents_start(struct contents *contents, uint64_t anchors, uint64_t clocks,
			    uint64_t system_flags)
{
	struct timecorr_timeline *timeline = &contents->timeline;

	if (anchors > MOST_ANCHORS || clocks > MOST_ADDED)
		return -EFBIG;
	if (system_flags & ANCHOR_WALL_SLEWED ? system_flags & ANCHOR_RAW_STEERED
					      : system_flags > ANCHOR_RAW_STEERED)
		return -EPROTONOSUPPORT;
	if (anchors == 0 || timeline->info.frequency_hz == 0 ||
	    (system_flags && timeline->has_perf))
		return -EBADMSG;
	return timecorr_timeline_reserve(timeline, (size_t)anchors);
}

int timecorr_contents_add_entry(struct contents *contents, const struct entry *entry)
{
	struct timecorr_timeline *timeline = &contents->timeline;
	const struct anchor *next = &entry->anchor;
	struct entry *added;

	if (timeline->count == 0 && next->flags & (BREAKS | ANCHOR_UNCOVERED))
		return -EBADMSG;
	/* Look-ups rely on this: a column goes back only at a break of its own. */
	for (int column = 0; timeline->count > 0 && column < COLUMNS; column++)
		if (next->value[column] < last_anchor(timeline)->value[column] &&
		    !(next->flags & break_of(column)))
			return -EBADMSG;
	if (next->flags & BREAKS && timeline->break_count == MOST_BREAKS)
		return -EFBIG;
	added = timecorr_timeline_push(timeline, next);
	memcpy(added->interpolation_error, entry->interpolation_error,
	       sizeof(added->interpolation_error));
	added->revision = entry->revision;
	added->settled = true;
	return 0;
}

int timecorr_contents_add_clock(struct contents *contents, const struct saved_clock *clock,
				const struct codec *codec)
{
	struct saved_clock *added = &contents->clocks[contents->clock_count++];
	struct sample *samples;

	*added = *clock;
	/* A sample takes a byte at least. */
	if (clock->count > subtract_capped(codec->end, codec->at) ||
	    timecorr_spec_copy(&added->spec, &clock->spec) < 0)
		return -EBADMSG;
	if (clock->count > MOST_BLOCK_SAMPLES - contents->sample_count)
		return -EFBIG;
	samples = timecorr_array_grow(contents->samples, &contents->sample_capacity,
				      contents->sample_count + (size_t)clock->count + 1,
				      sizeof(*samples));
	if (!samples)
		return -ENOMEM;
	contents->samples = samples;
	return 0;
}

void *timecorr_array_grow(void *items, size_t *capacity, size_t count, size_t item_size)
{
	if (count <= *capacity)
		return items;
	count = (size_t)max_u64(count, *capacity + *capacity / 2);
	items = count < PTRDIFF_MAX / item_size ? realloc(items, count * item_size) : NULL;
	*capacity = items ? count : *capacity;
	return items;
}
