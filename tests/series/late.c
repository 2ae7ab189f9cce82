/* Samples that are given some time after they were taken, around a suspend. */
#include "device.h"
#include "test.h"

#define DEVICE COLUMNS
#define HALF_PERIOD_NS (50 * NS_PER_MS)
#define SAMPLES 10

static const struct row {
	const char *name;
	enum sleeping_counter counter;
} rows[] = {
	{ "late_samples_and_a_counter_that_resets", COUNTER_RESETS },
	{ "late_samples_and_a_counter_that_stops", COUNTER_STOPS },
	{ "late_samples_and_a_counter_that_runs_on", COUNTER_RUNS_ON },
};

static struct moment next_moment(void)
{
	machine_run(HALF_PERIOD_NS);
	return moment_now();
}

/* Returns a moment in the last gap. Only the first sample may be a break. */
static struct moment sample_often(const struct device *device, int first_status)
{
	struct moment moment;

	for (int i = 0; i < SAMPLES; i++) {
		moment = next_moment();
		machine_run(HALF_PERIOD_NS);
		assert_int_equal(device_sample(device, 50, 50), i == 0 ? first_status : 0);
	}
	return moment;
}

static void give(const struct device *device, const struct moment *taken)
{
	assert_int_equal(timecorr_clock_sample(device->clock, taken->value[TICKS] - 100,
					       taken->value[DEVICE], taken->value[TICKS] + 100),
			 0);
}

static void check_tight(const struct timecorr_timeline *timeline, const struct moment *moment)
{
	const struct outcome both[] = { check_moment(timeline, moment, DEVICE, MONO),
					check_moment(timeline, moment, MONO, DEVICE) };

	for (size_t i = 0; i < COUNT_OF(both); i++) {
		assert_int_equal(both[i].status, 0);
		assert_in_range(both[i].error_ns, 1, NS_PER_US);
	}
}

static struct device *start(void)
{
	struct machine chosen = usual_machine();

	chosen.first_tick = 5000 * chosen.hz;
	machine_boot(chosen, test_seed());
	assert_int_equal(timecorr_init(TIMECORR_INIT_COUNTER), 0);
	return device_add(0, (struct timecorr_clock_spec){ "device", NS_PER_S, 1, 2000, 0, { 0 } },
			  1000 * NS_PER_S);
}

/* They join the samples before the suspend, and make no value an estimate. */
static void give_after_a_suspend(const void *argument)
{
	const struct row *row = argument;
	struct device *device = start();
	struct moment moments[4], taken[2];
	struct timecorr_timeline *loaded;

	moments[0] = sample_often(device, 0);
	for (size_t i = 0; i < COUNT_OF(taken); i++) {
		moments[1 + i] = next_moment();
		taken[i] = next_moment();
		machine_run(NS_PER_MS);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	machine_suspend(60 * NS_PER_S, row->counter);
	device_set(device, device_value(device) + 60 * NS_PER_S);
	give(device, &taken[0]);
	moments[3] = sample_often(device, TIMECORR_ESTIMATED);
	give(device, &taken[1]);
	loaded = reloaded();
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		check_tight(timecorr_timeline_self(), &moments[i]);
		check_tight(loaded, &moments[i]);
	}
	timecorr_timeline_free(loaded);
}

/* The clock ran on from when the sample was taken, and not only from when it was given. */
static void give_just_before_a_suspend(const void *argument)
{
	const struct row *row = argument;
	struct device *device = start();
	struct moment taken, moments[4 * SAMPLES];
	struct timecorr_timeline *loaded;

	sample_often(device, 0);
	taken = next_moment();
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		moments[i] = next_moment();
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	give(device, &taken);
	machine_suspend(60 * NS_PER_S, row->counter);
	device_set(device, 0);
	/* Until an anchor, a counter that stopped leaves a sample's side in doubt. */
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	sample_often(device, TIMECORR_ESTIMATED);
	loaded = reloaded();
	for (size_t i = 0; i < COUNT_OF(moments); i++) {
		check_moment(loaded, &moments[i], DEVICE, MONO);
		check_moment(loaded, &moments[i], MONO, DEVICE);
	}
	timecorr_timeline_free(loaded);
}

static void check_row(const void *row)
{
	in_child(give_just_before_a_suspend, row, 120);
	in_child(give_after_a_suspend, row, 120);
}

int main(void)
{
	return RUN_ROWS(rows, check_row);
}
