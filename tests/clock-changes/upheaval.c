/*
 * Real kernels through real events, named as arguments. Through each, timecorr_now() follows within
 * 10 ms and goes back only with the kernel, and every stamp so far converts within its bound.
 */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>
#include <time.h>

#include "bracket.h"
#include "comm.h"
#include "test.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define FOLLOW_NS (10 * NS_PER_MS)
#define WATCH_NS (30 * NS_PER_MS)
#define MOST_STAMPS 512
#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

struct stamp {
	struct bracket bracket;
	uint64_t perf_before, perf_after;
};

static struct stamp stamps[MOST_STAMPS];
static size_t stamp_count;
static struct perf_event_mmap_page *page;
static uint64_t tolerance_ns, worst_ns;
static bool syncs_often;

/* The last value of each clock, ours and the kernel's. */
static uint64_t ours[SYSTEM_CLOCKS], kernels[SYSTEM_CLOCKS], our_perf;
static bool kernel_dropped[SYSTEM_CLOCKS];

static void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0, "%s: %s", path, strerror(errno));
}

static void read_clock(int i, bool must_follow)
{
	enum timecorr_clock clock = system_clocks[i];
	uint64_t before = kernel_ns((int)clock), now = timecorr_now(clock);
	uint64_t after = kernel_ns((int)clock), off = outside(now, before, after);

	kernel_dropped[i] |= before < kernels[i] || after < before;
	if (now < ours[i]) {
		CHECK(kernel_dropped[i], "clock %d went back by %" PRIu64, clock, ours[i] - now);
		kernel_dropped[i] = false;
	}
	if (must_follow) {
		CHECK(off <= tolerance_ns, "clock %d is %" PRIu64 " ns off", clock, off);
		worst_ns = off > worst_ns ? off : worst_ns;
	}
	ours[i] = now;
	kernels[i] = after;
}

static void take_stamp(void)
{
	struct stamp *stamp = &stamps[stamp_count++];

	CHECK(stamp_count <= MOST_STAMPS, "too many stamps");
	comm_write();
	stamp->bracket = take_bracket();
	comm_write();
	stamp->perf_before = comm_take(page);
	stamp->perf_after = comm_take(page);
}

static void read_clocks(bool must_follow)
{
	uint64_t perf = timecorr_now(TIMECORR_PERF);

	CHECK(perf >= our_perf, "the perf clock went back by %" PRIu64, our_perf - perf);
	our_perf = perf;
	for (int i = 0; i < SYSTEM_CLOCKS; i++)
		read_clock(i, must_follow);
}

/* Call it straight after an event. */
static void watch(void)
{
	uint64_t start = kernel_ns(CLOCK_MONOTONIC_RAW), elapsed = 0;

	take_stamp();
	for (uint64_t due = 0; elapsed < WATCH_NS;
	     elapsed = kernel_ns(CLOCK_MONOTONIC_RAW) - start) {
		read_clocks(elapsed >= FOLLOW_NS);
		if (elapsed >= due) {
			take_stamp();
			if (syncs_often)
				assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
			due = elapsed + 3 * NS_PER_MS;
		}
		if (elapsed % 8 == 0)
			sleep_ns(20000);
	}
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
}

static void begin(void)
{
	const char *tolerance = getenv("FOLLOW_TOLERANCE_NS");

	CHECK(tolerance, "FOLLOW_TOLERANCE_NS is not set");
	tolerance_ns = strtoull(tolerance, NULL, 10);
	page = comm_open();
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	watch();
	watch();
}

static struct timecorr_info end(void)
{
	const struct timecorr_timeline *timeline = timecorr_timeline_self();
	struct timecorr_info info;
	size_t tight = 0;

