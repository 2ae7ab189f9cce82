/* A program that stamps for longer than the queue holds, and converts only at its end. */
#include <inttypes.h>

#include "daemon.h"
#include "perf/perf.h"
#include "simulation.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define PERIOD_NS (100 * NS_PER_MS)
#define AN_HOUR 36000
#define KEPT (CONVERSIONS / 500)
#define NO_COARSE (1u << TIMECORR_TAI | 1u << COARSE_REALTIME | 1u << COARSE_MONOTONIC)

static uint64_t seed;
static struct instant kept[KEPT];
static size_t kept_count;

static void boot(struct machine description, unsigned flags)
{
	seed = test_seed();
	machine_boot(description, seed);
	assert_int_equal(timecorr_init(flags), 0);
}

static void keep_the_truth(void)
{
	if (kept_count == KEPT)
		return;
	kept[kept_count] = machine_now();
	if (!uses_counter(timecorr_source()))
		kept[kept_count].value[TICKS] = kept[kept_count].value[RAW];
	kept_count++;
}

/* Returns the median bound. Every result must be within its bound, whatever its status. */
static uint64_t check_kept(const struct timecorr_timeline *timeline, int from, int to,
			   size_t *estimates)
{
	static uint64_t bounds[KEPT];

	*estimates = 0;
	for (size_t i = 0; i < kept_count; i++)
		*estimates += (size_t)check_conversion(timeline, &kept[i], from, to, &bounds[i]);
	return median_of(bounds, kept_count);
}

static const struct hour {
	const char *name;
	uint64_t most_median_ns; /* from ticks to REALTIME */
	enum steering steering;
	uint64_t period_ms, gap_ms;
	int system;
	unsigned flags;
	bool has_page;
} hours[] = {
	{ "unsteered", 1000, UNSTEERED, 1000, 100, LINUX, 0, false },
	{ "a noisy frequency", 10000, FREQUENCY_NOISE, 1000, 100, LINUX, 0, false },
	{ "a very noisy frequency", 10000, FREQUENCY_NOISE, 125, 100, LINUX, 0, false },
	{ "adjtime", 400000, ADJTIME, 4000, 100, LINUX, 0, false },
	{ "slew and restore", 400000, SLEW_AND_RESTORE, 16000, 100, LINUX, 0, false },
	{ "there and back", 400000, THERE_AND_BACK, 2000, 100, LINUX, 0, false },
	{ "the kernel's loop", 400000, KERNEL_PLL, 16000, 100, LINUX, 0, false },
	{ "rare stamps, unsteered", 10000, UNSTEERED, 1000, 2000, LINUX, 0, false },
	{ "rare stamps, in step with adjtime", 1000000, ADJTIME, 4000, 4000, LINUX, 0, false },
	{ "system ticks", 10000, FREQUENCY_NOISE, 1000, 100, LINUX, TIMECORR_INIT_SYSTEM, false },
	{ "correlated perf", 10000, FREQUENCY_NOISE, 1000, 100, LINUX, TIMECORR_INIT_PERF, false },
	{ "the kernel's formula", 1000, UNSTEERED, 1000, 100, LINUX, TIMECORR_INIT_PERF, true },
	{ "Windows", 10000, FREQUENCY_NOISE, 1000, 100, WINDOWS, 0, false },
	{ "a BSD", 10000, FREQUENCY_NOISE, 1000, 100, BSD, 0, false },
};

