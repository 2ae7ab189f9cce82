/* For each term of the bound, the worst case that it is there for; and that bounds are tight. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "test.h"
#include "timeline/history/history.h"

#define LIVE timecorr_timeline_self()
#define DEVICE COLUMNS
#define PERIOD_NS (100 * NS_PER_MS)

static struct device *start_on(struct machine chosen, uint64_t hz, uint64_t step, uint64_t band_ppb)
{
	machine_boot(chosen, test_seed());
	assert_int_equal(timecorr_init(TIMECORR_INIT_COUNTER), 0);
	return device_add(0, (struct timecorr_clock_spec){ "device", hz, step, band_ppb, 0, { 0 } },
			  100000 * hz);
}

static struct device *start(uint64_t hz, uint64_t step, uint64_t band_ppb)
{
	return start_on(usual_machine(), hz, step, band_ppb);
}

/* A machine whose raw clock moves on between the steps of its counter. */
static struct machine undriven_machine(uint64_t hz)
{
	struct machine chosen = usual_machine();

	chosen.hz = chosen.step_hz = hz;
	chosen.current = "kvm-clock\n";
	return chosen;
}

static struct moment moment_after(uint64_t ns)
{
	machine_run(ns);
	return moment_now();
}

static void sample_after(const struct device *device, uint64_t ns, int status)
{
	machine_run(ns);
	assert_int_equal(device_sample(device, 50, 50), status);
}

/* The bound holds, and the truth uses up this much of it, so it would not without its main term. */
static void check_filled(const struct moment *moment, int from, int to, int status,
			 uint64_t percent)
{
	struct outcome outcome = check_moment(LIVE, moment, from, to);

	CHECK(outcome.status == status && outcome.off_ns * 100 >= outcome.error_ns * percent,
	      "place %d to %d: off by %" PRIu64 ", bound %" PRIu64 ", status %d", from, to,
	      outcome.off_ns, outcome.error_ns, outcome.status);
}

static void check_filled_both_ways(const struct moment *moment, int status, uint64_t percent)
{
	check_filled(moment, DEVICE, TICKS, status, percent);
	check_filled(moment, TICKS, DEVICE, status, percent);
}

CHILD_TEST(lopsided_brackets_cost_their_half_width)
{
	struct device *device = start(NS_PER_S, 1, 1);
	struct moment moment;

	device_sample(device, 0, 200 * NS_PER_US);
	moment = moment_after(PERIOD_NS);
	machine_run(PERIOD_NS);
	device_sample(device, 0, 200 * NS_PER_US);
	check_filled_both_ways(&moment, 0, 99);
	check_filled(&moment, DEVICE, RAW, 0, 99);
	check_filled(&moment, RAW, DEVICE, 0, 99);
}

CHILD_TEST(a_fast_clock_counts_more_in_a_half_width)
{
	struct device *device = start(NS_PER_S, 1, 200000000);
	struct moment moment;

	device_slew(device, 200000000);
	device_sample(device, 0, 200 * NS_PER_US);
	moment = moment_now();
	device_sample(device, 0, 200 * NS_PER_US);
	/* Here the bend is a quarter of the half-width, which leaves no room for its scaling. */
	CHECK(check_moment(LIVE, &moment, TICKS, DEVICE).error_ns >= 144 * NS_PER_US, "not scaled");
}

CHILD_TEST(a_coarse_clock_costs_one_step)
{
	struct device *device = start(NS_PER_S, NS_PER_MS, 1);
	struct moment moment;

	sample_after(device, 0, 0);
	moment = moment_after(PERIOD_NS + 990 * NS_PER_US -
			      (machine_clock(TIMECORR_MONOTONIC_RAW) - device->since_ns));
	sample_after(device, PERIOD_NS + 10 * NS_PER_US, 0);
	check_filled_both_ways(&moment, 0, 95);
}

static uint64_t ns_until_counter_is(uint64_t part_ns)
{
	return NS_PER_US + part_ns - machine_clock(TIMECORR_MONOTONIC_RAW) % NS_PER_US;
}

