/* What conversion says about each kind of event, and about values that it cannot place. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "simulation.h"
#include "test.h"
#include "timeline/history/history.h"

#define PERIOD_NS (100 * NS_PER_MS)
#define TIGHT_NS 300
#define LIVE timecorr_timeline_self()

/* Some anchored intervals, and an instant in the middle of the last. */
static struct instant pass(int intervals)
{
	struct instant middle = { { 0 } };

	for (int i = 0; i < intervals; i++) {
		machine_run(PERIOD_NS / 2);
		middle = machine_now();
		machine_run(PERIOD_NS / 2);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	return middle;
}

static struct instant begin(struct machine description)
{
	struct instant early;

	machine_boot(description, test_seed());
	assert_int_equal(timecorr_init(0), 0);
	early = pass(4);
	pass(4);
	return early;
}

static void expect(const struct timecorr_timeline *timeline, const struct instant *instant,
		   int from, int to, int status, uint64_t most_ns)
{
	uint64_t error_ns;

	assert_int_equal(check_conversion(timeline, instant, from, to, &error_ns), status);
	assert_in_range(error_ns, 0, most_ns);
}

static uint64_t converted(int from, uint64_t value, int to, int status, uint64_t *error_ns)
{
	uint64_t result = 0;

	assert_int_equal(
		timecorr_convert(LIVE, clock_of(from), value, clock_of(to), &result, error_ns),
		status);
	return result;
}

CHILD_TEST(a_repeated_wall_time_is_the_latest_and_its_bound_covers_both)
{
	struct instant first = begin(usual_machine()), again;
	uint64_t error_ns;

	machine_set_time(-(int64_t)(machine_now().value[REAL] - first.value[REAL] + 2 * PERIOD_NS));
	pass(1);
	machine_run(first.value[REAL] - machine_now().value[REAL]);
	again = machine_now();
	pass(9);
	assert_in_range(converted(REAL, first.value[REAL], MONO, TIMECORR_ESTIMATED, &error_ns),
			again.value[MONO] - 20, again.value[MONO] + 20);
	expect(LIVE, &first, REAL, MONO, TIMECORR_ESTIMATED,
	       again.value[MONO] - first.value[MONO] + 30);
	expect(LIVE, &first, TICKS, REAL, 0, TIGHT_NS);
	expect(LIVE, &again, TICKS, REAL, 0, TIGHT_NS);
}

CHILD_TEST(a_skipped_wall_time_belongs_to_the_step)
{
	struct instant step;

	begin(usual_machine());
	machine_run(PERIOD_NS / 3);
	step = machine_now();
	machine_set_time(1118000000000);
	pass(3);
	step.value[REAL] += 500 * NS_PER_S;
	expect(LIVE, &step, REAL, MONO, TIMECORR_ESTIMATED, 5 * PERIOD_NS);
}

CHILD_TEST(a_step_back_is_seen_without_a_sync)
{
	struct instant after;

	begin(usual_machine());
	machine_set_time(-300000000);
	machine_run(NS_PER_MS);
	after = machine_now();
	expect(LIVE, &after, REAL, MONO, TIMECORR_ESTIMATED, 301 * NS_PER_MS);
}

static void suspend_between(const void *counter)
{
	struct instant early = begin(usual_machine()), just_before, just_after, late;
	enum sleeping_counter kind = *(const enum sleeping_counter *)counter;

	machine_run(PERIOD_NS / 3);
	just_before = machine_now();
	machine_run(PERIOD_NS / 3);
	machine_suspend(1800 * NS_PER_S, kind);
	machine_run(NS_PER_MS);
	just_after = machine_now();
	late = pass(5);
	for (int to = RAW; to < COLUMNS; to++) {
		bool unsure = kind == COUNTER_STOPS;
		uint64_t most_ns = unsure && to >= CURVES ? 1801 * NS_PER_S : 4 * TIGHT_NS;

		if (to == PERF)
			continue;
		expect(LIVE, &early, TICKS, to, 0, TIGHT_NS);
		expect(LIVE, &late, TICKS, to, 0, TIGHT_NS);
		expect(LIVE, &just_before, TICKS, to, unsure, most_ns);
		expect(LIVE, &just_after, TICKS, to, unsure, most_ns);
	}
	assert_int_equal(live_info().breaks, 1);
}

TEST(stamps_either_side_of_a_suspend_convert)
{
	for (enum sleeping_counter kind = COUNTER_RESETS; kind <= COUNTER_RUNS_ON; kind++)
		in_child(suspend_between, &kind, 300);
}

CHILD_TEST(ticks_that_a_restored_snapshot_repeats_are_flagged)
{
	struct instant early = begin(usual_machine()), late;

	machine_jump_counter(-300000000000, 2000000000);
	late = pass(5);
	expect(LIVE, &late, TICKS, MONO, 0, TIGHT_NS);
	expect(LIVE, &early, TICKS, MONO, 0, TIGHT_NS);
	pass(3700);
	expect(LIVE, &early, TICKS, MONO, TIMECORR_ESTIMATED, 370 * NS_PER_S);
	expect(LIVE, &early, MONO, TICKS, 0, TIGHT_NS);
}

CHILD_TEST(a_suspend_and_a_step_in_one_interval_are_covered)
{
	struct instant between;

	begin(usual_machine());
	machine_suspend(60 * NS_PER_S, COUNTER_RUNS_ON);
	machine_run(NS_PER_MS);
	between = machine_now();
	machine_run(NS_PER_MS);
	machine_set_time(-2000000000);
	pass(3);
	expect(LIVE, &between, TICKS, REAL, TIMECORR_ESTIMATED, 70 * NS_PER_S);
	expect(LIVE, &between, TICKS, MONO, 0, 4 * TIGHT_NS);
}

CHILD_TEST(a_short_slew_across_an_anchor_is_covered)
{
	struct instant end;

	begin(usual_machine());
	machine_run(PERIOD_NS - 10 * NS_PER_MS);
	machine_slew(500000);
	machine_run(10 * NS_PER_MS);
	timecorr_sync(NULL, NULL, 0);
	machine_run(10 * NS_PER_MS);
	machine_slew(0);
	end = machine_now();
	machine_run(PERIOD_NS - 10 * NS_PER_MS);
	expect(LIVE, &end, TICKS, MONO, 0, 6000);
}

CHILD_TEST(sparse_anchors_flag_only_steered_clocks)
{
	struct instant middle;

	begin(usual_machine());
	machine_run(6 * NS_PER_S);
	middle = machine_now();
	machine_run(6 * NS_PER_S);
	expect(LIVE, &middle, TICKS, RAW, 0, 500);
	pass(400); /* long enough to show that no daemon is at work */
	expect(LIVE, &middle, TICKS, MONO, TIMECORR_ESTIMATED, 10000);
	expect(LIVE, &middle, MONO, REAL, 0, 0);
}

CHILD_TEST(values_beyond_the_ends_are_flagged_and_saturate)
{
	struct instant before, after;
	struct timecorr_timeline *loaded;
	uint64_t error_ns;

	machine_boot(usual_machine(), test_seed());
	before = machine_now();
	machine_slew(83333000);
	machine_run(NS_PER_S);
	machine_slew(0);
	assert_int_equal(timecorr_init(0), 0);
	pass(20);
	loaded = reloaded();
	machine_slew(-200000000);
	machine_run(NS_PER_S);
	after = machine_now();
	expect(loaded, &before, TICKS, RAW, TIMECORR_ESTIMATED, 3000);
	expect(loaded, &after, TICKS, RAW, TIMECORR_ESTIMATED, 3000);
	expect(loaded, &before, TICKS, REAL, TIMECORR_ESTIMATED, NS_PER_S);
	expect(loaded, &after, REAL, TICKS, TIMECORR_ESTIMATED, NS_PER_S);
	assert_int_equal(
		timecorr_convert(loaded, TIMECORR_TICKS, 0, TIMECORR_PERF, &error_ns, NULL),
		-ENODATA);
	timecorr_timeline_free(loaded);

	assert_int_equal(converted(REAL, 0, MONO, TIMECORR_ESTIMATED, &error_ns), 0);
	assert_int_equal(error_ns, UINT64_MAX);
	assert_int_equal(converted(RAW, UINT64_MAX, TICKS, TIMECORR_ESTIMATED, &error_ns),
			 UINT64_MAX);
	assert_int_equal(error_ns, UINT64_MAX);
}

CHILD_TEST(the_kernels_page_leaves_only_rounding)
{
	struct machine description = usual_machine();
	struct instant early, late;

	description.has_page = true;
	early = begin(description);
	expect(LIVE, &early, TICKS, PERF, 0, 2);
	late = pass(6000);
	expect(LIVE, &early, TICKS, PERF, 0, 2);
	expect(LIVE, &late, TICKS, PERF, 0, 2);
}

CHILD_TEST(perf_times_before_the_first_correlation_are_flagged)
{
	struct instant early = begin(usual_machine()), late;

	assert_int_equal(truth.perf_opens, 0);
	expect(LIVE, &early, TICKS, PERF, TIMECORR_ESTIMATED, NS_PER_MS);
	late = pass(30);
	pass(12);
	expect(LIVE, &late, TICKS, PERF, 0, 2500);
	timecorr_release();
	truth.perf_opens = 0;
	pass(30);
	assert_int_equal(truth.perf_opens, 0);
}

static void perf_through_sleep(const void *variant)
{
	struct machine description = usual_machine();
	int kind = *(const int *)variant;
	struct instant early, late;
	uint64_t ns = 0;

	description.has_page = kind == 1;
	machine_boot(description, test_seed());
	assert_int_equal(timecorr_init((kind == 2 ? 0 : TIMECORR_INIT_PERF) |
				       (kind == 3 ? TIMECORR_INIT_SYSTEM : 0)),
			 0);
	early = pass(25);
	machine_suspend(600 * NS_PER_S, COUNTER_AND_PERF_RUN_ON);
	machine_run(10 * NS_PER_MS);
	assert_int_equal(timecorr_perf_clock(&ns), 0);
	assert_in_range(distance_u64(ns, machine_now().value[PERF]), 0, 1000);
	late = pass(3);
	expect(LIVE, &late, PERF, MONO, 0, 2000);
	expect(LIVE, &early, RAW, PERF, TIMECORR_ESTIMATED, kind == 2 ? 601 * NS_PER_S : 5000);
}

TEST(a_perf_clock_that_runs_on_through_sleep_is_not_drawn_across_it)
{
	/* By correlation, by the page, first used after the sleep, and on the fallback. */
	for (int kind = 0; kind < 4; kind++)
		in_child(perf_through_sleep, &kind, 300);
}

CHILD_TEST(a_deadline_just_after_a_step_back_is_not_taken_for_the_past)
{
	struct timecorr_timeline *loaded;
	struct instant deadline;

	begin(usual_machine());
	pass(300);
	machine_set_time(-20000000000);
	pass(3);
	loaded = reloaded();
	machine_run(NS_PER_S);
	deadline = machine_now();
	expect(loaded, &deadline, REAL, MONO, TIMECORR_ESTIMATED, 21 * NS_PER_S);
	timecorr_timeline_free(loaded);
}

CHILD_TEST(a_counter_jump_with_a_small_step_is_no_time_namespace)
{
	struct instant early = begin(usual_machine());

	machine_jump_counter(-5000000, machine.hz);
	machine_set_time(-1000);
	pass(3);
	expect(LIVE, &early, TICKS, REAL, 0, TIGHT_NS);
}

CHILD_TEST(a_quiet_change_of_clocksource_is_found_within_a_second)
{
	struct instant late;

	begin(usual_machine());
	machine.current = machine.available = "kvm-clock\n";
	late = pass(11);
	expect(LIVE, &late, TICKS, MONO, TIMECORR_ESTIMATED, 2 * PERIOD_NS);
}

CHILD_TEST(two_correlations_on_a_hypervisors_clock_bound_a_whole_run)
{
	struct machine description = usual_machine();
	struct instant middle;

	description.current = "kvm-clock\n";
	machine_boot(description, test_seed());
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (int i = 0; i < 600; i++) {
		machine_run(PERIOD_NS);
		timecorr_now(TIMECORR_MONOTONIC);
		if (i <= 300)
			middle = machine_now();
	}
	expect(LIVE, &middle, TICKS, PERF, 0, 50 * NS_PER_US);
}

CHILD_TEST(derived_fields_follow_a_new_rate_of_the_counter)
{
	struct timecorr_tsc_conv conv;
	struct instant later;

	begin(usual_machine());
	machine_jump_counter(-300000000000, 2000000000);
	assert_int_equal(timecorr_tsc_conv_read(&conv, NULL), TIMECORR_ESTIMATED);
	machine_run(9 * NS_PER_MS);
	later = machine_now();
	assert_in_range(conv.error_ns, 1, 20 * NS_PER_US);
	assert_in_range(
		distance_u64(timecorr_tsc_to_perf(&conv, later.value[TICKS]), later.value[PERF]), 0,
		conv.error_ns);
}

CHILD_TEST(the_fallback_bounds_a_run_without_a_sync)
{
	struct instant middle;

	machine_boot(usual_machine(), test_seed());
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	machine_run(NS_PER_S);
	middle = machine_now();
	machine_run(NS_PER_S);
	expect(LIVE, &middle, RAW, MONO, 0, NS_PER_MS);
}

static void refuses_a_clock(const void *refused)
{
	int column = *(const int *)refused;
	enum timecorr_clock clock = clock_of(column);
	struct machine description = usual_machine();
	struct timecorr_timeline *loaded;
	struct timecorr_cursor cursor;
	struct instant early;
	uint64_t value = 7;

	description.refused_clocks = 1u << clock | 1u << CLOCK_REALTIME_COARSE;
	early = begin(description);
	loaded = reloaded();
	for (int i = 0; i < 200; i++)
		assert_int_equal(timecorr_now(clock), 0);
	assert_int_equal(timecorr_sync(&clock, &value, 1), -ENODATA);
	assert_int_equal(timecorr_convert(LIVE, TIMECORR_TICKS, 1, clock, &value, NULL), -ENODATA);
	assert_int_equal(timecorr_convert(loaded, clock, 1, TIMECORR_TICKS, &value, NULL),
			 -ENODATA);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, clock, TIMECORR_TICKS), -ENODATA);
	assert_int_equal(value, 7);
	assert_int_equal(live_info().breaks, 0);
	assert_int_equal(live_info().flags, 0);
	assert_int_equal(live_info().clock_count, COLUMNS - 2);
	assert_null(memchr(live_info().clocks, (int)clock, COLUMNS - 2));
	/* Without the raw clock there is no counter, and the monotonic one stands in for it. */
	early.value[TICKS] = early.value[column == RAW ? MONO : TICKS];
	for (int to = RAW; to < COLUMNS; to++)
		if (to != PERF && to != column)
			expect(loaded, &early, TICKS, to, 0, 2 * TIGHT_NS);
	timecorr_timeline_free(loaded);
}

