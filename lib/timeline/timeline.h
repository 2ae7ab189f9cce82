/*
 * A history of anchors, in the order of time. This folder is plain arithmetic on it: nothing here
 * reads a clock or takes a lock. Interval i is the time from anchor i - 1 to anchor i.
 */
#ifndef TIMECORR_TIMELINE_TIMELINE_H
#define TIMECORR_TIMELINE_TIMELINE_H

#include "timeline/anchor.h"
#include "timeline/cache.h"

/* The live timeline and a saved block hold no more than these. */
#define MOST_ANCHORS 4096
#define MOST_BREAKS 256

/* A bit of info.flags that is saved but not shown: the kernel refused this column's clock. */
#define INFO_LACKS(column) (0x100u << (column))
#define INFO_LACKS_ANY (INFO_LACKS(COLUMNS) - INFO_LACKS(0))

/* An anchor, and the interval that ends at it. */
struct timecorr_entry {
	struct timecorr_anchor anchor;
	/* Of PERF always, and of RAW and MONO once settled. See THINNED_WALL for other systems. */
	uint64_t interpolation_error[CURVES];
	/*
	 * On the live timeline this rises from entry to entry, and an entry that changes gets a new
	 * one. On a loaded timeline it is the raw time at which the interval's block ended.
	 */
	uint64_t revision;
	uint64_t drained_error;      /* the sum of RAW's and MONO's as last drained, or 0 */
	uint32_t counter_generation; /* rises at each counter break; ticks compare within one */
	bool settled;                /* later anchors can no longer change the interval's errors */
};

struct timecorr_timeline {
	struct timecorr_info info;      /* all but what the anchors themselves tell */
	struct timecorr_entry *entries; /* in no order, so that compaction moves only indexes */
	uint32_t *order;  /* `used` indexes: `count` of the anchors, then spare ones */
	uint32_t *breaks; /* the intervals that hold one, rising */
	size_t count, used, break_count, capacity;
	struct timecorr_cache cache;
	bool has_perf;

	/* The samples of its added clocks, which only lib/series looks into. */
	struct timecorr_series **added;
	size_t added_count;

	/*
	 * The range of each clock over history that had to be dropped. If only the wall clocks lost
	 * theirs, the ranges of the others have their ends swapped, and so hold no value.
	 */
	bool has_forgotten;
	uint64_t forgotten_low[COLUMNS], forgotten_high[COLUMNS];

	/* The last long interval that was merged, without the perf clock and with it. */
	struct timecorr_raw_range {
		uint64_t first_raw_ns, last_raw_ns;
	} long_interval[2];

