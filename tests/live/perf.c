/* The perf clock on this kernel, against the kernel's own stamps and its page. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bracket.h"
#include "comm.h"
#include "test.h"

#define ROUNDS 200
#define NS_PER_MS UINT64_C(1000000)

#if defined(__x86_64__) || defined(__i386__)
#define ON_X86 true
#else
#define ON_X86 false
#endif

static bool expected(const char *variable, const char *seen)
{
	const char *wanted = getenv(variable);

	return !wanted || strcmp(wanted, seen) == 0;
}

CHILD_TEST(perf_works_or_fails_cleanly)
{
	struct timecorr_tsc_conv conv = { .reserved = 7 };
	uint64_t ns = 7, ticks = timecorr_ticks();
	int result = timecorr_init(TIMECORR_INIT_PERF);

	CHECK(expected("EXPECT_PERF", result == 0 ? "yes" : "no"), "init gave %d", result);
	assert_int_equal(timecorr_perf_clock(&ns), result);
#ifdef WITH_TIMELINE
	assert_int_equal(timecorr_sync(&(enum timecorr_clock){ TIMECORR_PERF }, &ns, 1), result);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
#endif
	assert_true(timecorr_now(TIMECORR_MONOTONIC) > 0 && ticks > 0);
	if (result == 0) {
		assert_true(timecorr_now(TIMECORR_PERF) > 7);
		return;
	}
	assert_int_equal(timecorr_tsc_conv_read(&conv, NULL), result);
#ifdef WITH_TIMELINE
	assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks,
					  TIMECORR_PERF, &ns, NULL),
			 result);
#endif
	assert_int_equal(ns, 7);
	assert_int_equal(conv.reserved, 7);
	assert_int_equal(timecorr_now(TIMECORR_PERF), 0);
}

CHILD_TEST(the_conversion_is_the_kernels_where_it_publishes_one)
{
	struct perf_event_mmap_page *page = comm_open();
	struct timecorr_tsc_conv conv, own;
	int result = timecorr_tsc_conv_read(&conv, NULL);
	const char *seen = result ? "no" : conv.cap_user_time_short ? "short" : "yes";

	CHECK(result >= 0 && expected("EXPECT_PAGE", seen), "result %d, page: %s", result, seen);
	assert_int_equal(conv.error_ns != 0, result);
	assert_int_equal(timecorr_tsc_conv_read(&own, page),
			 page->cap_user_time_zero ? 0 : -EOPNOTSUPP);
	if (result == 0) {
		assert_memory_equal(&conv, &own, sizeof(conv));
		assert_int_equal(conv.time_zero, page->time_zero);
		assert_int_equal(conv.time_mult, page->time_mult);
	}
}

/*
 * 0, but where x86 has no stable counter. There the kernel's own perf clock stands still or leaps
 * for up to a timer tick, so that two records can carry one stamp and nothing falls between them.
 */
static uint64_t kernels_jitter_ns(const struct perf_event_mmap_page *page)
{
	struct timespec tick;

	assert_int_equal(clock_getres(CLOCK_MONOTONIC_COARSE, &tick), 0);
	if (!ON_X86 || timecorr_frequency() != 1000 * NS_PER_MS || page->cap_user_time_zero)
		return 0;
	return (uint64_t)tick.tv_nsec;
}

/* The test that perf itself has, and skips without the kernel's page. No bound is allowed for. */
CHILD_TEST(a_counter_read_falls_between_two_comm_records)
{
	struct perf_event_mmap_page *page = comm_open();
	uint64_t jitter_ns = kernels_jitter_ns(page);

	for (int round = 0; round < ROUNDS / 10; round++) {
		struct timecorr_tsc_conv conv;
		uint64_t ticks, first, second;

		assert_true(timecorr_tsc_conv_read(&conv, NULL) >= 0);
		comm_write();
		ticks = timecorr_ticks_ordered();
		comm_write();
		first = comm_take(page) - jitter_ns;
		second = comm_take(page) + jitter_ns;
		assert_in_range(timecorr_tsc_to_perf(&conv, ticks), first, second);
		assert_in_range(ticks, timecorr_perf_to_tsc(&conv, first),
				timecorr_perf_to_tsc(&conv, second));
	}
}

