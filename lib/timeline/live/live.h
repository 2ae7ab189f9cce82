/* The process's own timeline, and the lock on it. */
#ifndef TIMECORR_TIMELINE_LIVE_H
#define TIMECORR_TIMELINE_LIVE_H

#include "os/lock.h"
#include "timeline/block/block.h"

extern struct timecorr_timeline timecorr_live HIDDEN;

static inline bool is_live(const struct timecorr_timeline *timeline)
{
	return timeline == &timecorr_live;
}

/* What a conversion needs to know of the live timeline to use the cache without the lock. */
struct summary {
	uint64_t generation; /* of the process that last changed it */
	uint64_t cache_tag, breaks;
	uint64_t value[COLUMNS]; /* of the last anchor */
};

typedef LATCH_OF(struct summary) summary_latch;
extern summary_latch timecorr_live_summary HIDDEN;

/* live.c */

/*
 * Locks the timeline, which then has every anchor that was waiting in the queue, and at least one.
 * Hold it briefly, and call no malloc.
 */
void timecorr_live_open(struct hold *hold);

/* The same, but signal-safe: it returns false if the lock cannot be had soon. */
bool timecorr_live_open_soon(struct hold *hold);

void timecorr_live_last_anchor(struct anchor *anchor);

/* The next three need the lock. */

/* Asks the system for the boot id and the time namespace again. */
void timecorr_live_read_boot(void);

/*
 * Takes an anchor. It adds that provisionally if the last one falls short of `value` in `column`,
 * or if anything has broken since.
 */
void timecorr_live_reach(int column, uint64_t value, struct anchor *anchor);

/* Takes an anchor and adds it. */
void timecorr_live_anchor(struct anchor *anchor);

/* dating.c */

/* With the lock held: sets a sample's raw time and generation, by an anchor that was just taken. */
void timecorr_date_sample(struct sample *sample, uint64_t ticks_before, uint64_t ticks_after,
			  const struct anchor *now);

/* unbroken.c */

/* Whether the clock `from` has not gone back over `value` since the summary's anchor. */
bool timecorr_still_unbroken(const struct summary *summary, int from, uint64_t value);

/* route.c: lines of the live timeline or a loaded one. Errors are those of timecorr_convert(). */

/* Only a loaded timeline can fail, so an error leaves no lock held. */
static inline int lock_if_live(const struct timecorr_timeline *timeline, struct hold *hold)
{
	if (!is_live(timeline))
		return timecorr_append_finish(timeline);
	timecorr_live_open(hold);
	return 0;
}

static inline void unlock_if_live(const struct timecorr_timeline *timeline, struct hold *hold)
{
	if (is_live(timeline))
		timecorr_unlock(hold);
}

/* The live timeline can always try for the perf clock. */
static inline bool offers_column(const struct timecorr_timeline *timeline, int column)
{
	return is_live(timeline) ? !(timecorr_source()->refused & 1u << column)
				 : holds_clock(timeline, column);
}

/* Fails if the timeline lacks a clock of the route, or an added one has no sample. */
int timecorr_route_check(const struct route *route);

/* The line that holds a value: from the cache, or else found in an up-to-date timeline. */
int timecorr_route_line(const struct route *route, uint64_t value, struct line *line);

/*
 * Readies a route for values up to `value`. On the live timeline it takes the anchor and the
 * correlation that they call for, and returns with the lock held unless it fails. It returns
 * TIMECORR_ESTIMATED if the perf clock could not be renewed.
 */
int timecorr_route_open(const struct route *route, uint64_t value, struct hold *hold);

#endif
