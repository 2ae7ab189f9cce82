/*
 * The probe on the running kernel. EXPECT_PROBE has one character a feature, in the order of the
 * enum: 1, 0, or ? for either.
 */
#include <errno.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "counting.h"

#define FEATURES (TIMECORR_FEATURE_EMULATOR + 1)

static char why[2 * TIMECORR_WHY_SIZE];

static bool has(enum timecorr_feature feature)
{
	bool present = false;

	errno = EDOM;
	assert_int_equal(timecorr_probe(feature, &present, why, sizeof(why)), 0);
	CHECK(errno == EDOM && strlen(why) < TIMECORR_WHY_SIZE, "errno %d: %s", errno, why);
	return present;
}

CHILD_TEST(every_feature_is_answered_and_nothing_stays_open)
{
	const char *wanted = getenv("EXPECT_PROBE");
	char answers[FEATURES + 1] = "";

	for (int i = 0; i < FEATURES; i++) {
		answers[i] = has((enum timecorr_feature)i) ? '1' : '0';
		printf("%c %s\n", answers[i], why);
	}
	for (int i = 0; wanted && i < FEATURES; i++)
		CHECK(wanted[i] == '?' || wanted[i] == answers[i], "%s, not %s", answers, wanted);
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
	/* A sync would open perf again if probing had counted as asking for that clock. */
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	assert_int_equal(perf_pages(), 0);
}

CHILD_TEST(answers_agree_with_the_calls)
{
	struct timecorr_tsc_conv conv;
	struct timecorr_info info;
	uint64_t before = 0, after = 0;
	bool counts = timecorr_instructions(&before, NULL) >= 0;

	assert_int_equal(has(TIMECORR_FEATURE_INSTRUCTIONS), counts);
	timecorr_instructions(&after, NULL);
	CHECK(!counts || after > before, "the probe restarted the count");
	assert_int_equal(has(TIMECORR_FEATURE_PERF_CLOCK), timecorr_perf_clock(&after) >= 0);
	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	assert_int_equal(has(TIMECORR_FEATURE_COUNTER), info.tick_source != TIMECORR_SOURCE_SYSTEM);
	assert_int_equal(has(TIMECORR_FEATURE_COUNTER) && has(TIMECORR_FEATURE_KERNEL_TSC_CONV),
			 timecorr_tsc_conv_read(&conv, NULL) == 0);
}

CHILD_TEST(bad_arguments_are_refused_and_a_sentence_is_cut_to_fit)
{
	const enum timecorr_feature feature = TIMECORR_FEATURE_COUNTER;
	char small[8] = "abcdefg";
	bool present = true;

	assert_int_equal(timecorr_probe((enum timecorr_feature)FEATURES, &present, small, 8),
			 -EINVAL);
	assert_int_equal(timecorr_probe((enum timecorr_feature)UINT32_MAX, &present, NULL, 0),
			 -EINVAL);
	assert_int_equal(timecorr_probe(feature, NULL, small, 8), -EINVAL);
	assert_int_equal(timecorr_probe(feature, &present, small, 0), -EINVAL);
	CHECK(present && strcmp(small, "abcdefg") == 0, "an output changed");
	assert_int_equal(timecorr_probe(feature, &present, NULL, 8), 0);
	assert_int_equal(timecorr_probe(feature, &present, small, 1), 0);
	assert_memory_equal(small, "\0bcdefg", 8);
	assert_int_equal(timecorr_probe(feature, &present, small, 6), 0);
	assert_memory_equal(small, "Ticks\0g", 8);
}

static void probe_under_a_filter(const void *error)
{
	filter_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | *(const unsigned *)error);
	for (int i = TIMECORR_FEATURE_PERF_CLOCK; i <= TIMECORR_FEATURE_USER_PMU_READ; i++)
		CHECK(!has((enum timecorr_feature)i) && strstr(why, "seccomp"), "%s", why);
	CHECK(timecorr_now(TIMECORR_MONOTONIC) != 0, "the system clocks stopped");
}

TEST(a_filter_is_named_whatever_errno_it_gives)
{
	static const unsigned errors[] = { EPERM, ENOSYS, EACCES };

	for (size_t i = 0; i < COUNT_OF(errors); i++)
		in_child(probe_under_a_filter, &errors[i], 60);
}

static void expect_tracepoints_after_mounting(const char *type, const char *path)
{
	CHECK(!has(TIMECORR_FEATURE_TRACEPOINTS), "%s", why);
	if (mount("nodev", path, type, 0, NULL) != 0)
		skip_for_want_of("tracefs", strerror(errno));
	CHECK(has(TIMECORR_FEATURE_TRACEPOINTS) && strstr(why, path), "%s", why);
	assert_int_equal(umount2(path, MNT_DETACH), 0);
}

CHILD_TEST(tracepoints_are_found_under_either_mount_point)
{
	if (!getenv("RUN_GUEST"))
		skip_for_want_of("guest", "this mounts file systems");
	expect_tracepoints_after_mounting("tracefs", "/sys/kernel/tracing");
	expect_tracepoints_after_mounting("debugfs", "/sys/kernel/debug");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_feature_is_answered_and_nothing_stays_open),
		cmocka_unit_test(answers_agree_with_the_calls),
		cmocka_unit_test(bad_arguments_are_refused_and_a_sentence_is_cut_to_fit),
		cmocka_unit_test(a_filter_is_named_whatever_errno_it_gives),
		cmocka_unit_test(tracepoints_are_found_under_either_mount_point),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
