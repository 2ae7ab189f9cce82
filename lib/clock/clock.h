/*
 * The clock part: ticks, the system clocks, and the anchors that reading them leaves in a queue.
 * All of it is signal-safe unless it says not. After first use only trust.c and
 * timecorr_fork_generation() make system calls, and no stamp calls those.
 *
 *   ticks.c, now.c   the calls; what inline code declines comes here
 *   chain.c          when a clock follows a segment (segment.c), drawn from the rates (rates.c)
 *   stamp.c          when an anchor is due; it is read by bracket.c
 *   queue.c          where anchors wait for the timeline, and are thinned by thin.c
 *   source.c         first use: which counter (trust.c), and how fast (calibrate.c)
 */
#ifndef TIMECORR_CLOCK_H
#define TIMECORR_CLOCK_H

#include "arch/arch.h"
#include "clock/anchor.h"
#include "os/latch.h"
#include "os/os.h"

/* fork.c */

/* What a child must not inherit. Linux zeroes this page even after a raw clone. */
struct unshared {
	_Alignas(TIMECORR_LARGEST_PAGE) struct timecorr_view view;
	atomic_uint generation;        /* 0 for good where the kernel cannot zero the page */
	atomic_uint anchored_period;   /* when the last anchor was taken, */
	uint64_t anchored_ns;          /* and its raw time */
	_Alignas(64) atomic_uint lock; /* see process_lock() */
};

extern struct unshared timecorr_unshared HIDDEN;

unsigned timecorr_find_fork_generation(bool by_process_id);

/* The generation if the kernel keeps it up to date, or else 0. */
static inline unsigned known_fork_generation(void)
{
	return atomic_load_explicit(&timecorr_unshared.generation, memory_order_acquire);
}

/* A number that is not 0, and is higher in a process than in any of its ancestors. */
static inline unsigned timecorr_fork_generation(void)
{
	unsigned generation = known_fork_generation();

	return likely(generation != 0) ? generation : timecorr_find_fork_generation(true);
}

/*
 * The same, with no system call. Where the kernel cannot zero the page, a child may still get its
 * parent's number. Its clocks then count as its parent's, as they are but for a time namespace.
 */
static inline unsigned stamp_generation(void)
{
	unsigned generation = known_fork_generation();

	return likely(generation != 0) ? generation : timecorr_find_fork_generation(false);
}

/* A lock that is free in a new child, whichever thread of the parent held it. */
static inline atomic_uint *process_lock(void)
{
	timecorr_fork_generation();
	return &timecorr_unshared.lock;
}

/* It adds a fork handler where the system cannot zero the page itself. Not signal-safe. */
void timecorr_process_watch_forks(void);

/* fit.c and granularity.c */

#define FIT_MOST_POINTS 24
/* A point is a mean, so both of its values count in parts of this. */
#define POINT_PARTS 256

struct point {
	int64_t ns, ticks;
};

struct fit {
	uint64_t hz, error_hz; /* the error is about four standard errors */
};

/* Takes points in rising time, and overwrites them. False if most lie on no common line. */
bool timecorr_fit_line(struct point *points, size_t count, struct fit *fit);

/*
 * The step in which a counter moves, from differences between its reads, which it sorts. A scaled
 * counter that moves by 41 or 42 gives 42. 0 if the counter never moved.
 */
uint32_t timecorr_granularity(uint32_t *differences, size_t count);

/* calibrate.c */

/* How long a measurement takes, and so how far apart the first two anchors are. */
#define CALIBRATION_NS (360 * NS_PER_US)

/* Returns once the raw clock is `ns` past `start_ns`, or seems to have stopped. */
void timecorr_spin_past(uint64_t start_ns, uint64_t ns);

/* The step in which a counter, or else the raw clock, moves. At least 1. */
uint64_t timecorr_measure_step(bool counter);

/* The counter's rate against the raw clock. False if it has no believable one. */
bool timecorr_measure_rate(uint64_t step, uint64_t *hz, uint64_t *error_ppb);

/* source.c */

/* Why ticks are what they are. The first three mean the counter. */
enum verdict {
	VERDICT_TRUSTED,    /* the kernel trusts it */
	VERDICT_INVARIANT,  /* sysfs cannot be read, and the CPU promises one rate */
	VERDICT_FORCED,     /* the program or TIMECORR_SOURCE overrode distrust */
	VERDICT_DECLINED,   /* the program or TIMECORR_SOURCE chose the system clock */
	VERDICT_ABSENT,     /* this backend or CPU has no instruction that is safe to run */
	VERDICT_TRAPS,      /* prctl(PR_SET_TSC) has switched it off */
	VERDICT_DISTRUSTED, /* the kernel prefers another clocksource for a reason */
	VERDICT_UNPROVEN,   /* sysfs cannot be read, and the CPU promises nothing */
	VERDICT_ERRATIC     /* it keeps no believable rate against the raw clock */
};