static void stamps_for_an_hour(const void *row)
{
	const struct hour *hour = row;
	struct machine description = usual_machine();
	struct timecorr_timeline *loaded;
	size_t estimates;
	uint64_t median_ns;

	description.has_page = hour->has_page;
	description.system = (unsigned)hour->system;
	if (hour->system != LINUX) {
		description.current = NULL;
		description.refused_clocks = NO_COARSE;
	}
	boot(description, hour->flags);
	daemon_start((struct daemon){ hour->steering, hour->period_ms * NS_PER_MS,
				      hour->steering ? 10000 : 0, seed });
	for (int i = 0; i < AN_HOUR; i++) {
		uint64_t part_ns = random_between(&seed, 0, hour->gap_ms * NS_PER_MS);

		daemon_run(part_ns);
		if (i % (AN_HOUR / KEPT) == 0)
			keep_the_truth();
		daemon_run(hour->gap_ms * NS_PER_MS - part_ns);
		timecorr_now(hour->flags & TIMECORR_INIT_PERF ? TIMECORR_PERF : TIMECORR_TICKS);
	}
	median_ns = check_kept(LIVE, TICKS, REAL, &estimates);
	print_message("%s: a median bound of %" PRIu64 " ns\n", hour->name, median_ns);
	assert_in_range(median_ns, 1, hour->most_median_ns);
	assert_int_equal(estimates, 0);
	assert_int_equal(live_info().breaks, 0);
	loaded = reloaded();
	check_kept(loaded, REAL, TICKS, &estimates);
	check_kept(loaded, RAW, MONO, &estimates);
	check_kept(loaded, TICKS, RAW, &estimates);
	if (hour->flags & TIMECORR_INIT_PERF) {
		median_ns = check_kept(loaded, TICKS, PERF, &estimates);
		print_message("to the perf clock, of %" PRIu64 " ns\n", median_ns);
		assert_in_range(median_ns, 1, hour->has_page ? 2 : 3000);
		assert_int_equal(estimates, 0);
	}
	timecorr_timeline_free(loaded);
}

static void stamp_times(int count)
{
	for (; count > 0; count--) {
		machine_run(PERIOD_NS);
		timecorr_ticks_anchored_slow();
	}
}

CHILD_TEST(the_newest_anchors_all_wait_unthinned)
{
	struct thinned thinned;
	struct queued queued;
	size_t fresh = 0;

	boot(usual_machine(), 0);
	stamp_times(3 * QUEUED_ANCHORS + 5);
	while (timecorr_queue_take(&queued, &thinned))
		fresh = thinned.longest_ns ? 0 : fresh + 1;
	assert_in_range(fresh, 4096, 4096 + 2 * LARGEST_BATCH);
}

/* One of these comes once in each stretch, with an anchor or two inside it. */
static unsigned upheaval(int kind)
{
	switch (kind) {
	case 0:
		machine_set_time(3 * (int64_t)NS_PER_S);
		stamp_times(1);
		machine_run(PERIOD_NS / 2);
		keep_the_truth();
		stamp_times(1);
		machine_set_time(-3 * (int64_t)NS_PER_S);
		return 2;
	case 1:
		machine_leap_second();
		return 1;
	case 2:
		machine_set_time(700);
		return 1;
	case 3:
		machine_jump_counter(5000000, machine.hz);
		stamp_times(2);
		keep_the_truth();
		stamp_times(1);
		machine_jump_counter(-5000000, machine.hz);
		return 2;
	default:
		machine_suspend(60 * NS_PER_S, (enum sleeping_counter)(kind - 4));
		return 1;
	}
}

/* The oldest of them have been through three levels. */
CHILD_TEST(every_step_and_suspend_survives_even_two_that_cancel)
{
	size_t estimates;
	unsigned breaks = 0;

	boot(usual_machine(), 0);
	machine_slew(10000);
	for (int i = 0; i < 96; i++) {
		stamp_times((int)random_between(&seed, 3, 1000));
		keep_the_truth();
		stamp_times(2);
		breaks += upheaval(i % 8);
	}
	stamp_times(QUEUED_ANCHORS + 100);
	assert_int_equal(live_info().breaks, breaks);
	for (int column = RAW; column < COLUMNS; column++) {
		if (column == PERF)
			continue;
		check_kept(LIVE, TICKS, column, &estimates);
		check_kept(LIVE, column, TICKS, &estimates);
	}
	assert_in_range(check_kept(LIVE, MONO, REAL, &estimates), 0, 100);
	assert_int_equal(estimates, 0);
}

