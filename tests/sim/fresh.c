/* A program that never syncs: it converts each stamp as it comes, or only reads. */
#include <inttypes.h>

#include "clock/clock.h"
#include "daemon.h"
#include "simulation.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define STAMPS 40000
#define FOLLOW_NS (10 * NS_PER_MS)

static uint64_t seed;
static struct instant stamps[STAMPS];
static uint64_t results[STAMPS];

static void boot(struct machine description, unsigned flags)
{
	seed = test_seed();
	machine_boot(description, seed);
	assert_int_equal(timecorr_init(flags), 0);
}

/* Feeds a cursor fresh stamps about `gap_ns` apart, and checks each result's bound and order. */
static void feed(int from, int to, uint64_t gap_ns)
{
	struct timecorr_cursor cursor;

	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, clock_of(from), clock_of(to)), 0);
	for (size_t i = 0; i < STAMPS; i++) {
		uint64_t error_ns = 0;

		daemon_run(random_between(&seed, 0, 2 * gap_ns));
		stamps[i] = machine_now();
		assert_in_range(timecorr_cursor_convert(&cursor, stamps[i].value[from], &results[i],
							&error_ns),
				0, TIMECORR_ESTIMATED);
		check_bound(&stamps[i], from, to, results[i], error_ns);
		CHECK(i == 0 || results[i] >= results[i - 1], "stamp %zu went back", i);
	}
}

CHILD_TEST(a_cursor_is_near_the_final_answer_and_takes_few_anchors)
{
	boot(usual_machine(), TIMECORR_INIT_PERF);
	for (int to = RAW; to <= PERF; to++) {
		uint64_t anchors = live_info().anchors, far = 0, final, calls = truth.system_calls;

		truth.perf_opens = 0;
		feed(TICKS, to, 50 * NS_PER_US);
		/* That took two seconds, in which the lock is taken about once for each 4 ms. */
		assert_in_range(truth.system_calls - calls, 1, 2000);
		assert_in_range(live_info().anchors - anchors, 20, 100);
		assert_in_range(truth.perf_opens, 0, 6);
		for (size_t i = 0; i < STAMPS; i++) {
			assert_int_equal(timecorr_convert(LIVE, TIMECORR_TICKS,
							  stamps[i].value[TICKS], clock_of(to),
							  &final, NULL),
					 0);
			far += distance_u64(final, results[i]) > (to == PERF ? 1000 : 200);
		}
		assert_in_range(far, 0, STAMPS / 100);
	}
}

CHILD_TEST(a_cursor_keeps_its_bound_and_its_order_under_every_daemon)
{
	static const int routes[][2] = {
		{ TICKS, MONO }, { TICKS, REAL }, { REAL, TICKS }, { PERF, BOOT }, { MONO, PERF }
	};
	struct machine description = usual_machine();

	description.preempt_every = 300;
	boot(description, TIMECORR_INIT_PERF);
	for (enum steering steering = ADJTIME; steering < STEERINGS; steering++) {
		daemon_start((struct daemon){ steering, NS_PER_S, 12000, seed });
		feed(routes[steering - ADJTIME][0], routes[steering - ADJTIME][1], 100 * NS_PER_US);
	}
}

/* The clock slows by as much as the kernel allows, so each line ends far above the next. */
CHILD_TEST(a_cursor_holds_while_a_slowed_clock_catches_up)
{
	struct timecorr_cursor cursor;
	uint64_t result, last = 0, error_ns, held = 0;

	boot(usual_machine(), 0);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, TIMECORR_MONOTONIC),
			 0);
	for (int i = 0; i < STAMPS; i++) {
		struct instant now;

		if (i % 2000 == 1000)
			machine_slew(i % 4000 == 1000 ? -100000000 : 100000000);
		machine_run(30 * NS_PER_US);
		now = machine_now();
		assert_true(timecorr_cursor_convert(&cursor, now.value[TICKS], &result,
						    &error_ns) >= 0);
		check_bound(&now, TICKS, MONO, result, error_ns);
		assert_true(result >= last);
		held += result == last;
		last = result;
	}
	assert_in_range(held, 1, STAMPS / 20);
}

