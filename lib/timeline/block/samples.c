#include "timeline/block/block.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SAVED_CLOCK_SIZE 100
#define SAVED_SAMPLE_SIZE 33

/* What comes before a clock's samples. */
struct saved_clock {
	struct timecorr_clock_spec spec;
	struct dropped dropped;
	uint32_t count;
};

static void clock_fields(struct codec *codec, struct saved_clock *clock)
{
	for (size_t i = 0; i < sizeof(clock->spec.name); i++)
		clock->spec.name[i] = (char)codec_number(codec, 1, (uint8_t)clock->spec.name[i]);
	codec_longs(codec, &clock->spec.hz, 1);
	codec_longs(codec, &clock->spec.step, 1);
	codec_longs(codec, &clock->spec.band_ppb, 1);
	codec_longs(codec, &clock->dropped.raw_ns, 1);
	codec_longs(codec, clock->dropped.low, AXES);
	codec_longs(codec, clock->dropped.high, AXES);
	codec_word(codec, &clock->count);
}

static void sample_fields(struct codec *codec, struct sample *sample)
{
	codec_longs(codec, sample->at, AXES);
	codec_longs(codec, &sample->half_ticks, 1);
	codec_longs(codec, &sample->raw_ns, 1);
	sample->broke = codec_number(codec, 1, sample->broke) & 1;
}

static size_t added_size(size_t clocks, size_t samples)
{
	return clocks * SAVED_CLOCK_SIZE + samples * SAVED_SAMPLE_SIZE;
}

_Static_assert(MOST_ADDED *SAVED_CLOCK_SIZE + MOST_SAVED_SAMPLES * SAVED_SAMPLE_SIZE <=
		       MOST_ADDED_SIZE,
	       "a block is under 1 MiB");

/* Writing */

/* A reader may lack the anchors that show a counter break, so that too is saved as a break. */
static void write_clock(struct codec *codec, const struct series *series, struct dropped dropped,
			size_t first, size_t end)
{
	clock_fields(codec,
		     &(struct saved_clock){ series->spec, dropped, (uint32_t)(end - first) });
	for (size_t i = first; i < end; i++) {
		struct sample sample = series->samples[i];

		sample.broke |= i > 0 && sample.run_start == i;
		sample_fields(codec, &sample);
	}
}

size_t timecorr_added_write(const struct timecorr_timeline *timeline, size_t clocks, uint8_t *block,
			    size_t size, struct series *scratch)
{
	struct codec codec = timecorr_format_write_added(block, size, clocks);

	for (size_t i = 0; i < clocks; i++) {
		const struct series *series = timeline->added[i];

		if (series->count > MOST_SAVED_SAMPLES / clocks) {
			struct limits limits = timecorr_limits_of(timeline, &series->spec);

			timecorr_series_thin(&limits, scratch, series, MOST_SAVED_SAMPLES / clocks);
			series = scratch;
		}
		write_clock(&codec, series, series->dropped, 0, series->count);
	}
	return codec.at + CHECKSUM_SIZE;
}

/* How many of a series' samples have at most this revision. */
static size_t revised_by(const struct series *series, uint64_t revision)
{
	size_t count = 0;

	for (size_t step = (size_t)1 << 16; step > 0; step /= 2)
		if (count + step <= series->count &&
		    series->samples[count + step - 1].revision <= revision)
			count += step;
	return count;
}

static size_t revised_between(const struct timecorr_timeline *timeline, uint64_t since,
			      uint64_t until)
{
	size_t count = 0;

	for (size_t i = 0; i < timeline->added_count; i++)
		count += revised_by(timeline->added[i], until) -
			 revised_by(timeline->added[i], since);
	return count;
}

/*
 * Anchors and samples take their revisions from one count, so one position serves both. Each gets
 * half of the room at least, and the position stops where the first of them runs out.
 */
