/* Machines whose clocks are those of Windows, macOS or a BSD: bounds hold, with no false break. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "daemon.h"
#include "os/os.h"
#include "simulation.h"
#include "test.h"
#include "timeline/history/history.h"

#define LIVE timecorr_timeline_self()
#define PERIOD_NS (100 * NS_PER_MS)
#define STAMPS (CONVERSIONS / 500)
#define NO_TAI (1u << TIMECORR_TAI)

static const struct kind {
	const char *name;
	int system;
	uint64_t hz, read_ns;
	unsigned step_ns, wall_step_ns, lacks, flags;
} kinds[] = {
	{ "windows", WINDOWS, 2445400000, 24, 100, 100, NO_TAI, 0 },
	{ "windows_on_system_ticks", WINDOWS, 2445400000, 100, 100, 100, NO_TAI,
	  TIMECORR_INIT_SYSTEM },
	{ "macos_on_x86", MACOS, 2445400000, 24, 0, 1000, NO_TAI, 0 },
	{ "macos_on_arm", MACOS, 24000000, 24, 42, 1000, NO_TAI, 0 },
	{ "freebsd", BSD, 2445400000, 24, 0, 0, 0, 0 },
	{ "netbsd", BSD, 2445400000, 300, 100, 100, NO_TAI | 1u << TIMECORR_BOOTTIME, 0 },
	{ "bsd_on_system_ticks", BSD, 2445400000, 24, 0, 0, NO_TAI, TIMECORR_INIT_SYSTEM },
};

static const struct kind *kind;
static struct instant stamps[STAMPS];
static uint64_t seed;

static void boot(void)
{
	struct machine description = usual_machine();

	description.system = (unsigned)kind->system;
	description.hz = kind->hz;
	description.step_hz = min_u64(kind->hz, description.step_hz);
	description.read_ns = kind->read_ns;
	description.step_ns = kind->step_ns;
	description.wall_step_ns = kind->wall_step_ns;
	description.refused_clocks = kind->lacks | 1u << COARSE_REALTIME | 1u << COARSE_MONOTONIC;
	description.current = kind->system == BSD ? "tsc\n" : NULL;
	machine_boot(description, seed);
	assert_int_equal(timecorr_init(kind->flags), 0);
}

static struct instant stamp(void)
{
	struct instant now = machine_now();

	now.value[TICKS] = now.value[kind->flags ? RAW : TICKS];
	return now;
}

static int any_column(void)
{
	int column;

	do
		column = (int)random_between(&seed, TICKS, TAI);
	while (column == PERF || (column != TICKS && kind->lacks >> clock_of(column) & 1));
	return column;
}

/* Lives through intervals with a stamp in each, and drains after every tenth. */
static struct timecorr_timeline *live_through(uint64_t period_ns, void (*event)(size_t interval))
{
	struct timecorr_timeline *drained = NULL;
	uint64_t position = 0, error_ns;

	for (size_t i = 0; i < STAMPS; i++) {
		uint64_t before_ns = random_between(&seed, 0, period_ns);
		uint8_t block[4 * TIMECORR_DRAIN_SIZE];
		size_t size = sizeof(block);

		daemon_run(before_ns / 2);
		if (event)
			event(i);
		daemon_run(before_ns / 2);
		stamps[i] = stamp();
		daemon_run(period_ns - before_ns);
		if (i % 10 != 9) {
			assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
			continue;
		}
		assert_int_equal(timecorr_timeline_drain(&position, block, &size), 0);
		assert_int_equal(drained ? timecorr_timeline_append(drained, block, size)
					 : timecorr_timeline_load(&drained, block, size),
				 0);
		forget_cursors(); /* An old one would not know that the counter has been reset. */
		check_conversion(LIVE, &stamps[i], any_column(), any_column(), &error_ns);
	}
	return drained;
}

