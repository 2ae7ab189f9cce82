/*
 * The inline forms of timecorr_ticks(), timecorr_ticks_ordered() and timecorr_now(). Nothing here
 * is API, but all of it is ABI: it is compiled into programs.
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

/* A clock is ns + ((ticks - base_ticks) * mult >> 32), for span_ticks from base_ticks. */
struct timecorr_view_clock {
	uint32_t sequence; /* odd while the rest is whole; each update changes it */
	uint32_t span_ticks;
	uint64_t base_ticks;
	uint64_t ns;
	uint64_t mult;
};

struct timecorr_view {
	uint32_t use_counter; /* not 0 once ticks are known to be the counter */
	uint32_t reserved[15];
	struct timecorr_view_clock clocks[TIMECORR_PERF + 1];
};

/* A constant pointer, so that a copy relocation cannot part a program from the library's data. */
TIMECORR_API extern const struct timecorr_view *const timecorr_view_1;

#if defined(__GNUC__)
#define TIMECORR_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#include "counter.h"
#endif

#ifdef TIMECORR_HAVE_COUNTER

TIMECORR_INLINE bool timecorr_view_has_counter(const struct timecorr_view *view)
{
	return __builtin_expect(__atomic_load_n(&view->use_counter, __ATOMIC_RELAXED) != 0, 1);
}

/* The sequence catches a torn read, so a 32-bit CPU need not pay for a 64-bit atomic one. */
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
 * Never waits: an update in progress, however long it lasts, makes it decline. A counter before
 * the base wraps to a large distance, so one comparison catches a jump either way.
 */
TIMECORR_INLINE bool timecorr_view_now(const struct timecorr_view *view, enum timecorr_clock clock,
				       uint64_t *ns)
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
	distance = timecorr_counter_read() - timecorr_view_load(&line->base_ticks);
	span = __atomic_load_n(&line->span_ticks, __ATOMIC_RELAXED);
	if (__builtin_expect(distance >= span, 0))
		return false;
	*ns = timecorr_view_load(&line->ns) + (distance * timecorr_view_load(&line->mult) >> 32);
#ifndef __SANITIZE_THREAD__ /* GCC warns of it there, so such programs never get here */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
	return __builtin_expect(__atomic_load_n(&line->sequence, __ATOMIC_RELAXED) == sequence, 1);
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

TIMECORR_INLINE uint64_t timecorr_inline_now(enum timecorr_clock clock)
{
	uint64_t ns;

	if (clock == TIMECORR_TICKS)
		return timecorr_inline_ticks();
	return timecorr_view_now(timecorr_view_1, clock, &ns) ? ns : timecorr_now(clock);
}

#define timecorr_ticks() timecorr_inline_ticks()
#define timecorr_ticks_ordered() timecorr_inline_ticks_ordered()
#define timecorr_now(clock) timecorr_inline_now(clock)

#endif
#endif

#ifdef __cplusplus
}
#endif

#endif
