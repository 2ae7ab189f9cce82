#include "host.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Room for the errors of an anchor and of a correlation, in an emulated guest too. */
#define FRESH_BOUND_NS (20 * US)

const enum timecorr_clock system_clocks[SYSTEM_CLOCKS] = {
	TIMECORR_REALTIME, TIMECORR_MONOTONIC, TIMECORR_MONOTONIC_RAW,
	TIMECORR_BOOTTIME, TIMECORR_TAI,
};

/* Atomic for the thread's own signal handlers. */
static _Thread_local _Atomic uint64_t latest[READS_PER_ROUND];

static unsigned outside(const char *what, enum timecorr_clock clock, uint64_t value, uint64_t low,
			uint64_t high, uint64_t error)
{
	uint64_t miss = value < low ? low - value : value > high ? value - high : 0;

	if (miss > error)
		dprintf(STDERR_FILENO,
			"%s: clock %d is %" PRIu64 ", not %" PRIu64 " to %" PRIu64
			" within %" PRIu64 "\n",
			what, (int)clock, value, low, high, error);
	return miss > error;
}

static bool perf_is_left_alone;

void leave_perf_alone(void)
{
	perf_is_left_alone = true;
}

unsigned steps_back(void)
{
	unsigned count = 0;

	for (size_t i = 0; i < READS_PER_ROUND; i++) {
		enum timecorr_clock clock = i < SYSTEM_CLOCKS    ? system_clocks[i]
					    : i == SYSTEM_CLOCKS ? TIMECORR_PERF
								 : TIMECORR_TICKS;
		uint64_t floor = atomic_load_explicit(&latest[i], memory_order_acquire);
		uint64_t value;

		if (clock == TIMECORR_PERF && perf_is_left_alone)
			continue;
		value = i % 2 == 0 ? timecorr_now_ordered(clock) : timecorr_now(clock);
		count += outside("step back", clock, value, floor, UINT64_MAX, 0);
		atomic_store_explicit(&latest[i], value, memory_order_release);
	}
	timecorr_ticks_anchored();
	return count;
}

void forget_reads(void)
{
	for (size_t i = 0; i < READS_PER_ROUND; i++)
		latest[i] = 0;
}

/* By a real system call, which works where the counter traps. */
static uint64_t true_ns(enum timecorr_clock clock)
{
#ifdef SYS_clock_gettime64
	const long number = SYS_clock_gettime64;
#else
	const long number = SYS_clock_gettime;
#endif
	int64_t now[2] = { 0 };

	CHECK(syscall(number, LINUX_CLOCK((int)clock), now) == 0, "%s", strerror(errno));
	return (uint64_t)now[0] * SECOND + (uint64_t)now[1];
}

unsigned wrong_clocks(void)
{
	unsigned count = 0;

	for (size_t i = 0; i < SYSTEM_CLOCKS; i++) {
		enum timecorr_clock clock = system_clocks[i];
		uint64_t before = true_ns(clock), value = timecorr_now(clock);

		count += outside("now", clock, value, before, true_ns(clock), NOW_SLACK_NS);
	}
	return count;
}

static uint64_t convert_ticks(uint64_t ticks, enum timecorr_clock clock, uint64_t *error)
{
	uint64_t value;
	int result = timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks, clock,
				      &value, error);

	CHECK(result >= 0, "to clock %d: %s", (int)clock, strerror(-result));
	return value;
}

/*
 * Whether the ticks, read after `began_ns` on the raw clock, convert to something that cannot be
 * from `low` to `high`. Their own bound may be wide, since the anchor before them may be old. But
 * converting them takes an anchor, so the bound of the next stamp must be tight, apart from the
 * time that a loaded machine puts between the two.
 */
static unsigned disproved(uint64_t ticks, uint64_t began_ns, enum timecorr_clock clock,
			  uint64_t low, uint64_t high)
{
	uint64_t error, value = convert_ticks(ticks, clock, &error), next_error, took_ns;

	convert_ticks(timecorr_ticks_ordered(), clock, &next_error);
	took_ns = true_ns(TIMECORR_MONOTONIC_RAW) - began_ns;
	CHECK(error < SECOND && next_error <= FRESH_BOUND_NS + took_ns,
	      "bounds of %" PRIu64 " and %" PRIu64 " ns to clock %d, %" PRIu64 " ns apart", error,
	      next_error, (int)clock, took_ns);
	return outside("bound", clock, value, low, high, error);
}

unsigned broken_bounds(void)
{
	unsigned count = 0;

	for (size_t i = 0; i < SYSTEM_CLOCKS; i++) {
		enum timecorr_clock clock = system_clocks[i];
		uint64_t began_ns = true_ns(TIMECORR_MONOTONIC_RAW), before = true_ns(clock);
		uint64_t ticks = timecorr_ticks_ordered();
		uint64_t after = true_ns(clock), value = 0, error = 0;
		struct timecorr_cursor cursor;

		assert_int_equal(timecorr_cursor_init(&cursor, timecorr_timeline_self(),
						      TIMECORR_TICKS, clock),
				 0);
		assert_true(timecorr_cursor_convert(&cursor, ticks, &value, &error) >= 0);
		count += outside("cursor", clock, value, before, after, error);
		count += disproved(ticks, began_ns, clock, before, after);
	}
	return count;
}

