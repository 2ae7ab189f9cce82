/* A program that stamps now and then, and sits idle while a daemon does as it likes. */
#include <inttypes.h>
#include <stdlib.h>

#include "clock/clock.h"
#include "daemon.h"
#include "simulation.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define WAKES 300
#define TIGHT_NS 200

static uint64_t seed;

static void boot(void)
{
	seed = test_seed();
	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(0), 0);
}

/* The machine shows only the present, so the truth is carried back from the end of the call. */
static struct instant stamp(void)
{
	uint64_t ticks = timecorr_ticks_anchored_slow();
	struct instant now = machine_now();
	uint64_t late_ns = timecorr_muldiv(now.value[TICKS] - ticks, NS_PER_S, machine.hz);

	for (int column = RAW; column < COLUMNS; column++)
		now.value[column] -= late_ns;
	now.value[TICKS] = ticks;
	return now;
}

/* Slews to the kernel's limits, and steps of the wall clock and of TAI alone, in any order. */
static void pause_under_a_wild_daemon(void)
{
	uint64_t part_ns = 30 * NS_PER_MS << random_between(&seed, 0, 12);

	for (int part = 0; part < 4; part++) {
		machine_slew((int64_t)random_between(&seed, 0, 400000000) - 200000000);
		machine_run(part_ns);
		if (random_next(&seed) % 16 == 0)
			machine_set_time((int64_t)random_between(&seed, 0, 10 * NS_PER_S) -
					 5000000000);
		if (random_next(&seed) % 32 == 0)
			machine_leap_second();
	}
	machine_slew(0);
}

static void expect_tight(const struct timecorr_timeline *timeline, const struct instant *instant)
{
	static const int targets[] = { RAW, MONO, BOOT, REAL, TAI };
	uint64_t error_ns;

	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		assert_int_equal(check_conversion(timeline, instant, TICKS, targets[i], &error_ns),
				 0);
		assert_in_range(error_ns, 1, 2 * TIGHT_NS);
	}
}

CHILD_TEST(a_stamp_after_a_pause_has_its_anchors_bound_at_once_later_and_in_a_stream)
{
	static struct instant stamps[WAKES];
	struct timecorr_timeline *drained = NULL;
	uint64_t position = 0, result, error_ns;
	struct timecorr_cursor cursor;

	boot();
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, TIMECORR_REALTIME), 0);
	for (size_t i = 0; i < WAKES; i++) {
		pause_under_a_wild_daemon();
		stamps[i] = stamp();
		assert_int_equal(timecorr_cursor_convert(&cursor, stamps[i].value[TICKS], &result,
							 &error_ns),
				 0);
		check_bound(&stamps[i], TICKS, REAL, result, error_ns);
		assert_in_range(error_ns, 1, TIGHT_NS);
		if (i % 50 == 49)
			drain_into(&drained, &position);
	}
	for (size_t i = 0; i < WAKES; i++) {
		expect_tight(LIVE, &stamps[i]);
		expect_tight(drained, &stamps[i]);
	}
	timecorr_timeline_free(drained);
}

CHILD_TEST(a_stamp_and_a_cursor_seldom_make_a_system_call)
{
	struct timecorr_cursor cursor;
	uint64_t result, slow = 0;

	boot();
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, TIMECORR_REALTIME), 0);
	truth.file_opens = 0;
	for (int i = 0; i < 1000; i++) {
		machine_run(1100 * NS_PER_MS);
		truth.system_calls = 0;
		assert_int_equal(timecorr_cursor_convert(&cursor, timecorr_ticks_anchored_slow(),
							 &result, NULL),
				 0);
		slow += truth.system_calls != 0;
	}
	assert_in_range(slow, 1, 8);
	assert_in_range(truth.file_opens, 3, 4);
}

/* The most that a bound may be at a distance from an anchor, under slews of up to a fifth. */
static uint64_t limit_at(uint64_t distance_ns)
{
	return TIGHT_NS + 2 * (distance_ns / 3 + distance_ns / 4);
}

