/* Absurd blocks under a header, an order and checksums that are right, and checks on what loads. */
#ifndef BLOCKS_H
#define BLOCKS_H

#include "target.h"
#include "timeline/block/block.h"

/* The input, which gives zeroes once it has run out. */
struct input {
	const uint8_t *data;
	size_t size;
};

uint64_t next_word(struct input *input);

/* Starts a timeline with room for MOST_FUZZED anchors. The next call reuses its memory. */
#define MOST_FUZZED 12
struct timecorr_timeline *start_timeline(struct input *input, uint64_t choices);

/* `anchor` gives the values and errors, and is changed so that the loader accepts it. */
void add_anchor(struct timecorr_timeline *timeline, struct anchor anchor, struct input *input);

#define MOST_FUZZED_SIZE 3072
/* Returns the block's size, which is at most MOST_FUZZED_SIZE. */
size_t write_block(const struct timecorr_timeline *timeline, uint8_t *block);

/* Converts around the anchors in every way, and saves and loads again. It frees the timeline. */
void check_timeline(struct timecorr_timeline *timeline, unsigned route);

#endif
