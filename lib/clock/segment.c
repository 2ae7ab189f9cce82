/* One clock as a straight line over a few milliseconds of ticks, and its copy in the view. */
#include "clock/clock.h"

void timecorr_segment_draw(struct segment *segment, const struct rates *rates, uint64_t ticks,
			   uint64_t value, uint64_t mult, uint64_t floor)
{
	uint64_t late = ticks - rates->anchor.value[TICKS];
	uint64_t end = value + (rates->length_ticks * mult >> MULT_SHIFT);

	segment->kind = rates->on_raw ? SEGMENT_ON_RAW : SEGMENT_ON_COUNTER;
	segment->generation = rates->generation;
	segment->base_ticks = ticks;
	segment->length_ticks = rates->length_ticks - late;
	segment->ns = value + (late * mult >> MULT_SHIFT);
	segment->mult = mult;
	if (segment->ns < floor) {
		/* It slows to meet the true line at the end, or holds if that is too soon. */
		segment->ns = floor;
		segment->mult = (subtract_capped(end, floor) << MULT_SHIFT) / segment->length_ticks;
	}
}

uint64_t timecorr_segment_distance(const struct segment *segment)
{
	uint64_t distance;

	if (segment->length_ticks == 0 || segment->generation != stamp_generation())
		return UINT64_MAX;
	distance = read_ticks(segment->kind == SEGMENT_ON_COUNTER) - segment->base_ticks;
	return -distance <= timecorr_source()->hz / (NS_PER_S / COUNTER_SKEW_NS) ? 0 : distance;
}

/* No thread of a child reads its parent's segment, so there the segment ends now. */
uint64_t timecorr_segment_end(const struct segment *segment)
{
	uint64_t distance = segment->length_ticks;

	if (distance != 0 && segment->generation != stamp_generation())
		distance = min_u64(distance, read_ticks(segment->kind == SEGMENT_ON_COUNTER) -
						     segment->base_ticks);
	return segment_at(segment, distance);
}

/* The two low bits of the view's sequence. Inline code knows only that an odd one is whole. */
enum view_state {
	VIEW_EMPTY = 0,
	VIEW_WRITING = 2,
	VIEW_WHOLE = 3,
	VIEW_STATES = 4
};

/*
 * A sequence lock at which nobody waits.
 *
 * The release fence keeps the fields from changing before the sequence has, so a reader that saw a
 * new field sees, past its acquire fence, a new sequence, and declines. The final release pairs
 * with the reader's first load. A writer that never resumes leaves the sequence even: readers then
 * take the exported call for good, which reads the segment from its latch and is just as right.
 *
 * A slow writer may show a segment that has been replaced. That one has run out, so it declines.
 */
void timecorr_segment_show(const struct segment *segment, struct timecorr_view_clock *view)
{
	uint32_t sequence = TIMECORR_LOAD(&view->sequence);
	uint32_t state = sequence % VIEW_STATES, empty = sequence + (state == VIEW_WHOLE);
	bool shown = segment->kind == SEGMENT_ON_COUNTER;
	uint32_t next = shown ? empty + VIEW_WRITING : empty;

	/* An empty view declines before it reads the counter, which spares direct reads that. */
	if (state == VIEW_WRITING || next == sequence ||
	    !atomic_compare_exchange_strong(as_atomic(&view->sequence), &sequence, next) || !shown)
		return;
	atomic_thread_fence(memory_order_release);
	TIMECORR_STORE(&view->span_ticks, (uint32_t)segment->length_ticks);
	store_racy(&view->base_ticks, segment->base_ticks);
	store_racy(&view->ns, segment->ns);
	store_racy(&view->mult, segment->mult);
	/* This fails only in a child that a signal handler forked here, with its view wiped. */
	if (!atomic_compare_exchange_strong(as_atomic(&view->sequence), &next, next + 1))
		TIMECORR_STORE(&view->span_ticks, 0);
}