static void follows_steps(const void *route)
{
	int from = ((const int *)route)[0], to = ((const int *)route)[1];
	struct timecorr_cursor cursor;

	boot(usual_machine(), 0);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, clock_of(from), clock_of(to)), 0);
	for (int64_t step_ns = 3000; step_ns < 100000000000; step_ns *= 3) {
		uint64_t stepped_ns = machine_now().value[RAW], result, since_ns = 0;

		if (step_ns % 2187 == 0 && step_ns % 6561 != 0)
			machine_suspend(NS_PER_S, COUNTER_RESETS);
		else
			machine_set_time(random_next(&seed) % 3 ? -step_ns : step_ns);
		while (since_ns < 4 * FOLLOW_NS) {
			struct instant now = machine_now();

			since_ns = now.value[RAW] - stepped_ns;
			assert_true(timecorr_cursor_convert(&cursor, now.value[from], &result,
							    NULL) >= 0);
			CHECK(since_ns < FOLLOW_NS ||
				      distance_u64(result, now.value[to]) < NS_PER_US,
			      "%" PRIu64 " ns off, %" PRIu64 " after a step of %" PRId64,
			      distance_u64(result, now.value[to]), since_ns, step_ns);
			machine_run(random_between(&seed, 0, 100 * NS_PER_US));
		}
	}
}

TEST(a_cursor_follows_a_step_within_10_ms)
{
	in_child(follows_steps, (int[]){ TICKS, REAL }, 300);
	in_child(follows_steps, (int[]){ MONO, TAI }, 300);
}

static void converts_fresh_ticks(const void *has_page)
{
	struct machine description = usual_machine();

	description.has_page = *(const bool *)has_page;
	boot(description, TIMECORR_INIT_PERF);
	truth.perf_opens = 0;
	for (int i = 0; i < STAMPS; i++) {
		struct instant now;
		uint64_t error_ns;

		machine_run(50 * NS_PER_US);
		now = machine_now();
		assert_int_equal(check_conversion(LIVE, &now, TICKS, PERF, &error_ns), 0);
		assert_in_range(error_ns, 1, description.has_page ? 2 : 10 * NS_PER_US);
	}
	assert_in_range(truth.perf_opens, 3, 6);
	assert_in_range(live_info().anchors, 40, 100);
}

TEST(fresh_ticks_convert_to_perf_time_with_few_anchors_and_fewer_correlations)
{
	in_child(converts_fresh_ticks, &(bool){ false }, 300);
	in_child(converts_fresh_ticks, &(bool){ true }, 300);
}

