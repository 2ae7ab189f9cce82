/* Devices with few or wrong hints, and ones that wrap, pause and restart. */
#include <inttypes.h>
#include <stdio.h>

#include "device.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define DEVICE COLUMNS
#define GAP_NS (50 * NS_PER_MS)

static const struct timecorr_clock_spec name_alone = { .name = "gpu0" };
static const struct timecorr_clock_spec crystal = {
	.name = "gpu0", .hz = NS_PER_S, .step = 1, .band_ppb = 2000
};

static uint64_t seed;

static struct device *start_with(unsigned source, struct timecorr_clock_spec spec,
				 struct timecorr_clock_spec hints)
{
	seed = test_seed();
	machine_boot(usual_machine(), seed);
	assert_int_equal(timecorr_init(source), 0);
	return device_add_hinted(0, spec, hints, 0);
}

static struct device *start(struct timecorr_clock_spec spec, struct timecorr_clock_spec hints)
{
	return start_with(TIMECORR_INIT_COUNTER, spec, hints);
}

/* Passes about this long, with a sample at the end, and returns a moment in the middle. */
static struct moment gap(uint64_t ns, int status)
{
	struct moment moment;

	machine_run(ns / 2 + random_between(&seed, 0, ns / 100));
	moment = moment_now();
	machine_run(ns / 2);
	assert_int_equal(device_sample(devices, 50, 50), status);
	return moment;
}

static void check_sure(const struct timecorr_timeline *timeline, const struct moment *moment,
		       uint64_t most_off_ns)
{
	const struct outcome both[] = { check_moment(timeline, moment, DEVICE, MONO),
					check_moment(timeline, moment, MONO, DEVICE) };

	for (size_t i = 0; i < COUNT_OF(both); i++) {
		assert_int_equal(both[i].status, 0);
		assert_in_range(both[i].off_ns, 0, most_off_ns);
	}
}

static struct outcome check_cursor(const struct timecorr_timeline *timeline,
				   struct timecorr_cursor *cursor, const struct moment *moment,
				   int from, int to)
{
	struct outcome outcome = { 0 };

	outcome.status = timecorr_cursor_convert(cursor, moment->value[from], &outcome.result,
						 &outcome.error_ns);
	check_outcome(timeline, moment, from, to, &outcome);
	return outcome;
}

static void check_cursor_agrees(const struct timecorr_timeline *timeline,
				struct timecorr_cursor *cursor, const struct moment *moment,
				int from, int to, int status)
{
	struct outcome own = check_cursor(timeline, cursor, moment, from, to);
	struct outcome single = check_moment(timeline, moment, from, to);

	assert_int_equal(own.status, status);
	assert_int_equal(single.status, status);
	assert_int_equal(own.result, single.result);
	assert_int_equal(own.error_ns, single.error_ns);
}

CHILD_TEST(a_name_alone_gives_a_median_bound_under_30_us)
{
	static struct moment moments[200];
	uint64_t bounds[COUNT_OF(moments)], median;
	struct timecorr_timeline *loaded;

	start((struct timecorr_clock_spec){ .hz = 19200000, .step = 16 }, name_alone);
	gap(GAP_NS, 0);
	for (size_t i = 0; i < COUNT_OF(moments); i++)
		moments[i] = gap(GAP_NS, 0);
	loaded = reloaded();
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		check_sure(LIVE, &moments[i], NS_PER_US);
		check_sure(loaded, &moments[i], NS_PER_US);
		bounds[i] = check_moment(loaded, &moments[i], DEVICE, MONO).error_ns;
	}
	median = median_of(bounds, COUNT_OF(bounds));
	printf("a median bound of %" PRIu64 " ns\n", median);
	assert_in_range(median, 1, 30 * NS_PER_US);
	timecorr_timeline_free(loaded);
}

static void overrule_rate(const void *hz)
{
	struct timecorr_clock_spec hints = crystal;
	struct moment moments[2];

	hints.hz = *(const uint64_t *)hz;
	start(crystal, hints);
	gap(GAP_NS, 0);
	moments[0] = gap(GAP_NS, hints.hz ? TIMECORR_ESTIMATED : 0);
	assert_int_equal(check_moment(LIVE, &moments[0], DEVICE, MONO).status, TIMECORR_ESTIMATED);
	moments[1] = gap(GAP_NS, 0);
	check_sure(LIVE, &moments[0], NS_PER_US);
	check_sure(LIVE, &moments[1], NS_PER_US);
	assert_int_equal(timecorr_clock_describe(LIVE, devices->clock, &hints), 0);
	assert_in_range(hints.hz, NS_PER_S - 100000, NS_PER_S + 100000);
}

