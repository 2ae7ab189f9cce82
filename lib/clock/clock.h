/* The clock part: ticks, the system clocks, and the anchors that reading them leaves behind. */
#ifndef TIMECORR_CLOCK_H
#define TIMECORR_CLOCK_H

#include "arch/arch.h"
#include "clock/anchor.h"
#include "os/latch.h"
#include "os/os.h"

/* bracket.c: the readings that make an anchor. The clocks are read in nested pairs around the
 * counter, so each pair holds its clock's value at the instant of the ticks, whatever the rate. A
 * step inside the bracket shows as a pair that is far apart or out of order.  A stamp runs this
 * with no vector register saved. So all of it is signal-safe and in integers, and the readings are
 * volatile or atomic, which keeps compilers from copying them as vectors. */

/* The readings in their order. Up to OUT_REAL, reading i pairs with reading OUT_REAL - i. */
enum {
	IN_REAL,
	IN_TAI,
	IN_BOOT,
	IN_RAW,
	IN_MONO,
	AT_TICKS,
	OUT_REAL = 2 * AT_TICKS,
	COARSE_BEFORE,
	COARSE_WALL,
	COARSE_AFTER,
	READINGS
};

struct bracket {
	uint64_t readings[READINGS]; /* 0 for a clock that was refused or left out */
};

/* This many tries may be made to reach the usual width. */
#define USUAL_TRIES 3
/* This many may be made to get below FAR_TOO_WIDE times that, as after a preemption. */
#define MOST_TRIES 8
#define FAR_TOO_WIDE 3
/* The innermost pair matters most, so it counts this many times. */
#define INNER_WEIGHT 8

static inline int clock_read_at(int i)
{
	static const uint8_t clocks[READINGS] = {
		TIMECORR_REALTIME,  TIMECORR_TAI,     TIMECORR_BOOTTIME,  TIMECORR_MONOTONIC_RAW,
		TIMECORR_MONOTONIC, TIMECORR_TICKS,   TIMECORR_MONOTONIC, TIMECORR_MONOTONIC_RAW,
		TIMECORR_BOOTTIME,  TIMECORR_TAI,     TIMECORR_REALTIME,  COARSE_MONOTONIC,
		COARSE_REALTIME,    COARSE_MONOTONIC,
	};

	return clocks[i];
}

/* It takes every reading once, in their order. */
typedef void (*bracket_reader)(unsigned context, volatile uint64_t readings[READINGS]);

__attribute__((always_inline)) static inline uint64_t
bracket_width(const volatile uint64_t readings[READINGS])
{
	uint64_t widest = 0;

#pragma GCC unroll 5
	for (int i = 0; i < AT_TICKS; i++)
		widest = max_u64(widest, readings[OUT_REAL - i] - readings[i]);
	return min_u64(widest, UINT32_MAX) +
	       INNER_WEIGHT * min_u64(readings[OUT_REAL - IN_MONO] - readings[IN_MONO], UINT32_MAX);
}

/*
 * Keeps the narrowest of a few tries. It returns false if reading the clocks has suddenly become
 * much slower, as on another clocksource. The usual width is a running mean, and only a guide, so
 * threads may overwrite each other's.
 */
__attribute__((always_inline)) static inline bool
read_bracket(bracket_reader read_all, unsigned context, struct bracket *best)
{
	uint64_t usual = atomic_load_explicit(&timecorr_unshared.usual_width, memory_order_relaxed);
	uint64_t least = UINT64_MAX;
	int tries = 0;

	do {
		volatile uint64_t readings[READINGS] UNFILLED;
		uint64_t width;

		read_all(context, readings);
		width = bracket_width(readings);
		if (width < least) {
#pragma GCC unroll 14
			for (int i = 0; i < READINGS; i++)
				store_racy(&best->readings[i], readings[i]);
			least = width;
		}
	} while (++tries < MOST_TRIES &&
		 least > (tries < USUAL_TRIES ? usual + usual / 4 : usual * FAR_TOO_WIDE));
	least = min_u64(least, UINT32_MAX);
	atomic_store_explicit(
		&timecorr_unshared.usual_width,
		(unsigned)(least <= usual * FAR_TOO_WIDE ? (7 * usual + least + 7) / 8 : least),
		memory_order_relaxed);
	return least <= usual * FAR_TOO_WIDE || usual == 0;
}

