/* Telling, without the lock, that no clock has gone back since the last anchor. */
#include "timeline/live/live.h"

/* A change of time namespace must show within 10 ms, so the counter is checked this often. */
#define CHECKS_PER_SECOND 250

/* Two clocks that are read one after the other are in step within this. */
static uint64_t read_gap_ns(void)
{
	return NS_PER_US + 2 * timecorr_source()->resolution_ns;
}

static bool wall_clock_unbroken(const struct summary *summary, int column)
{
	uint64_t wall_ns = read_clock(column) - summary->value[column];
	uint64_t mono_ns = read_clock(MONO) - summary->value[MONO];
	const struct anchor *first = &timecorr_source()->first_anchors[0];

	return distance_u64(wall_ns, mono_ns) <=
	       read_gap_ns() +
		       (first->flags & ANCHOR_WALL_SLEWED ? most_wall_slew(first, mono_ns) : 0);
}

/*
 * The counter is compared with the raw clock. That is spared while it is still just past the ticks
 * of the last comparison, and so can have gone back only over values that are as recent.
 */
static bool counter_unbroken(const struct summary *summary, uint64_t stored_ticks)
{
	static uint64_t compared_ticks;
	const struct source *source = timecorr_source();
	uint64_t compared = load_racy(&compared_ticks), period = source->hz / CHECKS_PER_SECOND;
	uint64_t ticks = timecorr_ticks(), raw_ns, counted_ns;
	bool recent = ticks - compared < period;

	if (recent && stored_ticks < compared - period)
		return true;
	raw_ns = read_clock(RAW) - summary->value[RAW];
	counted_ns = scale_apply(source->ns_per_tick, ticks - summary->value[TICKS]).high;
	if ((int64_t)raw_ns < 0 ||
	    distance_u64(counted_ns, raw_ns) >
		    read_gap_ns() + least_jump(&source->first_anchors[0], raw_ns))
		return false;
	if (!recent)
		store_racy(&compared_ticks, ticks);
	return true;
}

/*
 * Even a value within the anchored span may be a new one, if its clock has gone back since the last
 * anchor. This reads at most two clocks where an anchor reads thirteen. It may fail when nothing is
 * wrong, which costs only the lock.
 */
bool timecorr_still_unbroken(const struct summary *summary, int from, uint64_t value)
{
	return is_wall(from) ? wall_clock_unbroken(summary, from)
			     : counter_unbroken(summary, from == TICKS ? value : 0);
}
