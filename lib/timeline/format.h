/* The saved block, which docs/format.md describes byte by byte. */
#ifndef TIMECORR_TIMELINE_FORMAT_H
#define TIMECORR_TIMELINE_FORMAT_H

#include "timeline/codec.h"
#include "timeline/timeline.h"

#define SAVED_ANCHOR_SIZE 136
#define CHECKSUM_SIZE 4
/* The added clocks take no more than this, which keeps a block under 1 MiB. */
#define MOST_ADDED_SIZE ((size_t)479 * 1024)

size_t timecorr_format_size(size_t anchors);

/* Writing is signal-safe. `whole` says whether the block starts where the timeline does. */
void timecorr_format_write_header(const struct timecorr_timeline *timeline, uint8_t *block,
				  size_t anchors, bool whole);
void timecorr_format_write_anchor(uint8_t *block, size_t place,
				  const struct timecorr_anchor *anchor,
				  const uint64_t interpolation_error[CURVES]);

/* Writes the header and the anchors into room for them all, and returns the block's size. */
size_t timecorr_format_write(const struct timecorr_timeline *timeline, uint8_t *block);

/*
 * These give the place after a block's anchors, where its added clocks lie. The first notes their
 * number in an unsealed block. The second is for a block that has been read, and finds their end.
 */
struct timecorr_codec timecorr_format_write_added(uint8_t *block, size_t size, size_t clocks);
struct timecorr_codec timecorr_format_read_added(const uint8_t *block, size_t *end, size_t *clocks);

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

#endif
