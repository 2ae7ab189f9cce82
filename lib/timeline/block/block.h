/* Saved blocks. Only this folder knows how they are encoded. */
#ifndef TIMECORR_TIMELINE_BLOCK_H
#define TIMECORR_TIMELINE_BLOCK_H

#include <string.h>

#include "timeline/grow/grow.h"
#include "timeline/lookup/cache.h"

/* One description of a layout serves both reading and writing. */
struct codec {
	const uint8_t *in;
	uint8_t *out; /* NULL while reading */
	size_t at;
};

/* It turns a number in this machine's order into a little-endian one, and back. */
static inline uint64_t little_endian(uint64_t value)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? value : __builtin_bswap64(value);
}

static inline uint64_t codec_number(struct codec *codec, size_t bytes, uint64_t written)
{
	uint64_t little = codec->out ? little_endian(written) : 0;

	if (codec->out)
		memcpy(codec->out + codec->at, &little, bytes);
	else if (codec->in)
		memcpy(&little, codec->in + codec->at, bytes);
	codec->at += bytes;
	return codec->out ? written : little_endian(little);
}

static inline void codec_word(struct codec *codec, uint32_t *value)
{
	*value = (uint32_t)codec_number(codec, sizeof(*value), *value);
}

static inline void codec_longs(struct codec *codec, uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = codec_number(codec, sizeof(*values), values[i]);
}

/* crc.c */

/* The CRC-32 of zlib, PNG and Ethernet. */
uint32_t timecorr_crc32(const uint8_t *bytes, size_t size);

/* format.c: the saved block, which docs/format.md describes byte by byte. */

#define SAVED_ANCHOR_SIZE 136
#define CHECKSUM_SIZE 4
/* The added clocks take no more than this, which keeps a block under 1 MiB. */
#define MOST_ADDED_SIZE ((size_t)479 * 1024)

size_t timecorr_format_size(size_t anchors);

/* Writing is signal-safe. `whole` says whether the block starts where the timeline does. */
void timecorr_format_write_header(const struct timecorr_timeline *timeline, uint8_t *block,
				  size_t anchors, bool whole);
void timecorr_format_write_anchor(uint8_t *block, size_t place, const struct anchor *anchor,
				  const uint64_t interpolation_error[CURVES]);

/* Writes the header and the anchors into room for them all, and returns the block's size. */
size_t timecorr_format_write(const struct timecorr_timeline *timeline, uint8_t *block);

/*
 * These give the place after a block's anchors, where its added clocks lie. The first notes their
 * number in an unsealed block. The second is for a block that has been read, and finds their end.
 */
struct codec timecorr_format_write_added(uint8_t *block, size_t size, size_t clocks);
struct codec timecorr_format_read_added(const uint8_t *block, size_t *end, size_t *clocks);

/* Adds the preamble and the last checksum, which needs no lock. */
void timecorr_format_seal(uint8_t *block, size_t size);

/*
 * Checks the block at the start of `room` bytes against its checksums, and finds its size. It
 * returns TIMECORR_ESTIMATED if the block is cut short. Errors here and below are those of
 * timecorr_timeline_load().
 */
int timecorr_format_check(const uint8_t *block, size_t room, size_t *size);

/* Replaces the anchors of a timeline on the heap with those of a block that has been checked. */
int timecorr_format_read(struct timecorr_timeline *timeline, const uint8_t *block, size_t size);

/* samples.c: the added clocks of a saved block, which follow its anchors. docs/format.md has the
 * layout. */

/* A block has room for this many beside its anchors. */
#define MOST_SAVED_SAMPLES 14336

/*
 * Adds a timeline's first `clocks` to an unsealed block of `size` bytes, and returns its new size.
 * `scratch` has room for MOST_SAVED_SAMPLES.
 */
size_t timecorr_added_write(const struct timecorr_timeline *timeline, size_t clocks, uint8_t *block,
			    size_t size, struct series *scratch);