/* The kernel stamps a record either side of a read of the ticks and of the perf clock. */
unsigned broken_perf_bounds(void)
{
	struct perf_event_mmap_page *page = comm_map(1);
	uint64_t began_ns = true_ns(TIMECORR_MONOTONIC_RAW), ticks, ns, before, after;

	comm_write();
	ticks = timecorr_ticks_ordered();
	CHECK(timecorr_perf_clock(&ns) >= 0, "the perf clock failed");
	comm_write();
	before = comm_take(page);
	after = comm_take(page);
	comm_unmap(page);
	return outside("perf_clock", TIMECORR_PERF, ns, before, after, NOW_SLACK_NS) +
	       disproved(ticks, began_ns, TIMECORR_PERF, before, after);
}

void check_clocks(void)
{
	CHECK(wrong_clocks() + steps_back() + broken_bounds() == 0, "see above");
}

void check_perf_clock(void)
{
	CHECK(broken_perf_bounds() == 0, "see above");
}

void check_saving(void)
{
	uint64_t before = true_ns(TIMECORR_MONOTONIC), ticks = timecorr_ticks_ordered();
	uint64_t after = true_ns(TIMECORR_MONOTONIC), ns, error;
	struct timecorr_timeline *loaded;
	size_t size;
	void *block;

	assert_int_equal(timecorr_timeline_save(timecorr_timeline_self(), &block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&loaded, block, size), 0);
	CHECK(timecorr_convert(loaded, TIMECORR_TICKS, ticks, TIMECORR_MONOTONIC, &ns, &error) >= 0,
	      "on a loaded timeline");
	CHECK(!outside("loaded", TIMECORR_MONOTONIC, ns, before, after, error), "see above");
	timecorr_timeline_free(loaded);
	free(block);
}

void check_everything(void)
{
	check_clocks();
	if (perf_allowed())
		check_perf_clock();
	check_saving();
}

/* Runs a call with a mark in errno, which must outlast it. */
#define KEEPING_ERRNO(call)                                                                        \
	do {                                                                                       \
		errno = EDOM;                                                                      \
		(void)(call);                                                                      \
		CHECK(errno == EDOM, "%s left errno %d", #call, errno);                            \
	} while (0)

static void make_timeline_calls(void)
{
	static const enum timecorr_clock clocks[] = { TIMECORR_TICKS, TIMECORR_PERF };
	const struct timecorr_timeline *self = timecorr_timeline_self();
	struct timecorr_timeline *loaded = NULL;
	struct timecorr_info info;
	struct timecorr_cursor cursor = { 0 };
	char drained[TIMECORR_DRAIN_SIZE];
	uint64_t values[256], ns;
	void *block = NULL;
	size_t size = 0;

	KEEPING_ERRNO(timecorr_sync(clocks, values, COUNT_OF(clocks)));
	for (size_t i = 0; i < COUNT_OF(values); i++)
		values[i] = timecorr_ticks();
	KEEPING_ERRNO(timecorr_convert(self, TIMECORR_TICKS, values[0], TIMECORR_PERF, &ns, NULL));
	KEEPING_ERRNO(timecorr_convert_array(self, TIMECORR_TICKS, values, COUNT_OF(values),
					     TIMECORR_REALTIME, values, NULL));
	KEEPING_ERRNO(timecorr_timeline_info(self, &info, sizeof(info)));
	KEEPING_ERRNO(timecorr_timeline_save(self, &block, &size));
	KEEPING_ERRNO(timecorr_timeline_load(&loaded, block, size));
	KEEPING_ERRNO(timecorr_timeline_append(loaded, block, size));
	KEEPING_ERRNO(
		timecorr_timeline_drain(&(uint64_t){ 0 }, drained, &(size_t){ sizeof(drained) }));
	KEEPING_ERRNO(timecorr_cursor_init(&cursor, self, TIMECORR_TICKS, TIMECORR_PERF));
	KEEPING_ERRNO(timecorr_cursor_convert(&cursor, timecorr_ticks_anchored(), &ns, NULL));
	KEEPING_ERRNO(timecorr_timeline_free(loaded));
	free(block);
}

void make_every_call(void)
{
	struct timecorr_tsc_conv conv;
	char why[TIMECORR_WHY_SIZE];
	uint64_t value;
	bool present;

	KEEPING_ERRNO(timecorr_ns_to_ticks(timecorr_ticks_to_ns(timecorr_ticks())));
	KEEPING_ERRNO(timecorr_now(TIMECORR_MONOTONIC));
	KEEPING_ERRNO(timecorr_init(TIMECORR_INIT_PERF));
	KEEPING_ERRNO(timecorr_perf_clock(&value));
	KEEPING_ERRNO(timecorr_now(TIMECORR_PERF));
	KEEPING_ERRNO(timecorr_tsc_conv_read(&conv, NULL));
	KEEPING_ERRNO(timecorr_instructions(&value, NULL));
	make_timeline_calls();
	for (int feature = 0; feature <= TIMECORR_FEATURE_EMULATOR; feature++)
		KEEPING_ERRNO(
			timecorr_probe((enum timecorr_feature)feature, &present, why, sizeof(why)));
	KEEPING_ERRNO(timecorr_release());
}