/* Returns the median bound from ticks to the wall clock. */
static uint64_t check_all(struct timecorr_timeline *timeline)
{
	static uint64_t bounds[STAMPS];

	forget_cursors();
	for (size_t i = 0; i < STAMPS; i++) {
		for (int route = 0; route < 3; route++)
			check_conversion(timeline, &stamps[i], any_column(), any_column(),
					 &bounds[i]);
		check_conversion(timeline, &stamps[i], TICKS, REAL, &bounds[i]);
	}
	timecorr_timeline_free(timeline);
	return median_of(bounds, STAMPS);
}

static void steady_slew(const void *ppb)
{
	uint64_t median_ns;

	boot();
	machine_slew(*(const int64_t *)ppb);
	median_ns = check_all(live_through(PERIOD_NS, NULL));
	assert_int_equal(check_all(reloaded()), median_ns);
	printf("%s: a median bound of %" PRIu64 " ns\n", kind->name, median_ns);
	assert_in_range(median_ns, 1, 3 * NS_PER_US);
	assert_int_equal(live_info().breaks, 0);
}

static void under_a_daemon(const void *steering)
{
	boot();
	daemon_start(
		(struct daemon){ *(const enum steering *)steering, 4 * NS_PER_S, -12000, seed });
	check_all(live_through(PERIOD_NS << random_between(&seed, 0, 5), NULL));
	check_all(reloaded());
	assert_int_equal(live_info().breaks, 0);
}

/* macOS's timed works off a sixteenth of an offset each second, and sets the clock from 0.5 s. */
static void run_timed(size_t interval)
{
	static const int64_t offsets_ms[] = { 16, -39, 499, -499, 3 };
	static int64_t offset_ns;

	if (interval % 400 == 30)
		offset_ns = offsets_ms[interval / 400 % COUNT_OF(offsets_ms)] * (int64_t)NS_PER_MS;
	if (interval % 10 == 0) {
		machine_slew(offset_ns / 16);
		offset_ns -= offset_ns / 16;
	}
}

static void under_timed(const void *unused)
{
	(void)unused;
	boot();
	check_all(live_through(PERIOD_NS, run_timed));
	check_all(reloaded());
	assert_int_equal(live_info().breaks, 0);
}

/* A step is seen if it exceeds the greatest slew over the time between two anchors. */
static void least_step_seen(const void *unused)
{
	uint64_t least_ns = kind->system == MACOS ? 4 * NS_PER_MS : 100 * NS_PER_US;

	(void)unused;
	boot();
	for (uint64_t percent = 90, breaks = 0; percent <= 110; percent += 20, breaks++) {
		machine_run(PERIOD_NS);
		machine_set_time((int64_t)(least_ns * percent / 100));
		assert_true(timecorr_sync(NULL, NULL, 0) >= 0);
		assert_int_equal(live_info().breaks, breaks);
	}
}

