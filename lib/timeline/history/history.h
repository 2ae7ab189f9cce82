/*
 * A history of anchors, in the order of time. All folders but live/ are plain arithmetic on it:
 * none reads a clock or takes a lock. Interval i is the time from anchor i - 1 to anchor i.
 */
#ifndef TIMECORR_TIMELINE_HISTORY_H
#define TIMECORR_TIMELINE_HISTORY_H

#include <errno.h>

#include "clock/clock.h"

/* clang takes malloc to leave errno alone, and would drop plain code that saves and restores it. */
static inline int save_errno(void)
{
	return *(volatile int *)&errno;
}

static inline void restore_errno(int saved)
{
	*(volatile int *)&errno = saved;
}

/* The live timeline and a saved block hold no more than these. */
#define MOST_ANCHORS 4096
#define MOST_BREAKS 256

/* A bit of info.flags that is saved but not shown: the kernel refused this column's clock. */
#define INFO_LACKS(column) (0x100u << (column))
#define INFO_LACKS_ANY (INFO_LACKS(COLUMNS) - INFO_LACKS(0))

/* An anchor, and the interval that ends at it. */
struct entry {
	struct anchor anchor;
	/*
	 * Of PERF always, and of RAW and MONO once settled; until then, the least that they can be.
	 * See THINNED_WALL for other systems.
	 */
	uint64_t interpolation_error[CURVES];
	/*
	 * On the live timeline this rises from entry to entry, and an entry that changes gets a new
	 * one. On a loaded timeline it is the raw time at which the writer found the errors.
	 */
	uint64_t revision;
	uint64_t drained_error;      /* the sum of RAW's and MONO's as last drained, or 0 */
	uint32_t counter_generation; /* rises at each counter break; ticks compare within one */
	uint16_t holes;              /* rises at each interval that is uncovered, modulo 2^16 */
	bool settled;                /* later anchors can no longer change the interval's errors */
};

/* The storage of lookup/cache.h. */
struct cache {
	struct slot *slots; /* a power of two of them */
	atomic_ushort *hints;
	size_t mask;
	/*
	 * This names the state of the timeline that a line is good for. It also says how many low
	 * bits of ticks and of ns a hint ignores.
	 */
	uint64_t tag;
};

static inline bool same_offsets(const struct time_namespace *a, const struct time_namespace *b)
{
	return a->mono_ns == b->mono_ns && a->boot_ns == b->boot_ns;
}

struct timecorr_timeline {
	struct timecorr_info info; /* all but what the anchors themselves tell */
	struct entry *entries;     /* in no order, so that compaction moves only indexes */
	uint32_t *order;           /* `used` indexes: `count` of the anchors, then spare ones */
	uint32_t *breaks;          /* the intervals that hold one, rising */
	size_t count, used, break_count, capacity;
	struct cache cache;
	struct time_namespace time_namespace;
	bool has_perf;

	/* The samples of its added clocks, which series.h describes. */
	struct series **added;
	size_t added_count;
	uint64_t now_ticks; /* of the last conversion with one, if the timeline is live; else 0 */
	/* This rises with each sample, break and append, any of which can outdate a line. */
	atomic_uint changes;
	atomic_uchar added_shifts[64]; /* for the cache's hints, by a hash of the route */

	/*
	 * The range of each clock over history that had to be dropped. If only the wall clocks lost
	 * theirs, the ranges of the others have their ends swapped, and so hold no value.
	 */
	bool has_forgotten;
	uint64_t forgotten_low[COLUMNS], forgotten_high[COLUMNS];

	/* These are for a loaded timeline, and block/append.c describes them. */
	bool loaded;
	atomic_uint unmerged, merge_lock;
	atomic_uint merging_generation; /* of the process whose reader began the merge, or 0 */
	struct backlog *backlog;
	uint64_t debt;

