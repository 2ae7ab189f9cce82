/* What the library does on a system other than Linux, beyond what the portable suites check. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bracket.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define NS_PER_MS UINT64_C(1000000)
#define UNTOUCHED 12345
#define STAMPS 1001
/* Windows counts a thread's time in ticks of its timer. */
#define THREAD_STEP_NS (16 * NS_PER_MS)

CHILD_TEST(what_needs_perf_is_not_implemented)
{
	const enum timecorr_clock perf = TIMECORR_PERF;
	struct timecorr_tsc_conv conv = { .time_mult = UNTOUCHED };
	struct timecorr_cursor cursor;
	uint64_t value = UNTOUCHED, ticks = timecorr_ticks();

	errno = EDOM;
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), -ENOSYS);
	assert_int_equal(timecorr_perf_clock(&value), -ENOSYS);
	assert_int_equal(timecorr_instructions(&value, &value), -ENOSYS);
	assert_int_equal(timecorr_tsc_conv_read(&conv, NULL), -ENOSYS);
	assert_int_equal(timecorr_sync(&perf, &value, 1), -ENOSYS);
	assert_int_equal(timecorr_convert(LIVE, TIMECORR_TICKS, ticks, perf, &value, &value),
			 -ENOSYS);
	assert_int_equal(
		timecorr_convert_array(LIVE, perf, &ticks, 1, TIMECORR_TICKS, &value, NULL),
		-ENOSYS);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, perf), -ENOSYS);
	assert_int_equal(timecorr_now(perf), 0);
	assert_true(value == UNTOUCHED && conv.time_mult == UNTOUCHED && errno == EDOM);
	timecorr_release();
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
}

static bool probed(enum timecorr_feature feature, const char *cause)
{
	char why[2 * TIMECORR_WHY_SIZE] = "";
	bool present = false;

	assert_int_equal(timecorr_probe(feature, &present, why, sizeof(why)), 0);
	CHECK(strstr(why, cause) && strlen(why) < TIMECORR_WHY_SIZE, "%s", why);
	return present;
}

CHILD_TEST(the_probe_says_why)
{
	struct timecorr_info info;
	bool present;

	for (int feature = TIMECORR_FEATURE_PERF_CLOCK; feature <= TIMECORR_FEATURE_TRACEPOINTS;
	     feature++)
		assert_false(probed((enum timecorr_feature)feature, "only Linux"));
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_NATIVE_ABI, &present, NULL, 0), -ENOSYS);
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_EMULATOR, &present, NULL, 0), -ENOSYS);
	assert_int_equal(timecorr_timeline_info(LIVE, &info, sizeof(info)), 0);
	assert_int_equal(
		probed(TIMECORR_FEATURE_COUNTER, info.tick_source ? "hardware" : "because"),
		info.tick_source != TIMECORR_SOURCE_SYSTEM);
}

CHILD_TEST(the_probe_names_a_chosen_fallback)
{
	setenv("TIMECORR_SOURCE_OF_ANOTHER", "counter", 1);
	setenv("TIMECORR_SOURCE", "system", 1);
	assert_false(probed(TIMECORR_FEATURE_COUNTER, "TIMECORR_SOURCE=system"));
}

CHILD_TEST(the_raw_clock_is_the_monotonic_one)
{
	static const enum timecorr_clock clocks[] = { TIMECORR_MONOTONIC, TIMECORR_MONOTONIC_RAW };
	uint64_t before = kernel_ns(TIMECORR_MONOTONIC), values[2], ns = 0;

	assert_int_equal(timecorr_sync(clocks, values, 2), 0);
	assert_in_range(values[0], before, kernel_ns(TIMECORR_MONOTONIC) + 1000);
	assert_int_equal(values[0], values[1]);
	assert_int_equal(timecorr_convert(LIVE, clocks[0], values[0], clocks[1], &ns, NULL), 0);
	assert_int_equal(ns, values[0]);
}

static int by_size(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static uint64_t median(uint64_t values[STAMPS])
{
	qsort(values, STAMPS, sizeof(*values), by_size);
	return values[STAMPS / 2];
}

static uint64_t time_eight_reads(void)
{
	uint64_t start = kernel_ns(TIMECORR_MONOTONIC), end = start;

	for (int i = 0; i < 8; i++)
		end = kernel_ns(TIMECORR_MONOTONIC);
	return end - start;
}

/*
 * A tracer only stamps, and converts at the end. A bound follows from how long the reads of an
 * anchor took, so a machine on which eight of them take over a microsecond is held to that instead.
 */
CHILD_TEST(stamps_convert_within_a_microsecond_and_nothing_breaks)
{
	static const enum timecorr_clock clocks[] = { TIMECORR_MONOTONIC, TIMECORR_REALTIME };
	static struct bracket brackets[STAMPS];
	static uint64_t bounds[STAMPS], reads_ns[STAMPS];
	struct timecorr_info info;
	uint64_t limit_ns;
	bool estimated;

	timecorr_init(0);
	for (int i = 0; i < STAMPS; i++) {
		sleep_ns(2 * NS_PER_MS);
		timecorr_ticks_anchored();
		brackets[i] = take_bracket();
		reads_ns[i] = time_eight_reads();
	}
	for (size_t k = 0; k < COUNT_OF(clocks); k++) {
		for (int i = 0; i < STAMPS; i++) {
			check_bracket(LIVE, &brackets[i], &estimated);
			CHECK(!estimated, "stamp %d", i);
			timecorr_convert(LIVE, TIMECORR_TICKS, brackets[i].ticks, clocks[k],
					 &(uint64_t){ 0 }, &bounds[i]);
		}
		printf("clock %d: a median bound of %" PRIu64 " ns; eight reads take %" PRIu64 "\n",
		       clocks[k], median(bounds), median(reads_ns));
		limit_ns = median(reads_ns) > 999 ? median(reads_ns) : 999;
		assert_in_range(median(bounds), 1, limit_ns);
	}
	assert_int_equal(timecorr_timeline_info(LIVE, &info, sizeof(info)), 0);
	assert_int_equal(info.breaks, 0);
}

static void *work(void *unused)
{
	uint64_t began = kernel_ns(TIMECORR_MONOTONIC), start = timecorr_thread_time(),
		 last = start;

	while (last - start < 6 * THREAD_STEP_NS) {
		uint64_t ns = timecorr_thread_time();

		assert_in_range(ns, last,
				start + kernel_ns(TIMECORR_MONOTONIC) - began + 2 * THREAD_STEP_NS);
		last = ns;
	}
	return unused;
}

CHILD_TEST(thread_time_counts_the_callers_own_work)
{
	uint64_t before = timecorr_thread_time();
	pthread_t worker;

	assert_int_equal(pthread_create(&worker, NULL, work, NULL), 0);
	pthread_join(worker, NULL);
	assert_in_range(timecorr_thread_time(), before, before + 3 * THREAD_STEP_NS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_needs_perf_is_not_implemented),
		cmocka_unit_test(the_probe_says_why),
		cmocka_unit_test(the_probe_names_a_chosen_fallback),
		cmocka_unit_test(the_raw_clock_is_the_monotonic_one),
		cmocka_unit_test(stamps_convert_within_a_microsecond_and_nothing_breaks),
		cmocka_unit_test(thread_time_counts_the_callers_own_work),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
