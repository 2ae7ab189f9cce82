/* The saved block, which docs/format.md describes byte by byte. */
#ifndef TIMECORR_TIMELINE_FORMAT_H
#define TIMECORR_TIMELINE_FORMAT_H

#include "timeline/timeline.h"

size_t timecorr_format_size(size_t anchors);

/* Writes the header and the anchors into room for them all, and returns the block's size. */
size_t timecorr_format_write(const struct timecorr_timeline *timeline, uint8_t *block);

/* Adds the preamble and the last checksum, which needs no lock. */
void timecorr_format_seal(uint8_t *block, size_t size);

/* Makes a timeline that is one allocation. Errors are those of timecorr_timeline_load(). */
int timecorr_format_read(struct timecorr_timeline **timeline, const uint8_t *block, size_t size);

#endif
