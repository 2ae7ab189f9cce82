#include "simulation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "perf/perf.h"
#include "test.h"

extern __typeof__(timecorr_now) __wrap_timecorr_now;
extern __typeof__(timecorr_ticks) __wrap_timecorr_ticks, __wrap_timecorr_ticks_ordered;

/* The view's readers run the real instruction, so they are passed by. */
uint64_t __wrap_timecorr_ticks(void)
{
	return timecorr_ticks_slow();
}

uint64_t __wrap_timecorr_ticks_ordered(void)
{
	return timecorr_ticks_slow();
}

uint64_t __wrap_timecorr_now(enum timecorr_clock clock)
{
	return clock == TIMECORR_PERF ? timecorr_perf_now_slow() : timecorr_now_slow(clock);
}

struct instant machine_now(void)
{
	struct instant now;

	for (int column = 0; column < COLUMNS; column++)
		now.value[column] = machine_clock(clock_of(column));
	return now;
}

void check_bound(const struct instant *instant, int from, int to, uint64_t result,
		 uint64_t error_ns)
{
	uint64_t off_ns = distance_u64(result, instant->value[to]);

	if (to == TICKS)
		off_ns = timecorr_muldiv(off_ns, NS_PER_S, timecorr_frequency());
	CHECK(off_ns <= error_ns,
	      "clock %d to %d at raw %" PRIu64 ": off by %" PRIu64 ", bound %" PRIu64,
	      clock_of(from), clock_of(to), instant->value[RAW], off_ns, error_ns);
}

/* One for each route, on the live timeline and on a loaded one. They keep their lines. */
static struct kept_cursor {
	const struct timecorr_timeline *timeline;
	struct timecorr_cursor cursor;
} cursors[2][COLUMNS][COLUMNS];

void forget_cursors(void)
{
	memset(cursors, 0, sizeof(cursors));
}

int check_conversion(const struct timecorr_timeline *timeline, const struct instant *instant,
		     int from, int to, uint64_t *error_ns)
{
	bool live = timeline == timecorr_timeline_self();
	struct kept_cursor *kept = &cursors[live][from][to];
	uint64_t result = 0, own_result = 0, own_ns = 0;
	int own, status = timecorr_convert(timeline, clock_of(from), instant->value[from],
					   clock_of(to), &result, error_ns);

	CHECK(status >= 0, "clock %d to %d: %s", clock_of(from), clock_of(to), strerror(-status));
	check_bound(instant, from, to, result, *error_ns);
	if (kept->timeline != timeline)
		assert_int_equal(
			timecorr_cursor_init(&kept->cursor, timeline, clock_of(from), clock_of(to)),
			0);
	kept->timeline = timeline;
	own = timecorr_cursor_convert(&kept->cursor, instant->value[from], &own_result, &own_ns);
	CHECK(live ? own >= 0 : own == status && own_result == result && own_ns == *error_ns,
	      "clock %d to %d: a cursor differs", clock_of(from), clock_of(to));
	check_bound(instant, from, to, own_result, own_ns);
	return status;
}

int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

uint64_t median_of(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}

struct timecorr_timeline *reloaded(void)
{
	struct timecorr_timeline *timeline = NULL;
	void *block = NULL;
	size_t size = 0;
	int result;

	forget_cursors();
	CHECK(timecorr_timeline_save(timecorr_timeline_self(), &block, &size) == 0, "save");
	result = timecorr_timeline_load(&timeline, block, size);
	CHECK(result == 0, "load: %s", strerror(-result));
	free(block);
	return timeline;
}

void drain_into(struct timecorr_timeline **loaded, uint64_t *position)
{
	uint8_t block[TIMECORR_DRAIN_SIZE];
	int more;

	do {
		size_t size = sizeof(block);

		more = timecorr_timeline_drain(position, block, &size);
		assert_true(more >= 0);
		assert_int_equal(*loaded ? timecorr_timeline_append(*loaded, block, size)
					 : timecorr_timeline_load(loaded, block, size),
				 0);
	} while (more == TIMECORR_MORE);
}

struct timecorr_info live_info(void)
{
	struct timecorr_info info;

	CHECK(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)) == 0, "info");
	return info;
}