struct source {
	enum verdict verdict;
	enum timecorr_backend backend;
	enum timecorr_tick_source instruction;
	enum timecorr_frequency_origin origin;
	enum trust trust; /* at the time of the choice */
	bool invariant, drives_perf_clock;
	bool is_plain; /* the vDSO is safe, and no clock was refused at first use */
	struct clock_traits traits;
	struct boot boot; /* read now, as a sandbox may forbid that later */

	const char *clocksource; /* the kernel's name for the counter */
	uint64_t hz, stated_hz, error_ppb, resolution_ns;
	struct scale ns_per_tick;
	struct anchor first_anchors[2]; /* either side of the calibration */
	unsigned generation;            /* of the process that took them */
	unsigned refused; /* a bit for each column whose clock the kernel refuses to read */
};

/* Chooses at the first call, as TIMECORR_SOURCE says. */
const struct source *timecorr_source(void);

/* As timecorr_init() for its source flags. */
int timecorr_source_request(unsigned flags);

static inline bool uses_counter(const struct source *source)
{
	return source->instruction != TIMECORR_SOURCE_SYSTEM;
}

/* bracket.c */

/* A refused clock is 0. RAW and MONO carry the rest, so each stands in for the other. */
static inline uint64_t read_clock(int column)
{
	uint64_t ns = timecorr_clock_ns((int)clock_of(column));

	if (ns == 0 && column < CURVES)
		ns = timecorr_clock_ns(column == RAW ? TIMECORR_MONOTONIC : TIMECORR_MONOTONIC_RAW);
	return ns;
}

/* An ordered read of the counter, or of the raw clock where that stands in for it. */
static inline uint64_t read_ticks(bool counter)
{
	return counter ? timecorr_arch_read() : read_clock(RAW);
}

/*
 * Sets every column of an anchor but PERF, as if the counter drove the clocks. A `hasty` caller
 * lets a clock that the kernel has only just begun to refuse change errno, to spare three cold
 * pages.
 */
void timecorr_bracket_read(const struct source *source, bool hasty, struct anchor *anchor);

/* The raw time since which the clocks have been much slower to read than before, or 0. */
uint64_t timecorr_bracket_slow_since(void);

/* Takes the clocks' present speed as their usual one. */
void timecorr_bracket_accept_speed(void);

/* trust.c */

/* The kernel's trust as last seen. It never rises again. */
enum trust timecorr_source_trust(const struct source *source);

/* Asks the kernel again. */
void timecorr_source_recheck(const struct source *source);

/* A change to a clocksource that is as fast leaves no sign, so the kernel is asked this often. */
#define TRUST_CHECK_NS NS_PER_S

/* Asks again if the clocks have become slow to read, or the last answer is `age_ns` old. */
void timecorr_source_check(const struct source *source, uint64_t raw_ns, uint64_t age_ns);

/* Gives an anchor the flags and errors for the kernel's trust at its time, as now known. */
void timecorr_source_qualify(const struct source *source, struct anchor *anchor);

/* Whether the kernel has said that the counter is no longer fit to tell the time. */
static inline bool counter_lost(const struct source *source)
{
	return uses_counter(source) && source->verdict != VERDICT_FORCED &&
	       timecorr_source_trust(source) == TRUST_NONE;
}

/* Whether it may be about to say so: the clocksources that replace a counter are slow to read. */
static inline bool counter_doubted(const struct source *source)
{
	return uses_counter(source) && source->verdict != VERDICT_FORCED &&
	       timecorr_bracket_slow_since() != 0;
}

/* Takes an anchor on the source's ticks, without the perf clock. */
static inline void take_anchor(const struct source *source, struct anchor *anchor)
{
	timecorr_bracket_read(source, false, anchor);
	timecorr_source_qualify(source, anchor);
}

/* stamp.c */

/* An anchor with ANCHOR_PERF_MEASURED brings a correlation in its PERF column. */
struct queued {
	struct anchor anchor;
	uint32_t generation;            /* of the process that took it */
	uint32_t perf_mult, perf_shift; /* of the kernel's formula, if that gave the correlation */
};

/* Only timecorr_queue_take() links the queue, so a program that cannot convert has none. */
IF_LINKED void timecorr_queue_put(const struct queued *queued);

/* The reading calls count time in periods of about a millisecond, which needs no division. */
#define PERIOD_SHIFT 20