TEST(the_third_sample_overrules_a_wrong_rate)
{
	static const uint64_t rates[] = {
		0, 24000000, 980000000, 998000000, 1002000000, 41000000000
	};

	for (size_t i = 0; i < COUNT_OF(rates); i++)
		in_child(overrule_rate, &rates[i], 120);
}

/* The step has a factor of 3, which a guess from one gap leaves out. */
CHILD_TEST(an_unknown_step_takes_three_samples)
{
	const uint64_t step_us = 3 * 15625;
	struct moment moment;

	start((struct timecorr_clock_spec){ .hz = 1000000, .step = step_us },
	      (struct timecorr_clock_spec){ .name = "gpu0", .hz = 1000000 });
	gap(GAP_NS, 0);
	moment = gap(4 * step_us * NS_PER_US, 0);
	assert_int_equal(timecorr_convert(LIVE, devices->clock, moment.value[DEVICE],
					  TIMECORR_TICKS, &(uint64_t){ 0 }, NULL),
			 TIMECORR_ESTIMATED);
	gap(5 * step_us * NS_PER_US, 0);
	check_sure(LIVE, &moment, step_us * NS_PER_US);
}

/* The slow sample has shown the step, and is then dropped, as it adds nothing to the others. */
static void save_after_slow_sample(const void *hz)
{
	struct timecorr_clock_spec hints = name_alone;
	struct timecorr_timeline *saved, *drained = NULL;
	struct moment moment;

	hints.hz = *(const uint64_t *)hz;
	hints.band_ppb = crystal.band_ppb;
	start(crystal, hints);
	gap(GAP_NS, 0);
	machine_run(GAP_NS);
	assert_int_equal(device_sample(devices, 10000, 10000), 0);
	moment = gap(GAP_NS, 0);
	check_sure(LIVE, &moment, NS_PER_US);
	saved = reloaded();
	drain_into(&drained, &(uint64_t){ 0 });
	check_sure(saved, &moment, NS_PER_US);
	check_sure(drained, &moment, NS_PER_US);
	timecorr_timeline_free(saved);
	timecorr_timeline_free(drained);
}

TEST(a_reader_knows_the_step_that_a_dropped_sample_showed)
{
	in_child(save_after_slow_sample, &(uint64_t){ 0 }, 120);
	in_child(save_after_slow_sample, &crystal.hz, 120);
}

/* The frame counter's sample could be from before the sleep too, as the ticks stood still. */
CHILD_TEST(a_sample_beside_a_suspend_names_no_side_of_it_to_another_clock)
{
	const struct device *frames = start((struct timecorr_clock_spec){ .hz = 60 }, name_alone);
	struct timecorr_clock_spec spec = crystal;
	struct device *other;
	struct moment moment;

	spec.name[3] = '1';
	other = device_add(1, spec, 1000 * NS_PER_S);
	for (int i = 0; i < 12; i++) {
		machine_run(GAP_NS);
		assert_true(device_sample(frames, 50, 50) >= 0);
		/* No sample of the other clock lies within the first conversion's doubt. */
		if (i < 2 || i >= 10)
			assert_int_equal(device_sample(other, 50, 50), i == 10);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		if (i != 7)
			continue;
		machine_suspend(60 * NS_PER_S, COUNTER_STOPS);
		device_set(other, 0);
		machine_run(GAP_NS / 2);
		moment = moment_now();
	}
	assert_int_equal(check_moment(LIVE, &moment, DEVICE, DEVICE + 1).status,
			 TIMECORR_ESTIMATED);
}

/* It takes thousands of frames to tell the rate of a frame counter. */
CHILD_TEST(with_no_rate_yet_a_bound_is_that_of_two_gaps)
{
	struct moment moment;

	start((struct timecorr_clock_spec){ .hz = 60 }, name_alone);
	for (int i = 0; i < 100; i++)
		moment = gap(4 * GAP_NS, 0);
	assert_in_range(check_moment(LIVE, &moment, DEVICE, TICKS).error_ns, 1, 9 * GAP_NS);
}

struct scaled {
	uint64_t counter_hz, shown_hz, gap_ns;
	struct timecorr_clock_spec hints;
};

