/* Dropping breaks from a timeline that can hold no more. */
#include <string.h>

#include "timeline/grow/grow.h"

#define WALL_BREAKS (BREAK_REAL | BREAK_TAI | BREAK_SEVERAL)

static bool only_wall_clocks_break(const struct anchor *end)
{
	return !(end->flags & BREAKS & ~(uint64_t)WALL_BREAKS);
}

static uint64_t wall_step(const struct timecorr_timeline *timeline, size_t interval)
{
	const struct anchor *a = anchor_at(timeline, interval - 1);
	const struct anchor *b = anchor_at(timeline, interval);
	uint64_t real = offset_shift(a, b, REAL, MONO), tai = offset_shift(a, b, TAI, MONO);

	return b->flags & BREAK_SEVERAL ? add_capped(real, tai) : max_u64(real, tai);
}

static void remove_break(struct timecorr_timeline *timeline, size_t place)
{
	entry_to_change(timeline, timeline->breaks[place])->anchor.flags &= ~(uint64_t)WALL_BREAKS;
	timeline->break_count--;
	memmove(timeline->breaks + place, timeline->breaks + place + 1,
		(timeline->break_count - place) * sizeof(*timeline->breaks));
}

/* The size of a step that is small enough beside its interval to be an error, or UINT64_MAX. */
static uint64_t foldable_step(const struct timecorr_timeline *timeline, size_t interval)
{
	const struct anchor *a = anchor_at(timeline, interval - 1);
	const struct anchor *b = anchor_at(timeline, interval);
	uint64_t step = wall_step(timeline, interval);
	bool rises = b->value[REAL] >= a->value[REAL] && b->value[TAI] >= a->value[TAI];

	return only_wall_clocks_break(b) && rises && step <= advance(a, b, MONO) / 2 ? step
										     : UINT64_MAX;
}

/* Every anchor with values that the step may have repeated or skipped takes it as an error. */
static void fold_break(struct timecorr_timeline *timeline, size_t place, uint64_t step)
{
	size_t interval = timeline->breaks[place];
	size_t first = timecorr_span_end(timeline, interval - 1, EARLIER, 2 * step, RAW);
	size_t last = timecorr_span_end(timeline, interval, LATER, 2 * step, RAW);

	for (size_t i = first; i <= last; i++) {
		struct anchor *anchor = &entry_to_change(timeline, i)->anchor;

		for (int column = REAL; column < COLUMNS; column++)
			anchor->error[column] = add_capped(anchor->error[column], step);
	}
	remove_break(timeline, place);
}

void timecorr_timeline_forget(struct timecorr_timeline *timeline, const uint64_t low[COLUMNS],
			      const uint64_t high[COLUMNS])
{
	uint64_t *own_low = timeline->forgotten_low, *own_high = timeline->forgotten_high;
	bool had = timeline->has_forgotten;
	bool only_wall = low[RAW] > high[RAW] && (!had || own_low[RAW] > own_high[RAW]);

	for (int column = 0; column < COLUMNS; column++) {
		uint64_t least = min_u64(low[column], high[column]);
		uint64_t most = max_u64(low[column], high[column]);

		if (had) {
			least = min_u64(least, min_u64(own_low[column], own_high[column]));
			most = max_u64(most, max_u64(own_low[column], own_high[column]));
		}
		own_low[column] = only_wall && !is_wall(column) ? most : least;
		own_high[column] = only_wall && !is_wall(column) ? least : most;
	}
	timeline->has_forgotten = true;
}

void timecorr_timeline_forget_perf(struct timecorr_timeline *timeline)
{
	bool only_wall = timeline->forgotten_low[RAW] > timeline->forgotten_high[RAW];
	const struct anchor *end = anchor_at(timeline, only_wall ? timeline->count - 1 : 0);
	uint64_t most = add_capped(end->value[PERF], end->error[PERF]);

	timeline->forgotten_low[PERF] = only_wall ? most : 0;
	timeline->forgotten_high[PERF] = only_wall ? 0 : most;
}