	watch();
	for (size_t i = 0; i < stamp_count; i++) {
		const struct stamp *stamp = &stamps[i];
		uint64_t ns = 0, error_ns = 0;
		bool estimated;

		tight += check_bracket(timeline, &stamp->bracket, &estimated) <= 50 * tolerance_ns;
		assert_true(timecorr_convert(timeline, TIMECORR_TICKS, stamp->bracket.ticks,
					     TIMECORR_PERF, &ns, &error_ns) >= 0);
		assert_in_range(outside(ns, stamp->perf_before, stamp->perf_after), 0, error_ns);
	}
	printf("now was at most %" PRIu64 " ns off; %zu of %zu bounds were tight\n", worst_ns,
	       tight, stamp_count);
	assert_true(tight >= 10);
	assert_int_equal(timecorr_timeline_info(timeline, &info, sizeof(info)), 0);
	return info;
}

static void set_wall_clock(uint64_t ns)
{
	struct timespec time = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };

	CHECK(clock_settime(CLOCK_REALTIME, &time) == 0, "%s", strerror(errno));
}

static void adjust(struct timex change)
{
	CHECK(adjtimex(&change) >= 0, "%s", strerror(errno));
}

CHILD_TEST(steps)
{
	set_wall_clock(1790000000 * NS_PER_S);
	begin();
	set_wall_clock(kernel_ns(CLOCK_REALTIME) - 20500 * NS_PER_MS);
	watch();
	set_wall_clock(kernel_ns(CLOCK_REALTIME) + 1118 * NS_PER_S);
	watch();
	adjust((struct timex){ .modes = ADJ_TAI, .constant = 37 });
	watch();
	assert_int_equal(end().breaks, 3);
}

CHILD_TEST(slews)
{
	static const long ppm[] = { 83, -500, 0 }, tick_us[] = { 11000, 9000, 10000 };

	/*
	 * The rate changes every 40 ms, and only anchors between the changes can give tight bounds.
	 */
	syncs_often = true;
	begin();
	for (size_t i = 0; i < COUNT_OF(ppm) + COUNT_OF(tick_us); i++) {
		adjust(i < COUNT_OF(ppm)
			       ? (struct timex){ .modes = ADJ_FREQUENCY, .freq = ppm[i] * 65536 }
			       : (struct timex){ .modes = ADJ_TICK,
						 .tick = tick_us[i - COUNT_OF(ppm)] });
		/* The kernel itself takes the new rate only at its next timer ticks. */
		for (int k = 0; k < 100; k++) {
			read_clocks(false);
			sleep_ns(100000);
		}
		watch();
	}
	assert_int_equal(end().breaks, 0);
}

CHILD_TEST(leap_second)
{
	uint64_t lead;

	set_wall_clock((20000 * UINT64_C(86400) - 2) * NS_PER_S + 500 * NS_PER_MS);
	adjust((struct timex){ .modes = ADJ_STATUS, .status = STA_INS });
	begin();
	lead = (kernel_ns(CLOCK_TAI) + NS_PER_S / 2 - kernel_ns(CLOCK_REALTIME)) / NS_PER_S;
	while (kernel_ns(CLOCK_TAI) - kernel_ns(CLOCK_REALTIME) + NS_PER_S / 2 <
	       (lead + 1) * NS_PER_S) {
		read_clocks(false);
		sleep_ns(NS_PER_MS);
	}
	watch();
	assert_int_equal(end().breaks, 1);
	adjust((struct timex){ .modes = ADJ_STATUS });
}

/* The slews cancel, and no anchor is taken from first use until they are over. */
CHILD_TEST(unwatched_slews)
{
	bool estimated;

	assert_int_equal(timecorr_init(0), 0);
	for (size_t i = 0; i < 20; i++) {
		adjust((struct timex){ .modes = ADJ_FREQUENCY,
				       .freq = (i < 10 ? 500L : -500L) * 65536 });
		sleep_ns(100 * NS_PER_MS);
		stamps[i].bracket = take_bracket();
	}
	adjust((struct timex){ .modes = ADJ_FREQUENCY });
	for (size_t i = 0; i < 20; i++) {
		check_bracket(timecorr_timeline_self(), &stamps[i].bracket, &estimated);
		assert_false(estimated);
	}
}

