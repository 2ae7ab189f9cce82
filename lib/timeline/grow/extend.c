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
		if (arrival == ARRIVAL_FOREIGN ||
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

/*
 * The queue's line starts at its own anchor. If the timeline has a later one instead, that too was
 * within the error of the line, so the clock is within twice the error of the line from there.
 */
void timecorr_timeline_take_thinned(struct timecorr_timeline *timeline,
				    const struct thinned *thinned)
{
	struct entry *entry = entry_at(timeline, timeline->count - 1);
	const struct anchor *a = anchor_at(timeline, timeline->count - 2), *b = &entry->anchor;
	bool whole = a->value[RAW] == thinned->start_raw_ns;
	uint64_t raw = max_u64(a->error[RAW], b->error[RAW]), steered;
	int curve = steered_curve(b);

	if (thinned->longest_ns == 0 || a->value[RAW] < thinned->start_raw_ns)
		return;
	steered = add_capped(
		thinned->error[BEND_STEERED],
		timecorr_steering_thinned(timeline, thinned->longest_ns, thinned->largest_gain_ns));
	/* A break's interval is a single one, whose other errors the spans around it will tell. */
	if (thinned->start_raw_ns == 0) {
		entry->interpolation_error[MONO] = curve == MONO ? steered : 0;
		return;
	}
	if (axis_of(b) == TICKS)
		raw = SUM(thinned->error[BEND_RAW],
			  curve == RAW && !(b->flags & ANCHOR_DRIVES_CLOCKS) ? steered : 0,
			  b->flags & ANCHOR_DRIVES_CLOCKS
				  ? BEND_OVER(thinned->longest_ns, DRIVEN_BAND_PPB)
				  : BEND_OVER(thinned->longest_ns, UNSTEERED_BAND_PPB));
	/* An error of the raw clock moves a steered one by up to a quarter more. */
	steered = SUM(steered, raw, raw / 4, BEND_OVER(thinned->longest_ns, UNSTEERED_BAND_PPB));
	if (!whole) {
		raw = SUM(raw, raw, a->error[RAW]);
		steered = SUM(steered, steered, a->error[curve]);
	}
	entry->interpolation_error[RAW] = raw;
	entry->interpolation_error[MONO] = curve == MONO ? steered : raw;
	if (curve == REAL)
		entry->interpolation_error[THINNED_WALL] = steered;
	entry->settled = true;
	if (thinned->longest_ns <= SPARSE_NS)
		entry->anchor.flags &= ~(uint64_t)ANCHOR_SPARSE;
}