static void follow_scaled_counter(const void *argument)
{
	const struct scaled *row = argument;
	struct device *device =
		start((struct timecorr_clock_spec){ .hz = row->counter_hz }, row->hints);
	uint64_t step_ns = NS_PER_S / row->counter_hz;
	struct timecorr_timeline *loaded;
	struct moment moments[400];

	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		struct reading reading;

		machine_run(row->gap_ns / 2 + random_between(&seed, 0, row->gap_ns / 4));
		moments[i] = moment_now();
		moments[i].value[DEVICE] =
			timecorr_muldiv(device_value(device), row->shown_hz, row->counter_hz);
		machine_run(row->gap_ns / 2);
		reading = device_read(device, 5, 5);
		reading.value = timecorr_muldiv(reading.value, row->shown_hz, row->counter_hz);
		assert_true(device_give(device, reading) >= 0 && timecorr_sync(NULL, NULL, 0) == 0);
	}
	loaded = reloaded();
	for (size_t i = 2; i < COUNT_OF(moments); i++) {
		check_sure(LIVE, &moments[i], 2 * step_ns);
		assert_in_range(check_moment(loaded, &moments[i], DEVICE, MONO).error_ns, 1,
				3 * step_ns + row->gap_ns / 1000);
	}
	timecorr_timeline_free(loaded);
}