TEST(a_clock_that_the_kernel_refuses_is_an_error_and_harms_no_other)
{
	for (int column = RAW; column < COLUMNS; column++)
		if (column != PERF)
			in_child(refuses_a_clock, &column, 300);
}

CHILD_TEST(a_clock_that_is_refused_later_keeps_its_past)
{
	struct instant early = begin(usual_machine()), late;
	uint64_t value;

	machine.refused_clocks = 1u << TIMECORR_TAI;
	late = pass(3);
	assert_int_equal(timecorr_sync(&(enum timecorr_clock){ TIMECORR_TAI }, &value, 1),
			 -ENODATA);
	expect(LIVE, &early, TICKS, TAI, 0, TIGHT_NS);
	expect(LIVE, &late, TICKS, TAI, TIMECORR_ESTIMATED, UINT64_MAX);
	expect(LIVE, &late, TICKS, REAL, 0, TIGHT_NS);
	assert_int_equal(live_info().breaks, 0);
}

/* Also compares the vector path and the table with single look-ups, which use neither. */
static void check_array(const struct timecorr_timeline *timeline, int from, int to,
			const uint64_t *values, size_t count)
{
	static uint64_t results[1 + 4 * MOST_ANCHORS];
	uint64_t largest = 0, error_ns = 0, result;
	int status = timecorr_convert_array(timeline, clock_of(from), values, count, clock_of(to),
					    results + 1, &error_ns),
	    any = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t own;

		any |= timecorr_convert(timeline, clock_of(from), values[i], clock_of(to), &result,
					&own);
		CHECK(result == results[1 + i], "value %zu of clock %d differs", i, clock_of(from));
		largest = max_u64(largest, own);
	}
	assert_int_equal(status, any);
	assert_int_equal(error_ns, largest);
}