CHILD_TEST(a_coarse_counter_costs_one_step)
{
	struct device *device = start_on(undriven_machine(1000000), NS_PER_S, 1, 1);
	struct moment moment;

	machine_run(ns_until_counter_is(995));
	device_sample(device, 0, 0);
	moment = moment_after(NS_PER_MS + ns_until_counter_is(5));
	machine_run(NS_PER_MS + ns_until_counter_is(995));
	device_sample(device, 0, 0);
	check_filled(&moment, TICKS, DEVICE, 0, 45);
}

CHILD_TEST(wander_that_fills_the_band_costs_a_quarter_of_it)
{
	struct device *device = start(5 * NS_PER_S, 1, 1000000);
	struct moment moment;

	device_slew(device, 500000);
	sample_after(device, 0, 0);
	moment = moment_after(NS_PER_S);
	device_slew(device, -500000);
	sample_after(device, NS_PER_S, 0);
	check_filled_both_ways(&moment, 0, 99);
}

CHILD_TEST(the_raw_clock_wanders_against_the_counter_too)
{
	struct device *device = start_on(undriven_machine(3 * NS_PER_S), NS_PER_S, 1, 1);
	struct moment moment;

	machine_drift_raw(500);
	sample_after(device, 0, 0);
	moment = moment_after(100 * NS_PER_S);
	machine_drift_raw(-500);
	sample_after(device, 100 * NS_PER_S, 0);
	check_filled_both_ways(&moment, 0, 99);
}

CHILD_TEST(beyond_the_samples_the_rate_may_cross_the_band)
{
	struct device *device = start(NS_PER_S, 1, 100000);
	struct moment early = moment_now(), late;

	machine_run((1 << 30) - NS_PER_MS);
	device_slew(device, 100000);
	for (int i = 0; i < 10; i++)
		sample_after(device, i ? PERIOD_NS : 0, 0);
	device_slew(device, 0);
	late = moment_after((1 << 30) - NS_PER_MS);
	check_filled(&early, DEVICE, TICKS, TIMECORR_ESTIMATED, 98);
	check_filled(&late, DEVICE, TICKS, TIMECORR_ESTIMATED, 98);
	check_filled(&late, TICKS, DEVICE, TIMECORR_ESTIMATED, 49);
}

CHILD_TEST(one_sample_has_only_the_nominal_rate)
{
	struct device *device = start(NS_PER_S, 1, 1);
	struct moment moment;

	device_slew(device, -1000000);
	sample_after(device, 0, 0);
	moment = moment_after(1 << 30);
	check_filled(&moment, DEVICE, TICKS, TIMECORR_ESTIMATED, 95);
}

/* The doubt is 40 ms either way, and the anchors are 2 ms apart. */
static void step_the_wall_clock_within_the_doubt(const void *argument)
{
	struct device *device = start(NS_PER_S, 80 * NS_PER_MS, 1);
	struct moment moments[160];

	sample_after(device, 0, 0);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		moments[i] = moment_after(NS_PER_MS);
		if (i == 100)
			machine_set_time(*(const int64_t *)argument);
		machine_run(NS_PER_MS);
		timecorr_sync(NULL, NULL, 0);
	}
	sample_after(device, 0, 0);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		struct outcome outcome = check_moment(LIVE, &moments[i], DEVICE, REAL);

		CHECK(outcome.status == TIMECORR_ESTIMATED || outcome.off_ns < 100 * NS_PER_MS,
		      "moment %zu is on the wrong side of the step, with no flag", i);
	}
}

TEST(the_doubt_in_the_ticks_may_hold_a_step_of_the_other_clock)
{
	static const int64_t steps[] = { 5000000000, -5000000000, -100000000 };

	for (size_t i = 0; i < COUNT_OF(steps); i++)
		in_child(step_the_wall_clock_within_the_doubt, &steps[i], 60);
}

