/* Long uptimes: thinning and forgetting may widen a bound, and never break one. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulation.h"
#include "test.h"
#include "timeline/history/history.h"

#define MINUTE_NS (60 * NS_PER_S)
#define DAY_NS (1440 * MINUTE_NS)
#define YEAR_NS (365 * DAY_NS)
#define KEPT 2000

static struct instant kept[KEPT];

static void check_kept(const struct timecorr_timeline *timeline)
{
	uint64_t error_ns;

	for (int i = 0; i < KEPT; i++)
		for (int column = RAW; column < COLUMNS; column++) {
			check_conversion(timeline, &kept[i], TICKS, column, &error_ns);
			check_conversion(timeline, &kept[i], column, i % COLUMNS, &error_ns);
		}
}

static uint64_t bound_of(const struct instant *instant, int to)
{
	uint64_t error_ns;

	check_conversion(timecorr_timeline_self(), instant, TICKS, to, &error_ns);
	return error_ns;
}

/* Syncs every `period_ns`, with the rate taking a random step of up to 20 ppb every 1024 s. */
static void run_disciplined(uint64_t duration_ns, uint64_t period_ns, uint64_t *seed)
{
	static uint64_t due_ns;
	static int64_t slew_ppb;

	for (uint64_t left = duration_ns / period_ns; left > 0; left--) {
		machine_run(period_ns / 2);
		if (machine_now().value[RAW] >= due_ns) {
			slew_ppb += (int64_t)random_between(seed, 0, 40) - 20;
			machine_slew(slew_ppb);
			due_ns = machine_now().value[RAW] + 1024 * NS_PER_S;
		}
		machine_run(period_ns / 2);
		timecorr_sync(NULL, NULL, 0);
	}
}

/* The period is long at first only so that the test is quick. */
CHILD_TEST(a_year_fits_and_its_bounds_hold)
{
	uint64_t period_ns = YEAR_PERIOD_S * NS_PER_S;
	uint64_t seed = test_seed();
	struct instant aged[3];
	static const char *const ages[] = { "a year", "a day", "a minute" };
	static const uint64_t by_age_ns[] = { 20 * NS_PER_MS, 100 * NS_PER_US, 2 * NS_PER_US };
	/* A steered clock's bound starts at 50 ppm of the sync period, and the daemon's few ppm. */
	const uint64_t synced_ns[] = { period_ns, 4 * NS_PER_S, NS_PER_S };
	struct timecorr_timeline *loaded;

	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	run_disciplined(MINUTE_NS, NS_PER_S, &seed);
	/* A sudden long interval would be bounded as if no anchor had watched the daemon. */
	for (uint64_t ns = NS_PER_S; ns < period_ns; ns += ns / 8)
		run_disciplined(ns, ns, &seed);
	for (int i = 0; i < KEPT; i++) {
		machine_run(NS_PER_S / 3);
		kept[i] = machine_now();
		run_disciplined((YEAR_NS - DAY_NS) / KEPT, period_ns, &seed);
	}
	aged[0] = kept[0];
	run_disciplined(120 * MINUTE_NS, 4 * NS_PER_S, &seed);
	aged[1] = machine_now();
	run_disciplined(DAY_NS - 2 * MINUTE_NS, 4 * NS_PER_S, &seed);
	run_disciplined(MINUTE_NS, NS_PER_S, &seed);
	aged[2] = machine_now();
	run_disciplined(MINUTE_NS, NS_PER_S, &seed);

	assert_int_equal(live_info().anchors, MOST_ANCHORS);
	for (size_t i = 0; i < COUNT_OF(aged); i++) {
		printf("%s old, from ticks: %" PRIu64 " ns to raw, %" PRIu64
		       " to monotonic, %" PRIu64 " to perf\n",
		       ages[i], bound_of(&aged[i], RAW), bound_of(&aged[i], MONO),
		       bound_of(&aged[i], PERF));
		assert_in_range(bound_of(&aged[i], MONO), 1, by_age_ns[i] + synced_ns[i] / 16000);
	}
	check_kept(timecorr_timeline_self());
	loaded = reloaded();
	check_kept(loaded);
	timecorr_timeline_free(loaded);
}

CHILD_TEST(a_burst_of_anchors_does_not_erase_the_past)
{
	uint64_t seed = test_seed();
	struct instant old;

	machine_boot(usual_machine(), seed);
	run_disciplined(10 * NS_PER_S, 100 * NS_PER_MS, &seed);
	old = machine_now();
	run_disciplined(10 * NS_PER_S, 100 * NS_PER_MS, &seed);
	for (int i = 0; i < 10 * MOST_ANCHORS; i++)
		timecorr_sync(NULL, NULL, 0);
	assert_in_range(bound_of(&old, MONO), 1, 300);
}

