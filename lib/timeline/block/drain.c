/*
 * Writing the part of the live timeline that is new to a reader. A position is the revision of the
 * last entry or sample that the reader got; the two take their revisions from one count. A block
 * starts with the anchor before its first new one, and likewise with each clock's samples, so that
 * the blocks of a stream join up and a missing one shows.
 */
#include "timeline/block/block.h"

/* An interval's errors can change until this many more have followed it. */
#define REVIEWED_INTERVALS 8
/* Anchors are left out only where those that remain are still no further apart than this. */
#define DRAINED_SPACING_NS (100 * NS_PER_MS)
/* A record has 3 bytes that say which fields follow, and up to 10 for each. */
#define MOST_ANCHOR_SIZE ((size_t)3 + 19 * 10)
#define MOST_SAMPLE_SIZE ((size_t)3 + 5 * 10)

/* Notes an interval's errors, and returns whether a reader should get them again. */
static bool errors_changed(struct timecorr_timeline *timeline, size_t interval, bool recent)
{
	struct entry *entry = entry_at(timeline, interval);
	uint64_t drained = entry->drained_error;
	uint64_t error = add_capped(timecorr_interpolation_error(timeline, interval, RAW),
				    timecorr_interpolation_error(timeline, interval, MONO));

	/*
	 * Sending an interval again sends every anchor since. So its error must have changed by a
	 * quarter, unless it is recent and has grown.
	 */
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
	/* A long interval before a burst of anchors stays under review until its spans come. */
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

/* A reader's next block starts with the anchor before the first one that is new to the reader. */
static size_t resume_at(const struct timecorr_timeline *timeline, uint64_t position)
{
	size_t first = timeline->count;

	for (size_t step = MOST_ANCHORS; step > 0; step /= 2)
		if (step <= first && entry_at(timeline, first - step)->revision > position)
			first -= step;
	return first - (first > 0);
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

		/* A reader needs every anchor to find the bend of a slewed wall clock. */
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

/* How many of a series' samples have at most this revision. */
static size_t revised_by(const struct series *series, uint64_t revision)
{
	size_t count = 0;

	for (size_t step = MOST_BLOCK_SAMPLES; step > 0; step /= 2)
		if (count + step <= series->count &&
		    series->samples[count + step - 1].revision <= revision)
			count += step;
	return count;
}

/*
 * Writes every added clock, with its samples of the revisions after `since` and up to `until`, and
 * returns their size. A sample takes a byte at least, so it gives up early if there are too many.
 */
static size_t write_clocks(struct codec *codec, const struct timecorr_timeline *timeline,
			   uint64_t since, uint64_t until, size_t room)
{
	static const struct dropped none;
	size_t start = codec->at;

	for (size_t i = 0; i < timeline->added_count; i++) {
		const struct series *series = timeline->added[i];
		size_t first = revised_by(series, since), end = revised_by(series, until);

		if (codec->at - start + end - first > room)
			return room + 1;
		/* Runs that were drained before they were dropped are no loss to the stream. */
		timecorr_format_write_clock(codec, timeline, series,
					    series->dropped.revision > since ? &series->dropped
									     : &none,
					    first - (first > 0 && first < end), end);
	}
	return codec->at - start;
}

static size_t clocks_size(const struct timecorr_timeline *timeline, uint64_t since, uint64_t until,
			  size_t room)
{
	return write_clocks(&(struct codec){ 0 }, timeline, since, until, room);
}

/* The latest revision, up to `until`, whose samples fit into the room. */
static uint64_t last_to_fit(const struct timecorr_timeline *timeline, uint64_t since,
			    uint64_t until, size_t room)
{
	uint64_t fits = since;

	if (clocks_size(timeline, since, until, room) <= room)
		return until;
	for (uint64_t step = octave_of(until - since).first; step > 0; step /= 2)
		if (step < until - fits && clocks_size(timeline, since, fits + step, room) <= room)
			fits += step;
	return fits;
}

/*
 * Anchors and samples each get half of the room, or what the others leave of it. It returns the new
 * position, which stops where the first of the two runs out.
 */
static uint64_t write_news(struct codec *codec, const struct timecorr_timeline *timeline,
			   uint64_t since, size_t room)
{
	size_t at = resume_at(timeline, since);
	size_t least = clocks_size(timeline, since, since, room) + 2 * MOST_SAMPLE_SIZE;
	uint64_t reserved =
		min_u64(clocks_size(timeline, since, UINT64_MAX, room), max_u64(least, room / 2));
	uint64_t errors[CURVES] = { 0 }, until;
	struct trend trend;

	timecorr_format_write_header(codec, &trend, timeline, timeline->added_count, at == 0);
	timecorr_format_write_anchor(codec, &trend, timeline, at, errors);
	while (at < timeline->count - 1 && codec->at + MOST_ANCHOR_SIZE + reserved <= room) {
		at = next_to_write(timeline, at, errors);
		timecorr_format_write_anchor(codec, &trend, timeline, at, errors);
	}
	until = at < timeline->count - 1 ? entry_at(timeline, at)->revision : timeline->revision;
	until = last_to_fit(timeline, since, until, room - codec->at);
	write_clocks(codec, timeline, since, until, room);
	return until;
}

int timecorr_drain_write(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size)
{
	/* A position from the future is another process's, and tells nothing of this timeline. */
	uint64_t since = *position > timeline->revision ? 0 : *position;
	size_t room = (size_t)min_u64(*size, MOST_BLOCK_SIZE);
	struct codec codec = { 0 };

	/* A small room must hold all that is new, which a trial that stores nothing shows. */
	if (room < TIMECORR_DRAIN_SIZE) {
		room = (size_t)2 * TIMECORR_DRAIN_SIZE;
		if (write_news(&codec, timeline, since, room - CHECKSUM_SIZE) <
			    timeline->revision ||
		    codec.at + CHECKSUM_SIZE > *size)
			return -ENOSPC;
	}
	codec.out = block;
	codec.end = *size;
	*position = write_news(&codec, timeline, since, room - CHECKSUM_SIZE);
	*size = codec.at + CHECKSUM_SIZE;
	return *position < timeline->revision ? TIMECORR_MORE : 0;
}