int timecorr_added_drain(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size)
{
	uint64_t since = *position > timeline->revision ? 0 : *position, until = since;
	size_t clocks = timeline->added_count, room = *size, fixed = added_size(clocks, 0);
	size_t reserved = added_size(clocks, revised_between(timeline, since, UINT64_MAX));
	struct codec codec;
	uint64_t most;
	int result;

	if (room >= TIMECORR_DRAIN_SIZE)
		reserved = (size_t)min_u64(reserved, fixed + (room - fixed) / 2);
	result = timecorr_drain_write(timeline, position, block, size, reserved);
	if (result < 0 || clocks == 0)
		return result;
	if (result == 0)
		*position = timeline->revision;
	most = min_u64((room - *size - fixed) / SAVED_SAMPLE_SIZE, MOST_SAVED_SAMPLES);
	for (uint64_t step = UINT64_C(1) << 63; step > 0; step /= 2)
		if (step <= *position - until &&
		    revised_between(timeline, since, until + step) <= most)
			until += step;
	codec = timecorr_format_write_added(block, *size, clocks);
	for (size_t i = 0; i < clocks; i++) {
		const struct series *series = timeline->added[i];
		struct dropped none = { 0 };

		/* Runs that were drained before they were dropped are no loss to the stream. */
		write_clock(&codec, series,
			    series->dropped.revision > since ? series->dropped : none,
			    revised_by(series, since), revised_by(series, until));
	}
	*size = codec.at + CHECKSUM_SIZE;
	result = until < *position ? TIMECORR_MORE : result;
	*position = until;
	return result;
}

/* Reading */

/* Reads what comes before a clock's samples, and checks that they all end by `end`. */
static int read_clock_fields(struct codec *codec, size_t end, struct saved_clock *clock)
{
	struct saved_clock read = { 0 };

	if (end - codec->at < SAVED_CLOCK_SIZE)
		return -EBADMSG;
	clock_fields(codec, &read);
	*clock = read;
	if (timecorr_spec_copy(&clock->spec, &read.spec) < 0 ||
	    read.count > (end - codec->at) / SAVED_SAMPLE_SIZE)
		return -EBADMSG;
	for (size_t i = 1; i <= read.count; i++)
		if (codec->in[codec->at + i * SAVED_SAMPLE_SIZE - 1] > 1)
			return -EBADMSG;
	return 0;
}

/* Calls `visit` for each clock of each block, with the codec at its samples, until one fails. */
static int visit_clocks(struct timecorr_timeline *timeline, const uint8_t *blocks, size_t size,
			int (*visit)(struct timecorr_timeline *timeline,
				     const struct saved_clock *clock, struct codec codec))
{
	for (size_t done = 0, end; done < size; done += end + CHECKSUM_SIZE) {
		size_t clocks;
		struct codec codec = timecorr_format_read_added(blocks + done, &end, &clocks);

		for (; clocks > 0; clocks--) {
			struct saved_clock clock;
			int result = read_clock_fields(&codec, end, &clock);

			if (result == 0)
				result = visit(timeline, &clock, codec);
			if (result < 0)
				return result;
			codec.at += added_size(0, clock.count);
		}
		if (codec.at != end)
			return -EBADMSG;
	}
	return 0;
}

/* Finds a clock's series or starts one, and gives it room for the samples that are to come. */
static int reserve_clock(struct timecorr_timeline *timeline, const struct saved_clock *clock,
			 struct codec codec __attribute__((unused)))
{
	int place = timecorr_place_named(timeline, clock->spec.name);
	struct series **held, *grown;
	size_t needed;

