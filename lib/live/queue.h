/* Anchors on their way to the timeline, which only the holder of its lock may change. Signal-safe.
 */
#ifndef TIMECORR_LIVE_QUEUE_H
#define TIMECORR_LIVE_QUEUE_H

#include "os/latch.h"
#include "os/os.h"
#include "timeline/anchor.h"

struct timecorr_queued {
	struct timecorr_anchor anchor;
	unsigned generation; /* of the process that took it */
};

/* It fails if the queue is full. */
bool timecorr_queue_push(const struct timecorr_queued *queued);

/* With the lock held: hands over the anchors that are waiting, oldest first. */
void timecorr_queue_empty(void (*take)(const struct timecorr_queued *queued));

/*
 * A copy of the newest anchor lets a cursor do without the lock. Either call does nothing while
 * another thread is writing it, and a child of fork has none.
 */
void timecorr_newest_write(const struct timecorr_anchor *anchor);
bool timecorr_newest_read(struct timecorr_anchor *anchor);

#endif
