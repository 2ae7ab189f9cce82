/* timecorr_now() through each kind of event: it follows within 10 ms and does not go back. */
#include <errno.h>
#include <inttypes.h>

#include "simulation.h"
#include "test.h"

#define FOLLOW_NS (10 * NS_PER_MS)
#define CLOSE_NS 150
#define PERF_CLOSE_NS 1500

static uint64_t seed;
static struct instant previous;
static bool with_rare_spells = true, rare;

static void boot(struct machine description)
{
	seed = test_seed();
	machine_boot(description, seed);
}

/*
 * Reads every clock for a while. Values may be `allowed_ns` off for the first 10 ms, and only the
 * clocks in `may_drop` may decrease, once.
 */
static void watch(uint64_t duration_ns, uint64_t allowed_ns, unsigned may_drop)
{
	uint64_t start = machine_now().value[RAW];

	while (machine_now().value[RAW] - start < duration_ns) {
		int column = (int)random_between(&seed, RAW, TAI);
		struct instant before = machine_now();
		uint64_t value = timecorr_now(clock_of(column)), limit;
		uint64_t off = max_u64(subtract_capped(before.value[column], value),
				       subtract_capped(value, machine_now().value[column]));

		/* With rare spells, each clock goes from segments to direct reads and back. */
		if (with_rare_spells && random_next(&seed) % 2000 == 0)
			rare = !rare;
		machine_run(random_between(&seed, 0, rare ? 40 * NS_PER_US : 2 * NS_PER_US));
		limit = column == PERF ? PERF_CLOSE_NS : CLOSE_NS;
		if (before.value[RAW] - start < FOLLOW_NS)
			limit = add_capped(limit, allowed_ns);
		CHECK(off <= limit, "clock %d is %" PRIu64 " off after %" PRIu64 " ns",
		      clock_of(column), off, before.value[RAW] - start);
		if (value < previous.value[column]) {
			CHECK(may_drop & 1u << column, "clock %d went back by %" PRIu64,
			      clock_of(column), previous.value[column] - value);
			may_drop &= ~(1u << column);
		}
		previous.value[column] = value;
	}
}

static void settle(void)
{
	watch(random_between(&seed, 30 * NS_PER_MS, 40 * NS_PER_MS), 0, 0);
}

static void use_perf(void)
{
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
}

CHILD_TEST(follows_slews_up_to_the_kernels_limits)
{
	static const int64_t slews_ppb[] = { 83000,     -500000,    0,       83333000, -100000000,
					     226000000, -226000000, 1000000, 0 };
	int64_t last = 0;

	boot(usual_machine());
	use_perf();
	settle();
	for (size_t i = 0; i < COUNT_OF(slews_ppb); i++) {
		machine_slew(slews_ppb[i]);
		watch(40 * NS_PER_MS + i * 531000,
		      magnitude_of((uint64_t)(slews_ppb[i] - last)) / 100, 0);
		last = slews_ppb[i];
	}
}

static void follows_steps(const void *spells)
{
	with_rare_spells = *(const bool *)spells;
	boot(usual_machine());
	settle();
	machine_set_time(-20500000000);
	watch(30 * NS_PER_MS, UINT64_MAX, 1u << REAL | 1u << TAI);
	machine_set_time(1118000000000);
	watch(31 * NS_PER_MS, UINT64_MAX, 0);
	machine_leap_second();
	watch(32 * NS_PER_MS, NS_PER_S, 1u << REAL);
	for (int64_t ns = 1000; ns < 20000000; ns *= 3) {
		machine_set_time(-ns);
		watch(21 * NS_PER_MS, (uint64_t)ns, 1u << REAL | 1u << TAI);
	}
	/* Direct reads do not look for steps, so two can fall between the same anchors. */
	assert_in_range(live_info().breaks, with_rare_spells ? 3 : 13, 13);
}

TEST(follows_steps_and_a_leap_second)
{
	in_child(follows_steps, &(bool){ false }, 300);
	in_child(follows_steps, &(bool){ true }, 300);
}

static void follows_suspends(const void *has_page)
{
	struct machine description = usual_machine();

	description.has_page = *(const bool *)has_page;
	boot(description);
	use_perf();
	for (int counter = COUNTER_RESETS; counter <= COUNTER_RUNS_ON; counter++) {
		settle();
		machine_suspend(1800 * NS_PER_S, (enum sleeping_counter)counter);
		watch(20 * NS_PER_MS, counter == COUNTER_STOPS ? 1800 * NS_PER_S : 4 * NS_PER_MS,
		      0);
	}
}