/* Only the oldest ticks are high, so nothing but the record of what was lost can flag them. */
CHILD_TEST(history_that_a_flood_of_breaks_pushes_out_is_estimated)
{
	size_t estimates;

	boot(usual_machine(), 0);
	for (int i = 0; i < 20; i++) {
		stamp_times(3);
		machine_jump_counter(i % 2 ? -1000 * (int64_t)NS_PER_S : 1000 * (int64_t)NS_PER_S,
				     machine.hz);
		machine_set_time(i % 2 ? 86400 * (int64_t)NS_PER_S : -86400 * (int64_t)NS_PER_S);
		stamp_times(3);
		keep_the_truth();
	}
	for (int i = 0; i < 5000; i++) {
		machine_set_time(i % 2 ? 1000 : -1000);
		stamp_times(2);
	}
	check_kept(LIVE, TICKS, MONO, &estimates);
	assert_int_equal(estimates, kept_count);
	check_kept(LIVE, REAL, MONO, &estimates);
	assert_int_equal(estimates, kept_count);
}

CHILD_TEST(a_stamps_work_is_bounded_and_has_no_system_call)
{
	boot(usual_machine(), 0);
	truth.system_calls = 0;
	for (int i = 0; i < 3 * QUEUED_ANCHORS; i++) {
		if (i % 97 == 0)
			upheaval(i / 97 % 8);
		machine_slew(i % 31 ? 0 : 80000000);
		machine_run(PERIOD_NS);
		for (int dense = i % 50 ? 1 : 300; dense > 0; dense--) {
			truth.clock_reads = 0;
			timecorr_now(i % 3 ? TIMECORR_REALTIME : TIMECORR_TICKS);
			assert_in_range(truth.clock_reads, 0, 64);
			machine_run(10 * NS_PER_US);
		}
	}
	assert_int_equal(truth.system_calls, 0);
}

/* Each hold of the lock blocks signals, asks for the thread's id and restores the signals. */
CHILD_TEST(a_full_queue_is_taken_in_short_holds)
{
	boot(usual_machine(), 0);
	stamp_times(2 * QUEUED_ANCHORS);
	truth.system_calls = 0;
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	assert_true(truth.system_calls / 3 >= QUEUED_ANCHORS / 64);
}

CHILD_TEST(lost_trust_dates_from_the_first_slow_bracket)
{
	size_t estimates;
	uint64_t error_ns;

	boot(usual_machine(), 0);
	truth.file_opens = 0;
	for (int i = 0; i < 200; i++) {
		if (i == 100) {
			machine.current = "hpet\n";
			machine.read_ns = 600;
		}
		stamp_times(30);
		keep_the_truth();
		stamp_times(30);
	}
	/* The kernel has not been asked, but reads have left a counter that may now be wrong. */
	machine_jump_counter(0, machine.hz / 2);
	for (int i = 0; i < 1000; i++) {
		uint64_t before = machine_now().value[MONO];

		assert_in_range(timecorr_now(TIMECORR_MONOTONIC), before, before + 100 * NS_PER_US);
	}
	truth.counter_reads = 0;
	timecorr_now(TIMECORR_MONOTONIC);
	assert_int_equal(truth.counter_reads, 0);
	assert_int_equal(truth.file_opens, 0);
	check_kept(LIVE, TICKS, MONO, &estimates);
	assert_int_equal(estimates, 100);
	assert_int_equal(check_conversion(LIVE, &kept[99], TICKS, MONO, &error_ns), 0);
}

CHILD_TEST(reads_go_back_to_the_counter_after_a_slow_spell)
{
	boot(usual_machine(), 0);
	machine.read_ns *= 20;
	stamp_times(3);
	machine.read_ns /= 20;
	stamp_times(1);
	truth.clock_reads = 0;
	for (int i = 0; i < 10000; i++)
		timecorr_now(TIMECORR_MONOTONIC);
	assert_in_range(truth.clock_reads, 1, 500);
	assert_false(live_info().flags & TIMECORR_INFO_DISTRUSTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_newest_anchors_all_wait_unthinned),
		cmocka_unit_test(every_step_and_suspend_survives_even_two_that_cancel),
		cmocka_unit_test(history_that_a_flood_of_breaks_pushes_out_is_estimated),
		cmocka_unit_test(a_stamps_work_is_bounded_and_has_no_system_call),
		cmocka_unit_test(a_full_queue_is_taken_in_short_holds),
		cmocka_unit_test(lost_trust_dates_from_the_first_slow_bracket),
		cmocka_unit_test(reads_go_back_to_the_counter_after_a_slow_spell),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) + RUN_ROWS(hours, stamps_for_an_hour);
}
