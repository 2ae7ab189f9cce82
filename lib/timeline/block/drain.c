/*
 * Writing the part of the live timeline that is new to a reader. A position is the revision of the
 * last entry that the reader got. Each block starts with the anchor before its first new one, so
 * that the blocks of a stream join up.
 */
#include <errno.h>

#include "timeline/block/block.h"

/* An interval's errors can change until this many more have followed it. */
#define REVIEWED_INTERVALS 8
/* Anchors are left out only where those that remain are still no further apart than this. */
#define DRAINED_SPACING_NS (100 * NS_PER_MS)

/* Notes an interval's errors, and returns whether a reader should get them again. */
static bool errors_changed(struct timecorr_timeline *timeline, size_t interval, bool recent)
{
	struct entry *entry = entry_at(timeline, interval);
	uint64_t drained = entry->drained_error;
	uint64_t error = add_capped(timecorr_interpolation_error(timeline, interval, RAW),
				    timecorr_interpolation_error(timeline, interval, MONO));

	/* A small change is not worth the bytes, least of all those of every anchor since. */
	if (error >= drained - drained / 4 && error <= drained + (recent ? 0 : drained / 4))
		return false;
	entry->drained_error = error;
	return drained != 0;
}

void timecorr_drain_review(struct timecorr_timeline *timeline)
{
	size_t drained = timeline->count - 1, changed = timeline->count, recent, first;
	uint64_t now_ns = last_anchor(timeline)->value[RAW], then_ns;

	while (drained > 0 && entry_at(timeline, drained)->drained_error == 0)
		drained--;
	then_ns = anchor_at(timeline, drained)->value[RAW];
	recent = drained > REVIEWED_INTERVALS ? drained + 1 - REVIEWED_INTERVALS : 1;
	first = timecorr_timeline_search(timeline, 1, recent - 1, RAW, timeline->review_raw_ns);
	timeline->review_raw_ns = now_ns;
	/*
	 * A long interval before a burst of anchors stays under review until its spans have come.
	 */
	for (size_t i = first; i < timeline->count; i++) {
		if (i < recent && !awaits_later_spans(timeline, i, then_ns))
			continue;
		if (errors_changed(timeline, i, i >= recent) && i < changed)
			changed = i;
		if (awaits_later_spans(timeline, i, now_ns))
			timeline->review_raw_ns = min_u64(timeline->review_raw_ns,
							  anchor_at(timeline, i)->value[RAW]);
	}
	timecorr_timeline_revise(timeline, changed);
}

/* The anchor that a reader's next block starts with. */
static size_t resume_at(const struct timecorr_timeline *timeline, uint64_t position)
{
	size_t first = timecorr_timeline_after_revision(timeline, position);

	/* A position from the future is another process's, and tells nothing of this timeline. */
	return first == 0 || position > timeline->revision ? 0 : first - 1;
}

/*
 * Finds the errors of one interval from anchor `start` to `end`. It fails unless the anchors
 * between them add nothing: they have no break, and no interval of theirs would have its error
 * more than doubled.
 */
static bool join_intervals(const struct timecorr_timeline *timeline, size_t start, size_t end,
			   uint64_t errors[CURVES])
{
	const struct anchor *a = anchor_at(timeline, start), *b = anchor_at(timeline, end);

	for (size_t i = start + 1; i < end; i++) {
		const struct anchor *middle = anchor_at(timeline, i);

		/*
		 * A reader finds the bend of a slewed wall clock from the anchors, so it gets them
		 * all.
		 */
		if (middle->flags != b->flags || b->flags & (BREAKS | ANCHOR_WALL_SLEWED))
			return false;
		for (int column = CURVES; column < COLUMNS; column++)
			if (offset_changed(middle, b, column, MONO) ||
			    middle->error[column] / 2 > max_u64(a->error[column], b->error[column]))
				return false;
	}
	for (int column = RAW; column < CURVES; column++) {
		uint64_t least = UINT64_MAX, most = 0, off = 0;

		for (size_t i = start + 1; i <= end; i++) {
			uint64_t error = timecorr_interpolation_error(timeline, i, column);

			least = min_u64(least, error);
			most = max_u64(most, error);
			if (i < end)
				off = max_u64(off, timecorr_deviation(a, anchor_at(timeline, i), b,
								      axis_of(b), column));
		}
		errors[column] = add_capped(most, off);
		if (errors[column] / 2 > least)
			return false;
	}
	return true;
}

/* The anchor to write after `start`, and the errors of the interval between the two. */
static size_t next_to_write(const struct timecorr_timeline *timeline, size_t start,
			    uint64_t errors[CURVES])
{
	uint64_t limit_ns = anchor_at(timeline, start)->value[RAW] + DRAINED_SPACING_NS;
	size_t furthest =
		timecorr_timeline_search(timeline, start + 2, timeline->count - 1, RAW, limit_ns) -
		1;
	size_t end = start + 1;

	/* The steps double, so that the work stays in proportion to the anchors that are passed. */
	while (end < furthest) {
		size_t further = (size_t)min_u64(2 * end - start, furthest);

		if (!join_intervals(timeline, start, further, errors))
			break;
		end = further;
	}
	join_intervals(timeline, start, end, errors);
	return end;
}

int timecorr_drain_write(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size, size_t reserved)
{
	size_t first = resume_at(timeline, *position), at = first, written = 0;
	uint64_t errors[CURVES] = { 0 };

	if (*size < TIMECORR_DRAIN_SIZE &&
	    *size < timecorr_format_size(timeline->count - first) + reserved)
		return -ENOSPC;
	timecorr_format_write_anchor(block, written++, anchor_at(timeline, at), errors);
	while (at < timeline->count - 1 && timecorr_format_size(written + 1) + reserved <= *size) {
		at = next_to_write(timeline, at, errors);
		timecorr_format_write_anchor(block, written++, anchor_at(timeline, at), errors);
	}
	timecorr_format_write_header(timeline, block, written, first == 0);
	*position = entry_at(timeline, at)->revision;
	*size = timecorr_format_size(written);
	return at < timeline->count - 1 ? TIMECORR_MORE : 0;
}
