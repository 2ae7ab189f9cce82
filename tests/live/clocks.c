/* Ticks and the system clocks on this kernel. EXPECT_ variables say what a guest must show. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bignum.h"
#include "bracket.h"
#include "test.h"

#define NS_PER_S UINT64_C(1000000000)

#ifdef WITH_TIMELINE

static struct timecorr_info info(void)
{
	struct timecorr_info read;

	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &read, sizeof(read)), 0);
	return read;
}

static void expect_word(const char *variable, const char *seen)
{
	const char *expected = getenv(variable);

	CHECK(!expected || strcmp(expected, seen) == 0, "%s is %s, but saw %s", variable, expected,
	      seen);
}

CHILD_TEST(the_source_is_the_expected_one)
{
	static const char *const origins[] = { "system",     "measured", "cpuid",
					       "hypervisor", "cntfrq",   "timebase" };
	const char *expected_hz = getenv("EXPECT_HZ");
	struct timecorr_info seen = info();
	uint64_t hz = expected_hz ? strtoull(expected_hz, NULL, 10) : seen.frequency_hz;

	assert_in_range(seen.frequency_origin, 0, COUNT_OF(origins) - 1);
	printf("%" PRIu64 " Hz (%s, within %" PRIu64 " ppb), resolution %" PRIu64 " ns\n",
	       seen.frequency_hz, origins[seen.frequency_origin], seen.frequency_error_ppb,
	       seen.resolution_ns);
	expect_word("EXPECT_SOURCE", seen.tick_source ? "counter" : "system");
	expect_word("EXPECT_ORIGIN", origins[seen.frequency_origin]);
	/* A measured rate is for the next case to judge; here it need only be the right one. */
	assert_in_range(outside(timecorr_frequency(), hz, hz), 0,
			seen.frequency_origin == TIMECORR_ORIGIN_MEASURED ? hz / 100 : 0);
	assert_int_equal(seen.frequency_hz, timecorr_frequency());
	assert_int_equal(seen.clock_count, 6 - missing_clocks());
	assert_int_equal(seen.flags, 0);
}

/* The stated error is statistical, at about four standard errors, so a few runs may pass it. */
static void count_if_the_rate_is_wrong(const void *unused)
{
	uint64_t error_ppb = info().frequency_error_ppb, before[2], ticks[2], after[2], ns;

	(void)unused;
	for (int i = 0; i < 2; i++) {
		sleep_ns(i ? NS_PER_S / 20 : 0);
		before[i] = kernel_ns(TIMECORR_MONOTONIC_RAW);
		ticks[i] = timecorr_ticks_ordered();
		after[i] = kernel_ns(TIMECORR_MONOTONIC_RAW);
	}
	ns = timecorr_ticks_to_ns(ticks[1] - ticks[0]);
	_Exit(outside(ns, before[1] - after[0], after[1] - before[0]) >
	      ns * error_ppb / NS_PER_S + 2 * info().resolution_ns);
}

TEST(durations_are_true_nanoseconds)
{
	int wrong = 0;

	for (int run = 0; run < 9; run++)
		wrong += status_of_child(count_if_the_rate_is_wrong, NULL, 300) != 0;
	assert_in_range(wrong, 0, 4);
}

CHILD_TEST(both_now_calls_anchor_for_ticks)
{
	for (int i = 0; i < 4; i++) {
		uint64_t anchors = info().anchors, before, ticks;

		sleep_ns(110000000);
		before = timecorr_ticks_ordered();
		ticks = i % 2 ? timecorr_now_ordered(TIMECORR_TICKS) : timecorr_now(TIMECORR_TICKS);
		assert_in_range(ticks, before, timecorr_ticks_ordered());
		assert_int_equal(info().anchors, anchors + 1);
	}
}

#endif

static bool ticks_are_the_counter(void)
{
#ifdef WITH_TIMELINE
	return info().tick_source != TIMECORR_SOURCE_SYSTEM;
#else
	return timecorr_init(TIMECORR_INIT_COUNTER) == 0;
#endif
}

CHILD_TEST(ticks_are_the_bare_counter)
{
	if (!ticks_are_the_counter())
		skip_for_want_of("counter", "ticks fall back to the raw clock here");
#ifdef TIMECORR_HAVE_COUNTER
	for (int i = 0; i < 1000; i++) {
		uint64_t before = timecorr_counter_read_ordered();
		uint64_t reads[] = { timecorr_ticks(), timecorr_ticks_ordered(),
				     timecorr_now(TIMECORR_TICKS) };
		uint64_t after = timecorr_counter_read_ordered();

		for (size_t k = 0; k < COUNT_OF(reads); k++)
			assert_in_range(reads[k], before, after);
	}
#else
	fail_msg("a counter on an architecture without one");
#endif
}

CHILD_TEST(ticks_to_ns_is_exact_or_saturated)
{
	uint64_t seed = test_seed(), hz = timecorr_frequency();

	for (int bit = 0; bit <= 64; bit++) {
		for (uint64_t near = 0; near < 50; near++) {
			uint64_t edge = (bit < 64 ? UINT64_C(1) << bit : 0) + near - 25;
			uint64_t whole = (random_next(&seed) >> bit % 64) / hz * hz;
			const uint64_t ticks[] = { edge, whole, whole - 1,
						   exact_muldiv(UINT64_MAX, hz, NS_PER_S) + near -
							   25 };

			for (size_t i = 0; i < COUNT_OF(ticks); i++)
				assert_int_equal(timecorr_ticks_to_ns(ticks[i]),
						 exact_muldiv(ticks[i], NS_PER_S, hz));
		}
	}
}

