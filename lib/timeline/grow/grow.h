/* Adding to a history, and thinning it. */
#ifndef TIMECORR_TIMELINE_GROW_H
#define TIMECORR_TIMELINE_GROW_H

#include "perf/perf.h"
#include "timeline/lookup/lookup.h"

/* extend.c */

enum arrival {
	ARRIVAL_LASTING,
	ARRIVAL_PROVISIONAL, /* only a conversion wanted it, so the next one may take its place */
	ARRIVAL_FOREIGN      /* it is of another time namespace, or may be */
};

/*
 * Adds an anchor that was taken after the last, unless no clock can tell the two apart, and returns
 * the breaks between them. If the clocks are no longer the ones that were anchored, the timeline
 * starts again from this anchor.
 */
unsigned timecorr_timeline_extend(struct timecorr_timeline *timeline, const struct anchor *anchor,
				  enum arrival arrival);

/* Gives the last interval the errors that the queue found when it dropped the anchors in it. */
void timecorr_timeline_take_thinned(struct timecorr_timeline *timeline,
				    const struct thinned *thinned);

/* compact.c */

/* Makes room for one more anchor, and for a break before it. The work is bounded and small. */
void timecorr_timeline_compact(struct timecorr_timeline *timeline, bool for_break);

/* Copies a merged timeline into a zeroed one, within the limits of a block, or fails: -ENOMEM. */
int timecorr_timeline_copy_compacted(struct timecorr_timeline *copy,
				     const struct timecorr_timeline *timeline);

/* forget.c */

/* Frees a place in a full list of breaks, at the least cost to old conversions. */
void timecorr_timeline_forget_break(struct timecorr_timeline *timeline);

/* Drops all anchors but the last, before which the queue has lost those of this history. */
void timecorr_timeline_forget_lost(struct timecorr_timeline *timeline, struct lost_history *lost);

/* Widens the ranges of dropped history by these, which have the form of a timeline's own. */
void timecorr_timeline_forget(struct timecorr_timeline *timeline, const uint64_t low[COLUMNS],
			      const uint64_t high[COLUMNS]);

/* Gives dropped history a range of perf times, for a timeline that has just got that column. */
void timecorr_timeline_forget_perf(struct timecorr_timeline *timeline);

/* series_thin.c */

/* Copies a series with no more than `most` samples, which is at least 24. */
void timecorr_series_thin(const struct limits *limits, struct series *copy,
			  const struct series *series, size_t most);

/* Widens the ranges of dropped runs by those of another copy of the clock. */
void timecorr_dropped_join(struct dropped *dropped, const struct dropped *other);

/* perf_column.c */

/*
 * These two keep a model and a timeline's perf column in step. One follows a new last anchor. The
 * other takes in the correlation of a queued anchor that is the last, or just before it.
 */
void timecorr_perf_column_extend(struct timecorr_timeline *timeline, struct perf_model *model);
void timecorr_perf_column_renew(struct timecorr_timeline *timeline, struct perf_model *model,
				const struct queued *queued, const struct thinned *thinned);

#endif