CHILD_TEST(arrays_match_single_values_through_every_kind_of_break)
{
	static struct instant stamps[4000];
	static uint64_t values[COUNT_OF(stamps)];
	struct timecorr_timeline *loaded;
	uint64_t seed = test_seed();

	begin(usual_machine());
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (size_t i = 0; i < COUNT_OF(stamps); i++) {
		if (i % 100 == 0)
			timecorr_sync(NULL, NULL, 0);
		if (i % 1000 == 450)
			machine_suspend(NS_PER_S, (enum sleeping_counter)(i / 1000 % 3));
		if (i % 1000 == 950)
			machine_set_time(i < 2000 ? -150000000 : 150000000);
		machine_run(random_between(&seed, 0, i < 3500 ? 2 * NS_PER_MS : 100 * NS_PER_MS));
		stamps[i] = machine_now();
	}
	loaded = reloaded();
	for (int from = 0; from < COLUMNS; from++) {
		int to = (from + 1 + (int)random_between(&seed, 0, COLUMNS - 2)) % COLUMNS;

		for (size_t i = 0; i < COUNT_OF(stamps); i++)
			values[i] = stamps[i].value[from];
		check_array(loaded, from, to, values, COUNT_OF(values));
		for (size_t i = 0; i < COUNT_OF(stamps); i++)
			values[i] =
				i % 8 ? stamps[random_next(&seed) % COUNT_OF(stamps)].value[from]
				      : random_next(&seed) >> i / 8 % 64;
		check_array(loaded, from, to, values, COUNT_OF(values));
	}
	timecorr_timeline_free(loaded);
}