	/* The rest is for a timeline that grows. */
	struct undo *undo; /* NULL unless it is live */
	size_t appended;
	unsigned overflows;         /* of the queue, whose lost history it has noted */
	uint64_t revision;          /* the highest that an entry has had */
	uint64_t steering_seen_ns;  /* the largest gain of MONO on RAW that noise cannot explain */
	uint64_t review_raw_ns;     /* a drain reviews the intervals that end after this */
	bool provisional;           /* the next anchor may take the place of the last */
	uint64_t correlated_raw_ns; /* the anchor of the last correlation, which is never dropped */
	uint64_t correlated_slept_ns,
		correlated_generation; /* its BOOT less MONO, and its counter's */
	uint64_t perf_fresh_raw_ns; /* up to here, perf time from that correlation is no estimate */
};

static inline struct entry *entry_at(const struct timecorr_timeline *timeline, size_t i)
{
	return &timeline->entries[timeline->order[i]];
}

static inline struct anchor *anchor_at(const struct timecorr_timeline *timeline, size_t i)
{
	return &entry_at(timeline, i)->anchor;
}

static inline struct anchor *last_anchor(const struct timecorr_timeline *timeline)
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
	const struct anchor *end = anchor_at(timeline, interval);

	return subtract_capped(raw_ns, end->value[RAW]) / 2 <
	       advance(anchor_at(timeline, interval - 1), end, RAW);
}

/* Whether the steps of the wall clocks up to an anchor have had to be dropped. */
static inline bool is_forgotten(const struct timecorr_timeline *timeline,
				const struct anchor *anchor)
{
	return timeline->has_forgotten &&
	       anchor->value[RAW] <=
		       max_u64(timeline->forgotten_low[RAW], timeline->forgotten_high[RAW]);
}

/* A distance on a column as ns. Ticks count at the stated frequency. */
static inline uint64_t column_ns(const struct timecorr_timeline *timeline, int column,
				 uint64_t distance)
{
	if (column != TICKS)
		return distance;
	return add_capped(timecorr_muldiv(distance, NS_PER_S, timeline->info.frequency_hz), 1);
}

/* A duration as a distance on a column. */
static inline uint64_t column_distance(const struct timecorr_timeline *timeline, int column,
				       uint64_t ns)
{
	return column == TICKS ? timecorr_muldiv(ns, timeline->info.frequency_hz, NS_PER_S) : ns;
}

/* timeline.c */

/* The first anchor from `low` to `high` whose rising column is at least `value`, or high + 1. */
size_t timecorr_timeline_search(const struct timecorr_timeline *timeline, size_t low, size_t high,
				int column, uint64_t value);

/* The first anchor at or after a raw time, or else the count. */
static inline size_t first_from(const struct timecorr_timeline *timeline, uint64_t raw_ns)
{
	return timecorr_timeline_search(timeline, 0, timeline->count - 1, RAW, raw_ns);
}

/* The interval that holds a raw time: 1 before the first anchor, the count from the last on. */
static inline size_t interval_at(const struct timecorr_timeline *timeline, uint64_t raw_ns)
{
	return timecorr_timeline_search(timeline, 1, timeline->count - 1, RAW,
					add_capped(raw_ns, 1));
}

/* Whether an anchor follows the last correlation, and the next was not yet overdue. */
static inline bool perf_is_fresh(const struct timecorr_timeline *timeline,
				 const struct anchor *anchor)
{
	return anchor->value[RAW] > timeline->correlated_raw_ns &&
	       anchor->value[RAW] < timeline->perf_fresh_raw_ns;
}

enum side {
	EARLIER,
	LATER
};

/* The column that an interval's errors are measured against: ticks, unless they misbehaved. */
static inline int axis_of(const struct anchor *end)
{
	return end->flags & (BREAK_COUNTER | ANCHOR_DISTRUSTED) ? RAW : TICKS;
}

/*
 * The other end of a span that starts at anchor `near`: the nearest anchor on one side that is
 * `length_ns` away, or else the furthest, which may be `near` itself. On the TICKS axis a span
 * crosses no counter break.
 */
size_t timecorr_span_end(const struct timecorr_timeline *timeline, size_t near, enum side side,
			 uint64_t length_ns, int axis);

/* Fills in all of `info`. */
void timecorr_timeline_describe(const struct timecorr_timeline *timeline,
				struct timecorr_info *info);

/* Adds an entry for an anchor whose flags are final. There must be room for it, and its break. */
struct entry *timecorr_timeline_push(struct timecorr_timeline *timeline,
				     const struct anchor *anchor);

