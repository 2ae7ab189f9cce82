/* Under every time daemon and at every sync period, bounds hold; at 100 ms they are tight too. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "daemon.h"
#include "simulation.h"
#include "test.h"

#define INTERVALS 200
#define STAMPS_PER_INTERVAL 5
#define STAMPS (INTERVALS * STAMPS_PER_INTERVAL)
#define NO_SYNC 0
#define TIGHT_SYNC_MS 100

static const struct pattern {
	enum steering steering;
	uint64_t period_ms;
} patterns[] = {
	{ ADJTIME, 4000 },          { ADJTIME, 1000 },        { SLEW_AND_RESTORE, 16000 },
	{ SLEW_AND_RESTORE, 2000 }, { THERE_AND_BACK, 2000 }, { THERE_AND_BACK, 4000 },
	{ FREQUENCY_NOISE, 1000 },  { FREQUENCY_NOISE, 125 }, { KERNEL_PLL, 16000 },
};
static const uint64_t syncs_ms[] = { 100,  140,  250,  500,   1000,   2000,
				     4000, 5000, 8000, 10000, NO_SYNC };

struct run {
	struct daemon daemon;
	uint64_t sync_ms;
};

/* A run's process leaves these for its parent. */
static struct outcome {
	uint64_t conversions, flagged, median_ns;
} * outcome;

static uint64_t check(const struct timecorr_timeline *timeline, const struct instant *stamp,
		      int from, int to)
{
	uint64_t error_ns;

	outcome->flagged += (uint64_t)check_conversion(timeline, stamp, from, to, &error_ns);
	outcome->conversions++;
	return error_ns;
}

static void live_through(const void *argument)
{
	static struct instant stamps[STAMPS];
	static uint64_t bounds[STAMPS];
	const struct run *run = argument;
	uint64_t seed = run->daemon.seed, start_ns;
	/* Without a sync the whole run is one interval, of up to half a minute. */
	uint64_t period_ns =
		NS_PER_MS * (run->sync_ms ? run->sync_ms : random_between(&seed, 5, 150));
	struct timecorr_timeline *loaded;

	machine_boot(usual_machine(), seed);
	daemon_start(run->daemon);
	daemon_run(random_between(&seed, 0, 20 * NS_PER_S));
	assert_int_equal(timecorr_init(0), 0);
	start_ns = machine_now().value[RAW];
	for (size_t i = 0; i < STAMPS; i++) {
		uint64_t part_ns = period_ns / STAMPS_PER_INTERVAL;

		daemon_run_until(start_ns + i * part_ns + random_between(&seed, 0, part_ns));
		stamps[i] = machine_now();
		if (run->sync_ms == NO_SYNC || (i + 1) % STAMPS_PER_INTERVAL != 0)
			continue;
		daemon_run_until(start_ns + (i + 1) * part_ns);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		/* Faint noise on an uncorrected clock takes a few intervals to show as steering. */
		if (run->daemon.steering == FREQUENCY_NOISE && run->daemon.base_ppb == 0 &&
		    i < 8 * (size_t)STAMPS_PER_INTERVAL)
			continue;
		/* The newest interval has no later span yet. */
		check(timecorr_timeline_self(), &stamps[i - 2], TICKS, REAL);
	}
	loaded = reloaded();
	for (size_t i = 0; i < STAMPS; i++) {
		bounds[i] = check(loaded, &stamps[i], TICKS, MONO);
		check(loaded, &stamps[i], REAL, i % 2 ? RAW : TICKS);
	}
	outcome->median_ns = median_of(bounds, STAMPS);
	timecorr_timeline_free(loaded);
}

static void run_once(struct run run)
{
	if (!outcome)
		outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(outcome, MAP_FAILED);
	*outcome = (struct outcome){ 0 };
	in_child(live_through, &run, 300);
}

