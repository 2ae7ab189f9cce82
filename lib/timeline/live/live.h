/* The process's own timeline, the lock on it, and its perf clock. */
#ifndef TIMECORR_TIMELINE_LIVE_H
#define TIMECORR_TIMELINE_LIVE_H

#include "timeline/block/block.h"

extern struct timecorr_timeline timecorr_live __attribute__((visibility("hidden")));

/* How often each added clock has broken. It needs no lock. */
extern atomic_uint timecorr_added_breaks[MOST_ADDED] __attribute__((visibility("hidden")));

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
extern summary_latch timecorr_live_summary __attribute__((visibility("hidden")));

/* live.c */

/* Locks the timeline, which then has at least one anchor. Hold it briefly, and call no malloc. */
struct timecorr_timeline *timecorr_live_open(struct hold *hold);

/* The same, but signal-safe: it returns NULL if the lock cannot be had soon. */
struct timecorr_timeline *timecorr_live_open_soon(struct hold *hold);

/*
 * With the lock held: takes an anchor. It adds that provisionally if the last one falls short of
 * `value` in `column`, or if anything has broken since.
 */
void timecorr_live_reach(int column, uint64_t value, struct anchor *anchor);

/* With the lock held: takes an anchor and adds it. */
void timecorr_live_anchor(struct anchor *anchor);

/*
 * If the lock is free, adds `earlier` unless that is NULL, and takes and adds `anchor`, which may
 * be the same struct. Signal-safe.
 */
bool timecorr_live_offer(const struct anchor *earlier, struct anchor *anchor);

/*
 * With the lock held: asks the kernel whether it still trusts the counter, if that was last asked
 * over a second ago. That is slow, so stamps and cursors leave it to other calls for some time.
 */
void timecorr_live_check_trust(uint64_t raw_ns);

/* With the lock held: takes in `conv`, or else `correlation`, from just before the last anchor. */
void timecorr_live_learn_perf(const struct timecorr_tsc_conv *conv,
			      const struct correlation *correlation);

/* With the lock held: puts the next renewal off, because one has failed or is under way. */
void timecorr_live_postpone_perf(uint64_t due_raw_ns, bool failed);

/* These need no lock, and are signal-safe. */
void timecorr_live_last_anchor(struct anchor *anchor);
void timecorr_live_perf_model(struct perf_model *model);
bool timecorr_live_ever_correlated(void);

/* stamp.c; all of it is signal-safe. */

/* The reading calls count time in periods of about a millisecond, which needs no division. */
#define PERIOD_SHIFT 20
/* An anchor is due after this many periods, which comes to just under 100 ms. */
#define PERIODS_PER_ANCHOR 95u

static inline unsigned period_of(uint64_t ns)
{
	return (unsigned)(ns >> PERIOD_SHIFT);
}

/* Takes an anchor if the last is 100 ms old, and returns the periods until the next is due. */
unsigned timecorr_anchor_if_due(void);

/* Gives the line for a stamp that took the newest anchor, with no lock, if the route allows. */
bool timecorr_stamp_line(const struct route *route, uint64_t ticks, struct line *line);

/* perf_renew.c */

/*
 * Anchors the perf clock now. It returns TIMECORR_ESTIMATED if that fails but an earlier
 * correlation can be extrapolated, and the error if there is none.
 */
int timecorr_perf_renew(void);

/* Renews the perf clock if that is due at `raw_ns`, and gives the model as it then stands. */
int timecorr_perf_renew_if_due(uint64_t raw_ns, struct perf_model *model);

/* Whether this process has asked for the perf clock, and not released it since. */
bool timecorr_perf_in_use(void);
void timecorr_perf_release(void);

/* dating.c */

/* With the lock held: sets a sample's raw time and generation, by an anchor that was just taken. */
void timecorr_date_sample(struct sample *sample, uint64_t ticks_after, const struct anchor *now);

/* unbroken.c */

/* Whether the clock `from` has not gone back over `value` since the summary's anchor. */
bool timecorr_still_unbroken(const struct summary *summary, int from, uint64_t value);

/* update.c */

/* With the lock held: takes the anchor and the correlation that a route needs to reach `value`. It
 * gives the lock up if it fails, and returns TIMECORR_ESTIMATED if the perf clock could not be
 * renewed. */
int timecorr_live_update(const struct route *route, uint64_t value, struct hold *hold);

/* route.c: what conversions need of a timeline that may be the live one. Errors are
 * timecorr_convert()'s. */

static inline void lock_if_live(const struct timecorr_timeline *timeline, struct hold *hold)
{
	if (is_live(timeline))
		timecorr_live_open(hold);
}

static inline void unlock_if_live(const struct timecorr_timeline *timeline, struct hold *hold)
{
	if (is_live(timeline))
		timecorr_unlock(hold);
}

/* Fails if the timeline lacks a clock of the route. The live one can always try for perf. */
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
