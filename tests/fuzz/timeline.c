/*
 * The loader, and conversion on whatever it accepts. Each input is tried as it is, and as a block.
 */
#include "blocks.h"

unsigned long accepted;

static void try_block(const uint8_t *block, size_t size, unsigned route)
{
	struct timecorr_timeline *timeline;

	if (timecorr_timeline_load(&timeline, block, size) == 0)
		check_timeline(timeline, route);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t block[2048];
	struct input input = { data, size };
	uint64_t choices = next_word(&input);
	struct timecorr_timeline *timeline = start_timeline(&input, choices);

	try_block(data, size, 1);
	do {
		struct anchor anchor = { .flags = next_word(&input) };

		for (int column = 0; column < COLUMNS; column++) {
			anchor.value[column] = next_word(&input);
			anchor.error[column] = next_word(&input);
			if (timeline->count > 0 && !(anchor.flags & break_of(column)))
				anchor.value[column] = add_capped(
					anchor.value[column], last_anchor(timeline)->value[column]);
		}
		add_anchor(timeline, anchor, &input);
	} while (input.size > 0 && timeline->count < MOST_FUZZED);
	try_block(block, write_block(timeline, block), (uint8_t)choices);
	return 0;
}