TEST(bounds_hold_under_every_daemon_and_are_tight_at_100_ms)
{
	const char *asked = getenv("TEST_CONVERSIONS");
	uint64_t wanted = asked ? strtoull(asked, NULL, 0) : CONVERSIONS;
	uint64_t seed = test_seed(), conversions = 0, loosest_ns = 0;

	for (size_t i = 0; conversions < wanted; i++) {
		const struct pattern *pattern = &patterns[i % COUNT_OF(patterns)];
		struct run run = { { pattern->steering, pattern->period_ms * NS_PER_MS, 0,
				     random_next(&seed) },
				   syncs_ms[i % COUNT_OF(syncs_ms)] };

		/*
		 * The base is never 0 for slews that cancel, nor the 20 ppm that would cancel
		 * adjtime.
		 */
		if (random_next(&seed) % 2 || pattern->steering == THERE_AND_BACK)
			run.daemon.base_ppb =
				(int64_t)random_between(&seed, 2000, 15000) * (i % 2 ? 3 : -1);
		run_once(run);
		conversions += outcome->conversions;
		/* Corrections that come every few intervals widen most of them, and rightly. */
		if (run.sync_ms != TIGHT_SYNC_MS ||
		    (pattern->steering != FREQUENCY_NOISE && pattern->period_ms < 4000))
			continue;
		assert_int_equal(outcome->flagged, 0);
		CHECK(outcome->median_ns <= NS_PER_US, "pattern %zu: a median of %" PRIu64 " ns",
		      i % COUNT_OF(patterns), outcome->median_ns);
		loosest_ns = max_u64(loosest_ns, outcome->median_ns);
	}
	printf("%" PRIu64 " conversions held; the loosest median at 100 ms was %" PRIu64 " ns\n",
	       conversions, loosest_ns);
}

/* Only the anchors of first use, which are out of step, show that anything steers this clock. */
CHILD_TEST(slews_that_cancel_between_every_two_syncs_are_covered_for_good)
{
	uint64_t seed = test_seed(), start_ns, error_ns;

	machine_boot(usual_machine(), seed);
	start_ns = machine_now().value[RAW];
	daemon_start((struct daemon){ THERE_AND_BACK, 2 * NS_PER_S, 0, seed });
	daemon_run(300 * NS_PER_MS);
	assert_int_equal(timecorr_init(0), 0);
	for (uint64_t i = 1; i < 1000; i++) {
		struct instant stamp;

		daemon_run(random_between(&seed, 0, 1500 * NS_PER_MS));
		stamp = machine_now();
		daemon_run_until(start_ns + i * 2 * NS_PER_S);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		assert_int_equal(
			check_conversion(timecorr_timeline_self(), &stamp, TICKS, MONO, &error_ns),
			0);
	}
}

/* The slews cancel, so the anchors at the program's two ends show no gain. */
CHILD_TEST(slews_of_500_ppm_are_covered_with_no_anchor_between)
{
	struct instant middle;
	uint64_t error_ns;

	machine_boot(usual_machine(), test_seed());
	assert_int_equal(timecorr_init(0), 0);
	machine_slew(500000);
	machine_run(4 * NS_PER_S);
	middle = machine_now();
	machine_slew(-500000);
	machine_run(4 * NS_PER_S);
	machine_slew(0);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		assert_int_equal(
			check_conversion(timecorr_timeline_self(), &middle, TICKS, MONO, &error_ns),
			0);
		assert_in_range(error_ns, 2000 * NS_PER_US, 2001 * NS_PER_US);
		machine_run(60 * NS_PER_S);
	}
}

/* This prints the table of docs/accuracy.md. */
TEST(bounds_follow_the_sync_period_and_a_quiet_machine_pays_nothing)
{
	static const uint64_t periods_ms[] = { 100, 1000, 4000, 9000 };

	for (size_t i = 0; i < COUNT_OF(periods_ms); i++) {
		uint64_t period_ns = periods_ms[i] * NS_PER_MS, quiet_ns;

		run_once((struct run){ { UNSTEERED, NS_PER_S, 0, test_seed() }, periods_ms[i] });
		quiet_ns = outcome->median_ns;
		assert_int_equal(outcome->flagged, 0);
		assert_in_range(quiet_ns, 1, 150 + period_ns / 4000000);
		run_once((struct run){ { FREQUENCY_NOISE, NS_PER_S, 10000, test_seed() },
				       periods_ms[i] });
		assert_int_equal(outcome->flagged, 0);
		assert_in_range(outcome->median_ns, quiet_ns, period_ns / 10000);
		printf("a sync every %" PRIu64 " ms: %" PRIu64 " ns quiet, %" PRIu64 " steered\n",
		       periods_ms[i], quiet_ns, outcome->median_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bounds_hold_under_every_daemon_and_are_tight_at_100_ms),
		cmocka_unit_test(slews_that_cancel_between_every_two_syncs_are_covered_for_good),
		cmocka_unit_test(slews_of_500_ppm_are_covered_with_no_anchor_between),
		cmocka_unit_test(bounds_follow_the_sync_period_and_a_quiet_machine_pays_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