CHILD_TEST(shuffled_arrays_match_single_values_on_a_full_timeline)
{
	static uint64_t values[4 * MOST_ANCHORS];
	uint64_t seed = test_seed(), first;
	struct timecorr_timeline *loaded;

	begin(usual_machine());
	first = machine_now().value[TICKS];
	while (live_info().anchors < MOST_ANCHORS) {
		machine_run(100 * NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	for (size_t i = 0; i < COUNT_OF(values); i++)
		values[i] = random_between(&seed, first, machine_now().value[TICKS]);
	loaded = reloaded();
	check_array(loaded, TICKS, REAL, values, COUNT_OF(values));
	timecorr_timeline_free(loaded);
}

CHILD_TEST(order_is_kept_across_anchors_and_beyond_the_ends)
{
	static struct instant anchors[60];
	static uint64_t values[COUNT_OF(anchors) * 64];
	struct machine description = usual_machine();
	struct timecorr_timeline *loaded;
	enum timecorr_clock clocks[COLUMNS];

	description.no_coarse = true;
	begin(description);
	for (int column = 0; column < COLUMNS; column++)
		clocks[column] = clock_of(column);
	for (size_t i = 0; i < COUNT_OF(anchors); i++) {
		machine_slew((int64_t)(i % 7) * 30000000 - 90000000);
		machine_run(UINT64_C(1) << i % 31);
		assert_int_equal(timecorr_sync(clocks, anchors[i].value, COLUMNS), 0);
	}
	loaded = reloaded();
	for (int route = 0; route < COLUMNS * COLUMNS; route++) {
		int from = route / COLUMNS;

		for (size_t i = 0; i < COUNT_OF(values); i++)
			values[i] = anchors[i / 64].value[from] + i % 32 - 16 +
				    (i % 64 < 32 ? 0 : UINT64_C(1) << i / 64);
		qsort(values, COUNT_OF(values), sizeof(*values), by_value);
		assert_true(timecorr_convert_array(loaded, clock_of(from), values, COUNT_OF(values),
						   clock_of(route % COLUMNS), values, NULL) >= 0);
		for (size_t i = 1; i < COUNT_OF(values); i++)
			CHECK(values[i - 1] <= values[i], "route %d, value %zu", route, i);
	}
	timecorr_timeline_free(loaded);
}

static uint64_t sleep_seed;

static void sleep_before_first_use(const void *argument)
{
	const uint64_t sleep_ns = 3600 * NS_PER_S;
	enum sleeping_counter counter = *(const enum sleeping_counter *)argument;
	struct instant before;
	uint64_t error_ns;

	machine_boot(usual_machine(), sleep_seed);
	machine_run(20 * NS_PER_S);
	before = machine_now();
	machine_run(NS_PER_S);
	machine_suspend(sleep_ns, counter);
	machine_run(30 * NS_PER_S * (counter == COUNTER_RESETS) + NS_PER_S);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	pass(20);
	/* Ticks from before a reset may be shown again, which nothing can tell. */
	for (int from = counter == COUNTER_RESETS ? RAW : TICKS; from < COLUMNS; from++)
		for (int to = TICKS; to < COLUMNS; to++)
			if (from != to)
				assert_int_equal(
					check_conversion(LIVE, &before, from, to, &error_ns),
					TIMECORR_ESTIMATED);
	expect(LIVE, &before, BOOT, REAL, TIMECORR_ESTIMATED, TIGHT_NS);
	expect(LIVE, &before, RAW, MONO, TIMECORR_ESTIMATED, 60 * NS_PER_S);
	expect(LIVE, &before, MONO, REAL, TIMECORR_ESTIMATED, sleep_ns + NS_PER_MS);
}

TEST(sleep_before_first_use_is_in_the_bound)
{
	/* The measured frequency is a little too high on some boots, and too low on others. */
	for (sleep_seed = test_seed(); sleep_seed < test_seed() + 8; sleep_seed++)
		for (enum sleeping_counter i = COUNTER_RESETS; i <= COUNTER_AND_PERF_RUN_ON; i++)
			in_child(sleep_before_first_use, &i, 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_repeated_wall_time_is_the_latest_and_its_bound_covers_both),
		cmocka_unit_test(a_skipped_wall_time_belongs_to_the_step),
		cmocka_unit_test(a_step_back_is_seen_without_a_sync),
		cmocka_unit_test(stamps_either_side_of_a_suspend_convert),
		cmocka_unit_test(ticks_that_a_restored_snapshot_repeats_are_flagged),
		cmocka_unit_test(a_suspend_and_a_step_in_one_interval_are_covered),
		cmocka_unit_test(a_short_slew_across_an_anchor_is_covered),
		cmocka_unit_test(sparse_anchors_flag_only_steered_clocks),
		cmocka_unit_test(values_beyond_the_ends_are_flagged_and_saturate),
		cmocka_unit_test(the_kernels_page_leaves_only_rounding),
		cmocka_unit_test(perf_times_before_the_first_correlation_are_flagged),
		cmocka_unit_test(a_perf_clock_that_runs_on_through_sleep_is_not_drawn_across_it),
		cmocka_unit_test(a_deadline_just_after_a_step_back_is_not_taken_for_the_past),
		cmocka_unit_test(a_counter_jump_with_a_small_step_is_no_time_namespace),
		cmocka_unit_test(a_quiet_change_of_clocksource_is_found_within_a_second),
		cmocka_unit_test(two_correlations_on_a_hypervisors_clock_bound_a_whole_run),
		cmocka_unit_test(derived_fields_follow_a_new_rate_of_the_counter),
		cmocka_unit_test(the_fallback_bounds_a_run_without_a_sync),
		cmocka_unit_test(a_clock_that_the_kernel_refuses_is_an_error_and_harms_no_other),
		cmocka_unit_test(a_clock_that_is_refused_later_keeps_its_past),
		cmocka_unit_test(arrays_match_single_values_through_every_kind_of_break),
		cmocka_unit_test(shuffled_arrays_match_single_values_on_a_full_timeline),
		cmocka_unit_test(order_is_kept_across_anchors_and_beyond_the_ends),
		cmocka_unit_test(sleep_before_first_use_is_in_the_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
