/* Taking the live timeline's lock, and with it the anchors that wait in the queue. */
#include "timeline/live/live.h"

/* The lock is given up after this many anchors, which take about a quarter of a millisecond. */
#define ANCHORS_PER_HOLD 48
/* While stamps convert with no lock, the kernel is asked about the counter once in this many. */
#define ANCHORS_PER_TRUST_CHECK 256

/* With the lock just taken. It returns whether the queue is now empty. */
static bool pull_some(void)
{
	const struct source *source = timecorr_source();
	struct thinned thinned;
	struct queued queued;

	timecorr_live_prepare();
	/* The answer comes first, so that it covers every anchor that is waiting. */
	timecorr_source_check(source, read_clock(RAW), TRUST_CHECK_NS);
	for (int i = 0; i < ANCHORS_PER_HOLD; i++) {
		if (!timecorr_queue_take(&queued, &thinned)) {
			timecorr_live_follow_fork();
			return true;
		}
		timecorr_live_take(&queued, &thinned);
	}
	return false;
}

/* First use must not run under the lock. */
struct timecorr_timeline *timecorr_live_open(struct hold *hold)
{
	timecorr_source();
	timecorr_process_watch_forks();
	for (;; timecorr_unlock(hold)) {
		timecorr_lock(hold, process_lock());
		if (pull_some())
			return &timecorr_live;
	}
}

struct timecorr_timeline *timecorr_live_open_soon(struct hold *hold)
{
	timecorr_source();
	for (; timecorr_lock_soon(hold, process_lock()); timecorr_unlock(hold))
		if (pull_some())
			return &timecorr_live;
	return NULL;
}

RARE_PATH bool timecorr_stamp_line(const struct route *route, uint64_t ticks, struct line *line)
{
	const struct source *source = timecorr_source();
	struct queued queued;
	struct anchor *anchor = &queued.anchor;
	unsigned number;

	if (route->from != TICKS || route->to == TICKS || route->to == PERF || route->to >= COLUMNS)
		return false;
	number = timecorr_queue_peek(&queued);
	if (number == 0 || anchor->value[TICKS] != ticks || queued.generation != stamp_generation())
		return false;
	if (timecorr_bracket_slow_since() || number % ANCHORS_PER_TRUST_CHECK == 0) {
		timecorr_source_recheck(source);
		timecorr_source_qualify(source, anchor);
	}
	*line = (struct line){ ticks, ticks, .start.high = anchor->value[route->to],
			       .error_ns = anchor_bound(route, anchor, source->resolution_ns) };
	return !(anchor->flags & ANCHOR_DISTRUSTED) && anchor->error[route->to] != REFUSED;
}
