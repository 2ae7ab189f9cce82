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
	/* Not 0 once ticks are known to be the counter. It has bit 1 once `read` is set. */
	uint32_t use_counter;
	uint32_t reserved[15];
	struct timecorr_view_clock clocks[TIMECORR_PERF + 1];
	/* Libraries before 1.3 end here. */
	int (*read)(int clock, struct timespec *time); /* the C library's clock_gettime() */
	struct timecorr_view_direct direct[TIMECORR_TAI + 1];
};

/* A constant pointer, so that a copy relocation cannot part a program from the library's data. */
TIMECORR_API extern const struct timecorr_view *const timecorr_view_1;

#ifdef TIMECORR_INLINE

/* part: timeline */

/* The result for a value that lies `distance` along the cursor's line. */
TIMECORR_INLINE uint64_t timecorr_cursor_at(const struct timecorr_cursor *cursor, uint64_t distance)
{
	return cursor->start + distance * cursor->scale +
	       timecorr_multiply_high(distance, cursor->scale_fraction, cursor->start_fraction);
}

#ifndef TIMECORR_NO_INLINE

TIMECORR_INLINE int timecorr_inline_cursor_convert(struct timecorr_cursor *cursor, uint64_t value,
						   uint64_t *result, uint64_t *error_ns)
{
	if (TIMECORR_UNLIKELY(!cursor || !result || value - cursor->first >= cursor->count))
		return timecorr_cursor_convert(cursor, value, result, error_ns);
	*result = timecorr_cursor_at(cursor, value - cursor->first);
	if (error_ns)
		*error_ns = cursor->error_ns;
	return cursor->status;
}

#define timecorr_cursor_convert(cursor, value, result, error_ns)                                   \
	timecorr_inline_cursor_convert(cursor, value, result, error_ns)

#endif

/* part: clock */

/*
 * Counts a direct read that gave `ns`, unless it is the library's turn. Threads may lose each
 * other's counts.
 */
TIMECORR_INLINE bool timecorr_view_count(struct timecorr_view_direct *direct, uint64_t ns)
{
	uint32_t left = TIMECORR_LOAD(&direct->reads_left);

	if (TIMECORR_UNLIKELY(left == 0 || ns - timecorr_load_racy(&direct->first_ns) >=
						   timecorr_load_racy(&direct->span_ns)))
		return false;
	if (left != UINT32_MAX)
		TIMECORR_STORE(&direct->reads_left, left - 1);
	return true;
}

#endif

#ifdef TIMECORR_HAVE_COUNTER

TIMECORR_INLINE bool timecorr_view_has_counter(const struct timecorr_view *view)
{
	return TIMECORR_LIKELY(TIMECORR_LOAD(&view->use_counter) != 0);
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

	if (TIMECORR_UNLIKELY(clock < TIMECORR_REALTIME || clock > TIMECORR_PERF))
		return false;
	line = &view->clocks[clock];
	sequence = TIMECORR_LOAD_ACQUIRE(&line->sequence);
	if (TIMECORR_UNLIKELY(!(sequence & 1)))
		return false;
	distance = ordered ? timecorr_counter_read_ordered() : timecorr_counter_read();
	distance -= timecorr_load_racy(&line->base_ticks);
	span = TIMECORR_LOAD(&line->span_ticks);
	if (TIMECORR_UNLIKELY(distance >= span))
		return false;
	*ns = timecorr_load_racy(&line->ns) + (distance * timecorr_load_racy(&line->mult) >> 32);
	TIMECORR_FENCE_ACQUIRE();
	return TIMECORR_LIKELY(TIMECORR_LOAD(&line->sequence) == sequence);
}

/* A torn read of the span only moves an anchor a little, so this needs no sequence. */
TIMECORR_INLINE bool timecorr_view_anchored(const struct timecorr_view *view, bool ordered,
					    uint64_t *ticks)
{
	const struct timecorr_view_clock *line = &view->clocks[TIMECORR_TICKS];
	uint64_t span = TIMECORR_LOAD(&line->span_ticks);

	if (TIMECORR_UNLIKELY(span == 0))
		return false;
	*ticks = ordered ? timecorr_counter_read_ordered() : timecorr_counter_read();
	return TIMECORR_LIKELY(*ticks - timecorr_load_racy(&line->base_ticks) < span);
}

#if !defined(TIMECORR_NO_INLINE) && !defined(TIMECORR_NO_FENCES)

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
TIMECORR_OUT_OF_LINE uint64_t timecorr_inline_rare(enum timecorr_clock clock, bool ordered)
{
#if defined(__linux__) && defined(__LP64__)
	union {
		const struct timecorr_view *constant;
		struct timecorr_view *view;
	} shared = { timecorr_view_1 };

	if (clock >= TIMECORR_REALTIME && clock <= TIMECORR_TAI &&
	    TIMECORR_LOAD_ACQUIRE(&shared.view->use_counter) & 2) {
		struct timecorr_view_direct *direct = &shared.view->direct[clock];
		uint32_t gate = TIMECORR_LOAD_ACQUIRE(&direct->gate);
		uint64_t time[2] TIMECORR_UNFILLED;
		union {
			uint64_t *words;
			struct timespec *fields;
		} room = { time };

		/* NOLINTNEXTLINE(*-narrowing-conversions): C++ would warn of a cast */
		if (gate & 1 && TIMECORR_LOAD(&shared.view->read)(clock & 0xf, room.fields) == 0) {
			/* NOLINTNEXTLINE(clang-analyzer-core.*): the call has filled `time` */
			uint64_t ns = time[0] * 1000000000 + time[1];

			if (TIMECORR_LOAD_SEQ_CST(&direct->gate) == gate &&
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
