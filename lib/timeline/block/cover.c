/*
 * In a merged timeline, each known interval offers a bound to the intervals that lie in it:
 *
 *   known:    o-------------------------------o    the clock is within its error of this line,
 *   a part:             a---------b                and a and b are some distance from that line
 *
 * So the clock is within that error, plus the larger of the two distances, of the line from a to b.
 */
#include "timeline/block/block.h"

/* How an interval of the timeline stands to a known one. */
enum relation {
	UNRELATED,      /* the known errors say nothing of it */
	STALE_COPY,     /* it is the same interval, and the known one's writer had seen more */
	FRESH_COPY,     /* it is the same, and its own writer had seen at least as much */
	UNCOVERED_PART, /* it is a part, which nothing has covered so far */
	COVERED_PART    /* it is a part that has a bound already, so the smaller is kept */
};

static void set_perf_value(struct anchor *anchor, uint64_t ns, uint64_t error_ns, uint64_t flags)
{
	anchor->value[PERF] = ns;
	anchor->error[PERF] = error_ns;
	anchor->flags &= ~(uint64_t)PERF_FLAGS;
	anchor->flags |= flags & PERF_FLAGS;
}

void timecorr_cover_extrapolate_perf(const struct anchor *known, struct anchor *anchor)
{
	uint64_t later = subtract_capped(anchor->value[RAW], known->value[RAW]);
	uint64_t earlier = subtract_capped(known->value[RAW], anchor->value[RAW]);
	uint64_t error = SUM(known->error[PERF], DRIFT_OVER(later + earlier, MOST_DRIFT_PPB),
			     known->error[RAW], anchor->error[RAW]);

	/* The perf clock may have run on through any sleep between the two anchors. */
	if (offset_changed(known, anchor, BOOT, MONO))
		error = SUM(error, SLEEP_SKEW_NS, offset_shift(known, anchor, BOOT, MONO));
	set_perf_value(anchor, subtract_capped(add_capped(known->value[PERF], later), earlier),
		       error, 0);
}

static bool lies_within(const struct known *known, const struct anchor *anchor)
{
	int axis = axis_of(&known->end->anchor);

	return known->a->value[axis] <= anchor->value[axis] &&
	       anchor->value[axis] <= known->end->anchor.value[axis];
}

void timecorr_cover_interpolate_perf(const struct known *known, struct anchor *anchor)
{
	const struct anchor *a = known->a, *b = &known->end->anchor;
	int axis = axis_of(b);

	if (same_anchor(anchor, b))
		set_perf_value(anchor, b->value[PERF], b->error[PERF], b->flags);
	else if (b->flags & (break_of(PERF) | ANCHOR_UNCOVERED) || !lies_within(known, anchor) ||
		 b->value[PERF] < a->value[PERF])
		timecorr_cover_extrapolate_perf(a, anchor);
	else
		set_perf_value(anchor,
			       a->value[PERF] +
				       timecorr_forecast(a, b, axis, PERF, advance(a, anchor, axis))
					       .advance,
			       SUM(known->end->interpolation_error[PERF], anchor->error[axis], 1),
			       a->flags & PERF_FLAGS ? b->flags & (a->flags | ANCHOR_PERF_FRESH)
						     : 0);
}

/* A value between two correlations beats a fresh one, and that any other, whatever its error. */
static int perf_rank(const struct anchor *anchor)
{
	return anchor->flags & ANCHOR_PERF_MEASURED ? 2 : !!(anchor->flags & ANCHOR_PERF_FRESH);
}

void timecorr_cover_copy_perf(const struct anchor *copy, struct entry *entry, struct entry *next)
{
	struct anchor *held = &entry->anchor;
	uint64_t shift = distance_u64(held->value[PERF], copy->value[PERF]);

	if (perf_rank(copy) != perf_rank(held) ? perf_rank(copy) < perf_rank(held)
					       : copy->error[PERF] >= held->error[PERF])
		return;
	set_perf_value(held, copy->value[PERF], copy->error[PERF], copy->flags);
	widen_perf(entry, shift);
	widen_perf(next, shift);
}

/* How far an anchor lies from a known interval's line, or from its end if it is just outside. */
static uint64_t distance_from(const struct known *known, const struct anchor *anchor, int column)
{
	const struct anchor *a = known->a, *b = &known->end->anchor, *end;
	int axis = axis_of(b);

	if (lies_within(known, anchor) && !same_anchor(anchor, a) && !same_anchor(anchor, b))
		return SUM(timecorr_deviation(a, anchor, b, axis, column), anchor->error[axis], 1);
	end = anchor->value[axis] <= a->value[axis] && !same_anchor(anchor, b) ? a : b;
	return add_capped(distance_u64(anchor->value[column], end->value[column]),
			  distance_u64(anchor->value[RAW], end->value[RAW]));
}

