/* What one interval, whose errors are known, proves of another that lies in it. */
#ifndef TIMECORR_TIMELINE_COVER_H
#define TIMECORR_TIMELINE_COVER_H

#include "timeline/interpolation.h"

/* An interval of a block, or of the timeline as it was before an anchor split it. */
struct timecorr_known {
	const struct timecorr_anchor *a;
	const struct timecorr_entry *end;
	bool has_perf;
};

static inline bool same_anchor(const struct timecorr_anchor *a, const struct timecorr_anchor *b)
{
	return a->value[TICKS] == b->value[TICKS] && a->value[RAW] == b->value[RAW] &&
	       a->value[MONO] == b->value[MONO];
}

/* The perf values on which an entry's error rests have moved by `shift`. It may be NULL. */
static inline void widen_perf(struct timecorr_entry *entry, uint64_t shift)
{
	if (entry)
		entry->interpolation_error[PERF] =
			add_capped(entry->interpolation_error[PERF], shift);
}

/* Lets a known interval bound the one from `a` to `entry`, which lies in it. `next` may be NULL. */
void timecorr_cover(const struct timecorr_known *known, const struct timecorr_anchor *a,
		    struct timecorr_entry *entry, struct timecorr_entry *next);

/* Takes the perf value of another copy of an entry's anchor, if that is better. */
void timecorr_cover_copy_perf(const struct timecorr_anchor *copy, struct timecorr_entry *entry,
			      struct timecorr_entry *next);

/* These estimate the perf clock for an anchor without it: in an interval, or from one anchor. */
void timecorr_cover_interpolate_perf(const struct timecorr_known *known,
				     struct timecorr_anchor *anchor);
void timecorr_cover_extrapolate_perf(const struct timecorr_anchor *known,
				     struct timecorr_anchor *anchor);

#endif