	if (place < 0) {
		if (timeline->added_count == MOST_ADDED)
			return -EFBIG;
		if (!timeline->added)
			timeline->added = calloc(MOST_ADDED, sizeof(struct series *));
		grown = timeline->added ? calloc(1, series_size(0)) : NULL;
		if (!grown)
			return -ENOMEM;
		grown->spec = clock->spec;
		place = COLUMNS + (int)timeline->added_count;
		timeline->added[timeline->added_count++] = grown;
	}
	held = &timeline->added[place - COLUMNS];
	if (!timecorr_specs_agree(&(*held)->spec, &clock->spec))
		return -EXDEV;
	(*held)->waiting += clock->count;
	needed = (*held)->count + (*held)->waiting;
	if (needed <= (*held)->capacity)
		return 0;
	/* Growing by a half keeps the cost of many small appends in proportion to their sum. */
	needed += needed / 2;
	grown = needed < min_u64(UINT32_MAX, PTRDIFF_MAX / series_size(1))
			? realloc(*held, series_size(needed))
			: NULL;
	if (!grown)
		return -ENOMEM;
	grown->capacity = needed;
	*held = grown;
	return 0;
}

int timecorr_added_reserve(struct timecorr_timeline *timeline, const uint8_t *blocks, size_t size)
{
	size_t known = timeline->added_count;
	int result = visit_clocks(timeline, blocks, size, reserve_clock);

	while (result < 0 && timeline->added_count > known)
		free(timeline->added[--timeline->added_count]);
	for (size_t i = 0; i < timeline->added_count; i++)
		timeline->added[i]->waiting = 0;
	return result;
}

static int take_clock(struct timecorr_timeline *timeline, const struct saved_clock *clock,
		      struct codec codec)
{
	struct series *series =
		timeline->added[timecorr_place_named(timeline, clock->spec.name) - COLUMNS];

	timecorr_dropped_join(&series->dropped, &clock->dropped);
	for (size_t i = 0; i < clock->count; i++) {
		struct sample sample = { 0 };

		sample_fields(&codec, &sample);
		series->samples[series->count + series->waiting++] = sample;
	}
	return 0;
}

/* A sample has the counter generation of the last anchor at or before its raw time. */
static unsigned generation_of(const struct timecorr_timeline *timeline, const struct sample *sample)
{
	size_t after = timecorr_timeline_search(timeline, 1, timeline->count - 1, RAW,
						add_capped(sample->raw_ns, 1));

	return entry_at(timeline, after - 1)->counter_generation & INT32_MAX;
}

/* The order is total, so that every C library sorts alike. Of two copies, a break comes first. */
static int by_time(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;
	const uint64_t keys[][2] = {
		{ a->counter_generation, b->counter_generation },
		{ a->at[ON_TICKS], b->at[ON_TICKS] },
		{ a->at[ON_VALUES], b->at[ON_VALUES] },
		{ a->half_ticks, b->half_ticks },
		{ b->broke, a->broke },
		{ a->raw_ns, b->raw_ns },
	};

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

/* Sorts the waiting samples in. Those before the earliest of them stay as they are. */
static void sort_in(const struct timecorr_timeline *timeline, struct series *series)
{
	struct limits limits = timecorr_limits_of(timeline, &series->spec);
	struct sample *samples = series->samples;
	size_t end = series->count + series->waiting, kept = series->count;

	/* New anchors can show a counter break before the old samples, or that there was none. */
	if (kept > 0 &&
	    samples[kept - 1].counter_generation != generation_of(timeline, &samples[kept - 1]))
		kept = 0;
	series->count = kept;
	for (size_t i = kept; i < end; i++) {
		samples[i].counter_generation = generation_of(timeline, &samples[i]) & INT32_MAX;
		series->count = timecorr_series_search(series, &samples[i]);
	}
	kept = series->count;
	qsort(samples + kept, end - kept, sizeof(*samples), by_time);
	for (size_t i = kept; i < end; i++)
		timecorr_series_push(&limits, series, samples[i]);
	series->waiting = 0;
}

void timecorr_added_merge(struct timecorr_timeline *timeline, const uint8_t *blocks, size_t size)
{
	visit_clocks(timeline, blocks, size, take_clock);
	for (size_t i = 0; i < timeline->added_count; i++)
		sort_in(timeline, timeline->added[i]);
}

void timecorr_added_release(struct timecorr_timeline *timeline)
{
	for (size_t i = 0; i < timeline->added_count; i++)
		free(timeline->added[i]);
	free(timeline->added);
}
