/* What blocks of all versions share: the preamble and the checksums. */
#include "timeline/block/block.h"

#define MAGIC "TIMECORR"
#define MAGIC_SIZE 8
#define VERSION_AT 8
#define SIZE_AT 12

static uint32_t word_at(const uint8_t *block, size_t at)
{
	return (uint32_t)codec_number(&(struct codec){ .in = block + at, .end = 4 }, 4, 0);
}

static bool ends_in_checksum(const uint8_t *bytes, size_t size)
{
	return word_at(bytes, size - CHECKSUM_SIZE) == timecorr_crc32(bytes, size - CHECKSUM_SIZE);
}

void timecorr_block_seal(uint8_t *block, size_t size)
{
	struct codec codec = { .out = block, .end = size };

	codec_bytes(&codec, (char[]){ MAGIC }, MAGIC_SIZE);
	codec_number(&codec, sizeof(uint32_t), FORMAT_VERSION);
	codec_number(&codec, sizeof(uint32_t), size);
	codec_number(&codec, CHECKSUM_SIZE, timecorr_crc32(block, codec.at));
	codec.at = size - CHECKSUM_SIZE;
	codec_number(&codec, CHECKSUM_SIZE, timecorr_crc32(block, codec.at));
}

int timecorr_block_size(const uint8_t *block, size_t room, size_t *size)
{
	*size = 0;
	if (memcmp(block, MAGIC, (size_t)min_u64(room, MAGIC_SIZE)) != 0)
		return -ENOMSG;
	if (room < PREAMBLE_SIZE || !ends_in_checksum(block, PREAMBLE_SIZE))
		return -EBADMSG;
	*size = (size_t)max_u64(word_at(block, SIZE_AT), 1);
	if (word_at(block, VERSION_AT) > FORMAT_VERSION)
		return -EPROTONOSUPPORT;
	if (*size > MOST_BLOCK_SIZE)
		return -EFBIG;
	if (word_at(block, VERSION_AT) == 0 || *size < PREAMBLE_SIZE + CHECKSUM_SIZE)
		return -EBADMSG;
	return *size <= room ? 0 : -EBADMSG;
}

size_t timecorr_block_search(const uint8_t *data, size_t at, size_t end)
{
	for (; at + PREAMBLE_SIZE <= end; at++) {
		const uint8_t *found = memchr(data + at, MAGIC[0], end - at);
		size_t size;

		if (!found)
			break;
		at = (size_t)(found - data);
		timecorr_block_size(found, end - at, &size);
		if (size > 0)
			return at;
	}
	return end;
}

int timecorr_block_read(struct contents *contents, const uint8_t *block, size_t size)
{
	struct codec codec = { .in = block, .at = PREAMBLE_SIZE, .end = size - CHECKSUM_SIZE };
	uint32_t version = word_at(block, VERSION_AT);
	int result;

	if (!ends_in_checksum(block, size))
		return -EBADMSG;
	timecorr_timeline_restart(&contents->timeline);
	contents->clock_count = contents->sample_count = 0;
	result = version == FORMAT_VERSION ? timecorr_format_read(contents, &codec)
					   : timecorr_old_read(contents, &codec, version);
	if (codec.unknown)
		return -EPROTONOSUPPORT;
	return result == 0 && codec.at != codec.end ? -EBADMSG : result;
}
