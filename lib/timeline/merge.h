/* Merging blocks into a loaded timeline. Nothing here fails: the caller has reserved the room. */
#ifndef TIMECORR_TIMELINE_MERGE_H
#define TIMECORR_TIMELINE_MERGE_H

#include "timeline/cover.h"

/*
 * While blocks are merged, `order` is a gap buffer, so that an anchor goes in without moving the
 * rest:
 *
 *   order: [0 ... count - 1] [the gap] [next ... end - 1]
 *
 * The timeline counts only the anchors before the gap.
 */
struct timecorr_merge {
	struct timecorr_timeline *timeline;
	size_t next, end;
	uint64_t first_changed_ns, last_changed_ns; /* on the raw clock */
	size_t old_count;
};

/* Opens the gap, at the end, for up to `anchors` new ones. */
struct timecorr_merge timecorr_merge_begin(struct timecorr_timeline *timeline, size_t anchors);
void timecorr_merge_block(struct timecorr_merge *merge, const struct timecorr_timeline *block);
void timecorr_merge_end(struct timecorr_merge *merge);

#endif
