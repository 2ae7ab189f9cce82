/*
 * The inline forms of the calls that timecorr.h marks as inline. Nothing here is API, but all of it
 * is ABI: it is compiled into programs.
 *
 * The view is only a cache. All zeroes decline to the exported call, so a later library can retire
 * this layout by leaving it empty, and a child of fork starts with it empty.
 */
#ifndef TIMECORR_INLINE_H
#define TIMECORR_INLINE_H

#ifndef TIMECORR_H
#error "Include <timecorr.h> instead."
#endif

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A clock is ns + ((ticks - base_ticks) * mult >> 32), for span_ticks from base_ticks. The entry of
 * TIMECORR_TICKS has only that span, during which no anchor is due.
 */
struct timecorr_view_clock {
	uint32_t sequence; /* odd while the rest is whole; each update changes it */
	uint32_t span_ticks;
	uint64_t base_ticks;
	uint64_t ns;
	uint64_t mult;
};

/*
 * While a system clock is read rarely, a call reads the kernel's clock. It is the library's turn
 * after `reads_left` such reads, or once the clock is `span_ns` past `first_ns`.
 */
struct timecorr_view_direct {
	uint32_t gate;       /* odd while direct reads are allowed; each update changes it */
	uint32_t reads_left; /* UINT32_MAX if they are not counted */
	uint64_t first_ns, span_ns;
};

struct timespec;

struct timecorr_view {
	/* This is not 0 once ticks are known to be the counter, and has bit 1 once `read` is set.
	 */
	uint32_t use_counter;
	uint32_t reserved[15];
	struct timecorr_view_clock clocks[TIMECORR_PERF + 1];
	/* Libraries before 1.3 end here. */
	int (*read)(int clock, struct timespec *time); /* the C library's clock_gettime() */
	struct timecorr_view_direct direct[TIMECORR_TAI + 1];
};

/* A constant pointer, so that a copy relocation cannot part a program from the library's data. */
TIMECORR_API extern const struct timecorr_view *const timecorr_view_1;

#if defined(__GNUC__) || defined(__clang__)

/*
 * A function tracer's hook calls these, so they must not call the hook. They are not forced inline,
 * because GCC then refuses a caller that has a target attribute of its own.
 */
#define TIMECORR_INLINE static __inline__ __attribute__((__no_instrument_function__, __unused__))
#include "counter.h"

/* A hardened build fills locals, with vector registers. Code that must keep those marks its own. */
#ifdef __has_attribute
#if __has_attribute(__uninitialized__)
#define TIMECORR_UNFILLED __attribute__((__uninitialized__))
#endif
#endif
#ifndef TIMECORR_UNFILLED
#define TIMECORR_UNFILLED
#endif

/* The upper half of a * b + addend. */
TIMECORR_INLINE uint64_t timecorr_multiply_high(uint64_t a, uint64_t b, uint64_t addend)
{
#ifdef __SIZEOF_INT128__
	__extension__ unsigned __int128 sum = a;

	sum = (sum * b + addend) >> 64;
	return sum & UINT64_MAX;
#else
	const uint64_t half = 0xffffffffu;
	uint64_t low = (a & half) * (b & half) + (addend & half);
	uint64_t left = (a >> 32) * (b & half) + (low >> 32) + (addend >> 32);
	uint64_t right = (a & half) * (b >> 32) + (left & half);

	return (a >> 32) * (b >> 32) + (left >> 32) + (right >> 32);
#endif
}

/* The result for a value that lies `distance` along the cursor's line. */
TIMECORR_INLINE uint64_t timecorr_cursor_at(const struct timecorr_cursor *cursor, uint64_t distance)
{
	return cursor->start + distance * cursor->scale +
	       timecorr_multiply_high(distance, cursor->scale_fraction, cursor->start_fraction);
}

/* A torn read is caught or harmless, so a 32-bit CPU need not pay for a 64-bit atomic one. */
TIMECORR_INLINE uint64_t timecorr_view_load(const uint64_t *field)
{
#if __SIZEOF_POINTER__ >= 8
	return __atomic_load_n(field, __ATOMIC_RELAXED);
#else
	const volatile uint64_t *halves = field;

	return *halves;
#endif
}

/*
 * Counts a direct read that gave `ns`, unless it is the library's turn. Threads may lose each
 * other's counts.
 */
TIMECORR_INLINE bool timecorr_view_count(struct timecorr_view_direct *direct, uint64_t ns)
{
	uint32_t left = __atomic_load_n(&direct->reads_left, __ATOMIC_RELAXED);

	if (__builtin_expect(left == 0 || ns - timecorr_view_load(&direct->first_ns) >=
						  timecorr_view_load(&direct->span_ns),
			     0))
		return false;
	if (left != UINT32_MAX)
		__atomic_store_n(&direct->reads_left, left - 1, __ATOMIC_RELAXED);
	return true;
}

#ifndef TIMECORR_NO_INLINE

TIMECORR_INLINE int timecorr_inline_cursor_convert(struct timecorr_cursor *cursor, uint64_t value,
						   uint64_t *result, uint64_t *error_ns)
{
	if (__builtin_expect(!cursor || !result || value - cursor->first >= cursor->count, 0))
		return timecorr_cursor_convert(cursor, value, result, error_ns);
	*result = timecorr_cursor_at(cursor, value - cursor->first);
	if (error_ns)
		*error_ns = cursor->error_ns;
	return cursor->status;
}

#define timecorr_cursor_convert(cursor, value, result, error_ns)                                   \
	timecorr_inline_cursor_convert(cursor, value, result, error_ns)

