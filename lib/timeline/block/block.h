/* Saved blocks, which docs/format.md describes. Only this folder knows how they are encoded. */
#ifndef TIMECORR_TIMELINE_BLOCK_H
#define TIMECORR_TIMELINE_BLOCK_H

#include <string.h>

#include "timeline/grow/grow.h"
#include "timeline/lookup/cache.h"

#define PREAMBLE_SIZE 20
#define CHECKSUM_SIZE 4
#define MOST_BLOCK_SIZE (((size_t)1 << 20) - 1)
#define MOST_BLOCK_SAMPLES 65536

/* A place in a block that is being read or written. Going past `end` touches nothing. */
struct codec {
	const uint8_t *in; /* NULL while writing */
	uint8_t *out;
	size_t at, end;
	bool unknown; /* it has read a field or a flag that only a later release understands */
};

/* Reads or writes a little-endian number, and returns it. */
static inline uint64_t codec_number(struct codec *codec, size_t bytes, uint64_t written)
{
	uint64_t read = 0;

	for (size_t i = 0; i < bytes; i++, codec->at++) {
		if (codec->at < codec->end && codec->in)
			read |= (uint64_t)codec->in[codec->at] << 8 * i;
		else if (codec->at < codec->end && codec->out)
			codec->out[codec->at] = (uint8_t)(written >> 8 * i);
	}
	return codec->in ? read : written;
}

static inline void codec_bytes(struct codec *codec, void *bytes, size_t size)
{
	for (uint8_t *byte = bytes; size > 0; size--, byte++)
		*byte = (uint8_t)codec_number(codec, 1, *byte);
}

/* crc.c: the CRC-32 of zlib, PNG and Ethernet. */
uint32_t timecorr_crc32(const uint8_t *bytes, size_t size);

/* contents.c */

/* One added clock of a block. Its samples follow those of the clock before it. */
struct saved_clock {
	struct timecorr_clock_spec spec;
	struct dropped dropped;
	uint64_t count, divisor;
};

/* What a block holds. It starts as zeroes, and serves for any number of blocks in turn. */
struct contents {
	struct timecorr_timeline timeline; /* the header and the anchors */
	size_t clock_count, sample_count, sample_capacity;
	struct saved_clock clocks[MOST_ADDED];
	struct sample *samples; /* `holes` is 1 if the block does not cover the gap before one */
};

void timecorr_contents_release(struct contents *contents);

/* The reader of each version fills the contents with these, which check what it has decoded. */
int timecorr_contents_start(struct contents *contents, uint64_t anchors, uint64_t clocks,
			    uint64_t system_flags);
int timecorr_contents_add_entry(struct contents *contents, const struct entry *entry);
int timecorr_contents_add_clock(struct contents *contents, const struct saved_clock *clock,
				const struct codec *codec);

/* Gives an array on the heap room for `count` items. It returns NULL, and keeps it, if it can't. */
void *timecorr_array_grow(void *items, size_t *capacity, size_t count, size_t item_size);

/* frame.c: what blocks of all versions share. Errors are those of timecorr_timeline_load(). */

/* Adds the preamble and the last checksum. It is signal-safe, and needs no lock. */
void timecorr_block_seal(uint8_t *block, size_t size);

/* Checks the preamble at the start of `room` bytes. `*size` is 0 unless its checksum is right. */
int timecorr_block_size(const uint8_t *block, size_t room, size_t *size);

/* The first place from `at` to `end` at which a sound preamble starts, or else `end`. */
size_t timecorr_block_search(const uint8_t *data, size_t at, size_t end);

/* Checks a block of that size, and reads it. A second read into the same contents cannot fail. */
int timecorr_block_read(struct contents *contents, const uint8_t *block, size_t size);

/* old.c: versions 1 and 2. */
int timecorr_old_read(struct contents *contents, struct codec *codec, uint64_t version);

/* format.c: version 3. Writing is signal-safe. */

#define FORMAT_VERSION 3

/* The anchors of a block so far, from which the next is forecast. */
struct trend {
	size_t count;
	struct anchor last;
	uint64_t errors[CURVES], wall_error, found_ns; /* of the last interval */
	uint64_t step_ticks;                           /* its length */
	uint64_t pace[CURVES]; /* each curve's advances, of which each counts half of the next */
};

int timecorr_format_read(struct contents *contents, struct codec *codec);

/* Starts a block with its header. `whole` says whether it starts where the timeline does. */
void timecorr_format_write_header(struct codec *codec, struct trend *trend,
				  const struct timecorr_timeline *timeline, size_t clocks,
				  bool whole);

/* Adds anchor i, with the errors of the interval from the anchor that was written last. */
void timecorr_format_write_anchor(struct codec *codec, struct trend *trend,
				  const struct timecorr_timeline *timeline, size_t i,
				  const uint64_t errors[CURVES]);

