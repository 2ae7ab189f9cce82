/*
 * The loader, and conversion on whatever it accepts. Each input is tried as it is, as the body of a
 * block of each version, and as the anchors of a block, whole and with some bytes changed.
 */
#include <string.h>

#include "blocks.h"

unsigned long accepted;

static void try_block(const uint8_t *block, size_t size, unsigned route)
{
	struct timecorr_timeline *timeline;

	if (timecorr_timeline_load(&timeline, block, size) == 0)
		check_timeline(timeline, route);
}

/* Repairs the checksums first, so that the reader gets to the contents. */
static void try_as_version(uint8_t *block, size_t size, unsigned version, unsigned route)
{
	struct codec codec = { .out = block, .at = 8, .end = size };

	timecorr_block_seal(block, size);
	codec_number(&codec, 4, version);
	codec.at = PREAMBLE_SIZE - CHECKSUM_SIZE;
	codec_number(&codec, 4, timecorr_crc32(block, codec.at));
	codec.at = size - CHECKSUM_SIZE;
	codec_number(&codec, 4, timecorr_crc32(block, codec.at));
	try_block(block, size, route);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t block[MOST_FUZZED_SIZE];
	struct input input = { data, size };
	uint64_t choices = next_word(&input);
	struct timecorr_timeline *timeline = start_timeline(&input, choices);
	size_t length = (size_t)min_u64(PREAMBLE_SIZE + size + CHECKSUM_SIZE, sizeof(block));

	try_block(data, size, 1);
	memcpy(block + PREAMBLE_SIZE, data, length - PREAMBLE_SIZE - CHECKSUM_SIZE);
	for (unsigned version = 1; version <= FORMAT_VERSION; version++)
		try_as_version(block, length, version, (uint8_t)choices);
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
	length = write_block(timeline, block);
	try_block(block, length, (uint8_t)choices);
	for (size_t i = 0; i + 3 <= size && i < 9; i += 3)
		block[(data[i] + 256u * data[i + 1]) % length] ^= data[i + 2];
	try_as_version(block, length, FORMAT_VERSION, (uint8_t)choices);
	return 0;
}
