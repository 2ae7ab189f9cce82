#include "timeline/block/block.h"

#include <errno.h>
#include <string.h>

#define MAGIC "TIMECORR"
#define LATEST_VERSION 2

/* The preamble keeps its layout in every version. */
#define MAGIC_SIZE 8
#define VERSION_AT 8
#define SIZE_AT 12
#define PREAMBLE_CHECKED 16
#define PREAMBLE_SIZE 20
#define HEADER_SIZE 216
/* Version 1 has zeroes here: two bytes that count the added clocks, and two of flags. */
#define ADDED_CLOCKS_AT 100
#define LATER_FLAGS_SHIFT 16
/* Those flags are an anchor's SYSTEM_FLAGS, times this. */
#define SYSTEM_FLAGS_FACTOR ((1u << LATER_FLAGS_SHIFT) / ANCHOR_WALL_SLEWED)

#define HAS_PERF 0x1u
#define HAS_FORGOTTEN 0x2u

struct header {
	uint32_t count, contents, since_version_2;
	struct timecorr_info info;
	uint64_t forgotten_low[COLUMNS], forgotten_high[COLUMNS];
};

static void header_fields(struct codec *codec, struct header *header)
{
	struct timecorr_info *info = &header->info;

	codec_word(codec, &header->count);
	codec_word(codec, &info->backend);
	codec_word(codec, &info->tick_source);
	codec_word(codec, &info->frequency_origin);
	codec_word(codec, &info->flags);
	codec_longs(codec, &info->frequency_hz, 1);
	codec_longs(codec, &info->frequency_error_ppb, 1);
	codec_longs(codec, &info->stated_hz, 1);
	codec_longs(codec, &info->resolution_ns, 1);
	codec_longs(codec, &info->breaks, 1);
	for (size_t i = 0; i < sizeof(info->boot_id); i++)
		info->boot_id[i] = (uint8_t)codec_number(codec, 1, info->boot_id[i]);
	codec_word(codec, &header->contents);
	codec_word(codec, &header->since_version_2);
	codec_longs(codec, header->forgotten_low, COLUMNS);
	codec_longs(codec, header->forgotten_high, COLUMNS);
}