TEST(follows_suspends_whatever_the_counter_does)
{
	in_child(follows_suspends, &(bool){ false }, 300);
	in_child(follows_suspends, &(bool){ true }, 300);
}

CHILD_TEST(follows_a_snapshot_restored_at_another_rate)
{
	boot(usual_machine());
	use_perf();
	settle();
	machine_jump_counter(-300000000000, 3000000000);
	watch(100 * NS_PER_MS, 4 * NS_PER_MS, 0);
	machine_jump_counter(300000000000, 2000000000);
	watch(100 * NS_PER_MS, 4 * NS_PER_MS, 0);
}

CHILD_TEST(is_right_after_a_slew_that_ended_while_it_was_idle)
{
	boot(usual_machine());
	for (int i = 0; i < 6; i++) {
		settle();
		machine_slew(83333000 >> 3 * i);
		machine_run(NS_PER_S);
		machine_slew(0);
		machine_run(NS_PER_S);
	}
	settle();
}

CHILD_TEST(preemption_moves_nothing_back)
{
	struct machine description = usual_machine();

	description.preempt_every = 100;
	boot(description);
	watch(10 * NS_PER_S, 0, 0);
}

CHILD_TEST(reads_the_system_clocks_once_the_kernel_drops_the_counter)
{
	struct instant early, late;
	uint64_t error_ns;

	boot(usual_machine());
	use_perf();
	watch(300 * NS_PER_MS, 0, 0);
	early = machine_now();
	watch(300 * NS_PER_MS, 0, 0);
	assert_false(live_info().flags & TIMECORR_INFO_DISTRUSTED);
	machine.current = "hpet\n";
	machine.read_ns = 600;
	watch(20 * NS_PER_MS, 0, 0);
	/* A counter that stops in idle would hold every line that relied on it. */
	machine_jump_counter(0, machine.hz / 100);
	late = machine_now();
	watch(50 * NS_PER_MS, 0, 0);
	assert_true(live_info().flags & TIMECORR_INFO_DISTRUSTED);
	assert_int_equal(live_info().tick_source, TIMECORR_SOURCE_RDTSC);
	assert_int_equal(check_conversion(timecorr_timeline_self(), &late, TICKS, MONO, &error_ns),
			 TIMECORR_ESTIMATED);
	assert_int_equal(check_conversion(timecorr_timeline_self(), &early, TICKS, MONO, &error_ns),
			 0);
	assert_in_range(error_ns, 1, 300);
}

static uint64_t perf_clock_miss(int expected)
{
	uint64_t before = machine_now().value[PERF], ns = 0;

	assert_int_equal(timecorr_perf_clock(&ns), expected);
	return max_u64(subtract_capped(before, ns), subtract_capped(ns, machine_now().value[PERF]));
}

CHILD_TEST(follows_into_a_time_namespace)
{
	boot(usual_machine());
	for (int64_t offset = 1000000000000; offset >= -1000000000000; offset -= 2000000000000) {
		use_perf();
		settle();
		machine_enter_namespace(offset);
		machine_run(FOLLOW_NS);
		timecorr_now(TIMECORR_MONOTONIC);
		assert_in_range(perf_clock_miss(0), 0, PERF_CLOSE_NS);
		watch(30 * NS_PER_MS, 0, 1u << RAW | 1u << MONO | 1u << BOOT);
	}
}

CHILD_TEST(on_system_ticks_the_perf_clock_comes_back_from_a_time_namespace)
{
	boot(usual_machine());
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM | TIMECORR_INIT_PERF), 0);
	machine_run(FOLLOW_NS);
	timecorr_now(TIMECORR_PERF);
	machine_enter_namespace(1000000000000);
	timecorr_now(TIMECORR_PERF);
	assert_in_range(perf_clock_miss(0), 0, PERF_CLOSE_NS);
	machine_run(FOLLOW_NS);
	assert_in_range(distance_u64(timecorr_now(TIMECORR_PERF), machine_now().value[PERF]), 0,
			2 * PERF_CLOSE_NS);
}

CHILD_TEST(the_perf_clock_stays_true_while_the_clocks_drift_apart)
{
	struct machine description = usual_machine();

	description.perf_drift_ppb = 20000;
	boot(description);
	for (int i = 0; i < 36000; i++) {
		assert_in_range(perf_clock_miss(0), 0, 2500);
		machine_run(100 * NS_PER_MS);
	}
	assert_in_range(truth.perf_opens, 3000, 3700);
	machine_run(86400 * NS_PER_S);
	timecorr_now(TIMECORR_PERF);
	assert_in_range(perf_clock_miss(0), 0, 1000);
}