/* Over several renewals. The perf clock has no bound of its own, so nearly all reads must do. */
CHILD_TEST(the_perf_clock_and_conversions_agree_with_the_kernels_stamps)
{
	static uint64_t ticks[ROUNDS], first[ROUNDS], second[ROUNDS];
	struct perf_event_mmap_page *page = comm_open();
	uint64_t jitter_ns = kernels_jitter_ns(page), last = 0, ns = 0;
	int strays = 0;

	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t now;

		sleep_ns(2 * NS_PER_MS);
		comm_write();
		assert_int_equal(timecorr_perf_clock(&ns), 0);
		now = timecorr_now(TIMECORR_PERF);
		comm_write();
		ticks[i] = timecorr_ticks_ordered();
		comm_write();
		last = comm_take(page);
		first[i] = comm_take(page);
		second[i] = comm_take(page);
		strays += outside(ns, last, first[i]) > jitter_ns ||
			  outside(now, last, first[i]) > jitter_ns;
	}
	assert_in_range(strays, 0, ROUNDS / 10);
#ifdef WITH_TIMELINE
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t error_ns = 0;

		assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS,
						  ticks[i], TIMECORR_PERF, &ns, &error_ns),
				 0);
		assert_in_range(outside(ns, first[i], second[i]), 0, error_ns);
		assert_true(timecorr_convert(timecorr_timeline_self(), TIMECORR_PERF, first[i],
					     TIMECORR_TICKS, &ns, &error_ns) >= 0);
		assert_in_range(timecorr_ticks_to_ns(outside(ns, 0, ticks[i])), 0, error_ns);
	}
#else
	(void)ticks, (void)second;
#endif
}

#if defined(TIMECORR_HAVE_COUNTER) && defined(WITH_TIMELINE)

/* Returns the largest bound. The page's formula on the bare counter is the exact answer. */
static uint64_t check_against_the_page(void)
{
	struct perf_event_mmap_page *page = comm_open();
	struct timecorr_tsc_conv exact;
	uint64_t largest = 0, worst = 0;

	if (timecorr_tsc_conv_read(&exact, page) != 0)
		skip_for_want_of("page", "this kernel publishes no conversion");
	assert_true(timecorr_init(TIMECORR_INIT_PERF) >= 0);
	for (int i = 0; i < ROUNDS / 4; i++) {
		uint64_t before = timecorr_counter_read_ordered(), ticks = timecorr_ticks_ordered();
		uint64_t after = timecorr_counter_read_ordered(), ns = 0, error_ns = 0, off;

		sleep_ns(NS_PER_MS);
		assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks,
						  TIMECORR_PERF, &ns, &error_ns),
				 0);
		if (timecorr_frequency() != 1000 * NS_PER_MS)
			before = after = ticks;
		off = outside(ns, timecorr_tsc_to_perf(&exact, before),
			      timecorr_tsc_to_perf(&exact, after));
		assert_in_range(off, 0, error_ns);
		largest = error_ns > largest ? error_ns : largest;
		worst = off > worst ? off : worst;
	}
	printf("at most %" PRIu64 " ns from the page, with bounds up to %" PRIu64 "\n", worst,
	       largest);
	return largest;
}

CHILD_TEST(with_the_page_the_bound_is_the_formulas_rounding)
{
	if (timecorr_init(TIMECORR_INIT_COUNTER) != 0)
		skip_for_want_of("counter", "there is no counter for the page to convert");
	assert_in_range(check_against_the_page(), 1, 2);
}

/* On the fallback the page is of no use to the library, which has to correlate. */
CHILD_TEST(correlation_agrees_with_the_page)
{
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	assert_true(check_against_the_page() > 2);
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(perf_works_or_fails_cleanly),
		cmocka_unit_test(the_conversion_is_the_kernels_where_it_publishes_one),
		cmocka_unit_test(a_counter_read_falls_between_two_comm_records),
		cmocka_unit_test(the_perf_clock_and_conversions_agree_with_the_kernels_stamps),
#if defined(TIMECORR_HAVE_COUNTER) && defined(WITH_TIMELINE)
		cmocka_unit_test(with_the_page_the_bound_is_the_formulas_rounding),
		cmocka_unit_test(correlation_agrees_with_the_page),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