/*
 * A segment is as good as its anchor, whose raw time lies anywhere in a nest of four reads. So most
 * values must be within such a nest's width of the kernel's, whatever a read costs here.
 */
CHILD_TEST(now_follows_each_clock_and_never_goes_back)
{
#ifdef WITH_TIMELINE
	uint64_t resolution_ns = info().resolution_ns;
#else
	uint64_t resolution_ns = 0;
#endif

	for (int i = 0; i < SYSTEM_CLOCKS; i++) {
		enum timecorr_clock clock = system_clocks[i];
		uint64_t last = 0, reads = 0, strays = 0, start, after;

		if (!has_clock(clock)) {
			assert_int_equal(timecorr_now(clock), 0);
			continue;
		}
		start = kernel_ns((int)clock);
		do {
			struct bracket nest = take_bracket();
			uint64_t width = nest.after[BRACKET_RAW] - nest.before[BRACKET_RAW];
			uint64_t before = kernel_ns((int)clock), now = timecorr_now(clock);

			after = kernel_ns((int)clock);
			CHECK(now >= last, "clock %d went back by %" PRIu64, clock, last - now);
			strays += outside(now, before, after) > width + resolution_ns;
			last = now;
		} while (++reads < 5000 || after - start < NS_PER_S / 20);
		CHECK(strays <= reads / 10, "clock %d: %" PRIu64 " of %" PRIu64 " reads strayed",
		      clock, strays, reads);
	}
}

CHILD_TEST(unknown_clocks_are_zero)
{
	static const int clocks[] = { 10, 12, 63, 66, 96, INT32_MAX };

	assert_true(timecorr_now(TIMECORR_MONOTONIC) > 0);
	for (size_t i = 0; i < COUNT_OF(clocks); i++)
		assert_int_equal(timecorr_now((enum timecorr_clock)clocks[i]), 0);
}

/* These are Linux's numbers for the process's and the thread's CPU time, and the coarse clocks. */
CHILD_TEST(only_linux_is_asked_for_its_other_clocks)
{
	static const int clocks[] = { 2, 3, 5, 6 };

	for (size_t i = 0; i < 2 * COUNT_OF(clocks); i++) {
		enum timecorr_clock clock = (enum timecorr_clock)clocks[i / 2];
		uint64_t before = 0, after = 0, ns;

		if (ON_LINUX)
			read_kernel_clock((int)clock, &before);
		ns = i % 2 ? timecorr_now_ordered(clock) : timecorr_now(clock);
		if (ON_LINUX)
			read_kernel_clock((int)clock, &after);
		assert_in_range(ns, before, after);
	}
}

static void check_fallback(void)
{
	uint64_t before = kernel_ns(TIMECORR_MONOTONIC_RAW), ticks = timecorr_ticks();

	assert_in_range(ticks, before, kernel_ns(TIMECORR_MONOTONIC_RAW));
	assert_int_equal(timecorr_frequency(), NS_PER_S);
	assert_int_equal(timecorr_ticks_to_ns(UINT64_MAX - 1), UINT64_MAX - 1);
	assert_false(ticks_are_the_counter());
}

CHILD_TEST(the_fallback_can_be_asked_for)
{
	int refusal;

	setenv("TIMECORR_SOURCE", "counter", 1);
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	refusal = timecorr_init(TIMECORR_INIT_COUNTER);
	assert_true(refusal == -EBUSY || refusal == -ENODEV);
	check_fallback();
}

CHILD_TEST(the_environment_can_ask_for_the_fallback)
{
	setenv("TIMECORR_SOURCE", "system", 1);
	check_fallback();
}

CHILD_TEST(an_environment_that_cannot_be_followed_is_no_error)
{
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	setenv("TIMECORR_SOURCE", "counter", 1);
	assert_int_equal(timecorr_init(0), 0);
}

CHILD_TEST(the_source_is_chosen_once)
{
	int result = timecorr_init(TIMECORR_INIT_COUNTER);

	if (result == -ENODEV)
		skip_for_want_of("counter", "there is no counter to insist on");
	assert_int_equal(result, 0);
	assert_true(ticks_are_the_counter());
	assert_int_equal(timecorr_init(0), 0);
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), -EBUSY);
}

TEST(bad_flags_are_refused_and_the_version_is_the_builds)
{
	assert_int_equal(timecorr_init(0x8), -EINVAL);
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM | TIMECORR_INIT_COUNTER), -EINVAL);
	assert_string_equal(timecorr_version(), PROJECT_VERSION);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef WITH_TIMELINE
		cmocka_unit_test(the_source_is_the_expected_one),
		cmocka_unit_test(durations_are_true_nanoseconds),
		cmocka_unit_test(both_now_calls_anchor_for_ticks),
#endif
		cmocka_unit_test(ticks_are_the_bare_counter),
		cmocka_unit_test(ticks_to_ns_is_exact_or_saturated),
		cmocka_unit_test(now_follows_each_clock_and_never_goes_back),
		cmocka_unit_test(unknown_clocks_are_zero),
		cmocka_unit_test(only_linux_is_asked_for_its_other_clocks),
		cmocka_unit_test(the_fallback_can_be_asked_for),
		cmocka_unit_test(the_environment_can_ask_for_the_fallback),
		cmocka_unit_test(an_environment_that_cannot_be_followed_is_no_error),
		cmocka_unit_test(the_source_is_chosen_once),
		cmocka_unit_test(bad_flags_are_refused_and_the_version_is_the_builds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