static uint64_t perf_now_miss(void)
{
	uint64_t before = machine_now().value[PERF], ns = timecorr_now(TIMECORR_PERF);

	return max_u64(subtract_capped(before, ns), subtract_capped(ns, machine_now().value[PERF]));
}

CHILD_TEST(naming_the_perf_clock_is_all_that_it_needs)
{
	boot(usual_machine());
	for (int i = 0; i < 600; i++) {
		if (i % 100 == 50)
			machine_suspend(60 * NS_PER_S, (enum sleeping_counter)(i / 100 % 4));
		machine_run(i % 7 ? 100 * NS_PER_MS : 40 * NS_PER_S);
		assert_in_range(perf_now_miss(), 0, PERF_CLOSE_NS);
	}
}

CHILD_TEST(a_refused_perf_clock_is_zero_and_is_seldom_asked_for)
{
	boot(usual_machine());
	machine.open_error = EACCES;
	assert_int_equal(timecorr_now(TIMECORR_PERF), 0);
	truth.system_calls = 0;
	for (int i = 0; i < 100000; i++) {
		assert_int_equal(timecorr_now(TIMECORR_PERF), 0);
		machine_run(NS_PER_US);
	}
	assert_in_range(truth.system_calls, 1, 200);
	machine.open_error = 0;
	machine_run(FOLLOW_NS);
	assert_in_range(perf_now_miss(), 0, PERF_CLOSE_NS);
}

CHILD_TEST(an_unstable_perf_clock_is_bounded_by_a_timer_tick)
{
	struct machine description = usual_machine();
	struct timecorr_tsc_conv conv;

	description.current = "hpet\n";
	boot(description);
	assert_int_equal(timecorr_tsc_conv_read(&conv, NULL), TIMECORR_ESTIMATED);
	assert_in_range(conv.error_ns, NS_PER_MS, 11 * NS_PER_MS);
}

CHILD_TEST(a_failed_renewal_extrapolates_and_is_tried_again)
{
	uint64_t ns = 7;

	boot(usual_machine());
	machine.open_error = EMFILE;
	assert_int_equal(timecorr_perf_clock(&ns), -EMFILE);
	assert_int_equal(ns, 7);
	machine.open_error = 0;
	assert_in_range(perf_clock_miss(0), 0, 1000);
	machine.open_error = EMFILE;
	machine_run(NS_PER_S);
	assert_in_range(perf_clock_miss(TIMECORR_ESTIMATED), 0, 1500);
	assert_in_range(perf_clock_miss(TIMECORR_ESTIMATED), 0, 1500);
	machine.open_error = 0;
	machine_run(20 * NS_PER_MS);
	assert_in_range(perf_clock_miss(0), 0, 1000);
}

CHILD_TEST(the_kernels_formula_is_exact_across_a_suspend)
{
	struct machine description = usual_machine();

	description.has_page = true;
	boot(description);
	for (int i = 0; i < 100; i++) {
		if (i % 10 == 5)
			machine_suspend(NS_PER_S, i % 20 == 5 ? COUNTER_RESETS : COUNTER_RUNS_ON);
		CHECK(perf_clock_miss(0) == 0, "off the formula in round %d", i);
		machine_run(NS_PER_MS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_slews_up_to_the_kernels_limits),
		cmocka_unit_test(follows_steps_and_a_leap_second),
		cmocka_unit_test(follows_suspends_whatever_the_counter_does),
		cmocka_unit_test(follows_a_snapshot_restored_at_another_rate),
		cmocka_unit_test(is_right_after_a_slew_that_ended_while_it_was_idle),
		cmocka_unit_test(preemption_moves_nothing_back),
		cmocka_unit_test(reads_the_system_clocks_once_the_kernel_drops_the_counter),
		cmocka_unit_test(follows_into_a_time_namespace),
		cmocka_unit_test(on_system_ticks_the_perf_clock_comes_back_from_a_time_namespace),
		cmocka_unit_test(the_perf_clock_stays_true_while_the_clocks_drift_apart),
		cmocka_unit_test(naming_the_perf_clock_is_all_that_it_needs),
		cmocka_unit_test(a_refused_perf_clock_is_zero_and_is_seldom_asked_for),
		cmocka_unit_test(an_unstable_perf_clock_is_bounded_by_a_timer_tick),
		cmocka_unit_test(a_failed_renewal_extrapolates_and_is_tried_again),
		cmocka_unit_test(the_kernels_formula_is_exact_across_a_suspend),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