/* As timecorr_drain_write(), with the new samples too. Signal-safe. */
int timecorr_added_drain(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size);

/*
 * Checks the added clocks in `size` bytes of blocks that timecorr_format_read() has accepted, and
 * makes room for them in a loaded timeline. Errors are those of timecorr_timeline_append().
 */
int timecorr_added_reserve(struct timecorr_timeline *timeline, const uint8_t *blocks, size_t size);

/* Takes them in, once the timeline has the blocks' anchors. */
void timecorr_added_merge(struct timecorr_timeline *timeline, const uint8_t *blocks, size_t size);

void timecorr_added_release(struct timecorr_timeline *timeline);

/* cover.c: what one interval, whose errors are known, proves of another that lies in it. */

/* An interval of a block, or of the timeline as it was before an anchor split it. */
struct known {
	const struct anchor *a;
	const struct entry *end;
	bool has_perf;
};

static inline bool same_anchor(const struct anchor *a, const struct anchor *b)
{
	return a->value[TICKS] == b->value[TICKS] && a->value[RAW] == b->value[RAW] &&
	       a->value[MONO] == b->value[MONO];
}

/* The perf values on which an entry's error rests have moved by `shift`. It may be NULL. */
static inline void widen_perf(struct entry *entry, uint64_t shift)
{
	if (entry)
		entry->interpolation_error[PERF] =
			add_capped(entry->interpolation_error[PERF], shift);
}

/* Lets a known interval bound the one from `a` to `entry`, which lies in it. `next` may be NULL. */
void timecorr_cover(const struct known *known, const struct anchor *a, struct entry *entry,
		    struct entry *next);

/* Takes the perf value of another copy of an entry's anchor, if that is better. */
void timecorr_cover_copy_perf(const struct anchor *copy, struct entry *entry, struct entry *next);

/* These estimate the perf clock for an anchor without it: in an interval, or from one anchor. */
void timecorr_cover_interpolate_perf(const struct known *known, struct anchor *anchor);
void timecorr_cover_extrapolate_perf(const struct anchor *known, struct anchor *anchor);

/* merge.c: merging blocks into a loaded timeline. Nothing here fails: the caller has reserved the
 * room. */

/*
 * While blocks are merged, `order` is a gap buffer, so that an anchor goes in without moving the
 * rest:
 *
 *   order: [0 ... count - 1] [the gap] [next ... end - 1]
 *
 * The timeline counts only the anchors before the gap.
 */
struct merge {
	struct timecorr_timeline *timeline;
	size_t next, end;
	uint64_t first_changed_ns, last_changed_ns; /* on the raw clock */
	size_t old_count;
};

/* Opens the gap, at the end, for up to `anchors` new ones. */
struct merge timecorr_merge_begin(struct timecorr_timeline *timeline, size_t anchors);
void timecorr_merge_block(struct merge *merge, const struct timecorr_timeline *block);
void timecorr_merge_end(struct merge *merge);

/* drain.c; all of it is signal-safe. */

/* Revises the intervals whose errors have changed since they were drained. */
void timecorr_drain_review(struct timecorr_timeline *timeline);

/*
 * As timecorr_timeline_drain(), but it takes no anchor and leaves the block unsealed, with
 * `reserved` bytes of the room unused.
 */
int timecorr_drain_write(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size, size_t reserved);

/* origin.c */

/* Whether a timeline's boot id could be read. */
bool timecorr_knows_boot(const struct timecorr_info *info);

/* Returns 1 if a block starts with an anchor of `other`, 0 if it may join it, or -EXDEV. */
int timecorr_compare_origin(const struct timecorr_timeline *other,
			    const struct timecorr_timeline *block);

/* append.c */

/* As timecorr_timeline_append(), for arguments that have been checked. */
int timecorr_append_blocks(struct timecorr_timeline *timeline, const uint8_t *data, size_t size);

#endif