#endif
#endif

#ifdef TIMECORR_HAVE_COUNTER

TIMECORR_INLINE bool timecorr_view_has_counter(const struct timecorr_view *view)
{
	return __builtin_expect(__atomic_load_n(&view->use_counter, __ATOMIC_RELAXED) != 0, 1);
}

/*
 * Never waits: an update in progress, however long it lasts, makes it decline. A counter before
 * the base wraps to a large distance, so one comparison catches a jump either way.
 */
TIMECORR_INLINE bool timecorr_view_read(const struct timecorr_view *view, enum timecorr_clock clock,
					bool ordered, uint64_t *ns)
{
	const struct timecorr_view_clock *line;
	uint64_t distance, span;
	uint32_t sequence;

	if (__builtin_expect(clock < TIMECORR_REALTIME || clock > TIMECORR_PERF, 0))
		return false;
	line = &view->clocks[clock];
	sequence = __atomic_load_n(&line->sequence, __ATOMIC_ACQUIRE);
	if (__builtin_expect(!(sequence & 1), 0))
		return false;
	distance = ordered ? timecorr_counter_read_ordered() : timecorr_counter_read();
	distance -= timecorr_view_load(&line->base_ticks);
	span = __atomic_load_n(&line->span_ticks, __ATOMIC_RELAXED);
	if (__builtin_expect(distance >= span, 0))
		return false;
	*ns = timecorr_view_load(&line->ns) + (distance * timecorr_view_load(&line->mult) >> 32);
#ifndef __SANITIZE_THREAD__ /* GCC warns of it there, so such programs never get here */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
	return __builtin_expect(__atomic_load_n(&line->sequence, __ATOMIC_RELAXED) == sequence, 1);
}

/* A torn read of the span only moves an anchor a little, so this needs no sequence. */
TIMECORR_INLINE bool timecorr_view_anchored(const struct timecorr_view *view, bool ordered,
					    uint64_t *ticks)
{
	const struct timecorr_view_clock *line = &view->clocks[TIMECORR_TICKS];
	uint64_t span = __atomic_load_n(&line->span_ticks, __ATOMIC_RELAXED);

	if (__builtin_expect(span == 0, 0))
		return false;
	*ticks = ordered ? timecorr_counter_read_ordered() : timecorr_counter_read();
	return __builtin_expect(*ticks - timecorr_view_load(&line->base_ticks) < span, 1);
}

#if !defined(TIMECORR_NO_INLINE) && !defined(__SANITIZE_THREAD__)

TIMECORR_INLINE uint64_t timecorr_inline_ticks(void)
{
	return timecorr_view_has_counter(timecorr_view_1) ? timecorr_counter_read()
							  : timecorr_ticks();
}

TIMECORR_INLINE uint64_t timecorr_inline_ticks_ordered(void)
{
	return timecorr_view_has_counter(timecorr_view_1) ? timecorr_counter_read_ordered()
							  : timecorr_ticks_ordered();
}

TIMECORR_INLINE uint64_t timecorr_inline_ticks_anchored(void)
{
	uint64_t ticks;

	return timecorr_view_anchored(timecorr_view_1, false, &ticks) ? ticks
								      : timecorr_ticks_anchored();
}

/*
 * A rare call pays for each cold page that it touches, so it reads the kernel's clock from the
 * caller's own code. It is out of line, so that dense calls need no stack frame for it.
 */
static __attribute__((__noinline__, __no_instrument_function__, __unused__)) uint64_t
timecorr_inline_rare(enum timecorr_clock clock, bool ordered)
{
#if defined(__linux__) && defined(__LP64__)
	union {
		const struct timecorr_view *constant;
		struct timecorr_view *view;
	} shared = { timecorr_view_1 };

	if (clock >= TIMECORR_REALTIME && clock <= TIMECORR_TAI &&
	    __atomic_load_n(&shared.view->use_counter, __ATOMIC_ACQUIRE) & 2) {
		struct timecorr_view_direct *direct = &shared.view->direct[clock];
		uint32_t gate = __atomic_load_n(&direct->gate, __ATOMIC_ACQUIRE);
		uint64_t time[2] TIMECORR_UNFILLED;
		union {
			uint64_t *words;
			struct timespec *fields;
		} room = { time };

		if (gate & 1 && __atomic_load_n(&shared.view->read,
						__ATOMIC_RELAXED)(clock, room.fields) == 0) {
			uint64_t ns = time[0] * 1000000000 + time[1];

			if (__atomic_load_n(&direct->gate, __ATOMIC_SEQ_CST) == gate &&
			    timecorr_view_count(direct, ns))
				return ns;
		}
	}
#endif
	return ordered ? timecorr_now_ordered(clock) : timecorr_now(clock);
}

TIMECORR_INLINE uint64_t timecorr_inline_now(enum timecorr_clock clock, bool ordered)
{
	uint64_t value;

	if (clock == TIMECORR_TICKS ? timecorr_view_anchored(timecorr_view_1, ordered, &value)
				    : timecorr_view_read(timecorr_view_1, clock, ordered, &value))
		return value;
	return timecorr_inline_rare(clock, ordered);
}

#define timecorr_ticks() timecorr_inline_ticks()
#define timecorr_ticks_ordered() timecorr_inline_ticks_ordered()
#define timecorr_ticks_anchored() timecorr_inline_ticks_anchored()
#define timecorr_now(clock) timecorr_inline_now(clock, false)
#define timecorr_now_ordered(clock) timecorr_inline_now(clock, true)

#endif
#endif

#ifdef __cplusplus
}
#endif

#endif
