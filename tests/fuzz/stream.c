/*
 * Appending, and conversion on the result. The blocks draw their anchors from one small history, so
 * that they overlap and repeat, and the input may spoil any field of them.
 */
#include "blocks.h"

#define BLOCKS 4

unsigned long accepted;

static struct anchor any_anchor(struct input *input, uint64_t *time)
{
	uint64_t choices = next_word(input);
	struct anchor anchor = { .flags = choices & 0x100000 ? choices >> 8 : choices >> 8 & 7 };

	*time += choices % 4;
	for (int column = 0; column < COLUMNS; column++) {
		anchor.value[column] = *time * NS_PER_MS;
		anchor.error[column] = 30;
	}
	for (choices >>= 24; choices & 1; choices >>= 5)
		(choices & 2 ? anchor.value : anchor.error)[(choices >> 2 & 7) % COLUMNS] +=
			next_word(input);
	return anchor;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t stream[BLOCKS * MOST_FUZZED_SIZE];
	struct input input = { data, size };
	uint64_t choices = next_word(&input);
	struct timecorr_timeline *loaded;
	size_t starts[BLOCKS + 1] = { 0 };

	for (size_t i = 0; i < BLOCKS; i++) {
		uint64_t own = next_word(&input), time = 1 + (own >> 4) % 8;
		struct timecorr_timeline *block =
			start_timeline(&input, (own & 0x300) | (choices & 0x400));

		if (block->info.frequency_hz == 0 || own & 0x800)
			block->info.frequency_hz = NS_PER_S;
		while (block->count <= own % 6)
			add_anchor(block, any_anchor(&input, &time), &input);
		starts[i + 1] = starts[i] + write_block(block, stream + starts[i]);
	}
	REQUIRE(timecorr_timeline_load(&loaded, stream, starts[1]) == 0);
	timecorr_timeline_append(loaded, data, size);
	for (size_t first = 0, end = 1; end <= BLOCKS; end++) {
		size_t count = loaded->count;

		if (end < BLOCKS && choices >> (12 + end) & 1)
			continue;
		if (timecorr_timeline_append(loaded, stream + starts[first],
					     starts[end] - starts[first]) < 0)
			REQUIRE(loaded->count == count);
		first = end;
	}
	check_timeline(loaded, (uint8_t)choices);
	return 0;
}