/* Drops `count` entries from `first` on, with the breaks that end in them. */
void timecorr_timeline_drop(struct timecorr_timeline *timeline, size_t first, size_t count);

/* Drops them all. */
void timecorr_timeline_restart(struct timecorr_timeline *timeline);

/* Marks the entries from `first` on as changed, so that they are drained again. */
void timecorr_timeline_revise(struct timecorr_timeline *timeline, size_t first);

/* Gives a timeline on the heap, which starts as zeroes, room for this many anchors, or -ENOMEM. */
int timecorr_timeline_reserve(struct timecorr_timeline *timeline, size_t anchors);
void timecorr_timeline_release(struct timecorr_timeline *timeline);

/* undo.c: taking back a change of the live timeline, in a child that was forked during it. */

struct undo_place {
	void *at;
	size_t size;
};

/* A change keeps each entry once, a few again, and the order twice. The rest fits in 8 KiB. */
#define UNDO_ROOM                                                                                  \
	(MOST_ANCHORS *                                                                            \
		 (sizeof(struct entry) + sizeof(struct undo_place) + 2 * sizeof(uint32_t)) +       \
	 8192)

struct undo {
	atomic_size_t size; /* of the records; 0 between changes */
	char records[UNDO_ROOM];
};

/* Call this before overwriting the bytes. It does nothing if `undo` is NULL. */
void timecorr_undo_keep(struct undo *undo, void *at, size_t size);
void timecorr_undo_commit(struct undo *undo);
void timecorr_undo_roll_back(struct undo *undo);

/* Whatever grows a timeline gets an entry here before it first writes to it. */
static inline struct entry *entry_to_change(struct timecorr_timeline *timeline, size_t i)
{
	timecorr_undo_keep(timeline->undo, entry_at(timeline, i), sizeof(struct entry));
	return entry_at(timeline, i);
}

/* breaks.c */

/* The breaks between two anchors. Only the caller can tell whether the counter `jumped`. */
unsigned timecorr_breaks_between(const struct timecorr_timeline *timeline, const struct anchor *a,
				 const struct anchor *b, bool jumped);

/* The breaks between the last anchor and a later one. */
unsigned timecorr_timeline_breaks_to(const struct timecorr_timeline *timeline,
				     const struct anchor *anchor);

/* Whether an anchor with these breaks since the last is of another time namespace. */
bool timecorr_entered_namespace(const struct timecorr_timeline *timeline, const struct anchor *next,
				unsigned breaks);

/* Sets the flags and errors of an interval of which only the two ends are known. */
void timecorr_mark_uncovered(const struct timecorr_timeline *timeline, const struct anchor *start,
			     struct entry *end);

/* interpolation.c and steering.c: how far a clock may lie from the line between two anchors. */

/* Anchors jitter, so a span may be a quarter shorter than the interval that it is compared with. */
#define SPAN_FOR(length_ns) ((length_ns) / 4 * 3)
/* A wall clock may move in whole microseconds, and a span of two intervals halves that noise. */
#define WALL_SPAN_FOR(length_ns) ((length_ns) + SPAN_FOR(length_ns))

/*
 * A system that slews its wall clock has no perf clock, so that one's interpolation error holds the
 * wall clock's once an interval has been thinned. It is 0 until then.
 */
#define THINNED_WALL PERF

/* The bend that a time daemon can have hidden in an interval, or 0 if none is at work. */
uint64_t timecorr_steering_error(const struct timecorr_timeline *timeline, size_t interval);

/* The same for intervals that the queue has dropped, of which these are the largest figures. */
uint64_t timecorr_steering_thinned(const struct timecorr_timeline *timeline, uint64_t length_ns,
				   uint64_t gain_ns);

/* Remembers the steering that the next anchor shows, against the last and the first. */
void timecorr_steering_note(struct timecorr_timeline *timeline, const struct anchor *next);

/* The bend of RAW that the spans around an interval prove, which is a small jump of the counter. */
uint64_t timecorr_revealed_jump(const struct timecorr_timeline *timeline, size_t interval);

/* In ns, with the anchors' own errors included, for any curve but TICKS. */
uint64_t timecorr_interpolation_error(const struct timecorr_timeline *timeline, size_t interval,
				      int curve);

#endif