/* bracket.c: reading all the system clocks at one instant. Signal-safe. */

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

/* As read_bracket(), for any machine. Without `counter`, ticks are the raw clock. */
bool timecorr_bracket_read(bool counter, const struct clock_traits *traits,
			   struct bracket *bracket);

/* Sets every column of an anchor but PERF, and no flags but SYSTEM_FLAGS. */
void timecorr_bracket_resolve(bool counter, const struct clock_traits *traits,
			      const struct bracket *bracket, struct anchor *anchor);

/* fit.c: a straight line through points of which a few may be wild. */

#define FIT_MOST_POINTS 24

struct point {
	double x, y;
};

struct fit {
	double slope;
	double error; /* about four standard errors */
};

/* Takes points in rising x, and overwrites them. False if most lie on no common line. */
bool timecorr_fit_line(struct point *points, size_t count, struct fit *fit);

/* granularity.c */

/*
 * The step in which a counter moves, from differences between its reads, which it sorts. A scaled
 * counter that moves by 41 or 42 gives 42. 0 if the counter never moved.
 */
uint32_t timecorr_granularity(uint32_t *differences, size_t count);

/* calibrate.c: measuring a counter. Signal-safe: it spins, and never sleeps. */

/* How long a measurement takes, and so how far apart the first two anchors are. */
#define CALIBRATION_NS (360 * NS_PER_US)

/* Returns once the raw clock is `ns` past `start_ns`, or seems to have stopped. */
void timecorr_spin_past(uint64_t start_ns, uint64_t ns);

/* The step in which a counter, or else the raw clock, moves. At least 1. */
uint64_t timecorr_measure_step(bool counter);

/* The counter's rate against the raw clock. False if it has no believable one. */
bool timecorr_measure_rate(uint64_t step, uint64_t *hz, uint64_t *error_ppb);

/* source.c: the process's tick source and its frequency, chosen once. Signal-safe. */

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
	struct clock_traits traits;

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

/* The kernel's trust as last seen. It never rises again. */
enum trust timecorr_source_trust(const struct source *source);

/* Asks the kernel again. */
void timecorr_source_recheck(const struct source *source);

/* Asks again after a sign of trouble, but not more than ten times a second. */
void timecorr_source_suspect(const struct source *source, uint64_t raw_ns);

static inline bool uses_counter(const struct source *source)
{
	return source->instruction != TIMECORR_SOURCE_SYSTEM;
}

/* Whether the counter is no longer fit to tell the time, at some trust and at the present one. */
static inline bool is_lost(const struct source *source, enum trust trust)
{
	return uses_counter(source) && source->verdict != VERDICT_FORCED && trust == TRUST_NONE;
}

static inline bool counter_lost(const struct source *source)
{
	return is_lost(source, timecorr_source_trust(source));
}

/* Makes an anchor of readings that may be some time old, with the kernel's trust as it was then. */
void timecorr_source_resolve(const struct source *source, const struct bracket *bracket,
			     enum trust trust, struct anchor *anchor);

/* Takes an anchor on the source's ticks, without the perf clock. */
void timecorr_source_anchor(const struct source *source, struct anchor *anchor);

/* queue.c: the brackets that reading calls take, on their way to the timeline. Only the holder of
 * its lock may change that, and the queue spares them the lock and the work. Signal-safe. */

#define QUEUE_PLACES 128
/* One bit of a word stands for each place. */
#define QUEUE_WORDS (QUEUE_PLACES / 32)

struct queued {
	struct bracket bracket;
	uint64_t generation; /* of the process that took it, or 0 if it is of no use */
	uint64_t trust;
};

extern struct queue {
	atomic_uint taken[QUEUE_WORDS], ready[QUEUE_WORDS];
	atomic_uint emptyings; /* rises before any place is freed */
	_Alignas(64) struct queued places[QUEUE_PLACES];
} timecorr_queue __attribute__((visibility("hidden")));