TEST(a_step_that_is_no_whole_number_of_counts_is_learnt)
{
	static const struct scaled rows[] = {
		{ 32768, NS_PER_S, GAP_NS, { .name = "rtc" } },
		{ 32768, 1000000, GAP_NS, { .name = "rtc", .hz = 1000000 } },
		{ 64, 1000, 4 * GAP_NS, { .name = "tick" } },
		{ 19200000, NS_PER_S, 4 * NS_PER_MS, { .name = "gpu0", .band_ppb = 2000 } },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		in_child(follow_scaled_counter, &rows[i], 120);
}

CHILD_TEST(no_band_allows_for_a_daemon)
{
	struct device *device =
		start(crystal, (struct timecorr_clock_spec){ .name = "gpu0", .hz = NS_PER_S });

	gap(GAP_NS, 0);
	gap(GAP_NS, 0);
	for (int i = 0; i < 20; i++) {
		struct moment moment;

		device_slew(device, 500000);
		machine_run(random_between(&seed, 0, GAP_NS));
		moment = moment_now();
		device_slew(device, -500000);
		gap(GAP_NS, 0);
		/* A turn in mid-gap lies 25 us off the line, and a sample up to 100 ns more. */
		check_sure(LIVE, &moment, 25 * NS_PER_US + 100);
	}
}

/* The pause takes half of its gap, so those two samples square with half of the true rate. */
CHILD_TEST(one_gap_confirms_no_rate_while_the_step_is_guessed)
{
	struct timecorr_clock_spec spec = { .name = "gpu0", .hz = 1000000, .step = 1997 };
	struct timecorr_clock_spec hints = { .name = "gpu0", .hz = 500000, .band_ppb = 100000000 };
	struct device *device = start(spec, hints);
	struct moment paused;

	assert_int_equal(device_sample(device, 50, 50), 0);
	machine_run(GAP_NS);
	device_slew(device, -(int64_t)NS_PER_S);
	machine_run(GAP_NS / 2);
	paused = moment_now();
	machine_run(GAP_NS / 2);
	device_slew(device, 0);
	assert_int_equal(device_sample(device, 50, 50), 0);
	for (int i = 0; i < 10; i++) {
		machine_run(64 * NS_PER_MS);
		assert_true(device_sample(device, 50, 50) >= 0);
		machine_run(2 * NS_PER_MS);
		assert_true(device_sample(device, 50, 50) >= 0);
	}
	assert_int_equal(timecorr_convert(LIVE, TIMECORR_MONOTONIC, paused.value[MONO],
					  device->clock, &(uint64_t){ 0 }, NULL),
			 TIMECORR_ESTIMATED);
}

/* Samples come in pairs, one step apart, so a jump between two pairs hardly bends their line. */
static void jump_between_pairs(const void *first_jump)
{
	struct timecorr_clock_spec spec = { .name = "gpu0", .hz = 1000000, .step = 820 };
	struct device *device =
		start(spec, (struct timecorr_clock_spec){ .name = "gpu0", .hz = spec.hz });

	for (uint64_t i = 0; i < 200; i++) {
		struct moment moment;

		if (i >= *(const uint64_t *)first_jump && i % 10 == 2)
			device_set(device,
				   device_value(device) + random_between(&seed, 5000, 15000));
		machine_run(random_between(&seed, 0, GAP_NS));
		moment = moment_now();
		machine_run(GAP_NS);
		assert_true(device_sample(device, 50, 50) >= 0);
		machine_run(820 * NS_PER_US);
		assert_int_equal(device_sample(device, 50, 50), 0);
		if (i > 0)
			check_moment(LIVE, &moment, MONO, DEVICE);
	}
}

TEST(a_jump_teaches_no_smaller_step)
{
	/* In the first case no run is long enough to confirm the rate. */
	in_child(jump_between_pairs, &(uint64_t){ 0 }, 300);
	in_child(jump_between_pairs, &(uint64_t){ 50 }, 300);
}

/* The same for a step with a fraction, of which no divisor tells. */
CHILD_TEST(nor_does_a_jump_of_a_scaled_counter)
{
	struct device *device = start((struct timecorr_clock_spec){ .hz = 32768 }, name_alone);

	for (uint64_t i = 0, jumped_ns = 0; i < 400; i++) {
		struct reading reading;
		struct moment moment;

		if (i > 100 && i % 20 == 0)
			jumped_ns += random_between(&seed, 5 * NS_PER_MS, 15 * NS_PER_MS);
		machine_run(i % 2 ? 40 * NS_PER_US : GAP_NS);
		moment = moment_now();
		moment.value[DEVICE] =
			timecorr_muldiv(moment.value[DEVICE], NS_PER_S, 32768) + jumped_ns;
		machine_run(random_between(&seed, 0, i % 2 ? 20 * NS_PER_US : GAP_NS));
		reading = device_read(device, 5, 5);
		reading.value = timecorr_muldiv(reading.value, NS_PER_S, 32768) + jumped_ns;
		assert_true(device_give(device, reading) >= 0);
		if (i > 100)
			check_moment(LIVE, &moment, MONO, DEVICE);
	}
}

/* The first gap is a whole number of steps, so only its samples square, and a guess stays. */
CHILD_TEST(an_estimate_allows_for_a_step_that_is_yet_to_be_learnt)
{
	struct timecorr_clock_spec spec = { .name = "gpu0", .hz = NS_PER_S, .step = 1000003 };
	struct device *device =
		start(spec, (struct timecorr_clock_spec){ .name = "gpu0", .hz = spec.hz });
	struct moment moment;

	assert_int_equal(device_sample(device, 50, 50), 0);
	machine_run(spec.step * 21 / 2);
	moment = moment_now();
	machine_run(spec.step * 19 / 2);
	assert_int_equal(device_sample(device, 50, 50), 0);
	machine_suspend(NS_PER_S, COUNTER_STOPS);
	machine_run(spec.step * 7);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	assert_true(device_sample(device, 50, 50) >= 0);
	check_moment(LIVE, &moment, DEVICE, TICKS);
}

/* The ticks of the next sample came twice, so it is dated before the jump, which it follows. */
CHILD_TEST(a_run_reaches_up_to_a_counter_jump_that_the_next_sample_hides)
{
	struct device *device = start(crystal, crystal);
	struct moment before;

	for (int i = 0; i < 10; i++)
		gap(GAP_NS, 0);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	machine_run(3 * NS_PER_S);
	before = moment_now();
	machine_jump_counter(-2500000000, machine.hz);
	assert_int_equal(device_sample(device, 50, 50), TIMECORR_ESTIMATED);
	for (int i = 0; i < 100; i++)
		gap(GAP_NS, i == 0 ? TIMECORR_ESTIMATED : 0);
	check_moment(LIVE, &before, TICKS, DEVICE);
	check_moment(LIVE, &before, DEVICE, MONO);
}

/* The wide band leaves the ticks of a value in doubt from before the sleep to after it. */
CHILD_TEST(a_bound_covers_both_sides_of_a_sleep_that_the_clock_counted)
{
	struct timecorr_clock_spec spec = crystal;
	struct device *device;
	struct moment woken;

	spec.band_ppb = 100000000;
	device = start(spec, spec);
	for (int i = 0; i < 20; i++) {
		gap(2 * NS_PER_S, 0);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	machine_suspend(2 * NS_PER_S, COUNTER_RUNS_ON);
	device_set(device, device_value(device) + 2 * NS_PER_S);
	device_slew(device, 100000000);
	machine_run(NS_PER_MS);
	woken = moment_now();
	for (int i = 0; i < 4; i++) {
		gap(2 * NS_PER_S - 20 * NS_PER_MS, i == 0 ? TIMECORR_ESTIMATED : 0);
		device_slew(device, 0);
	}
	check_moment(LIVE, &woken, DEVICE, MONO);
}

/* It wraps every 2.1 ms, and a preemption inside a call can last longer than that. */
CHILD_TEST(a_cursor_that_was_preempted_keeps_no_line_of_an_earlier_wrap)
{
	struct timecorr_clock_spec spec = crystal;
	struct timecorr_cursor cursor;
	struct device *device;

	spec.bits = 21;
	device = start(spec, spec);
	for (int i = 0; i < 10; i++)
		gap(NS_PER_MS, 0);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, device->clock, TIMECORR_TICKS), 0);
	for (int i = 0; i < 20000; i++) {
		struct moment moment = moment_now();

		machine.preempt_every = 4;
		assert_true(timecorr_cursor_convert(&cursor, moment.value[DEVICE], &(uint64_t){ 0 },
						    NULL) >= 0);
		machine.preempt_every = 0;
		moment = moment_now();
		check_cursor(LIVE, &cursor, &moment, DEVICE, TICKS);
		gap(NS_PER_MS / 2, 0);
	}
}