	/* The rest is for a timeline that grows. */
	size_t appended;
	uint64_t revision;          /* the highest that an entry has had */
	uint64_t steering_seen_ns;  /* the largest gain of MONO on RAW that noise cannot explain */
	uint64_t review_raw_ns;     /* a drain reviews the intervals that end after this */
	bool provisional;           /* the next anchor may take the place of the last */
	uint64_t correlated_raw_ns; /* the anchor of the last correlation, which is never dropped */
	uint64_t perf_fresh_raw_ns; /* up to here, perf time from that correlation is no estimate */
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

static inline bool holds_clock(const struct timecorr_timeline *timeline, int column)
{
	return column == PERF ? timeline->has_perf : !(timeline->info.flags & INFO_LACKS(column));
}

/* An interval's errors rest on two spans after it, each about as long as itself. */
static inline bool awaits_later_spans(const struct timecorr_timeline *timeline, size_t interval,
				      uint64_t raw_ns)
{
	const struct timecorr_anchor *end = anchor_at(timeline, interval);

	return subtract_capped(raw_ns, end->value[RAW]) / 2 <
	       advance(anchor_at(timeline, interval - 1), end, RAW);
}

/* Whether the steps of the wall clocks up to an anchor have had to be dropped. */
static inline bool is_forgotten(const struct timecorr_timeline *timeline,
				const struct timecorr_anchor *anchor)
{
	return timeline->has_forgotten &&
	       anchor->value[RAW] <=
		       max_u64(timeline->forgotten_low[RAW], timeline->forgotten_high[RAW]);
}

/* timeline.c */

/* The first anchor from `low` to `high` whose rising column is at least `value`, or high + 1. */
size_t timecorr_timeline_search(const struct timecorr_timeline *timeline, size_t low, size_t high,
				int column, uint64_t value);

/* The first entry of the live timeline with a revision above this one, or the count. */
size_t timecorr_timeline_after_revision(const struct timecorr_timeline *timeline,
					uint64_t revision);

/* Fills in all of `info`. */
void timecorr_timeline_describe(const struct timecorr_timeline *timeline,
				struct timecorr_info *info);

/* Adds an entry for an anchor whose flags are final. There must be room for it, and its break. */
struct timecorr_entry *timecorr_timeline_push(struct timecorr_timeline *timeline,
					      const struct timecorr_anchor *anchor);

/* Drops `count` entries from `first` on, with the breaks that end in them. */
void timecorr_timeline_drop(struct timecorr_timeline *timeline, size_t first, size_t count);

/* Drops them all. */
void timecorr_timeline_restart(struct timecorr_timeline *timeline);

/* Marks the entries from `first` on as changed, so that they are drained again. */
void timecorr_timeline_revise(struct timecorr_timeline *timeline, size_t first);

/* Gives a timeline on the heap, which starts as zeroes, room for this many anchors, or -ENOMEM. */
int timecorr_timeline_reserve(struct timecorr_timeline *timeline, size_t anchors);
void timecorr_timeline_release(struct timecorr_timeline *timeline);

/* breaks.c */

/* The breaks between two anchors. Only the caller can tell whether the counter `jumped`. */
unsigned timecorr_breaks_between(const struct timecorr_timeline *timeline,
				 const struct timecorr_anchor *a, const struct timecorr_anchor *b,
				 bool jumped);

/* The breaks between the last anchor and a later one. */
unsigned timecorr_timeline_breaks_to(const struct timecorr_timeline *timeline,
				     const struct timecorr_anchor *anchor);

/* Whether an anchor with these breaks since the last is of another time namespace. */
bool timecorr_entered_namespace(const struct timecorr_timeline *timeline,
				const struct timecorr_anchor *next, unsigned breaks);

/* Sets the flags and errors of an interval of which only the two ends are known. */
void timecorr_mark_uncovered(const struct timecorr_timeline *timeline,
			     const struct timecorr_anchor *start, struct timecorr_entry *end);

/* extend.c */

enum timecorr_arrival {
	ARRIVAL_LASTING,
	ARRIVAL_PROVISIONAL, /* only a conversion wanted it, so the next one may take its place */
	ARRIVAL_FORKED       /* it is the first of a child process */
};

/*
 * Adds an anchor that was taken after the last, unless no clock can tell the two apart, and returns
 * the breaks between them. If the clocks are no longer the ones that were anchored, the timeline
 * starts again from this anchor.
 */
unsigned timecorr_timeline_extend(struct timecorr_timeline *timeline,
				  const struct timecorr_anchor *anchor,
				  enum timecorr_arrival arrival);

/* compact.c */

/* Makes room for one more anchor, and for a break before it. The work is bounded and small. */
void timecorr_timeline_compact(struct timecorr_timeline *timeline, bool for_break);

/* Copies a merged timeline into a zeroed one, within the limits of a block, or fails: -ENOMEM. */
int timecorr_timeline_copy_compacted(struct timecorr_timeline *copy,
				     const struct timecorr_timeline *timeline);

/* forget.c */

/* Frees a place in a full list of breaks, at the least cost to old conversions. */
void timecorr_timeline_forget_break(struct timecorr_timeline *timeline);

/* Widens the ranges of dropped history by these, which have the form of a timeline's own. */
void timecorr_timeline_forget(struct timecorr_timeline *timeline, const uint64_t low[COLUMNS],
			      const uint64_t high[COLUMNS]);

/* Gives dropped history a range of perf times, for a timeline that has just got that column. */
void timecorr_timeline_forget_perf(struct timecorr_timeline *timeline);

/* drain.c; all of it is signal-safe. */

/* Revises the intervals whose errors have changed since they were drained. */
void timecorr_drain_review(struct timecorr_timeline *timeline);

/*
 * As timecorr_timeline_drain(), but it takes no anchor and leaves the block unsealed, with
 * `reserved` bytes of the room unused.
 */
int timecorr_drain_write(const struct timecorr_timeline *timeline, uint64_t *position,
			 uint8_t *block, size_t *size, size_t reserved);

/* append.c */

/*
 * As timecorr_timeline_append() for the anchors, and `*size` becomes that of the whole blocks. The
 * last step that may fail before the timeline changes is `accept`, which gets those blocks.
 */
int timecorr_append_blocks(struct timecorr_timeline *timeline, const uint8_t *data, size_t *size,
			   int (*accept)(struct timecorr_timeline *timeline, const uint8_t *blocks,
					 size_t size));

#endif