static uint64_t offered_error(const struct known *known, const struct anchor *a,
			      const struct anchor *b, int column)
{
	return add_capped(
		known->end->interpolation_error[column],
		max_u64(distance_from(known, a, column), distance_from(known, b, column)));
}

static enum relation relate(const struct known *known, const struct anchor *a, struct entry *entry)
{
	struct anchor *b = &entry->anchor;
	uint64_t flags = known->end->anchor.flags;
	bool uncovered = b->flags & ANCHOR_UNCOVERED;

	if (is_uncovered(&known->end->anchor))
		return UNRELATED;
	if (same_anchor(a, known->a) && same_anchor(b, &known->end->anchor))
		return uncovered || known->end->revision > entry->revision ? STALE_COPY
									   : FRESH_COPY;
	/* A jump in a hole was guessed from the stated frequency; the known interval has none. */
	if (uncovered && !(flags & BREAK_COUNTER) && !(b->flags & BREAK_BOOT) &&
	    b->value[TICKS] >= a->value[TICKS])
		b->flags &= ~(uint64_t)BREAK_COUNTER;
	/* Errors carry over only where they are measured against the same axis. */
	if (flags & BREAK_SEVERAL || (flags ^ b->flags) & (BREAK_COUNTER | ANCHOR_DISTRUSTED))
		return UNRELATED;
	return uncovered ? UNCOVERED_PART : COVERED_PART;
}

static void cover_perf(const struct known *known, const struct anchor *a, struct entry *entry,
		       struct entry *next)
{
	struct anchor offer = entry->anchor;
	uint64_t flags = offer.flags, error;

	timecorr_cover_interpolate_perf(known, &offer);
	timecorr_cover_copy_perf(&offer, entry, next);
	error = offered_error(known, a, &entry->anchor, PERF);
	/* An error that rested on an extrapolated value is void once that is measured. */
	if (entry->anchor.flags != flags || error < entry->interpolation_error[PERF])
		entry->interpolation_error[PERF] = error;
}

/* A slewed wall clock's error of 0 means that look-ups find it from the anchors, so it stays 0. */
static void cover_wall(const struct known *known, const struct anchor *a, struct entry *entry,
		       bool keep_smaller)
{
	uint64_t error = known->end->interpolation_error[THINNED_WALL];
	uint64_t *held = &entry->interpolation_error[THINNED_WALL];

	if (error != 0)
		error = add_capped(error, max_u64(distance_from(known, a, REAL),
						  distance_from(known, &entry->anchor, REAL)));
	*held = keep_smaller ? min_u64(*held, error) : error;
}

void timecorr_cover(const struct known *known, const struct anchor *a, struct entry *entry,
		    struct entry *next)
{
	struct anchor *b = &entry->anchor;
	uint64_t flags = known->end->anchor.flags;
	enum relation relation = relate(known, a, entry);
	bool copy = relation == STALE_COPY || relation == FRESH_COPY;

	if (relation == UNRELATED)
		return;
	if (known->has_perf && (copy || !(flags & break_of(PERF))))
		cover_perf(known, a, entry, next);
	for (int column = RAW; relation != FRESH_COPY && column <= MONO; column++) {
		uint64_t error = offered_error(known, a, b, column);

		if (relation != COVERED_PART || error < entry->interpolation_error[column])
			entry->interpolation_error[column] = error;
	}
	if (flags & ANCHOR_WALL_SLEWED && relation != FRESH_COPY)
		cover_wall(known, a, entry, relation == COVERED_PART);
	if (relation == STALE_COPY) {
		/* A block may have dropped a step of the wall clock that these anchors show. */
		b->flags &= ~(uint64_t)(INTERVAL_FLAGS & ~(BREAK_REAL | BREAK_TAI));
		b->flags |= flags & INTERVAL_FLAGS;
		entry->revision = known->end->revision;
	} else if (relation == UNCOVERED_PART) {
		b->flags = (b->flags & ~(uint64_t)ANCHOR_UNCOVERED) | (flags & ANCHOR_SPARSE);
	} else if (!(flags & ANCHOR_SPARSE)) {
		b->flags &= ~(uint64_t)ANCHOR_SPARSE;
	}
}