/* The other clock is far ahead for a few ms, and may end that together with the counter. */
static void pass_a_whole_run_within_the_doubt(const void *argument)
{
	uint64_t seed = *(const uint64_t *)argument, ahead = random_between(&seed, 80, 160);
	uint64_t back = ahead + random_between(&seed, 4, 16);
	struct device *coarse = start(NS_PER_S, 80 * NS_PER_MS, 1);
	struct device *other =
		device_add(1, (struct timecorr_clock_spec){ "other", NS_PER_S, 1, 1, 0, { 0 } }, 0);
	bool jumps = random_next(&seed) % 2;
	struct moment moments[240];

	sample_after(coarse, NS_PER_MS, 0);
	for (uint64_t i = 0; i < COUNT_OF(moments); i++) {
		if (i == back && jumps)
			machine_jump_counter(-(int64_t)(random_between(&seed, 1, 100) * NS_PER_MS),
					     machine.hz);
		if (i == ahead || i == back)
			device_set(other, i == ahead ? 1000 * NS_PER_S : 0);
		moments[i] = moment_after(NS_PER_MS);
		if (i % 4 == 0)
			device_sample(other, 50, 50);
	}
	device_sample(coarse, 50, 50);
	for (size_t i = 0; i < COUNT_OF(moments); i++)
		CHECK(check_moment(LIVE, &moments[i], DEVICE, DEVICE + 1).error_ns <
				      2001 * NS_PER_S ||
			      jumps,
		      "moment %zu has no bound", i);
}

TEST(the_doubt_in_the_ticks_may_hold_a_whole_run_of_the_other_clock)
{
	uint64_t seeds = test_seed();

	for (int i = 0; i < 40; i++)
		in_child(pass_a_whole_run_within_the_doubt, &(uint64_t){ random_next(&seeds) }, 60);
}

CHILD_TEST(a_reset_leaves_two_answers_and_a_step_forward_none)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	struct moment once, first, second, skipped;
	struct outcome outcome;

	sample_after(device, 0, 0);
	first = moment_after(NS_PER_S);
	once = moment_after(20 * NS_PER_S);
	sample_after(device, NS_PER_S, 0);
	device_set(device, first.value[DEVICE] - 50 * NS_PER_MS);
	sample_after(device, NS_PER_MS, TIMECORR_ESTIMATED);
	second = moment_after(PERIOD_NS);
	sample_after(device, PERIOD_NS, 0);
	check_filled(&first, DEVICE, TICKS, TIMECORR_ESTIMATED, 99);
	outcome = check_moment(LIVE, &second, DEVICE, TICKS);
	assert_true(outcome.status == TIMECORR_ESTIMATED && outcome.off_ns < 100);
	assert_int_equal(check_moment(LIVE, &once, DEVICE, TICKS).status, 0);
	assert_int_equal(check_moment(LIVE, &first, TICKS, DEVICE).status, 0);

	skipped = moment_after(PERIOD_NS);
	skipped.value[DEVICE] += 100 * NS_PER_S;
	device_set(device, skipped.value[DEVICE] + 1000 * NS_PER_S);
	sample_after(device, PERIOD_NS, TIMECORR_ESTIMATED);
	check_filled(&skipped, DEVICE, TICKS, TIMECORR_ESTIMATED, 20);
}

CHILD_TEST(a_live_cursor_follows_a_reset)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	struct timecorr_cursor cursor;
	struct outcome outcome = { 0 };
	struct moment moment;

	sample_after(device, 0, 0);
	moment = moment_after(NS_PER_MS);
	sample_after(device, NS_PER_S, 0);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, device->clock, TIMECORR_TICKS), 0);
	assert_int_equal(
		timecorr_cursor_convert(&cursor, moment.value[DEVICE], &outcome.result, NULL), 0);
	device_set(device, moment.value[DEVICE]);
	sample_after(device, NS_PER_MS, TIMECORR_ESTIMATED);
	moment = moment_after(10 * NS_PER_MS);
	outcome.status = timecorr_cursor_convert(&cursor, moment.value[DEVICE], &outcome.result,
						 &outcome.error_ns);
	check_outcome(LIVE, &moment, DEVICE, TICKS, &outcome);
	assert_true(outcome.status == TIMECORR_ESTIMATED && outcome.off_ns < 20 * NS_PER_US);

	/* Results in its values go back with it, and do not hold. */
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, device->clock), 0);
	timecorr_cursor_convert(&cursor, moment.value[TICKS], &outcome.result, NULL);
	device_set(device, 0);
	sample_after(device, NS_PER_MS, TIMECORR_ESTIMATED);
	moment = moment_after(10 * NS_PER_MS);
	outcome.status = timecorr_cursor_convert(&cursor, moment.value[TICKS], &outcome.result,
						 &outcome.error_ns);
	check_outcome(LIVE, &moment, TICKS, DEVICE, &outcome);
	assert_true(outcome.off_ns < 20 * NS_PER_US);
}