/* It wraps every 4.3 s. */
static void follow_narrow_counter(const void *hz)
{
	struct timecorr_clock_spec spec = { .hz = NS_PER_S, .bits = 32 }, hints = name_alone;
	struct timecorr_cursor cursor;
	struct moment moment;

	hints.hz = *(const uint64_t *)hz;
	hints.bits = spec.bits;
	start(spec, hints);
	for (int i = 0; i < 3; i++)
		moment = gap(GAP_NS, 0);
	check_sure(LIVE, &moment, NS_PER_US);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, devices->clock, TIMECORR_TICKS), 0);
	for (int i = 0; i < 200; i++) {
		moment = gap(i % 50 ? GAP_NS : 100 * NS_PER_S, 0);
		assert_int_equal(check_moment(LIVE, &moment, TICKS, DEVICE).status, 0);
		machine_run(GAP_NS / 2);
		moment = moment_now();
		assert_in_range(check_moment(LIVE, &moment, DEVICE, TICKS).error_ns, 1,
				100 * NS_PER_US);
		assert_in_range(check_cursor(LIVE, &cursor, &moment, DEVICE, TICKS).off_ns, 0,
				NS_PER_US);
	}
}

TEST(a_narrow_counter_is_followed_across_many_wraps)
{
	static const uint64_t rates[] = { 0, NS_PER_S };

	for (size_t i = 0; i < COUNT_OF(rates); i++)
		in_child(follow_narrow_counter, &rates[i], 120);
}

/* The counter wraps every 4.3 s, so it seems to count 0.7 s in each gap of 5 s. */
static void sample_wraps_apart(const void *jitter_ns)
{
	struct device *device = start((struct timecorr_clock_spec){ .hz = NS_PER_S, .bits = 32 },
				      (struct timecorr_clock_spec){ .name = "gpu0", .bits = 32 });
	struct moment moment;

	for (int i = 0; i < 50; i++) {
		machine_run(2 * NS_PER_S + random_between(&seed, 0, *(const uint64_t *)jitter_ns));
		moment = moment_now();
		machine_run(3 * NS_PER_S);
		assert_int_equal(device_sample(device, 50, 50), 0);
		assert_int_equal(check_moment(LIVE, &moment, TICKS, DEVICE).status,
				 TIMECORR_ESTIMATED);
	}
	for (int i = 0; i < 2; i++)
		moment = gap(GAP_NS, 0);
	assert_int_equal(check_moment(LIVE, &moment, TICKS, DEVICE).status, 0);
}

TEST(samples_that_are_wraps_apart_teach_no_rate)
{
	static const uint64_t jitters_ns[] = { 0, 100 * NS_PER_US };

	for (size_t i = 0; i < COUNT_OF(jitters_ns); i++)
		in_child(sample_wraps_apart, &jitters_ns[i], 120);
}

