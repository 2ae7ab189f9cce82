/*
 * A history of anchors, in the order of time. This folder is plain arithmetic on it: nothing here
 * reads a clock or takes a lock. docs/accuracy.md has the model.
 *
 * Interval i is the time from anchor i - 1 to anchor i.
 */
#ifndef TIMECORR_TIMELINE_TIMELINE_H
#define TIMECORR_TIMELINE_TIMELINE_H

#include "timeline/anchor.h"
#include "timeline/perf_model.h"

/* Limits of the saved format too. */
#define MOST_ANCHORS 4096
#define MOST_BREAKS 256

struct timecorr_entry {
	struct timecorr_anchor anchor;
	/* How far each curve may have strayed from the straight line since the anchor before. */
	uint64_t slack[CURVES];
	uint32_t stretch; /* counts counter breaks: ticks compare only within a stretch */
	bool settled;     /* the slack of RAW and MONO is final, and no longer worked out anew */
};

struct timecorr_timeline {
	struct timecorr_info info;      /* all but what the anchors themselves tell */
	struct timecorr_entry *entries; /* in no order, so that thinning moves only indexes */
	size_t count, used;             /* `order` has `used` indexes: `count` live, then spare */
	size_t break_count;
	size_t appended;
	bool has_perf;
	/* The range of each clock over history that had to be dropped. */
	bool has_forgotten;
	uint64_t forgotten_low[COLUMNS], forgotten_high[COLUMNS];
	struct timecorr_perf_model perf; /* only while it is live */
	uint16_t breaks[MOST_BREAKS];    /* the intervals that hold one, rising */
	uint16_t order[MOST_ANCHORS];
};

static inline struct timecorr_entry *entry_at(const struct timecorr_timeline *timeline, size_t i)
{
	return &timeline->entries[timeline->order[i]];
}

static inline struct timecorr_anchor *anchor_at(const struct timecorr_timeline *timeline, size_t i)
{
	return &entry_at(timeline, i)->anchor;
}

static inline struct timecorr_anchor *last_anchor(const struct timecorr_timeline *timeline)
{
	return anchor_at(timeline, timeline->count - 1);
}

/* Adds an entry for an anchor whose flags are final. There must be room for it, and its break. */
struct timecorr_entry *timecorr_timeline_push(struct timecorr_timeline *timeline,
					      const struct timecorr_anchor *anchor);

/* Drops `count` entries from `first` on, with the breaks that end in them. */
void timecorr_timeline_drop(struct timecorr_timeline *timeline, size_t first, size_t count);

/* The first anchor from `low` to `high` whose rising column is at least `value`, or high + 1. */
size_t timecorr_timeline_search(const struct timecorr_timeline *timeline, size_t low, size_t high,
				int column, uint64_t value);

/* Fills in all of `info`. */
void timecorr_timeline_describe(const struct timecorr_timeline *timeline,
				struct timecorr_info *info);

#endif
