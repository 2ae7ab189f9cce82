/* The live timeline on this kernel, against brackets of its clocks. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bracket.h"
#include "test.h"

#define STAMPS 400
#define TIGHT_NS 1000
#define NS_PER_MS UINT64_C(1000000)

/*
 * A bound follows from how long the reads of an anchor took. So does the width of a bracket, which
 * makes it a yardstick on a slow machine too. Preemption can widen a few bounds, but not most.
 */
static void check_all(const struct timecorr_timeline *timeline, const struct bracket *brackets)
{
	int tight = 0;

	for (int i = 0; i < STAMPS; i++) {
		int outer = missing_clocks();
		uint64_t width_ns = brackets[i].after[outer] - brackets[i].before[outer];
		bool estimated;

		tight += check_bracket(timeline, &brackets[i], &estimated) <=
			 TIGHT_NS + 2 * width_ns;
		CHECK(!estimated, "stamp %d", i);
	}
	CHECK(tight > STAMPS / 2, "only %d of %d bounds are tight", tight, STAMPS);
}

static void bounds_hold(const void *flags)
{
	static struct bracket brackets[STAMPS];
	struct timecorr_timeline *loaded = NULL;
	void *block = NULL;
	size_t size = 0;

	assert_int_equal(timecorr_init(*(const unsigned *)flags), 0);
	for (int i = 0; i < STAMPS; i++) {
		if (i % 4 == 0)
			sleep_ns(2 * NS_PER_MS);
		if (i % 50 == 49)
			assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		brackets[i] = take_bracket();
	}
	assert_int_equal(timecorr_timeline_save(timecorr_timeline_self(), &block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&loaded, block, size), 0);
	check_all(timecorr_timeline_self(), brackets);
	check_all(loaded, brackets);
	timecorr_timeline_free(loaded);
	free(block);
}

TEST(bounds_hold_live_and_loaded)
{
	static const unsigned flags = 0;

	in_child(bounds_hold, &flags, 300);
}

TEST(bounds_hold_on_the_fallback)
{
	static const unsigned flags = TIMECORR_INIT_SYSTEM;

	in_child(bounds_hold, &flags, 300);
}

CHILD_TEST(the_very_first_tick_is_inside_the_span)
{
	struct bracket first = take_bracket();
	bool estimated;

	sleep_ns(NS_PER_MS);
	check_bracket(timecorr_timeline_self(), &first, &estimated);
	assert_false(estimated);
}

CHILD_TEST(sync_gives_every_clock_at_one_instant)
{
	uint64_t values[SYSTEM_CLOCKS] = { 0 }, mapped = 0, error_ns = 0;
	struct bracket before = take_bracket(), after;
	size_t first = (size_t)missing_clocks();

	if (first != 0)
		assert_int_equal(timecorr_sync(system_clocks, values, SYSTEM_CLOCKS),
				 -TIMECORR_ENODATA);
	assert_int_equal(
		timecorr_sync(system_clocks + first, values + first, SYSTEM_CLOCKS - first), 0);
	after = take_bracket();
	for (size_t i = first; i < SYSTEM_CLOCKS; i++) {
		assert_in_range(values[i], before.after[i], after.before[i]);
		assert_true(timecorr_convert(timecorr_timeline_self(), system_clocks[first],
					     values[first], system_clocks[i], &mapped,
					     &error_ns) >= 0);
		assert_in_range(outside(mapped, values[i], values[i]), 0, error_ns);
	}
}

CHILD_TEST(a_program_that_only_calls_now_is_anchored)
{
	uint64_t start = timecorr_now(TIMECORR_MONOTONIC_RAW);
	struct timecorr_info info;

	for (int i = 0; i < 3; i++) {
		sleep_ns(110 * NS_PER_MS);
		timecorr_now(TIMECORR_MONOTONIC_RAW);
	}
	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	assert_true(info.anchors >= 5);
	assert_true(info.first_raw_ns <= start && info.last_raw_ns >= start + 330 * NS_PER_MS);
}

CHILD_TEST(info_names_the_boot_and_zeroes_what_it_does_not_know)
{
	struct {
		struct timecorr_info known;
		uint64_t later[2];
	} info;
	FILE *file = ON_LINUX ? fopen("/proc/sys/kernel/random/boot_id", "re") : NULL;
	char kernels[40] = "00000000-0000-0000-0000-000000000000", ours[40] = "";

	/* gVisor has no boot id, and nor have the other back ends that run here. */
	assert_true(!file || (fgets(kernels, sizeof(kernels), file) && fclose(file) == 0));
	memset(&info, 0xff, sizeof(info));
	assert_int_equal(
		timecorr_timeline_info(timecorr_timeline_self(), &info.known, sizeof(info)), 0);
	for (size_t i = 0; i < sizeof(info.known.boot_id); i++)
		(void)snprintf(ours + strlen(ours), 4,
			       i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
			       info.known.boot_id[i]);
	assert_memory_equal(ours, kernels, 36);
	assert_int_equal(info.later[0] | info.later[1], 0);
}

/* Enough values for the vector path to bypass the cache, at an address that starts askew. */
CHILD_TEST(a_large_array_matches_single_values)
{
	enum {
		COUNT = (1 << 20) + 11
	};
	uint64_t *values = malloc(COUNT * sizeof(*values)),
		 *results = malloc((COUNT + 1) * sizeof(*values));
	uint64_t first = timecorr_ticks(), last, single = 0;
	struct timecorr_timeline *loaded = NULL;
	void *block = NULL;
	size_t size = 0;

	CHECK(values && results, "no memory");
	for (int i = 0; i < 5; i++) {
		sleep_ns(NS_PER_MS);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
	last = timecorr_ticks();
	for (size_t i = 0; i < COUNT; i++)
		values[i] = first + (last - first) * i / COUNT;
	assert_int_equal(timecorr_timeline_save(timecorr_timeline_self(), &block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&loaded, block, size), 0);
	assert_int_equal(timecorr_convert_array(loaded, TIMECORR_TICKS, values, COUNT,
						TIMECORR_REALTIME, results + 1, NULL),
			 0);
	for (size_t i = 0; i < COUNT; i += 997) {
		timecorr_convert(loaded, TIMECORR_TICKS, values[i], TIMECORR_REALTIME, &single,
				 NULL);
		assert_int_equal(results[i + 1], single);
	}
	assert_int_equal(timecorr_convert_array(timecorr_timeline_self(), TIMECORR_TICKS, values,
						COUNT, TIMECORR_REALTIME, values, NULL),
			 0);
	assert_true(memcmp(values, results + 1, COUNT * sizeof(*values)) == 0);
	timecorr_timeline_free(loaded);
	free(block);
	free(values);
	free(results);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bounds_hold_live_and_loaded),
		cmocka_unit_test(bounds_hold_on_the_fallback),
		cmocka_unit_test(the_very_first_tick_is_inside_the_span),
		cmocka_unit_test(sync_gives_every_clock_at_one_instant),
		cmocka_unit_test(a_program_that_only_calls_now_is_anchored),
		cmocka_unit_test(info_names_the_boot_and_zeroes_what_it_does_not_know),
		cmocka_unit_test(a_large_array_matches_single_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