/* At the stated rate, which is 41 times too high, the last gap has exactly one wrap more. */
CHILD_TEST(a_burst_of_samples_bears_out_no_count_of_wraps)
{
	struct timecorr_clock_spec spec = crystal, hints = crystal;
	const uint64_t gap_ns = (UINT64_C(1) << 32) / 40;
	struct reading burst[4];
	struct moment moment;

	spec.bits = hints.bits = 32;
	hints.hz *= 41;
	hints.step = 20000;
	start(spec, hints);
	for (size_t i = 0; i < COUNT_OF(burst); i++)
		burst[i] = device_read(devices, 50, 50);
	for (size_t i = 0; i < COUNT_OF(burst); i++)
		assert_int_equal(device_give(devices, burst[i]), 0);
	machine_run(gap_ns / 2);
	moment = moment_now();
	machine_run(gap_ns / 2);
	assert_int_equal(device_sample(devices, 50, 50), 0);
	assert_int_equal(check_moment(LIVE, &moment, TICKS, DEVICE).status, TIMECORR_ESTIMATED);
	for (uint64_t i = 1; i <= 2; i++) {
		machine_run(i * GAP_NS);
		assert_true(device_sample(devices, 50, 50) >= 0);
	}
	check_sure(LIVE, &moment, NS_PER_US);
}

/* There are more frames than a clock keeps breaks or samples for, so the old ones are thinned. */
CHILD_TEST(a_counter_that_pauses_converts_between_the_samples_of_each_frame)
{
	static struct moment moments[3000];
	struct device *device = start(crystal, crystal);
	struct timecorr_timeline *loaded;

	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		device_slew(device, 0);
		assert_int_equal(device_sample(device, 50, 50), i ? TIMECORR_ESTIMATED : 0);
		moments[i] = gap(4 * NS_PER_MS, 0);
		device_slew(device, -(int64_t)NS_PER_S);
		machine_run(i < COUNT_OF(moments) - 100 ? 12 * NS_PER_MS : NS_PER_S);
	}
	loaded = reloaded();
	for (size_t i = 0; i < COUNT_OF(moments); i++)
		assert_in_range(check_moment(loaded, &moments[i], DEVICE, MONO).off_ns, 0,
				i + 250 < COUNT_OF(moments) ? NS_PER_S : NS_PER_US);
	timecorr_timeline_free(loaded);
}

CHILD_TEST(samples_that_enclose_a_value_beat_an_instant_after_the_end)
{
	struct device *device = start(crystal, crystal);
	struct timecorr_timeline *loaded;
	struct outcome outcome;
	struct moment once;

	gap(GAP_NS, 0);
	once = gap(2 * NS_PER_S, 0);
	device_set(device, 0);
	gap(GAP_NS, TIMECORR_ESTIMATED);
	gap(GAP_NS, 0);
	loaded = reloaded();
	outcome = check_moment(loaded, &once, DEVICE, MONO);
	assert_int_equal(outcome.status, TIMECORR_ESTIMATED);
	assert_in_range(outcome.off_ns, 0, NS_PER_US);
	assert_in_range(outcome.error_ns, 2 * NS_PER_S, 3 * NS_PER_S);
	timecorr_timeline_free(loaded);
}

CHILD_TEST(a_cursor_gives_up_its_line_when_the_values_come_again)
{
	struct device *device = start(crystal, crystal);
	struct timecorr_cursor cursor;
	struct moment moment;

	for (int round = 0; round < 2; round++) {
		device_set(device, 0);
		gap(NS_PER_MS, round);
		moment = gap(GAP_NS, 0);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		if (round == 0)
			assert_int_equal(timecorr_cursor_init(&cursor, LIVE, device->clock,
							      TIMECORR_MONOTONIC),
					 0);
		assert_in_range(check_cursor(LIVE, &cursor, &moment, DEVICE, MONO).off_ns, 0,
				NS_PER_US);
		assert_int_equal(check_cursor(LIVE, &cursor, &moment, DEVICE, MONO).status, round);
	}
}

CHILD_TEST(a_suspend_since_the_last_sample_may_have_restarted_the_clock)
{
	struct device *device = start(crystal, crystal);
	struct timecorr_cursor cursor;
	struct moment early, late, fresh;

	gap(NS_PER_MS, 0);
	early = gap(GAP_NS, 0);
	late = gap(NS_PER_S, 0);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, device->clock, TIMECORR_TICKS), 0);
	assert_int_equal(check_cursor(LIVE, &cursor, &early, DEVICE, TICKS).status, 0);
	machine_suspend(60 * NS_PER_S, COUNTER_STOPS);
	device_set(device, 0);
	machine_run(GAP_NS / 2);
	fresh = moment_now();
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	check_cursor_agrees(LIVE, &cursor, &fresh, DEVICE, TICKS, TIMECORR_ESTIMATED);
	assert_int_equal(check_moment(LIVE, &late, DEVICE, TICKS).status, 0);
}