/* chronyd slews by up to 8 %. A bound may be that share of 100 ms, but not of seconds. */
CHILD_TEST(thinning_keeps_the_anchors_where_the_rate_changed)
{
	uint64_t seed = test_seed();

	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(0), 0);
	for (int i = 0; i < 100 * KEPT; i++) {
		if (i % 5000 == 2500)
			machine_slew(i / 5000 % 2 ? 0 : 80000000);
		machine_run(50 * NS_PER_MS);
		kept[i / 100] = machine_now();
		machine_run(50 * NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	for (int i = 0; i < KEPT; i++)
		assert_in_range(bound_of(&kept[i], MONO), 1, 10 * NS_PER_MS);
}

static void bursts_after_a_long_interval(const void *anchors)
{
	uint64_t seed = test_seed();
	struct instant old;

	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(0), 0);
	old = machine_now();
	machine_run(NS_PER_S);
	for (int i = 0; i < *(const int *)anchors; i++)
		timecorr_sync(NULL, NULL, 0);
	for (int i = 0; i < 2 * MOST_ANCHORS; i++) {
		machine_run(100 * NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	assert_in_range(bound_of(&old, MONO), 1, 500);
}

TEST(a_burst_does_not_settle_the_interval_before_it_too_soon)
{
	for (int anchors = 1; anchors < 4 * MOST_ANCHORS; anchors *= 20)
		in_child(bursts_after_a_long_interval, &anchors, 300);
}

CHILD_TEST(a_flood_of_steps_costs_only_the_wall_clocks_their_history)
{
	uint64_t seed = test_seed(), error_ns;
	struct timecorr_timeline *loaded;

	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (int i = 0; i < KEPT; i++) {
		machine_run(50 * NS_PER_MS);
		if (i == 4)
			machine_suspend(MINUTE_NS, COUNTER_RUNS_ON);
		if (i > 8 && i % 3 == 0)
			machine_set_time((int64_t)random_between(&seed, 0, 200 * NS_PER_S) -
					 100000000000);
		kept[i] = machine_now();
		machine_run(50 * NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	loaded = reloaded();
	check_kept(loaded);
	for (int i = 0; i < 900; i += i == 3 ? 2 : 1) {
		assert_int_equal(check_conversion(loaded, &kept[i], TICKS, BOOT, &error_ns), 0);
		assert_in_range(error_ns, 1, 300);
		assert_int_equal(check_conversion(loaded, &kept[i], TICKS, REAL, &error_ns),
				 TIMECORR_ESTIMATED);
		assert_int_equal(check_conversion(loaded, &kept[i], TAI, RAW, &error_ns),
				 TIMECORR_ESTIMATED);
	}
	timecorr_timeline_free(loaded);
}

CHILD_TEST(more_breaks_than_are_held_leave_old_values_flagged)
{
	uint64_t seed = test_seed(), error_ns;
	struct timecorr_timeline *loaded;

	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (int i = 0; i < KEPT; i++) {
		run_disciplined(4 * NS_PER_S, NS_PER_S, &seed);
		machine_run(NS_PER_S / 4);
		if (i % 6 == 0)
			machine_set_time((int64_t)random_between(&seed, 0, 20 * NS_PER_S) -
					 15000000000);
		if (i % 6 == 3)
			machine_suspend(MINUTE_NS, i % 600 == 3 ? COUNTER_RESETS : COUNTER_RUNS_ON);
		machine_run(NS_PER_S / 4);
		kept[i] = machine_now();
	}
	loaded = reloaded();
	assert_int_equal(live_info().breaks, KEPT / 3 + 1);
	check_kept(loaded);
	assert_int_equal(check_conversion(loaded, &kept[0], MONO, REAL, &error_ns),
			 TIMECORR_ESTIMATED);
	assert_int_equal(check_conversion(loaded, &kept[KEPT - 3], MONO, REAL, &error_ns), 0);
	timecorr_timeline_free(loaded);
}

CHILD_TEST(small_steps_by_the_thousand_cost_no_history_and_thinning_flags_nothing)
{
	uint64_t seed = test_seed(), error_ns;

	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (int i = 0; i < KEPT; i++) {
		run_disciplined(10 * NS_PER_S, NS_PER_S, &seed);
		machine_set_time((int64_t)random_between(&seed, 0, 2 * NS_PER_MS) - 1000000);
		machine_run(random_between(&seed, 0, 2 * NS_PER_MS));
		kept[i] = machine_now();
	}
	check_kept(timecorr_timeline_self());
	for (int i = 0; i < KEPT; i++) {
		assert_int_equal(check_conversion(timecorr_timeline_self(), &kept[i], TICKS, MONO,
						  &error_ns),
				 0);
		assert_in_range(error_ns, 1, 2000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_year_fits_and_its_bounds_hold),
		cmocka_unit_test(a_burst_of_anchors_does_not_erase_the_past),
		cmocka_unit_test(
			small_steps_by_the_thousand_cost_no_history_and_thinning_flags_nothing),
		cmocka_unit_test(thinning_keeps_the_anchors_where_the_rate_changed),
		cmocka_unit_test(a_burst_does_not_settle_the_interval_before_it_too_soon),
		cmocka_unit_test(a_flood_of_steps_costs_only_the_wall_clocks_their_history),
		cmocka_unit_test(more_breaks_than_are_held_leave_old_values_flagged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
