/*
 * Added clocks in blocks: loading, appending, thinning and conversion. The samples lie
 * near one line, so that they form runs, and the input may spoil any field of them.
 */
#include <string.h>

#include "blocks.h"
#include "timeline/block/block.h"

#define BLOCKS 2
#define MOST_SAMPLES 40

unsigned long accepted;

static void fill_series(struct series *series, struct input *input, uint64_t choices)
{
	uint64_t time = 0;

	*series = (struct series){ .spec = { .name = { (char)('a' + choices % 3) } } };
	series->spec.hz = choices & 0x30 ? NS_PER_S : next_word(input) >> (choices >> 20) % 64;
	series->spec.hz = choices >> 26 & 7 ? series->spec.hz : 0;
	series->spec.bits = choices >> 29 & 3 ? 0 : (choices >> 31) % 65;
	series->spec.step = choices & 0xc0 ? 0 : next_word(input);
	series->spec.band_ppb = choices & 0x300 ? 2000 : next_word(input) % 500000001;
	if (choices & 0x400) {
		series->dropped.raw_ns = 1;
		for (int axis = 0; axis < AXES; axis++) {
			series->dropped.low[axis] = next_word(input);
			series->dropped.high[axis] = next_word(input);
		}
	}
	for (; series->count < (choices >> 11) % (MOST_SAMPLES + 1); series->count++) {
		struct sample *sample = &series->samples[series->count];
		uint64_t own = next_word(input);
		uint64_t *fields[] = { &sample->at[ON_TICKS], &sample->at[ON_VALUES],
				       &sample->half_ticks, &sample->raw_ns };

		time += UINT64_C(1) << own % 24;
		*sample = (struct sample){
			{ time, time }, own >> 5 & 0xff, time, .broke = own % 31 == 1
		};
		sample->holes = own % 29 == 1;
		if (own % 5 == 3)
			*fields[own >> 13 & 3] += next_word(input);
	}
}

static size_t write_any_block(struct input *input, uint8_t *block)
{
	uint64_t choices = next_word(input);
	struct timecorr_timeline *timeline = start_timeline(input, choices & 0x500);
	struct series *added[2];
	size_t size;

	if (timeline->info.frequency_hz == 0 || choices % 4) {
		timeline->info.frequency_hz = NS_PER_S;
		timeline->info.resolution_ns = 1;
	}
	while (timeline->count <= choices % 5) {
		struct anchor anchor = { .flags = choices & 8 ? next_word(input) : 0 };

		for (int column = 0; column < COLUMNS; column++)
			anchor.value[column] =
				choices & 16 ? next_word(input) : timeline->count * NS_PER_MS;
		add_anchor(timeline, anchor, input);
	}
	for (size_t i = 0; i < 2; i++) {
		added[i] = malloc(series_size(MOST_SAMPLES));
		REQUIRE(added[i]);
		fill_series(added[i], input, next_word(input) * 0x9e3779b97f4a7c15u >> 20);
	}
	timeline->added = added;
	size = timecorr_format_write(timeline, 2, block, NULL);
	timeline->added = NULL;
	free(added[0]);
	free(added[1]);
	/* One byte after the preamble may be wrong, under checksums that are right. */
	if (choices % 7 == 6)
		block[20 + next_word(input) % (size - 20)] ^= (uint8_t)(choices >> 8);
	timecorr_block_seal(block, size);
	return size;
}

/* What look-ups rely on. */
static void check_series(const struct series *series)
{
	for (size_t i = 0; i < series->count; i++) {
		const struct sample *sample = &series->samples[i];

		REQUIRE(sample->run_start == i ||
			(i > 0 && sample->run_start == sample[-1].run_start &&
			 sample->at[ON_TICKS] > sample[-1].at[ON_TICKS] &&
			 sample->at[ON_VALUES] > sample[-1].at[ON_VALUES]));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t stream[BLOCKS * 2 * MOST_FUZZED_SIZE];
	struct input input = { data, size };
	uint64_t choices = next_word(&input);
	size_t first = write_any_block(&input, stream);
	size_t both = first + write_any_block(&input, stream + first), clocks;
	struct timecorr_timeline *loaded;
	struct series *thinned;

	if (timecorr_timeline_load(&loaded, stream, first) < 0)
		return 0;
	clocks = loaded->added_count;
	if (timecorr_timeline_append(loaded, stream, both) < 0)
		REQUIRE(loaded->added_count == clocks);
	thinned = malloc(series_size(24));
	REQUIRE(thinned);
	for (size_t i = 0; i < loaded->added_count; i++) {
		struct series *series = loaded->added[i];
		struct limits limits = timecorr_limits_of(loaded, series);

		check_series(series);
		timecorr_series_thin(&limits, thinned, series, 24);
		check_series(thinned);
		if (choices & 0x100) {
			memcpy(series->samples, thinned->samples,
			       thinned->count * sizeof(*series->samples));
			series->count = thinned->count;
			series->dropped = thinned->dropped;
		}
	}
	free(thinned);
	check_timeline(loaded, (uint8_t)choices);
	return 0;
}
