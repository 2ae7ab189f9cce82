#include "timeline/format.h"

#include <errno.h>
#include <string.h>

#include "math/crc.h"
#include "timeline/interpolation.h"

#define MAGIC "TIMECORR"
#define FORMAT_VERSION 1

/* The preamble keeps its layout in every version. */
#define MAGIC_SIZE 8
#define PREAMBLE_CHECKED 16
#define PREAMBLE_SIZE 20
#define HEADER_SIZE 216
#define CHECKSUM_SIZE 4

#define HAS_PERF 0x1u
#define HAS_FORGOTTEN 0x2u

/* One description of the layout serves both directions: `out` is NULL while reading. */
struct codec {
	const uint8_t *in;
	uint8_t *out;
	size_t at;
};

/* It turns a number in this machine's order into a little-endian one, and back. */
static uint64_t little_endian(uint64_t value)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? value : __builtin_bswap64(value);
}

static uint64_t number(struct codec *codec, size_t bytes, uint64_t written)
{
	uint64_t little = codec->out ? little_endian(written) : 0;

	if (codec->out)
		memcpy(codec->out + codec->at, &little, bytes);
	else if (codec->in)
		memcpy(&little, codec->in + codec->at, bytes);
	codec->at += bytes;
	return codec->out ? written : little_endian(little);
}

static void word(struct codec *codec, uint32_t *value)
{
	*value = (uint32_t)number(codec, sizeof(*value), *value);
}

static void longs(struct codec *codec, uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = number(codec, sizeof(*values), values[i]);
}

struct header {
	uint32_t count, contents, reserved;
	struct timecorr_info info;
	uint64_t forgotten_low[COLUMNS], forgotten_high[COLUMNS];
};

static void header_fields(struct codec *codec, struct header *header)
{
	struct timecorr_info *info = &header->info;

	word(codec, &header->count);
	word(codec, &info->backend);
	word(codec, &info->tick_source);
	word(codec, &info->frequency_origin);
	word(codec, &info->flags);
	longs(codec, &info->frequency_hz, 1);
	longs(codec, &info->frequency_error_ppb, 1);
	longs(codec, &info->stated_hz, 1);
	longs(codec, &info->resolution_ns, 1);
	longs(codec, &info->breaks, 1);
	for (size_t i = 0; i < sizeof(info->boot_id); i++)
		info->boot_id[i] = (uint8_t)number(codec, 1, info->boot_id[i]);
	word(codec, &header->contents);
	word(codec, &header->reserved);
	longs(codec, header->forgotten_low, COLUMNS);
	longs(codec, header->forgotten_high, COLUMNS);
}

static void entry_fields(struct codec *codec, struct timecorr_entry *entry)
{
	longs(codec, entry->anchor.value, COLUMNS);
	longs(codec, entry->anchor.error + RAW, COLUMNS - RAW);
	longs(codec, entry->interpolation_error + RAW, CURVES - RAW);
	longs(codec, &entry->anchor.flags, 1);
}

size_t timecorr_format_size(size_t anchors)
{
	return HEADER_SIZE + anchors * SAVED_ANCHOR_SIZE + CHECKSUM_SIZE;
}

void timecorr_format_write_header(const struct timecorr_timeline *timeline, uint8_t *block,
				  size_t anchors, bool whole)
{
	struct codec codec = { .at = PREAMBLE_SIZE };
	struct header header = { .count = (uint32_t)anchors, .info = timeline->info };

	if (timeline->has_perf)
		header.contents |= HAS_PERF;
	if (timeline->has_forgotten && whole) {
		header.contents |= HAS_FORGOTTEN;
		memcpy(header.forgotten_low, timeline->forgotten_low, sizeof(header.forgotten_low));
		memcpy(header.forgotten_high, timeline->forgotten_high,
		       sizeof(header.forgotten_high));
	}
	codec.out = block;
	header_fields(&codec, &header);
}

void timecorr_format_write_anchor(uint8_t *block, size_t place,
				  const struct timecorr_anchor *anchor,
				  const uint64_t interpolation_error[CURVES])
{
	struct codec codec = { .at = HEADER_SIZE + place * SAVED_ANCHOR_SIZE };
	struct timecorr_entry entry = { .anchor = *anchor };

	if (place == 0)
		entry.anchor.flags &= ~(uint64_t)(BREAKS | ANCHOR_UNCOVERED);
	else
		memcpy(entry.interpolation_error, interpolation_error,
		       sizeof(entry.interpolation_error));
	/* The saved flags make the raw clock the axis, whose own error the others then take on. */
	if (entry.anchor.flags & ANCHOR_UNCOVERED) {
		entry.anchor.flags ^= ANCHOR_UNCOVERED;
		entry.anchor.flags |= SAVED_UNCOVERED;
		for (int column = MONO; column < CURVES; column++)
			entry.interpolation_error[column] =
				add_capped(interpolation_error[column], interpolation_error[RAW]);
	}
	codec.out = block;
	entry_fields(&codec, &entry);
}

