#include "blocks.h"

#include <string.h>

#include "timeline/history/series.h"

#define PROBES 96

uint64_t next_word(struct input *input)
{
	size_t taken = input->size < 8 ? input->size : 8;
	uint64_t word = 0;

	memcpy(&word, input->data, taken);
	input->data += taken;
	input->size -= taken;
	return word;
}

struct timecorr_timeline *start_timeline(struct input *input, uint64_t choices)
{
	static struct entry entries[MOST_FUZZED];
	static uint32_t order[MOST_FUZZED], breaks[MOST_FUZZED];
	static struct timecorr_timeline timeline;

	timeline = (struct timecorr_timeline){ .entries = entries,
					       .order = order,
					       .breaks = breaks,
					       .has_perf = choices & 0x100,
					       .has_forgotten = choices & 0x200 };
	timeline.info.tick_source = choices >> 10 & 1;
	timeline.info.frequency_hz = next_word(input);
	timeline.info.resolution_ns = next_word(input);
	for (int column = 0; timeline.has_forgotten && column < COLUMNS; column++) {
		timeline.forgotten_low[column] = next_word(input);
		timeline.forgotten_high[column] = next_word(input);
	}
	return &timeline;
}

void add_anchor(struct timecorr_timeline *timeline, struct anchor anchor, struct input *input)
{
	struct entry *entry;

	anchor.flags &=
		timeline->count > 0 ? ANCHOR_FLAGS : ANCHOR_FLAGS & ~(BREAKS | ANCHOR_UNCOVERED);
	for (int column = 0; timeline->count > 0 && column < COLUMNS; column++)
		if (!(anchor.flags & break_of(column)))
			anchor.value[column] =
				max_u64(anchor.value[column], last_anchor(timeline)->value[column]);
	entry = timecorr_timeline_push(timeline, &anchor);
	for (int column = RAW; column < CURVES; column++)
		entry->interpolation_error[column] = next_word(input);
	entry->settled = true;
}

size_t write_block(const struct timecorr_timeline *timeline, uint8_t *block)
{
	size_t size = timecorr_format_write(timeline, 0, block, NULL);

	timecorr_block_seal(block, size);
	return size;
}

/* Arrays go through the table and the vector path, and must agree with single values. */
static void convert_around(const struct timecorr_timeline *timeline, int from, int to)
{
	uint64_t values[PROBES], results[PROBES], largest = 0, error_ns = 0, single = 0, own = 0;
	const struct series *series = series_at(timeline, from);
	int status;

	for (size_t i = 0; i < PROBES; i++) {
		values[i] = i % 24 < 20 ? i % 24 - 4 : UINT64_C(1) << i % 64;
		if (!series)
			values[i] += anchor_at(timeline, i / 24 % timeline->count)->value[from];
		else if (series->count > 0)
			values[i] += series->samples[i / 12 % series->count].at[ON_VALUES];
	}
	status = timecorr_convert_array(timeline, clock_at(from), values, PROBES, clock_at(to),
					results, &error_ns);
	for (size_t i = 0; status >= 0 && i < PROBES; i++) {
		REQUIRE(timecorr_convert(timeline, clock_at(from), values[i], clock_at(to), &single,
					 &own) >= 0);
		REQUIRE(single == results[i]);
		largest = max_u64(largest, own);
	}
	REQUIRE(largest == error_ns);
}

void check_timeline(struct timecorr_timeline *timeline, unsigned route)
{
	struct timecorr_info info;
	size_t breaks = 0, size;
	void *saved;

	accepted++;
	for (size_t i = 0; i < timeline->count; i++)
		if (anchor_at(timeline, i)->flags & BREAKS)
			REQUIRE(breaks < timeline->break_count && timeline->breaks[breaks++] == i);
	REQUIRE(breaks == timeline->break_count);
	REQUIRE(timecorr_timeline_info(timeline, &info, sizeof(info)) == 0);
	convert_around(timeline, (int)(route % COLUMNS), (int)(route / COLUMNS % COLUMNS));
	if (timeline->added_count > 0) {
		int added = COLUMNS + (int)(route / 64 % timeline->added_count);
		int other = (int)(route % (COLUMNS + timeline->added_count));

		convert_around(timeline, route & 32 ? added : other, route & 32 ? other : added);
	}
	REQUIRE(timecorr_timeline_save(timeline, &saved, &size) == 0);
	timecorr_timeline_free(timeline);
	REQUIRE(timecorr_timeline_load(&timeline, saved, size) == 0);
	timecorr_timeline_free(timeline);
	free(saved);
}
