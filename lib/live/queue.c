/*
 * The anchors that reading calls take ten times a second. They wait in a small queue for whoever
 * next locks the timeline, so that taking one costs no lock and no system call.
 */
#include "live/live.h"
#include "source/source.h"

/* One bit of a word stands for each place. */
#define PLACES 32

static struct {
	atomic_uint taken, ready;
	struct timecorr_queued places[PLACES];
} queue;

/* Places are taken from the lowest up, and freed together, so they are in the order of time. */
static bool enqueue(const struct timecorr_source *source, unsigned generation)
{
	unsigned taken = atomic_load(&queue.taken), place;

	do {
		if (taken == UINT32_MAX)
			return false;
		place = (unsigned)__builtin_ctz(~taken);
	} while (!atomic_compare_exchange_weak(&queue.taken, &taken, taken | 1u << place));
	queue.places[place].generation = generation;
	timecorr_source_anchor(source, &queue.places[place].anchor);
	/* A handler that forked meanwhile has left an anchor that may be of neither process. */
	if (timecorr_fork_generation() == generation)
		atomic_fetch_or(&queue.ready, 1u << place);
	else
		atomic_fetch_and(&queue.taken, ~(1u << place));
	return true;
}

void timecorr_queue_empty(void (*take)(const struct timecorr_queued *queued))
{
	unsigned ready = atomic_load(&queue.ready) ? atomic_exchange(&queue.ready, 0) : 0;

	for (unsigned left = ready; left != 0; left &= left - 1)
		take(&queue.places[__builtin_ctz(left)]);
	if (ready)
		atomic_fetch_and(&queue.taken, ~ready);
}

RARE_PATH unsigned timecorr_anchor_if_due(uint64_t raw_ns)
{
	unsigned generation = timecorr_fork_generation(), period = period_of(raw_ns);
	unsigned last = atomic_load(&timecorr_unshared.anchored_period);

	if (period - last < PERIODS_PER_ANCHOR)
		return PERIODS_PER_ANCHOR - (period - last);
	/* One period back is a thread that read the clock just before another took an anchor. */
	if (last - period != 1 &&
	    atomic_compare_exchange_strong(&timecorr_unshared.anchored_period, &last, period) &&
	    !enqueue(timecorr_source(), generation))
		timecorr_live_offer(NULL);
	return PERIODS_PER_ANCHOR;
}