static void narrows_on(const void *route)
{
	static struct instant before[WAKES], anchors[WAKES], after[WAKES];
	int from = ((const int *)route)[0], to = ((const int *)route)[1];
	/* Slews that cancel in one interval would break its own bound, so all have one sign. */
	int64_t most_ppb = ((const int *)route)[2] * INT64_C(200000000);
	struct timecorr_timeline *loaded;
	uint64_t error_ns;

	boot();
	for (size_t i = 0; i < WAKES; i++) {
		machine_run(NS_PER_S << random_between(&seed, 0, 6));
		machine_slew(most_ppb / (int64_t)random_between(&seed, 1, 4));
		before[i] = machine_now();
		machine_run(random_between(&seed, 0, UINT64_C(1) << i % 28));
		anchors[i] = stamp();
		machine_slew(most_ppb);
		machine_run(random_between(&seed, 0, UINT64_C(1) << i % 28));
		after[i] = machine_now();
		machine_slew(0);
	}
	machine_run(NS_PER_S);
	loaded = reloaded();
	for (size_t i = 1; i < 2 * (size_t)WAKES; i++) {
		const struct instant *near = i % 2 ? &after[i / 2] : &before[i / 2];
		uint64_t distance_ns = distance_u64(near->value[RAW], anchors[i / 2].value[RAW]);

		assert_in_range(check_conversion(loaded, near, from, to, &error_ns), 0,
				distance_ns > 10 * NS_PER_US);
		CHECK(error_ns <= limit_at(distance_ns + distance_ns / 4),
		      "%" PRIu64 " ns at %" PRIu64 " from an anchor", error_ns, distance_ns);
	}
	timecorr_timeline_free(loaded);
}

TEST(bounds_narrow_towards_an_anchor_and_hold_at_the_kernels_limits)
{
	static const int routes[][3] = { { TICKS, REAL, 1 },
					 { TICKS, MONO, -1 },
					 { MONO, TICKS, 1 },
					 { REAL, TICKS, -1 },
					 { RAW, BOOT, -1 } };

	for (size_t i = 0; i < COUNT_OF(routes); i++)
		in_child(narrows_on, routes[i], 300);
}

/* Each array has stamps up to some distance from their anchors, in no order. */
CHILD_TEST(an_array_has_the_largest_bound_of_its_values_near_anchors)
{
	static uint64_t anchors[WAKES], values[10 * WAKES], results[COUNT_OF(values)];

	boot();
	for (size_t i = 0; i < WAKES; i++) {
		machine_slew((int64_t)random_between(&seed, 0, 100000));
		machine_run(20 * NS_PER_S);
		anchors[i] = stamp().value[TICKS];
	}
	for (unsigned bits = 0; bits < 36; bits += 5) {
		uint64_t largest_ns = 0, error_ns, result;
		int any = 0;

		for (size_t i = 0; i < COUNT_OF(values); i++)
			values[i] = anchors[random_between(&seed, 0, WAKES - 2)] +
				    random_between(&seed, 0, (UINT64_C(1) << bits) - 1);
		assert_int_equal(timecorr_convert_array(LIVE, TIMECORR_TICKS, values,
							COUNT_OF(values), TIMECORR_REALTIME,
							results, &error_ns),
				 bits > 20);
		for (size_t i = 0; i < COUNT_OF(values); i++) {
			uint64_t own_ns;

			any |= timecorr_convert(LIVE, TIMECORR_TICKS, values[i], TIMECORR_REALTIME,
						&result, &own_ns);
			assert_int_equal(result, results[i]);
			largest_ns = max_u64(largest_ns, own_ns);
		}
		assert_int_equal(error_ns, largest_ns);
		assert_int_equal(any, bits > 20);
	}
}