/*
 * Returns a place to fill, or QUEUE_PLACES if there is none. Places are taken from the lowest up,
 * and freed together, so they are in the order of time, but for one that was being filled
 * meanwhile.
 */
static inline unsigned queue_take(void)
{
	for (unsigned word = 0; word < QUEUE_WORDS; word++) {
		unsigned taken = atomic_load(&timecorr_queue.taken[word]);

		while (taken != UINT32_MAX)
			if (atomic_compare_exchange_weak(&timecorr_queue.taken[word], &taken,
							 taken | (taken + 1))) {
				atomic_thread_fence(memory_order_release);
				return 32 * word + (unsigned)__builtin_ctz(~taken);
			}
	}
	return QUEUE_PLACES;
}

static inline void queue_commit(unsigned place, unsigned generation)
{
	store_racy(&timecorr_queue.places[place].trust, atomic_load(&timecorr_unshared.trust));
	store_racy(&timecorr_queue.places[place].generation, generation);
	atomic_fetch_or(&timecorr_queue.ready[place / 32], 1u << place % 32);
}

/* With the lock held: hands over the brackets that are waiting, oldest first. */
void timecorr_queue_empty(void (*take)(const struct queued *queued));

/* Copies the newest bracket that is waiting, if it has these ticks. It needs no lock. */
bool timecorr_queue_peek(uint64_t ticks, struct queued *copy);

/* rates.c: the newest anchor and the clocks' present rates, from which timecorr_now() draws its
 * lines. */

/* Rates are in ns per tick, shifted left by this. The inline code knows it too. */
#define MULT_SHIFT 32

/* RAW and the steered curve at some ticks. */
struct mark {
	uint64_t ticks, ns[2];
};

/* Every member is 64 bits wide, so that a latch can hold it. */
struct rates {
	struct anchor anchor;
	uint64_t
		length_ticks; /* how long after the anchor the rates may be relied on; 0 at first */
	uint64_t mult[2];     /* of RAW and the steered curve */
	uint64_t measured_ticks;     /* the length over which they were measured */
	struct mark base, next_base; /* where that length starts, now and next */
	uint64_t generation;         /* of the process that took the anchor */
	uint64_t doubtful;   /* the rates changed in a long gap, and are only its averages */
	uint64_t on_raw;     /* its ticks are the raw clock */
	uint64_t unreported; /* the timeline was locked at the last change */
};

enum change {
	CHANGE_NONE,
	CHANGE_CLOCK,  /* a clock was stepped or changed its rate */
	CHANGE_COUNTER /* the counter parted from the raw clock */
};

/* Takes in a later anchor. An empty estimate starts at the rate `hz`. */
enum change timecorr_rates_update(struct rates *rates, const struct anchor *anchor, uint64_t hz);

/* segment.c: one clock as a straight line over a few milliseconds of ticks, and its copy in the
 * view. */

/* chain.c describes these states. A direct segment is no line: it has only `ns`, as a floor. */
enum segment_kind {
	SEGMENT_DIRECT,
	SEGMENT_CLOSING,
	SEGMENT_ON_COUNTER,
	SEGMENT_ON_RAW
};

/* Every member is 64 bits wide, so that a latch can hold it. */
struct segment {
	uint64_t kind;
	uint64_t base_ticks, length_ticks, ns, mult;
	uint64_t kernel_ns; /* a value that the kernel's clock had before the segment began */
	uint64_t generation, model_generation; /* of the process, and of the perf model */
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

/* now.c: the parts of the reading calls that run when the view declines. They are ordered and
 * signal-safe. Simulations enter here, because the view's readers run the real instruction. */

uint64_t timecorr_ticks_slow(void);
uint64_t timecorr_ticks_anchored_slow(void);
uint64_t timecorr_now_slow(enum timecorr_clock clock);

/* Reads a column other than TICKS through its chain, and gives the segment that it read. */
uint64_t timecorr_chain_read(int column, struct segment *segment);

/* Ends a system clock's direct reads, if the counter can take over. */
void timecorr_chain_close(enum timecorr_clock clock);

#endif