/* Notes that an anchor has been taken, so that the next is not due for some 100 ms. */
void timecorr_anchor_note(uint64_t raw_ns);

/* The same, and it leaves the anchor in the queue. */
void timecorr_anchor_put(struct queued *queued);

/* Whether an anchor is due, which then is the caller's to take. */
bool timecorr_anchor_claim(uint64_t raw_ns);

/* Takes an anchor if one is due, and returns the ns until the next is. */
uint64_t timecorr_anchor_if_due(void);

/* rates.c */

/* Rates are in ns per tick, shifted left by this. The inline code knows it too. */
#define MULT_SHIFT 32

/* RAW and the steered curve at some ticks. */
struct mark {
	uint64_t ticks, ns[2];
};

/* Every member is 64 bits wide, so that a latch can hold it. */
struct rates {
	struct anchor anchor;
	uint64_t length_ticks;       /* for how long after the anchor they hold; 0 at first */
	uint64_t mult[2];            /* of RAW and the steered curve */
	uint64_t measured_ticks;     /* the length over which they were measured */
	struct mark base, next_base; /* where that length starts, now and next */
	uint64_t generation;         /* of the process that took the anchor */
	uint64_t doubtful;      /* they changed in a long interval, and are only its averages */
	uint64_t on_raw;        /* its ticks are the raw clock */
	uint64_t counter_jumps; /* how often the counter has parted from the raw clock */
};

/* Gives the rates with a new anchor. */
void timecorr_rates_renew(struct rates *rates);

/*
 * Gives rates whose anchor has at least `least_ns` in `column`, or else is new. It returns ticks
 * within their length that are no earlier than the call.
 */
uint64_t timecorr_rates_find(struct rates *rates, int column, uint64_t least_ns);

/* segment.c */

/* chain.c describes these states. A direct segment is no line: it has only `ns`, as a floor. */
enum segment_kind {
	SEGMENT_DIRECT,
	SEGMENT_CLOSING,
	SEGMENT_ON_COUNTER,
	SEGMENT_ON_RAW /* for the perf clock, where there is no counter */
};

/* Every member is 64 bits wide, so that a latch can hold it. */
struct segment {
	uint64_t kind;
	uint64_t base_ticks, length_ticks, ns, mult;
	/*
	 * This tells when the clock itself has gone back, so that the next segment may too. For a
	 * system clock it is a reading from before the segment, and for perf the model's
	 * `restarts`.
	 */
	uint64_t origin;
	uint64_t generation; /* of the process */
};

static inline uint64_t segment_at(const struct segment *segment, uint64_t distance)
{
	return segment->ns + (distance * segment->mult >> MULT_SHIFT);
}

/* The line of `value` and `mult` at the newest anchor, from `ticks` on, and not below `floor`. */
void timecorr_segment_draw(struct segment *segment, const struct rates *rates, uint64_t ticks,
			   uint64_t value, uint64_t mult, uint64_t floor);

/* Copies a segment into the view, or empties that, unless another is writing there. Signal-safe. */
void timecorr_segment_show(const struct segment *segment, struct timecorr_view_clock *view);

/* The ticks that have passed in a segment. A child cannot use its parent's, so that has run out. */
uint64_t timecorr_segment_distance(const struct segment *segment);

/* The most that a segment can have given out. */
uint64_t timecorr_segment_end(const struct segment *segment);

/* With no slot of a latch free for this many tries, a value is returned without its segment. */
#define MOST_BUSY_TRIES 1000

/* chain.c */

/* Reads a system clock through its chain, and says whether that was a direct read. */
uint64_t timecorr_chain_read(int column, bool *direct);

/* Whether a system clock's direct reads can end, as the counter can take over. */
bool timecorr_chain_can_close(void);
void timecorr_chain_close(int column);

/* now.c and ticks.c */

/* As timecorr_now() and timecorr_now_ordered(), for any clock but perf. */
uint64_t timecorr_clock_now(enum timecorr_clock clock);
uint64_t timecorr_clock_now_ordered(enum timecorr_clock clock);

/*
 * What the calls do when the view declines, which is always ordered. Simulations enter here,
 * because the view's readers run the real instruction.
 */
uint64_t timecorr_ticks_slow(void);
uint64_t timecorr_ticks_anchored_slow(void);
uint64_t timecorr_now_slow(enum timecorr_clock clock);

/* Tells inline code that ticks are the counter. */
void timecorr_view_enable(void);

/* part: perf or timeline */
#include "clock/forecast.h"
/* part: timeline */
#include "clock/queue.h"
/* part: clock */

#endif