CHILD_TEST(a_rate_outside_the_band_is_a_break)
{
	struct device *device = start(NS_PER_S, 1, 2000);

	for (int i = 0; i < 20; i++)
		sample_after(device, PERIOD_NS, 0);
	device_slew(device, 1900);
	sample_after(device, NS_PER_S, 0);
	device_slew(device, -600);
	sample_after(device, NS_PER_S, TIMECORR_ESTIMATED);
	device_slew(device, 1100000);
	sample_after(device, NS_PER_S, TIMECORR_ESTIMATED);
}

CHILD_TEST(a_slow_sample_may_lie_on_either_side_of_a_small_step)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	struct moment moment;

	for (int i = 0; i < 5; i++)
		sample_after(device, PERIOD_NS, 0);
	device_set(device, device_value(device) + 50 * NS_PER_US);
	moment = moment_after(PERIOD_NS);
	machine_run(PERIOD_NS);
	assert_int_equal(device_sample(device, NS_PER_MS, NS_PER_MS), 0);
	sample_after(device, PERIOD_NS, TIMECORR_ESTIMATED);
	assert_int_equal(check_moment(LIVE, &moment, DEVICE, TICKS).status, TIMECORR_ESTIMATED);
}

/* With a band this wide, only the anchors can show that the machine slept. */
CHILD_TEST(a_short_suspend_is_a_break_even_where_the_band_could_hide_it)
{
	struct device *device = start(NS_PER_S, 1, 1000000);
	struct moment moment;

	sample_after(device, 0, 0);
	machine_suspend(400 * NS_PER_US, COUNTER_STOPS);
	device_set(device, device_value(device) + 20 * NS_PER_US);
	moment = moment_after(NS_PER_MS);
	sample_after(device, 20 * NS_PER_MS, TIMECORR_ESTIMATED);
	assert_int_equal(check_moment(LIVE, &moment, DEVICE, TICKS).status, TIMECORR_ESTIMATED);
}

CHILD_TEST(a_missing_block_leaves_its_time_estimated)
{
	static uint8_t blocks[3][TIMECORR_DRAIN_SIZE];
	struct device *device = start(NS_PER_S, 1, 2000);
	struct timecorr_timeline *loaded = NULL;
	struct moment moments[3];
	uint64_t position = 0;
	size_t sizes[3];

	for (size_t i = 0; i < 3; i++) {
		sample_after(device, PERIOD_NS, 0);
		moments[i] = moment_after(PERIOD_NS);
		sample_after(device, PERIOD_NS, 0);
		sizes[i] = sizeof(blocks[i]);
		assert_int_equal(timecorr_timeline_drain(&position, blocks[i], &sizes[i]), 0);
	}
	assert_int_equal(timecorr_timeline_load(&loaded, blocks[2], sizes[2]), 0);
	for (size_t appended = 0; appended < 2; appended++) {
		assert_int_equal(
			timecorr_timeline_append(loaded, blocks[appended], sizes[appended]), 0);
		for (size_t i = 0; i < 3; i++)
			assert_int_equal(check_moment(loaded, &moments[i], DEVICE, TICKS).status,
					 i == 1 && appended == 0);
	}
	timecorr_timeline_free(loaded);
}

CHILD_TEST(results_are_estimated_once_the_kernel_drops_the_counter)
{
	struct timecorr_clock_spec spec = { .name = "device", .hz = NS_PER_S, .band_ppb = 2000 };
	struct moment moments[2];
	struct device *device;

	/* start() would insist on the counter, whatever the kernel says. */
	machine_boot(usual_machine(), test_seed());
	device = device_add(0, spec, NS_PER_S);
	for (int dropped = 0; dropped < 2; dropped++) {
		if (dropped)
			machine.current = machine.available = "kvm-clock\n";
		machine_run(2 * NS_PER_S);
		timecorr_sync(NULL, NULL, 0);
		sample_after(device, PERIOD_NS, 0);
		/* The counter runs ahead and falls back, unseen by any anchor or sample. */
		machine_run(PERIOD_NS);
		machine_jump_counter(dropped * 40 * (int64_t)NS_PER_MS, machine.hz);
		moments[dropped] = moment_now();
		machine_jump_counter(dropped * -40 * (int64_t)NS_PER_MS, machine.hz);
		sample_after(device, PERIOD_NS, 0);
		timecorr_sync(NULL, NULL, 0);
	}
	for (int dropped = 0; dropped < 2; dropped++) {
		assert_int_equal(check_moment(LIVE, &moments[dropped], DEVICE, TICKS).status,
				 dropped);
		assert_int_equal(check_moment(LIVE, &moments[dropped], TICKS, DEVICE).status,
				 dropped);
	}
	machine_run(PERIOD_NS);
	machine_jump_counter(-90 * (int64_t)NS_PER_MS, machine.hz);
	moments[0] = moment_now();
	check_moment(LIVE, &moments[0], DEVICE, TICKS);
}