CHILD_TEST(stored_values_convert_without_a_system_call)
{
	uint64_t error_ns;

	boot(usual_machine(), TIMECORR_INIT_PERF);
	for (size_t i = 0; i < 600; i++) {
		machine_run(NS_PER_MS);
		stamps[i] = machine_now();
		machine_run(NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	machine_run(2 * NS_PER_S);
	timecorr_sync(NULL, NULL, 0);
	for (int from = TICKS; from <= TAI; from++)
		for (int round = 0; round < 2; round++) {
			truth.system_calls = 0;
			for (size_t i = 0; i < 600; i++)
				check_conversion(LIVE, &stamps[i * 7 % 600], from,
						 from == MONO ? RAW : MONO, &error_ns);
			/*
			 * Each correlation's own anchor lies close to a sync's, and may spoil a
			 * hint.
			 */
			assert_true(round == 0 ? truth.system_calls >= 600
					       : truth.system_calls <= 30);
		}
}

static void repeats_a_cached_value(const void *column)
{
	int from = *(const int *)column;
	struct instant first, again;
	uint64_t error_ns;

	boot(usual_machine(), 0);
	machine_run(50 * NS_PER_MS);
	first = machine_now();
	machine_run(50 * NS_PER_MS);
	assert_int_equal(check_conversion(LIVE, &first, from, MONO, &error_ns), 0);
	assert_int_equal(check_conversion(LIVE, &first, from, MONO, &error_ns), 0);
	if (from == TICKS)
		machine_jump_counter(-60000000, machine.hz);
	else
		machine_set_time(-60000000);
	machine_run(NS_PER_MS);
	again = machine_now();
	assert_int_equal(check_conversion(LIVE, &again, from, MONO, &error_ns), TIMECORR_ESTIMATED);
}

TEST(a_cached_line_does_not_hide_a_clock_that_went_back)
{
	in_child(repeats_a_cached_value, &(int){ TICKS }, 300);
	in_child(repeats_a_cached_value, &(int){ REAL }, 300);
	in_child(repeats_a_cached_value, &(int){ TAI }, 300);
}

struct reader {
	enum timecorr_clock clock;
	uint64_t gap_ns;
	unsigned flags;
};

static void only_reads(const void *argument)
{
	const struct reader *reader = argument;
	size_t count = (size_t)min_u64(20 * NS_PER_S / reader->gap_ns, STAMPS);
	uint64_t tenths = count * reader->gap_ns / (100 * NS_PER_MS);

	boot(usual_machine(), reader->flags);
	truth.system_calls = 0;
	for (size_t i = 0; i < count; i++) {
		machine_run(reader->gap_ns);
		stamps[i] = machine_now();
		timecorr_now_slow(reader->clock);
	}
	assert_int_equal(truth.system_calls, 0);
	assert_in_range(live_info().anchors, tenths * 9 / 10, tenths * 11 / 10 + 4);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(check_conversion(LIVE, &stamps[i], RAW, REAL, &results[i]), 0);
	assert_in_range(median_of(results, count), 1, 300);
}

TEST(reading_alone_anchors_the_timeline_at_any_rate)
{
	static const uint64_t gaps_us[] = { 20, 300, 7000, 100000 };

	for (size_t i = 0; i < 4 * COUNT_OF(gaps_us); i++)
		in_child(only_reads,
			 &(struct reader){ i & 1 ? TIMECORR_REALTIME : TIMECORR_TICKS,
					   gaps_us[i / 4] * NS_PER_US,
					   i & 2 ? TIMECORR_INIT_SYSTEM : 0 },
			 300);
}

CHILD_TEST(reading_alone_finds_a_quiet_change_of_clocksource)
{
	uint64_t error_ns;

	boot(usual_machine(), 0);
	machine.current = machine.available = "kvm-clock\n";
	for (int i = 0; i < 300; i++) {
		machine_run(100 * NS_PER_MS);
		stamps[i] = machine_now();
		timecorr_ticks_anchored_slow();
	}
	assert_int_equal(check_conversion(LIVE, &stamps[270], TICKS, MONO, &error_ns),
			 TIMECORR_ESTIMATED);
}

CHILD_TEST(a_rare_now_reads_one_clock_and_a_dense_one_hardly_any)
{
	boot(usual_machine(), 0);
	for (int round = 0; round < 4; round++) {
		/* Calls in step with the ends of segments would never look idle. */
		uint64_t gap_ns = round % 2 ? 110 * NS_PER_US : NS_PER_US;

		truth.clock_reads = 0;
		for (int i = 0; i < 10000; i++) {
			machine_run(gap_ns);
			timecorr_now_slow(TIMECORR_MONOTONIC);
		}
		if (round % 2)
			assert_in_range(truth.clock_reads, 9500, 10400);
		else
			assert_in_range(truth.clock_reads, 32, 500);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cursor_is_near_the_final_answer_and_takes_few_anchors),
		cmocka_unit_test(a_cursor_keeps_its_bound_and_its_order_under_every_daemon),
		cmocka_unit_test(a_cursor_holds_while_a_slowed_clock_catches_up),
		cmocka_unit_test(a_cursor_follows_a_step_within_10_ms),
		cmocka_unit_test(
			fresh_ticks_convert_to_perf_time_with_few_anchors_and_fewer_correlations),
		cmocka_unit_test(stored_values_convert_without_a_system_call),
		cmocka_unit_test(a_cached_line_does_not_hide_a_clock_that_went_back),
		cmocka_unit_test(reading_alone_anchors_the_timeline_at_any_rate),
		cmocka_unit_test(reading_alone_finds_a_quiet_change_of_clocksource),
		cmocka_unit_test(a_rare_now_reads_one_clock_and_a_dense_one_hardly_any),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
