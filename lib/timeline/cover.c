/*
 * The bound of an interval in a merged timeline. Each known interval that spans it offers one: the
 * clock was within that interval's error of its line, and the new line is no further from that one
 * than its ends are. The smallest offer is kept, except that a later copy of the very same interval
 * always wins, because its writer had seen more.
 */
#include "timeline/merge.h"

static void set_perf_value(struct timecorr_anchor *anchor, uint64_t ns, uint64_t error_ns,
			   uint64_t flags)
{
	anchor->value[PERF] = ns;
	anchor->error[PERF] = error_ns;
	anchor->flags &= ~(uint64_t)ANCHOR_PERF_SPANNED;
	anchor->flags |= flags & ANCHOR_PERF_SPANNED;
}

void timecorr_cover_extrapolate_perf(const struct timecorr_anchor *known,
				     struct timecorr_anchor *anchor)
{
	uint64_t later = subtract_capped(anchor->value[RAW], known->value[RAW]);
	uint64_t earlier = subtract_capped(known->value[RAW], anchor->value[RAW]);
	uint64_t error = add_capped(
		add_capped(known->error[PERF], DRIFT_OVER(later + earlier, MOST_DRIFT_PPB)),
		add_capped(known->error[RAW], anchor->error[RAW]));

	/* The perf clock may have run on through any sleep between the two anchors. */
	if (offset_changed(known, anchor, BOOT, MONO))
		error = add_capped(add_capped(error, SLEEP_SKEW_NS),
				   offset_shift(known, anchor, BOOT, MONO));
	set_perf_value(anchor, subtract_capped(add_capped(known->value[PERF], later), earlier),
		       error, 0);
}

static bool lies_within(const struct timecorr_known *known, const struct timecorr_anchor *anchor)
{
	int axis = axis_of(&known->end->anchor);

	return known->a->value[axis] <= anchor->value[axis] &&
	       anchor->value[axis] <= known->end->anchor.value[axis];
}

void timecorr_cover_interpolate_perf(const struct timecorr_known *known,
				     struct timecorr_anchor *anchor)
{
	const struct timecorr_anchor *a = known->a, *b = &known->end->anchor;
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
			       add_capped(known->end->interpolation_error[PERF],
					  add_capped(anchor->error[axis], 1)),
			       a->flags & b->flags);
}

/* A value between two correlations beats one that is extrapolated, whatever its error. */
void timecorr_cover_copy_perf(const struct timecorr_anchor *copy, struct timecorr_entry *entry,
			      struct timecorr_entry *next)
{
	struct timecorr_anchor *held = &entry->anchor;
	uint64_t shift = distance_u64(held->value[PERF], copy->value[PERF]);

	if ((copy->flags ^ held->flags) & ANCHOR_PERF_SPANNED
		    ? held->flags & ANCHOR_PERF_SPANNED
		    : copy->error[PERF] >= held->error[PERF])
		return;
	set_perf_value(held, copy->value[PERF], copy->error[PERF], copy->flags);
	widen_perf(entry, shift);
	widen_perf(next, shift);
}

/* How far an anchor lies from a known interval's line, or from its end if it is just outside. */
static uint64_t distance_from(const struct timecorr_known *known,
			      const struct timecorr_anchor *anchor, int column)
{
	const struct timecorr_anchor *a = known->a, *b = &known->end->anchor, *end;
	int axis = axis_of(b);

	if (lies_within(known, anchor) && !same_anchor(anchor, a) && !same_anchor(anchor, b))
		return add_capped(timecorr_deviation(a, anchor, b, axis, column),
				  add_capped(anchor->error[axis], 1));
	end = anchor->value[axis] <= a->value[axis] && !same_anchor(anchor, b) ? a : b;
	return add_capped(distance_u64(anchor->value[column], end->value[column]),
			  distance_u64(anchor->value[RAW], end->value[RAW]));
}

static uint64_t offered_error(const struct timecorr_known *known, const struct timecorr_anchor *a,
			      const struct timecorr_anchor *b, int column)
{
	return add_capped(
		known->end->interpolation_error[column],
		max_u64(distance_from(known, a, column), distance_from(known, b, column)));
}

/* Whether the errors of a known interval mean the same in the part of it from `a` to `b`. */
static bool applies_to_part(const struct timecorr_known *known, const struct timecorr_anchor *a,
			    struct timecorr_anchor *b)
{
	uint64_t flags = known->end->anchor.flags;

	/* A counter that has only left its stated rate looked as if it had jumped. */
	if (b->flags & ANCHOR_UNCOVERED && !(flags & BREAK_COUNTER) && !(b->flags & BREAK_BOOT) &&
	    b->value[TICKS] >= a->value[TICKS])
		b->flags &= ~(uint64_t)BREAK_COUNTER;
	return !(flags & BREAK_SEVERAL) &&
	       !((flags ^ b->flags) & (BREAK_COUNTER | ANCHOR_DISTRUSTED));
}

static void cover_perf(const struct timecorr_known *known, const struct timecorr_anchor *a,
		       struct timecorr_entry *entry, struct timecorr_entry *next)
{
	struct timecorr_anchor offer = entry->anchor;
	uint64_t flags = offer.flags, error;

	timecorr_cover_interpolate_perf(known, &offer);
	timecorr_cover_copy_perf(&offer, entry, next);
	error = offered_error(known, a, &entry->anchor, PERF);
	/* An error that rested on an extrapolated value counts for nothing once that is measured.
	 */
	if (entry->anchor.flags != flags || error < entry->interpolation_error[PERF])
		entry->interpolation_error[PERF] = error;
}

void timecorr_cover(const struct timecorr_known *known, const struct timecorr_anchor *a,
		    struct timecorr_entry *entry, struct timecorr_entry *next)
{
	struct timecorr_anchor *b = &entry->anchor;
	uint64_t flags = known->end->anchor.flags;
	bool same = same_anchor(a, known->a) && same_anchor(b, &known->end->anchor);
	bool replaces =
		b->flags & ANCHOR_UNCOVERED || (same && known->end->revision > entry->revision);

	if (is_uncovered(&known->end->anchor) || (!same && !applies_to_part(known, a, b)))
		return;
	if (known->has_perf && (same || !(flags & break_of(PERF))))
		cover_perf(known, a, entry, next);
	for (int column = RAW; column <= MONO; column++) {
		uint64_t error = offered_error(known, a, b, column);

		if (replaces || (!same && error < entry->interpolation_error[column]))
			entry->interpolation_error[column] = error;
	}
	if (replaces && same) {
		/* A block may have dropped a step of the wall clock that these anchors still show.
		 */
		b->flags &= ~(uint64_t)INTERVAL_FLAGS | BREAK_REAL | BREAK_TAI;
		b->flags |= flags & INTERVAL_FLAGS;
		entry->revision = known->end->revision;
	} else if (replaces) {
		b->flags = (b->flags & ~(uint64_t)ANCHOR_UNCOVERED) | (flags & ANCHOR_SPARSE);
	} else if (!(flags & ANCHOR_SPARSE)) {
		b->flags &= ~(uint64_t)ANCHOR_SPARSE;
	}
}