/* The errors are saved, so that a reader gets the bounds that the writer had. */
size_t timecorr_format_write(const struct timecorr_timeline *timeline, uint8_t *block)
{
	timecorr_format_write_header(timeline, block, timeline->count, true);
	for (size_t i = 0; i < timeline->count; i++) {
		uint64_t errors[CURVES] = { 0 };

		for (int column = RAW; i > 0 && column < CURVES; column++)
			errors[column] = timecorr_interpolation_error(timeline, i, column);
		timecorr_format_write_anchor(block, i, anchor_at(timeline, i), errors);
	}
	return timecorr_format_size(timeline->count);
}

void timecorr_format_seal(uint8_t *block, size_t size)
{
	struct codec codec = { .out = block };

	for (size_t i = 0; i < MAGIC_SIZE; i++)
		number(&codec, 1, (uint8_t)MAGIC[i]);
	number(&codec, sizeof(uint32_t), FORMAT_VERSION);
	number(&codec, sizeof(uint32_t), size);
	number(&codec, CHECKSUM_SIZE, timecorr_crc32(block, PREAMBLE_CHECKED));
	codec.at = size - CHECKSUM_SIZE;
	number(&codec, CHECKSUM_SIZE, timecorr_crc32(block, codec.at));
}

static uint32_t word_at(const uint8_t *block, size_t at)
{
	struct codec codec = { .in = block, .at = at };

	return (uint32_t)number(&codec, sizeof(uint32_t), 0);
}

int timecorr_format_check(const uint8_t *block, size_t room, size_t *size)
{
	size_t checked;

	if (memcmp(block, MAGIC, (size_t)min_u64(room, MAGIC_SIZE)) != 0)
		return -ENOMSG;
	if (room < PREAMBLE_SIZE)
		return TIMECORR_ESTIMATED;
	if (word_at(block, PREAMBLE_CHECKED) != timecorr_crc32(block, PREAMBLE_CHECKED))
		return -EBADMSG;
	if (word_at(block, MAGIC_SIZE) != FORMAT_VERSION)
		return word_at(block, MAGIC_SIZE) > FORMAT_VERSION ? -EPROTONOSUPPORT : -EBADMSG;
	*size = word_at(block, MAGIC_SIZE + sizeof(uint32_t));
	if (*size > timecorr_format_size(MOST_ANCHORS))
		return -EFBIG;
	if (*size < timecorr_format_size(1))
		return -EBADMSG;
	if (*size > room)
		return TIMECORR_ESTIMATED;
	checked = *size - CHECKSUM_SIZE;
	return word_at(block, checked) == timecorr_crc32(block, checked) ? 0 : -EBADMSG;
}

/* Look-ups rely on this: a column goes back only at a break of its own. */
static bool follows(const struct timecorr_timeline *timeline, const struct timecorr_anchor *next)
{
	if (next->flags & ~(uint64_t)ANCHOR_FLAGS)
		return false;
	if (timeline->count == 0)
		return !(next->flags & BREAKS);
	for (int column = 0; column < COLUMNS; column++)
		if (next->value[column] < last_anchor(timeline)->value[column] &&
		    !(next->flags & break_of(column)))
			return false;
	return true;
}

static int read_entries(struct codec *codec, struct timecorr_timeline *timeline, size_t count)
{
	while (timeline->count < count) {
		struct timecorr_entry read = { 0 }, *entry;

		entry_fields(codec, &read);
		if (!follows(timeline, &read.anchor))
			return -EBADMSG;
		if (read.anchor.flags & BREAKS && timeline->break_count == MOST_BREAKS)
			return -EFBIG;
		entry = timecorr_timeline_push(timeline, &read.anchor);
		memcpy(entry->interpolation_error, read.interpolation_error,
		       sizeof(entry->interpolation_error));
		entry->settled = true;
	}
	return 0;
}

int timecorr_format_read(struct timecorr_timeline *timeline, const uint8_t *block, size_t size)
{
	struct codec codec = { .in = block, .at = PREAMBLE_SIZE };
	struct header header = { 0 };
	int result;

	header_fields(&codec, &header);
	if (header.count > MOST_ANCHORS)
		return -EFBIG;
	if (size != timecorr_format_size(header.count) || header.info.frequency_hz == 0 ||
	    header.contents & ~(HAS_PERF | HAS_FORGOTTEN) || header.reserved != 0)
		return -EBADMSG;
	result = timecorr_timeline_reserve(timeline, header.count);
	if (result < 0)
		return result;
	timecorr_timeline_restart(timeline);
	timeline->info = header.info;
	timeline->has_perf = header.contents & HAS_PERF;
	timeline->has_forgotten = header.contents & HAS_FORGOTTEN;
	memcpy(timeline->forgotten_low, header.forgotten_low, sizeof(header.forgotten_low));
	memcpy(timeline->forgotten_high, header.forgotten_high, sizeof(header.forgotten_high));
	result = read_entries(&codec, timeline, header.count);
	for (size_t i = 0; i < timeline->count; i++)
		entry_at(timeline, i)->revision = last_anchor(timeline)->value[RAW];
	return result;
}