static struct device *start_on_bsd(int64_t first_slew_ppb, unsigned flags)
{
	struct timecorr_clock_spec spec = {
		.name = "device", .hz = NS_PER_S, .step = 1, .band_ppb = 2000
	};
	struct machine chosen = usual_machine();

	chosen.system = BSD;
	machine_boot(chosen, test_seed());
	machine_slew(first_slew_ppb);
	assert_int_equal(timecorr_init(flags), 0);
	machine_slew(0);
	return device_add(0, spec, NS_PER_S);
}

/* A large adjtime() is under way while the counter's frequency is measured, and then ends. */
CHILD_TEST(a_frequency_that_was_measured_in_a_slew_breaks_nothing)
{
	struct device *device = start_on_bsd(5000000, 0);
	struct moment moment;

	sample_after(device, PERIOD_NS, 0);
	moment = moment_after(PERIOD_NS);
	check_moment(LIVE, &moment, DEVICE, TICKS);
	for (int i = 0; i < 5; i++)
		sample_after(device, PERIOD_NS, 0);
}

/* A crystal keeps its rate while a daemon slews the ticks, so against them it seems to wander. */
CHILD_TEST(ticks_that_are_a_steered_clock_add_the_daemons_band)
{
	struct device *device = start_on_bsd(0, TIMECORR_INIT_SYSTEM);
	struct moment moment;

	machine_slew(499000);
	device_slew(device, -499000);
	sample_after(device, 0, 0);
	moment = moment_after(NS_PER_S);
	machine_slew(-499000);
	device_slew(device, 499000);
	sample_after(device, NS_PER_S, 0);
	check_filled_both_ways(&moment, 0, 95);
}

CHILD_TEST(samples_go_when_the_timeline_starts_again)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	uint64_t ns = 0;

	for (int i = 0; i < 5; i++)
		sample_after(device, PERIOD_NS, 0);
	machine_enter_namespace(-(int64_t)(100 * NS_PER_S));
	timecorr_sync(NULL, NULL, 0);
	assert_int_equal(timecorr_convert(LIVE, device->clock, 0, TIMECORR_TICKS, &ns, NULL),
			 -ENODATA);
	sample_after(device, PERIOD_NS, 0);
}

CHILD_TEST(values_of_dropped_runs_stay_flagged)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	struct timecorr_timeline *loaded;
	struct moment moment;

	sample_after(device, 0, 0);
	moment = moment_after(PERIOD_NS);
	sample_after(device, PERIOD_NS, 0);
	for (uint64_t i = 0; i < 5000; i++) {
		device_set(device, i % 2 * NS_PER_S);
		sample_after(device, NS_PER_MS, TIMECORR_ESTIMATED);
	}
	device_set(device, moment.value[DEVICE] - PERIOD_NS);
	sample_after(device, 0, TIMECORR_ESTIMATED);
	sample_after(device, 2 * PERIOD_NS, 0);
	loaded = reloaded();
	check_filled(&moment, DEVICE, TICKS, TIMECORR_ESTIMATED, 40);
	assert_int_equal(check_moment(loaded, &moment, DEVICE, TICKS).status, TIMECORR_ESTIMATED);
	timecorr_timeline_free(loaded);
}

static void append_drained(struct timecorr_timeline **stream, uint64_t *position)
{
	static uint8_t block[1 << 20];
	size_t size = sizeof(block);

	assert_int_equal(timecorr_timeline_drain(position, block, &size), 0);
	assert_int_equal(*stream ? timecorr_timeline_append(*stream, block, size)
				 : timecorr_timeline_load(stream, block, size),
			 0);
}