/* The counter nearly stood still, so the first sample after the suspend is dated before it. */
CHILD_TEST(a_run_reaches_up_to_a_suspend_whose_block_is_lost)
{
	struct device *device = start(crystal, crystal);
	struct timecorr_timeline *loaded = NULL;
	struct reading reading;
	struct moment again;
	uint8_t lost[TIMECORR_DRAIN_SIZE];
	uint64_t position = 0;

	for (int i = 0; i < 40; i++)
		gap(GAP_NS, 0);
	device_set(device, 0);
	for (int i = 0; i < 4; i++)
		gap(GAP_NS, i == 0 ? TIMECORR_ESTIMATED : 0);
	drain_into(&loaded, &position);
	machine_run(GAP_NS);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	machine_run(GAP_NS);
	again = moment_now();
	machine_suspend(60 * NS_PER_S, COUNTER_STOPS);
	machine_jump_counter(200000, machine.hz);
	device_set(device, 100 * NS_PER_S);
	reading = device_read(device, 50, 50);
	machine_run(NS_PER_MS);
	assert_int_equal(timecorr_timeline_drain(&position, lost, &(size_t){ sizeof(lost) }), 0);
	assert_int_equal(device_give(device, reading), TIMECORR_ESTIMATED);
	machine_run(GAP_NS);
	drain_into(&loaded, &position);
	assert_int_equal(check_moment(loaded, &again, DEVICE, MONO).status, TIMECORR_ESTIMATED);
	timecorr_timeline_free(loaded);
}

/* The samples are all on one side of the suspend, and the same ticks come on the other. */
static void reset_the_counter(const void *sampled_side)
{
	struct device *device = start(crystal, crystal);
	struct timecorr_timeline *loaded;
	struct moment moments[2];

	for (int side = 0; side < 2; side++) {
		for (int i = 0; i < 200; i++) {
			machine_run(2 * GAP_NS);
			if (side == *(const int *)sampled_side)
				assert_int_equal(device_sample(device, 50, 50), 0);
			assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
			if (i == 100)
				moments[side] = moment_now();
		}
		if (side == 0) {
			machine_suspend(3600 * NS_PER_S, COUNTER_RESETS);
			device_set(device, device_value(device) + 3600 * NS_PER_S);
		}
	}
	loaded = reloaded();
	for (int side = 0; side < 2; side++)
		assert_int_equal(check_moment(loaded, &moments[side], BOOT, DEVICE).status,
				 side == *(const int *)sampled_side ? 0 : TIMECORR_ESTIMATED);
	timecorr_timeline_free(loaded);
}

TEST(samples_say_nothing_of_the_other_side_of_a_counter_reset)
{
	for (int side = 0; side < 2; side++)
		in_child(reset_the_counter, &side, 120);
}

CHILD_TEST(a_suspend_is_a_break_on_system_ticks_too)
{
	struct device *device =
		start_with(TIMECORR_INIT_SYSTEM, crystal,
			   (struct timecorr_clock_spec){ .name = "gpu0", .hz = NS_PER_S });
	struct moment moment;

	gap(GAP_NS, 0);
	machine_run(1800 * NS_PER_S);
	moment = moment_now();
	machine_suspend(3 * NS_PER_S, COUNTER_STOPS);
	device_set(device, device_value(device) + 3 * NS_PER_S);
	gap(1800 * NS_PER_S, TIMECORR_ESTIMATED);
	assert_int_equal(check_moment(LIVE, &moment, TICKS, DEVICE).status, TIMECORR_ESTIMATED);
	assert_int_equal(check_moment(LIVE, &moment, DEVICE, TICKS).status, TIMECORR_ESTIMATED);
}

/* The new sample moves the line back by 5 ms, which is within the band. */
CHILD_TEST(a_cursor_keeps_its_order_after_a_step_of_the_wall_clock)
{
	struct device *device = start(
		crystal, (struct timecorr_clock_spec){ .name = "gpu0", .hz = NS_PER_S, .step = 1 });
	struct timecorr_cursor cursor;
	struct moment moment;
	uint64_t first;

	gap(GAP_NS, 0);
	gap(GAP_NS, 0);
	machine_set_time((int64_t)NS_PER_S);
	gap(GAP_NS, 0);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, device->clock, TIMECORR_TICKS), 0);
	device_slew(device, 500000);
	machine_run(10 * NS_PER_S);
	moment = moment_now();
	first = check_cursor(LIVE, &cursor, &moment, DEVICE, TICKS).result;
	gap(NS_PER_US, 0);
	moment = moment_now();
	assert_true(check_cursor(LIVE, &cursor, &moment, DEVICE, TICKS).result >= first);
}