static void entry_fields(struct codec *codec, struct entry *entry)
{
	codec_longs(codec, entry->anchor.value, COLUMNS);
	codec_longs(codec, entry->anchor.error + RAW, COLUMNS - RAW);
	codec_longs(codec, entry->interpolation_error + RAW, CURVES - RAW);
	codec_longs(codec, &entry->anchor.flags, 1);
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

	header.since_version_2 =
		(uint32_t)(last_anchor(timeline)->flags & SYSTEM_FLAGS) * SYSTEM_FLAGS_FACTOR;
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

void timecorr_format_write_anchor(uint8_t *block, size_t place, const struct anchor *anchor,
				  const uint64_t interpolation_error[CURVES])
{
	struct codec codec = { .at = HEADER_SIZE + place * SAVED_ANCHOR_SIZE };
	struct entry entry = { .anchor = *anchor };

	entry.anchor.flags &= ~(uint64_t)SYSTEM_FLAGS;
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

static uint32_t word_at(const uint8_t *block, size_t at)
{
	struct codec codec = { .in = block, .at = at };

	return (uint32_t)codec_number(&codec, sizeof(uint32_t), 0);
}

struct codec timecorr_format_write_added(uint8_t *block, size_t size, size_t clocks)
{
	struct codec codec = { .at = ADDED_CLOCKS_AT };

	codec.out = block;
	codec_number(&codec, sizeof(uint16_t), clocks);
	codec.at = size - CHECKSUM_SIZE;
	return codec;
}

struct codec timecorr_format_read_added(const uint8_t *block, size_t *end, size_t *clocks)
{
	*end = word_at(block, SIZE_AT) - CHECKSUM_SIZE;
	*clocks = word_at(block, ADDED_CLOCKS_AT) & UINT16_MAX;
	return (struct codec){ .in = block,
			       .at = timecorr_format_size(word_at(block, PREAMBLE_SIZE)) -
				     CHECKSUM_SIZE };
}

/* A block has the earliest version that can say what it holds. */
void timecorr_format_seal(uint8_t *block, size_t size)
{
	struct codec codec = { .out = block };

	for (size_t i = 0; i < MAGIC_SIZE; i++)
		codec_number(&codec, 1, (uint8_t)MAGIC[i]);
	codec_number(&codec, sizeof(uint32_t), word_at(block, ADDED_CLOCKS_AT) == 0 ? 1 : 2);
	codec_number(&codec, sizeof(uint32_t), size);
	codec_number(&codec, CHECKSUM_SIZE, timecorr_crc32(block, PREAMBLE_CHECKED));
	codec.at = size - CHECKSUM_SIZE;
	codec_number(&codec, CHECKSUM_SIZE, timecorr_crc32(block, codec.at));
}

int timecorr_format_check(const uint8_t *block, size_t room, size_t *size)
{
	uint32_t version;
	size_t checked;

	if (memcmp(block, MAGIC, (size_t)min_u64(room, MAGIC_SIZE)) != 0)
		return -ENOMSG;
	if (room < PREAMBLE_SIZE)
		return TIMECORR_ESTIMATED;
	if (word_at(block, PREAMBLE_CHECKED) != timecorr_crc32(block, PREAMBLE_CHECKED))
		return -EBADMSG;
	version = word_at(block, VERSION_AT);
	if (version == 0 || version > LATEST_VERSION)
		return version == 0 ? -EBADMSG : -EPROTONOSUPPORT;
	*size = word_at(block, SIZE_AT);
	if (*size > timecorr_format_size(MOST_ANCHORS) + (version == 1 ? 0 : MOST_ADDED_SIZE))
		return -EFBIG;
	if (*size < timecorr_format_size(1))
		return -EBADMSG;
	if (*size > room)
		return TIMECORR_ESTIMATED;
	checked = *size - CHECKSUM_SIZE;
	return word_at(block, checked) == timecorr_crc32(block, checked) ? 0 : -EBADMSG;
}

/* Look-ups rely on this: a column goes back only at a break of its own. */
static bool follows(const struct timecorr_timeline *timeline, const struct anchor *next)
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

static int read_entries(struct codec *codec, struct timecorr_timeline *timeline, size_t count,
			uint64_t system_flags)
{
	while (timeline->count < count) {
		struct entry read = { 0 }, *entry;

		entry_fields(codec, &read);
		if (!follows(timeline, &read.anchor))
			return -EBADMSG;
		if (read.anchor.flags & BREAKS && timeline->break_count == MOST_BREAKS)
			return -EFBIG;
		read.anchor.flags |= system_flags;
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
	uint64_t system_flags;
	int result;

	header_fields(&codec, &header);
	if (header.count > MOST_ANCHORS)
		return -EFBIG;
	if (word_at(block, VERSION_AT) == 1 &&
	    (size != timecorr_format_size(header.count) || header.since_version_2 != 0))
		return -EBADMSG;
	system_flags = (header.since_version_2 >> LATER_FLAGS_SHIFT) * ANCHOR_WALL_SLEWED;
	if (system_flags & ANCHOR_WALL_SLEWED ? system_flags & ANCHOR_RAW_STEERED
					      : system_flags > ANCHOR_RAW_STEERED)
		return -EPROTONOSUPPORT;
	if (header.count == 0 || size < timecorr_format_size(header.count) ||
	    header.info.frequency_hz == 0 || header.contents & ~(HAS_PERF | HAS_FORGOTTEN) ||
	    (system_flags && header.contents & HAS_PERF))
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
	result = read_entries(&codec, timeline, header.count, system_flags);
	for (size_t i = 0; i < timeline->count; i++)
		entry_at(timeline, i)->revision = last_anchor(timeline)->value[RAW];
	return result;
}