/* Two streams have the first samples, and only one is drained again before the run is dropped. */
CHILD_TEST(a_stream_knows_whether_it_has_lost_a_dropped_run)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	struct timecorr_timeline *often = NULL, *seldom = NULL;
	uint64_t positions[2] = { 0 };
	struct moment moment = { 0 };

	sample_after(device, 0, 0);
	append_drained(&seldom, &positions[1]);
	for (uint64_t run = 0; run < 400; run++) {
		device_set(device, (run == 10 ? 10000 : run) * 100 * NS_PER_S);
		for (int i = 0; i < 12; i++) {
			moment = run == 10 && i == 6 ? moment_after(NS_PER_MS) : moment;
			sample_after(device, NS_PER_MS, i == 0 ? TIMECORR_ESTIMATED : 0);
		}
		append_drained(&often, &positions[0]);
	}
	append_drained(&seldom, &positions[1]);
	assert_int_equal(check_moment(often, &moment, TICKS, DEVICE).status, 0);
	assert_int_equal(check_moment(seldom, &moment, TICKS, DEVICE).status, TIMECORR_ESTIMATED);
	assert_int_equal(check_moment(seldom, &moment, DEVICE, TICKS).status, TIMECORR_ESTIMATED);
	timecorr_timeline_free(often);
	timecorr_timeline_free(seldom);
}

CHILD_TEST(a_cursor_keeps_its_order_though_another_clock_has_broken)
{
	struct device *device = start(NS_PER_S, 1, 1000000);
	struct device *other =
		device_add(1, (struct timecorr_clock_spec){ "other", NS_PER_S, 1, 1, 0, { 0 } }, 0);
	struct timecorr_cursor cursor;
	uint64_t value, first = 0, second = 0;

	sample_after(other, NS_PER_S, 0);
	device_set(other, 0);
	sample_after(other, NS_PER_MS, TIMECORR_ESTIMATED);
	device_slew(device, 500000);
	sample_after(device, 0, 0);
	value = moment_after(20 * NS_PER_S).value[DEVICE];
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, device->clock, TIMECORR_TICKS), 0);
	assert_int_equal(timecorr_cursor_convert(&cursor, value, &first, NULL), TIMECORR_ESTIMATED);
	sample_after(device, NS_PER_S, 0);
	assert_int_equal(timecorr_cursor_convert(&cursor, value + 5 * NS_PER_MS, &second, NULL), 0);
	assert_true(second >= first);
}

/* One device gets every sample, and its twin only those that are quick. */
static void compare_with_quick_samples_alone(const void *argument)
{
	enum {
		SAMPLES = 60
	};
	uint64_t seed = *(const uint64_t *)argument, halves[SAMPLES], times[SAMPLES];
	uint64_t band_ppb = random_next(&seed) % 2 ? 2000 : 1000000;
	struct device *all = start(NS_PER_S, 1, band_ppb), *quick;
	struct moment moments[SAMPLES];

	quick = device_add(1,
			   (struct timecorr_clock_spec){ "quick", NS_PER_S, 1, band_ppb, 0, { 0 } },
			   all->first_value);
	*quick =
		(struct device){ quick->spec, quick->clock, all->first_value, 0, all->since_ns, 0 };
	for (size_t i = 0; i < SAMPLES; i++) {
		uint64_t gap_ns = 10 * NS_PER_US << random_next(&seed) % 20, before, value, after;
		bool end = i == 0 || i == SAMPLES - 1, slow = !end && random_next(&seed) % 2;

		moments[i] = moment_after(gap_ns);
		machine_run(gap_ns);
		halves[i] = random_between(&seed, 20, end ? 20 : 100)
			    << (slow ? random_between(&seed, 1, 16) : 0);
		before = machine_clock(TIMECORR_TICKS);
		value = moment_after(halves[i]).value[DEVICE];
		times[i] = machine_clock(TIMECORR_MONOTONIC_RAW);
		after = moment_after(halves[i]).value[TICKS];
		assert_int_equal(timecorr_clock_sample(all->clock, before, value, after), 0);
		if (!slow)
			assert_int_equal(timecorr_clock_sample(quick->clock, before, value, after),
					 0);
	}
	for (size_t i = 1; i < SAMPLES; i++) {
		struct outcome outcome = check_moment(LIVE, &moments[i], DEVICE, TICKS);
		uint64_t alone = check_moment(LIVE, &moments[i], DEVICE + 1, TICKS).error_ns;
		uint64_t stated =
			max_u64(halves[i - 1], halves[i]) +
			timecorr_muldiv(times[i] - times[i - 1] + halves[i - 1] + halves[i],
					band_ppb + 100, 4 * NS_PER_S);

		CHECK(outcome.status == 0 && outcome.error_ns <= stated + stated / 100 + 30,
		      "gap %zu: %" PRIu64 " is above %" PRIu64, i, outcome.error_ns, stated);
		CHECK(outcome.error_ns <= alone,
		      "gap %zu: %" PRIu64 ", but %" PRIu64 " without the slow samples", i,
		      outcome.error_ns, alone);
	}
}