/* Some wall times come twice: in the interval of the step, and in the one before or after it. */
static void step_back_beside_an_anchor(const void *step_ns)
{
	struct instant beside[2];
	uint64_t error_ns;

	boot();
	machine_slew(500000);
	for (int i = 0; i < 60; i++) {
		if (i == 20) {
			machine_set_time(-*(const int64_t *)step_ns);
			beside[0] = stamp();
		}
		machine_run(PERIOD_NS);
		if (i == 40) {
			beside[1] = stamp();
			machine_set_time(-*(const int64_t *)step_ns);
		}
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	for (size_t i = 0; i < COUNT_OF(beside); i++)
		check_conversion(LIVE, &beside[i], REAL, TICKS, &error_ns);
}

static uint64_t real_breaks;

static void upheaval(size_t interval)
{
	uint64_t choice = interval % 20 == 10 ? random_between(&seed, 1, 6) : 0;
	int64_t sign = random_next(&seed) % 2 ? 1 : -1;

	if (choice == 1)
		machine_slew(sign * 500000);
	else if (choice == 2 && kind->system != BSD) /* A slew would explain this step. */
		machine_set_time(sign *
				 (kind->system == MACOS && interval % 40 == 10 ? 3000000 : 20000));
	else if (choice == 3)
		machine_set_time(sign * (INT64_C(1000000) << random_between(
						 &seed, kind->system == MACOS ? 3 : 0, 16)));
	else if (choice >= 4)
		machine_suspend(600 * NS_PER_S, (enum sleeping_counter)(choice - 4));
	/* On Windows only the counter shows a sleep, and only if it did not run on. */
	real_breaks += choice >= 3 &&
		       !(kind->system == WINDOWS && (choice == 6 || (choice > 3 && kind->flags)));
}

static void through_upheavals(const void *unused)
{
	(void)unused;
	boot();
	check_all(live_through(PERIOD_NS, upheaval));
	check_all(reloaded());
	assert_int_equal(live_info().breaks, real_breaks);
}

/* Anchors 10 ms apart show a slew that turns every 50 ms, so a stream must not leave them out. */
static void turn(size_t interval)
{
	machine_slew(interval / 5 % 2 ? 500000 : -500000);
}

static void densely_anchored(const void *unused)
{
	(void)unused;
	boot();
	check_all(live_through(PERIOD_NS / 10, turn));
}

/* Every second interval is slewed one way and the rest the other, which thinning must remember. */
static void thinned(const void *unused)
{
	(void)unused;
	boot();
	for (size_t i = 0; i < 3 * (size_t)MOST_ANCHORS; i++) {
		machine_slew(i % 2 ? 500000 : -500000);
		machine_run(PERIOD_NS);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		if (i < STAMPS)
			stamps[i] = stamp();
	}
	check_all(reloaded());
}

/* The slews cancel, so the anchors at the two ends show nothing. Later ones change nothing. */
static void unanchored(const void *unused)
{
	uint64_t error_ns;

	(void)unused;
	boot();
	for (size_t i = 0; i < 80; i++) {
		machine_slew(i < 40 ? 500000 : -500000);
		machine_run(100 * NS_PER_MS);
		stamps[i] = stamp();
	}
	machine_slew(0);
	for (int second = 0; second < 60; second++) {
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		for (size_t i = 0; i < 80; i++)
			check_conversion(LIVE, &stamps[i], TICKS, REAL, &error_ns);
		machine_run(NS_PER_S);
	}
}

static void now_and_a_cursor_follow(const void *unused)
{
	uint64_t last = 0, result, error_ns;
	struct timecorr_cursor cursor;

	(void)unused;
	boot();
	machine_slew(-500000);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, TIMECORR_REALTIME), 0);
	for (int i = 0; i < 40000; i++) {
		struct instant before = stamp();
		uint64_t ns = timecorr_now(TIMECORR_REALTIME),
			 slack_ns = 300 + kind->read_ns + kind->wall_step_ns;

		assert_true(ns >= last);
		if (i > 4000)
			assert_in_range(ns, before.value[REAL] - slack_ns,
					stamp().value[REAL] + slack_ns);
		last = ns;
		assert_true(timecorr_cursor_convert(&cursor, before.value[TICKS], &result,
						    &error_ns) >= 0);
		check_bound(&before, TICKS, REAL, result, error_ns);
		machine_run(5 * NS_PER_US);
	}
	assert_int_equal(live_info().breaks, 0);
}

static void run_kind(const void *row)
{
	kind = row;
	seed = test_seed();
	in_child(steady_slew, &(int64_t){ 500000 }, 300);
	in_child(steady_slew, &(int64_t){ -37000 }, 300);
	for (enum steering steering = ADJTIME; steering < STEERINGS; steering++) {
		random_next(&seed);
		in_child(under_a_daemon, &steering, 300);
	}
	if (kind->system == MACOS)
		in_child(under_timed, NULL, 300);
	if (kind->system != BSD) {
		int64_t unseen_ns = kind->system == MACOS ? 3000000 : 40000;

		in_child(least_step_seen, NULL, 300);
		in_child(step_back_beside_an_anchor, &unseen_ns, 300);
		in_child(step_back_beside_an_anchor, &(int64_t){ 1050000000 }, 300);
	}
	in_child(through_upheavals, NULL, 300);
	in_child(densely_anchored, NULL, 300);
	in_child(thinned, NULL, 300);
	in_child(unanchored, NULL, 300);
	in_child(now_and_a_cursor_follow, NULL, 300);
}

int main(void)
{
	return RUN_ROWS(kinds, run_kind);
}