CHILD_TEST(a_cursors_bound_grows_from_the_anchors_as_a_burst_goes_on)
{
	struct timecorr_cursor cursor;
	uint64_t result, error_ns;

	boot();
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, TIMECORR_REALTIME), 0);
	for (int i = 0; i < WAKES; i++) {
		struct instant first, now;

		machine_slew(0);
		machine_run(3 * NS_PER_S);
		first = stamp();
		machine_slew(i % 2 ? 200000000 : -200000000);
		do {
			machine_run(random_between(&seed, 0, UINT64_C(1) << i % 12 << 8));
			now = machine_now();
			assert_true(timecorr_cursor_convert(&cursor, now.value[TICKS], &result,
							    &error_ns) >= 0);
			check_bound(&now, TICKS, REAL, result, error_ns);
			assert_in_range(error_ns, 1, limit_at(now.value[RAW] - first.value[RAW]));
		} while (now.value[RAW] - first.value[RAW] < NS_PER_MS);
	}
}

CHILD_TEST(a_small_jump_of_the_counter_beside_an_anchor_is_covered)
{
	struct instant before;
	uint64_t error_ns;

	boot();
	for (int i = 0; i < 8; i++) {
		machine_run(4 * NS_PER_S);
		if (i == 4) {
			before = machine_now();
			machine_jump_counter(1000000, machine.hz);
		}
		stamp();
	}
	assert_int_equal(live_info().breaks, 0);
	check_conversion(LIVE, &before, TICKS, MONO, &error_ns);
}

static void steps_in_a_pause(const void *step_ns)
{
	struct instant stamps[6];
	uint64_t result, error_ns;

	boot();
	for (size_t i = 0; i < COUNT_OF(stamps); i++) {
		machine_run(i % 3 ? 45 * NS_PER_MS : 10 * NS_PER_S);
		if (i == 3) {
			machine_set_time(*(const int64_t *)step_ns);
			machine_run(10 * NS_PER_S);
		}
		stamps[i] = stamp();
	}
	for (size_t i = 0; i < COUNT_OF(stamps); i++) {
		int status = timecorr_convert(LIVE, TIMECORR_TICKS, stamps[i].value[TICKS],
					      TIMECORR_REALTIME, &result, &error_ns);

		assert_in_range(distance_u64(result, stamps[i].value[REAL]), 0, TIGHT_NS);
		/* Nothing proves that the step did not come between the first three. */
		assert_int_equal(status, i == 1 || i == 2);
		assert_int_equal(error_ns >= 5 * NS_PER_S, status);
	}
}

TEST(stamps_before_a_long_pause_take_their_own_side_of_a_step_in_it)
{
	in_child(steps_in_a_pause, &(int64_t){ 5000000000 }, 300);
	in_child(steps_in_a_pause, &(int64_t){ -5000000000 }, 300);
}

CHILD_TEST(the_last_stamp_before_a_suspend_that_stops_the_counter_keeps_its_side)
{
	struct instant last;
	uint64_t result;

	boot();
	for (int i = 0; i < 4; i++) {
		machine_run(2 * NS_PER_S);
		last = stamp();
	}
	machine_suspend(600 * NS_PER_S, COUNTER_STOPS);
	machine_run(2 * NS_PER_S);
	assert_true(timecorr_convert(LIVE, TIMECORR_TICKS, last.value[TICKS], TIMECORR_REALTIME,
				     &result, NULL) >= 0);
	assert_in_range(distance_u64(result, last.value[REAL]), 0, TIGHT_NS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_stamp_after_a_pause_has_its_anchors_bound_at_once_later_and_in_a_stream),
		cmocka_unit_test(a_stamp_and_a_cursor_seldom_make_a_system_call),
		cmocka_unit_test(bounds_narrow_towards_an_anchor_and_hold_at_the_kernels_limits),
		cmocka_unit_test(an_array_has_the_largest_bound_of_its_values_near_anchors),
		cmocka_unit_test(a_cursors_bound_grows_from_the_anchors_as_a_burst_goes_on),
		cmocka_unit_test(a_small_jump_of_the_counter_beside_an_anchor_is_covered),
		cmocka_unit_test(
			the_last_stamp_before_a_suspend_that_stops_the_counter_keeps_its_side),
		cmocka_unit_test(stamps_before_a_long_pause_take_their_own_side_of_a_step_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