TEST(bounds_are_as_stated_and_slow_samples_widen_none)
{
	uint64_t seeds = test_seed();

	for (int i = 0; i < 300; i++)
		in_child(compare_with_quick_samples_alone, &(uint64_t){ random_next(&seeds) }, 60);
}

CHILD_TEST(slow_samples_at_the_ends_widen_nothing)
{
	struct device *device = start(NS_PER_S, 1, 2000);
	struct moment moments[3];

	device_sample(device, 0, 50 * NS_PER_MS);
	moments[0] = moment_after(PERIOD_NS);
	for (int i = 0; i < 10; i++)
		sample_after(device, PERIOD_NS, 0);
	moments[1] = moment_after(PERIOD_NS);
	device_sample(device, 5 * NS_PER_MS, 0);
	moments[2] = moment_after(PERIOD_NS);
	for (int i = 0; i < 3; i++) {
		struct outcome outcome = check_moment(LIVE, &moments[i], DEVICE, TICKS);

		assert_int_equal(outcome.status, i == 2);
		assert_in_range(outcome.error_ns, 100, 800);
	}
}

CHILD_TEST(brackets_of_100_ns_every_100_ms_give_a_median_under_500_ns)
{
	static struct moment moments[3000];
	static uint64_t bounds[COUNT_OF(moments)];
	struct device *device = start(NS_PER_S, 1, 2000);
	uint64_t seed = test_seed(), median;

	sample_after(device, 0, 0);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		uint64_t ns = random_between(&seed, 0, PERIOD_NS);

		moments[i] = moment_after(ns);
		device_slew(device, (int64_t)random_between(&seed, 0, 2000));
		sample_after(device, PERIOD_NS - ns, 0);
	}
	for (int to = TICKS; to <= MONO; to++) {
		for (size_t i = 0; i < COUNT_OF(moments); i++)
			bounds[i] = check_moment(LIVE, &moments[i], DEVICE, to).error_ns;
		median = median_of(bounds, COUNT_OF(bounds));
		printf("to clock %d: a median bound of %" PRIu64 " ns\n", clock_of(to), median);
		assert_true(median < 500);
	}
}

/* Thinning leaves gaps in proportion to their age, and the band over those is the whole cost. */
CHILD_TEST(a_million_samples_keep_true_bounds)
{
	static struct moment moments[1000];
	struct device *device = start(19200000, 1, 2000);
	uint64_t seed = test_seed(), now_ns;

	for (uint64_t i = 0; i < CONVERSIONS; i++) {
		sample_after(device, NS_PER_MS, 0);
		if (i % (CONVERSIONS / COUNT_OF(moments)) == 0) {
			moments[i / (CONVERSIONS / COUNT_OF(moments))] = moment_after(NS_PER_US);
			device_slew(device, (int64_t)(random_next(&seed) % 2 * 2000));
		}
	}
	now_ns = machine_clock(TIMECORR_MONOTONIC_RAW);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		struct outcome outcome = check_moment(LIVE, &moments[i], DEVICE, TICKS);
		uint64_t widest_gap_ns = (now_ns - moments[i].value[RAW]) / 150;

		assert_int_equal(outcome.status, 0);
		assert_in_range(outcome.error_ns, 0, 150 + widest_gap_ns / 500000 / 4);
	}
}