/* Widens a range by what a column may have shown in one interval, on both sides of any break. */
static void cover_interval(const struct timecorr_timeline *timeline, size_t interval, int column,
			   uint64_t *low, uint64_t *high)
{
	const struct anchor *a = anchor_at(timeline, interval - 1);
	const struct anchor *b = anchor_at(timeline, interval);
	uint64_t margin = 0;

	if (b->flags & break_of(column))
		margin = column_distance(timeline, column, 2 * advance(a, b, RAW));
	*low = min_u64(*low, min_u64(a->value[column], subtract_capped(b->value[column], margin)));
	*high = max_u64(*high, add_capped(a->value[column], margin));
}

/* Notes the values that each clock had up to anchor `end`, so that they stay flagged. */
static void forget_up_to(struct timecorr_timeline *timeline, size_t end, bool only_wall)
{
	uint64_t low[COLUMNS], high[COLUMNS];

	for (int column = 0; column < COLUMNS; column++) {
		low[column] = high[column] = anchor_at(timeline, end)->value[column];
		for (size_t i = end; i > 0 && !is_forgotten(timeline, anchor_at(timeline, i)); i--)
			cover_interval(timeline, i, column, &low[column], &high[column]);
	}
	/* An earlier anchor may already be noted, but the range must not look empty for that. */
	low[RAW] = anchor_at(timeline, only_wall ? end : 0)->value[RAW];
	high[RAW] = anchor_at(timeline, only_wall ? 0 : end)->value[RAW];
	timecorr_timeline_forget(timeline, low, high);
}

void timecorr_timeline_forget_lost(struct timecorr_timeline *timeline, struct lost_history *lost)
{
	forget_up_to(timeline, timeline->count - 1, false);
	timecorr_timeline_drop(timeline, 0, timeline->count - 1);
	lost->low[PERF] = lost->high[PERF] = timeline->forgotten_high[PERF];
	timecorr_timeline_forget(timeline, lost->low, lost->high);
}

/*
 * The wall clocks lose their history before a step, and the others keep theirs. The older anchors
 * are moved by the step, as if it had come before them all, and take it as an error.
 */
static void forget_wall_step(struct timecorr_timeline *timeline, size_t place)
{
	size_t end = timeline->breaks[place];
	const struct anchor a = *anchor_at(timeline, end - 1), *b = anchor_at(timeline, end);
	uint64_t step = wall_step(timeline, end);

	forget_up_to(timeline, end, true);
	for (size_t i = 0; i < end; i++) {
		struct anchor *anchor = &entry_to_change(timeline, i)->anchor;

		for (int column = REAL; column < COLUMNS; column++) {
			uint64_t moved = subtract_capped(b->value[column], advance(&a, b, MONO));
			uint64_t up = subtract_capped(moved, a.value[column]);
			uint64_t down = subtract_capped(a.value[column], moved);

			anchor->value[column] =
				subtract_capped(add_capped(anchor->value[column], up), down);
			anchor->error[column] = add_capped(anchor->error[column], step);
		}
	}
	remove_break(timeline, place);
}

void timecorr_timeline_forget_break(struct timecorr_timeline *timeline)
{
	size_t smallest = 0, oldest_step = 0, steps = 0;
	uint64_t least = UINT64_MAX;

	for (size_t place = timeline->break_count; place-- > 0;) {
		uint64_t step = foldable_step(timeline, timeline->breaks[place]);

		if (place < timeline->break_count / 2 && step <= least) {
			least = step;
			smallest = place;
		}
		if (only_wall_clocks_break(anchor_at(timeline, timeline->breaks[place]))) {
			oldest_step = place;
			steps++;
		}
	}
	if (least != UINT64_MAX) {
		fold_break(timeline, smallest, least);
	} else if (steps >= timeline->break_count / 4) {
		forget_wall_step(timeline, oldest_step);
	} else {
		/* Most breaks are suspends or counter jumps, which concern nearly every clock. */
		forget_up_to(timeline, timeline->breaks[0], false);
		timecorr_timeline_drop(timeline, 0, timeline->breaks[0]);
	}
}
