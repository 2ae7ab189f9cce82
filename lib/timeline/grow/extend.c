/* Adding the newest anchor. */
#include "timeline/grow/grow.h"

/* A provisional anchor gives way only while its interval stays within this. */
#define PROVISIONAL_NS (50 * NS_PER_MS)

static bool indistinct(const struct anchor *last, const struct anchor *next)
{
	return advance(last, next, TICKS) == 0 || advance(last, next, RAW) == 0 ||
	       advance(last, next, MONO) == 0;
}

/* Whether the last anchor is provisional, and tells nothing that the next one does not. */
static bool last_gives_way(const struct timecorr_timeline *timeline, const struct anchor *next)
{
	const struct anchor *last = last_anchor(timeline), *a;
	uint64_t length_ns;
	size_t far;

	if (!timeline->provisional ||
	    (last->flags & ~(uint64_t)ANCHOR_PERF_MEASURED) != next->flags ||
	    last->value[RAW] == timeline->correlated_raw_ns)
		return false;
	a = anchor_at(timeline, timeline->count - 2);
	length_ns = advance(a, next, RAW);
	if (length_ns > PROVISIONAL_NS || timecorr_breaks_between(timeline, a, next, false))
		return false;
	/* An interval much longer than the span before it would get a loose bound. */
	far = timecorr_span_end(timeline, timeline->count - 2, EARLIER, length_ns, TICKS);
	if (length_ns > 2 * advance(anchor_at(timeline, far), a, RAW))
		return false;
	for (int column = RAW; column <= MONO; column++)
		if (timecorr_deviation(a, last, next, axis_of(next), column) >
		    last->error[column] + max_u64(a->error[column], next->error[column]))
			return false;
	return true;
}

/* Completes the next anchor from the last, and makes room for it. */
static void prepare_for(struct timecorr_timeline *timeline, struct anchor *next, unsigned breaks)
{
	next->flags |= breaks;
	if (advance(last_anchor(timeline), next, RAW) > SPARSE_NS)
		next->flags |= ANCHOR_SPARSE;
	timecorr_steering_note(timeline, next);
	carry_refused_offsets(next, last_anchor(timeline));
	if (!breaks && last_gives_way(timeline, next))
		timeline->count--;
	else
		timecorr_timeline_compact(timeline, breaks != 0);
}

unsigned timecorr_timeline_extend(struct timecorr_timeline *timeline, const struct anchor *anchor,
				  enum arrival arrival)
{
	unsigned breaks = timeline->count > 0 ? timecorr_timeline_breaks_to(timeline, anchor) : 0;
	struct anchor next = *anchor;

	if (timeline->count > 0) {
		/* A child cannot tell a namespace of its own from a step in its parent's time. */
		if ((arrival == ARRIVAL_FORKED && breaks) ||
		    timecorr_entered_namespace(timeline, anchor, breaks)) {
			timecorr_timeline_restart(timeline);
			breaks |= BREAK_COUNTER;
		} else if (!breaks && indistinct(last_anchor(timeline), anchor)) {
			timeline->provisional &= arrival == ARRIVAL_PROVISIONAL;
			return 0;
		} else {
			prepare_for(timeline, &next, breaks);
		}
	}
	timeline->info.breaks += breaks != 0;
	timeline->provisional = arrival == ARRIVAL_PROVISIONAL && timeline->count > 0;
	timecorr_timeline_push(timeline, &next);
	return breaks;
}