/* The sync's anchor is so close to the sample's that a reader may take the two for one. */
static void sync_just_after_a_jump(const void *delay_ns)
{
	const struct device *device = start_on(undriven_machine(1000000), NS_PER_S, 1, 2000);
	uint8_t whole[TIMECORR_DRAIN_SIZE];
	struct timecorr_timeline *loaded = NULL;
	size_t size = sizeof(whole);
	struct moment moments[10];
	uint64_t position = 0;

	assert_int_equal(device_sample(device, 0, 0), 0);
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		moments[i] = moment_after(PERIOD_NS / 2);
		machine_run(PERIOD_NS / 2);
		assert_int_equal(device_sample(device, 0, 0), 0);
	}
	machine_run(NS_PER_MS);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	machine_jump_counter(-7 * (int64_t)PERIOD_NS, machine.hz);
	machine_run(3 * PERIOD_NS / 2);
	assert_int_equal(device_sample(device, 0, 0), TIMECORR_ESTIMATED);
	machine_run(*(const uint64_t *)delay_ns);
	for (int i = 0; i < 5; i++) {
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		machine_run(PERIOD_NS);
	}
	assert_int_equal(timecorr_timeline_drain(&position, whole, &size), 0);
	/* A reader at this position gets a block that starts with the first sync's anchor. */
	position = entry_at(LIVE, LIVE->breaks[0] + 1)->revision;
	drain_into(&loaded, &position);
	assert_int_equal(timecorr_timeline_append(loaded, whole, size), 0);
	for (size_t i = 0; i < COUNT_OF(moments); i++)
		assert_int_equal(check_moment(loaded, &moments[i], DEVICE, MONO).status, 0);
	timecorr_timeline_free(loaded);
}

TEST(a_sample_stays_after_a_counter_jump_in_any_order_of_blocks)
{
	for (uint64_t delay_ns = 0; delay_ns < 3 * NS_PER_US; delay_ns += 100)
		in_child(sync_just_after_a_jump, &delay_ns, 120);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lopsided_brackets_cost_their_half_width),
		cmocka_unit_test(a_fast_clock_counts_more_in_a_half_width),
		cmocka_unit_test(a_coarse_clock_costs_one_step),
		cmocka_unit_test(a_coarse_counter_costs_one_step),
		cmocka_unit_test(wander_that_fills_the_band_costs_a_quarter_of_it),
		cmocka_unit_test(the_raw_clock_wanders_against_the_counter_too),
		cmocka_unit_test(beyond_the_samples_the_rate_may_cross_the_band),
		cmocka_unit_test(one_sample_has_only_the_nominal_rate),
		cmocka_unit_test(the_doubt_in_the_ticks_may_hold_a_step_of_the_other_clock),
		cmocka_unit_test(the_doubt_in_the_ticks_may_hold_a_whole_run_of_the_other_clock),
		cmocka_unit_test(a_reset_leaves_two_answers_and_a_step_forward_none),
		cmocka_unit_test(a_live_cursor_follows_a_reset),
		cmocka_unit_test(a_rate_outside_the_band_is_a_break),
		cmocka_unit_test(a_slow_sample_may_lie_on_either_side_of_a_small_step),
		cmocka_unit_test(a_short_suspend_is_a_break_even_where_the_band_could_hide_it),
		cmocka_unit_test(a_missing_block_leaves_its_time_estimated),
		cmocka_unit_test(results_are_estimated_once_the_kernel_drops_the_counter),
		cmocka_unit_test(ticks_that_are_a_steered_clock_add_the_daemons_band),
		cmocka_unit_test(samples_go_when_the_timeline_starts_again),
		cmocka_unit_test(a_frequency_that_was_measured_in_a_slew_breaks_nothing),
		cmocka_unit_test(values_of_dropped_runs_stay_flagged),
		cmocka_unit_test(a_stream_knows_whether_it_has_lost_a_dropped_run),
		cmocka_unit_test(a_cursor_keeps_its_order_though_another_clock_has_broken),
		cmocka_unit_test(bounds_are_as_stated_and_slow_samples_widen_none),
		cmocka_unit_test(slow_samples_at_the_ends_widen_nothing),
		cmocka_unit_test(brackets_of_100_ns_every_100_ms_give_a_median_under_500_ns),
		cmocka_unit_test(a_sample_stays_after_a_counter_jump_in_any_order_of_blocks),
		cmocka_unit_test(a_million_samples_keep_true_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