CHILD_TEST(a_cursor_outlives_an_append)
{
	static const int routes[][2] = { { DEVICE, MONO }, { MONO, DEVICE }, { TICKS, MONO } };
	struct timecorr_cursor cursors[COUNT_OF(routes)];
	struct timecorr_timeline *loaded;
	uint64_t position = 0;

	start(crystal, crystal);
	gap(GAP_NS, 0);
	gap(GAP_NS, 0);
	loaded = reloaded();
	for (size_t i = 0; i < COUNT_OF(routes); i++)
		assert_int_equal(timecorr_cursor_init(&cursors[i], loaded,
						      clock_in_place(routes[i][0]),
						      clock_in_place(routes[i][1])),
				 0);
	for (int round = 0; round < 5; round++) {
		struct moment moment = gap(2 * GAP_NS, 0);
		uint8_t block[TIMECORR_DRAIN_SIZE];
		size_t size = sizeof(block);

		for (size_t i = 0; i < COUNT_OF(routes); i++)
			check_cursor_agrees(loaded, &cursors[i], &moment, routes[i][0],
					    routes[i][1], TIMECORR_ESTIMATED);
		assert_int_equal(timecorr_timeline_drain(&position, block, &size), 0);
		assert_int_equal(timecorr_timeline_append(loaded, block, size), 0);
		for (size_t i = 0; i < COUNT_OF(routes); i++)
			check_cursor_agrees(loaded, &cursors[i], &moment, routes[i][0],
					    routes[i][1], 0);
	}
	timecorr_timeline_free(loaded);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_alone_gives_a_median_bound_under_30_us),
		cmocka_unit_test(the_third_sample_overrules_a_wrong_rate),
		cmocka_unit_test(an_unknown_step_takes_three_samples),
		cmocka_unit_test(a_reader_knows_the_step_that_a_dropped_sample_showed),
		cmocka_unit_test(a_sample_beside_a_suspend_names_no_side_of_it_to_another_clock),
		cmocka_unit_test(with_no_rate_yet_a_bound_is_that_of_two_gaps),
		cmocka_unit_test(a_step_that_is_no_whole_number_of_counts_is_learnt),
		cmocka_unit_test(no_band_allows_for_a_daemon),
		cmocka_unit_test(one_gap_confirms_no_rate_while_the_step_is_guessed),
		cmocka_unit_test(a_jump_teaches_no_smaller_step),
		cmocka_unit_test(nor_does_a_jump_of_a_scaled_counter),
		cmocka_unit_test(an_estimate_allows_for_a_step_that_is_yet_to_be_learnt),
		cmocka_unit_test(a_run_reaches_up_to_a_counter_jump_that_the_next_sample_hides),
		cmocka_unit_test(a_bound_covers_both_sides_of_a_sleep_that_the_clock_counted),
		cmocka_unit_test(a_cursor_that_was_preempted_keeps_no_line_of_an_earlier_wrap),
		cmocka_unit_test(a_narrow_counter_is_followed_across_many_wraps),
		cmocka_unit_test(samples_that_are_wraps_apart_teach_no_rate),
		cmocka_unit_test(a_burst_of_samples_bears_out_no_count_of_wraps),
		cmocka_unit_test(a_counter_that_pauses_converts_between_the_samples_of_each_frame),
		cmocka_unit_test(samples_that_enclose_a_value_beat_an_instant_after_the_end),
		cmocka_unit_test(a_cursor_gives_up_its_line_when_the_values_come_again),
		cmocka_unit_test(a_suspend_since_the_last_sample_may_have_restarted_the_clock),
		cmocka_unit_test(a_run_reaches_up_to_a_suspend_whose_block_is_lost),
		cmocka_unit_test(samples_say_nothing_of_the_other_side_of_a_counter_reset),
		cmocka_unit_test(a_suspend_is_a_break_on_system_ticks_too),
		cmocka_unit_test(a_cursor_keeps_its_order_after_a_step_of_the_wall_clock),
		cmocka_unit_test(a_cursor_outlives_an_append),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