/* Adds a clock, with its samples from `first` to before `end`. The clocks follow the anchors. */
void timecorr_format_write_clock(struct codec *codec, const struct timecorr_timeline *timeline,
				 const struct series *series, const struct dropped *dropped,
				 size_t first, size_t end);

/* A saved block has this many samples at most, in equal shares for its clocks. */
#define MOST_SAVED_SAMPLES 14336

/*
 * Writes a timeline with its first `clocks`, as an unsealed block, and returns its size. `block`
 * has room for MOST_BLOCK_SIZE, and `scratch` for one clock's share of the samples.
 */
size_t timecorr_format_write(const struct timecorr_timeline *timeline, size_t clocks,
			     uint8_t *block, struct series *scratch);

/* drain.c; all of it is signal-safe. */

/* Revises the intervals whose errors have changed since they were drained. */
void timecorr_drain_review(struct timecorr_timeline *timeline);

/* As timecorr_timeline_drain(), but it takes no anchor and leaves the block unsealed. */
int timecorr_drain_write(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size);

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

/* merge.c: merging blocks into a loaded timeline. The caller has reserved the room. */

#define OCTAVES 64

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
	/*
	 * The raw time up to which the blocks so far cover: without the perf clock and with it, and
	 * with no interval longer than about 2 ns to the power of the second index.
	 */
	uint64_t covered_ns[2][OCTAVES];
};

/* Opens the gap for up to `anchors` new ones. Blocks must come in the order of their starts. */
void timecorr_merge_begin(struct merge *merge, struct timecorr_timeline *timeline, size_t anchors);
void timecorr_merge_block(struct merge *merge, const struct timecorr_timeline *block);
void timecorr_merge_end(struct merge *merge);

/* samples.c: merging the added clocks of blocks into a loaded timeline. */

/* The timeline's added clocks as they will be, once some blocks have joined it. */
struct clock_plan {
	size_t count;
	struct timecorr_clock_spec specs[MOST_ADDED];
	uint64_t divisors[MOST_ADDED];
	uint64_t samples[MOST_ADDED], all_samples;
};

/* Errors are those of timecorr_timeline_append(). Reserving also adds the new clocks. */
void timecorr_plan_start(struct clock_plan *plan, const struct timecorr_timeline *timeline);
int timecorr_plan_add(struct clock_plan *plan, const struct contents *block);
int timecorr_plan_reserve(const struct clock_plan *plan, struct timecorr_timeline *timeline);

/* Puts the samples of a planned block after the timeline's own, to wait there. */
void timecorr_samples_take(struct timecorr_timeline *timeline, const struct contents *block);

/*
 * Sorts the waiting samples in, once the timeline has their anchors. `before_break` says that a
 * counter break follows the first of those anchors. Returns how many older samples it visited.
 */
size_t timecorr_samples_sort_in(struct timecorr_timeline *timeline, const struct clock_plan *plan,
				bool before_break);

/* origin.c: whether blocks are of one counter, boot and time namespace. */

/* Whether a timeline's boot id could be read. */
bool timecorr_knows_boot(const struct timecorr_info *info);

/* What the headers of a timeline's blocks say together. */
struct origin {
	struct timecorr_info info;
	struct time_namespace time_namespace;
	uint64_t system_flags;
};

/* Adds what a block's header says to an origin, or returns -EXDEV if the two differ. */
int timecorr_origin_join(struct origin *origin, const struct timecorr_timeline *block);

/* Whether a header has the boot id and the time namespace. If not, the clocks have to agree. */
bool timecorr_origin_is_known(const struct timecorr_timeline *timeline);

/* A sound block in memory. `number` tells the order in which blocks of one start came. */
struct listed_block {
	const uint8_t *bytes;
	size_t size, number;
	uint64_t first_raw_ns, last_raw_ns;
};

struct block_list {
	struct listed_block *blocks;
	size_t count, capacity, anchors;
	bool sorted; /* by their first anchors */
};

/*
 * Returns 0 if the clocks of fresh blocks agree with a timeline's, and with those of the blocks
 * that wait to join it, or else -EXDEV or -ENOMEM. Both lists are sorted. It overwrites `read`.
 */
int timecorr_origin_compare(const struct timecorr_timeline *timeline,
			    const struct block_list *fresh, const struct block_list *waiting,
			    struct contents read[2]);

/* append.c */

/* As the public calls, for arguments that have been checked. */
int timecorr_load_blocks(struct timecorr_timeline **timeline, const uint8_t *data, size_t size);
int timecorr_append_blocks(struct timecorr_timeline *timeline, const uint8_t *data, size_t size);
void timecorr_loaded_free(struct timecorr_timeline *timeline);

/*
 * Merges the blocks that appends have put off. Call it before reading a loaded timeline. It returns
 * 0, or -EIO in a child that was forked while another thread was at it.
 */
int timecorr_append_finish(const struct timecorr_timeline *timeline);

#endif