static void suspend_machine(void)
{
	write_file("/sys/class/rtc/rtc0/wakealarm", "+3");
	write_file("/sys/power/state", getenv("SLEEP_STATE") ? getenv("SLEEP_STATE") : "mem");
}

/* As for a line of a log. The library's first use comes after the suspend. */
CHILD_TEST(earlier_suspend)
{
	uint64_t before = kernel_ns(CLOCK_REALTIME), stamp = kernel_ns(CLOCK_MONOTONIC);
	uint64_t after = kernel_ns(CLOCK_REALTIME), ns = 0, error_ns = 0;

	suspend_machine();
	assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_MONOTONIC, stamp,
					  TIMECORR_REALTIME, &ns, &error_ns),
			 TIMECORR_ESTIMATED);
	assert_in_range(outside(ns, before, after), NS_PER_S / 2, error_ns);
}

CHILD_TEST(suspend)
{
	uint64_t slept, ns = 0;

	begin();
	suspend_machine();
	watch();
	slept = kernel_ns(CLOCK_BOOTTIME) + NS_PER_MS - kernel_ns(CLOCK_MONOTONIC);
	CHECK(slept > NS_PER_S / 2, "the clocks did not stop");
	comm_write();
	assert_int_equal(timecorr_perf_clock(&ns), 0);
	comm_write();
	slept = comm_take(page);
	assert_in_range(ns, slept, comm_take(page));
	assert_int_equal(end().breaks, 1);
}

CHILD_TEST(clocksource)
{
	struct timecorr_info info;
	bool estimated;

	begin();
	write_file(CLOCKSOURCE, getenv("OTHER_CLOCKSOURCE") ? getenv("OTHER_CLOCKSOURCE") : "hpet");
	watch();
	info = end();
	check_bracket(timecorr_timeline_self(), &stamps[1].bracket, &estimated);
	assert_false(estimated);
	watch();
	check_bracket(timecorr_timeline_self(), &stamps[stamp_count - 1].bracket, &estimated);
	assert_int_equal(estimated, info.tick_source != TIMECORR_SOURCE_SYSTEM);
	assert_int_equal(info.flags, estimated ? TIMECORR_INFO_DISTRUSTED : 0);
}

static void move_to(size_t cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	CHECK(sched_setaffinity(0, sizeof(only), &only) == 0, "%s", strerror(errno));
}

CHILD_TEST(hotplug)
{
	begin();
	for (int round = 0; round < 2; round++) {
		move_to(1);
		watch();
		write_file("/sys/devices/system/cpu/cpu1/online", "0");
		watch();
		write_file("/sys/devices/system/cpu/cpu1/online", "1");
	}
	move_to(1);
	assert_int_equal(end().breaks, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps),           cmocka_unit_test(slews),
		cmocka_unit_test(leap_second),     cmocka_unit_test(suspend),
		cmocka_unit_test(clocksource),     cmocka_unit_test(hotplug),
		cmocka_unit_test(unwatched_slews), cmocka_unit_test(earlier_suspend),
	};
	struct CMUnitTest chosen[COUNT_OF(tests)];
	size_t count = 0;

	for (int k = 1; k < argc; k++)
		for (size_t i = 0; i < COUNT_OF(tests) && count < COUNT_OF(chosen); i++)
			if (strcmp(argv[k], tests[i].name) == 0)
				chosen[count++] = tests[i];
	if (!getenv("RUN_GUEST") || count == 0 || count != (size_t)argc - 1) {
		(void)fputs("usage, in a guest only, as it changes clocks: upheaval EVENT...\n",
			    stderr);
		return 2;
	}
	return _cmocka_run_group_tests("upheaval", chosen, count, NULL, NULL);
}
