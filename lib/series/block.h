/* The added clocks of a saved block, which follow its anchors. docs/format.md has the layout. */
#ifndef TIMECORR_SERIES_BLOCK_H
#define TIMECORR_SERIES_BLOCK_H

#include "series/series.h"

/* A block has room for this many beside its anchors. */
#define MOST_SAVED_SAMPLES 14336

/*
 * Adds a timeline's first `clocks` to an unsealed block of `size` bytes, and returns its new size.
 * `scratch` has room for MOST_SAVED_SAMPLES.
 */
size_t timecorr_added_write(const struct timecorr_timeline *timeline, size_t clocks, uint8_t *block,
			    size_t size, struct timecorr_series *scratch);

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

#endif
