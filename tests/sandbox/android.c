/*
 * An Android app. A real seccomp filter traps every call that is not listed here, and all those
 * listed are ones that bionic allows an app. SELinux is imitated in the C library's syscall(),
 * through which the library opens every file and event.
 */
#include "sandbox.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "properties.h"

/* clang-format off */
static const struct rule app_rules[] = {
	ALLOW(openat), ALLOW(getdents64), ALLOW(ioctl), ALLOW(prctl), ALLOW(madvise), ALLOW(futex),
	ALLOW(clock_gettime), ALLOW(clock_getres), ALLOW(perf_event_open), ALLOW(setitimer),
	ALLOW(sched_getaffinity), ALLOW(sched_setaffinity), ALLOW(getcpu), ALLOW(getrusage),
	ALLOW(prlimit64), ALLOW(sched_getscheduler),
#ifdef SYS_mmap2
	ALLOW(fcntl64), ALLOW(clock_gettime64), ALLOW(clock_getres_time64), ALLOW(futex_time64),
#else
	ALLOW(fcntl),
#endif
#ifdef SYS_alarm
	ALLOW(alarm), /* for the tests' own time limit */
#endif
#ifdef __x86_64__
	ALLOW(arch_prctl),
#endif
};
/* clang-format on */

/* Android writes a line to its log for each of these. */
static atomic_uint denied_files, denied_events;
static _Atomic(const char *) last_denied_file;
static bool may_use_perf;

long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

static bool is_denied(long number, const long *arguments)
{
	const struct perf_event_attr *attr = (const void *)arguments[0];
	const char *path = (const char *)arguments[1];

	if (number == SYS_openat && strncmp(path, "/sys/", 5) == 0) {
		last_denied_file = path;
		denied_files++;
		return true;
	}
	/* The kernel checks the arguments before it asks SELinux. */
	if (number != SYS_perf_event_open || !attr || may_use_perf)
		return false;
	CHECK(attr->exclude_guest, "Apple's PMU would refuse this event");
	denied_events++;
	return true;
}

long __wrap_syscall(long number, ...)
{
	long a[6];
	va_list list;

	va_start(list, number);
	for (size_t i = 0; i < COUNT_OF(a); i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if (!is_denied(number, a))
		return __real_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	errno = EACCES;
	return -1;
}

static void become_app(void)
{
	properties.fingerprint = "google/sdk_gphone_x86/generic_x86:7.1.1/NYC/1:user/release-keys";
	enter_sandbox(app_rules, COUNT_OF(app_rules));
}

CHILD_TEST(the_clocks_and_the_timeline_work)
{
	become_app();
	use_clocks();
	check_clocks();
	make_every_call();
	in_child_of(fork, use_clocks);
}

static void start_with(const void *flags)
{
	int result;

	become_app();
	result = timecorr_init(*(const unsigned *)flags);
	/* 32-bit Arm has no counter to force. */
	assert_true(result == 0 || result == -ENODEV);
	use_clocks();
}

TEST(either_tick_source_may_be_chosen)
{
	in_child(start_with, &(unsigned){ TIMECORR_INIT_SYSTEM }, HANG_SECONDS);
	in_child(start_with, &(unsigned){ TIMECORR_INIT_COUNTER }, HANG_SECONDS);
}

/* The counter is forced, because only then does the library keep asking about the clocksource. */
CHILD_TEST(what_is_denied_is_not_asked_for_again_and_again)
{
	unsigned files, events;

	become_app();
	timecorr_init(TIMECORR_INIT_COUNTER);
	use_clocks();
	timecorr_instructions(&(uint64_t){ 0 }, NULL);
	timecorr_thread_time();
	files = denied_files;
	events = denied_events;
	assert_true(files > 0 && events > 0);
	for (int i = 0; i < 25; i++) {
		trace_for(100 * MS);
		timecorr_thread_time();
	}
	CHECK(denied_events - events <= 1, "%u more tries of perf", denied_events - events);
	use_clocks();
	timecorr_instructions(&(uint64_t){ 0 }, NULL);
	CHECK(denied_files == files, "%u more tries, the last of %s", denied_files - files,
	      last_denied_file);
}

CHILD_TEST(perf_fails_cleanly_and_thread_time_goes_on)
{
	uint64_t before = kernel_ns(CLOCK_THREAD_CPUTIME_ID), ns;

	become_app();
	check_perf_fails(EACCES, "adb shell");
	check_counting_fails(EACCES, "adb shell");
	ns = timecorr_thread_time();
	assert_in_range(ns, before, kernel_ns(CLOCK_THREAD_CPUTIME_ID));
}

CHILD_TEST(the_probe_speaks_to_an_android_developer)
{
	char why[TIMECORR_WHY_SIZE];
	bool present = false;

	become_app();
	for (int feature = 0; feature <= TIMECORR_FEATURE_EMULATOR; feature++)
		if (timecorr_probe((enum timecorr_feature)feature, &present, why, sizeof(why)) == 0)
			CHECK(suits_android(why), "%s", why);
	CHECK(present && strstr(why, "Android emulator"), "%s", why);
}

/* Before Android 11, a device that is set up for profiling lets an app open perf events. */
CHILD_TEST(the_perf_clock_works_where_it_is_allowed)
{
	may_use_perf = true;
	need_perf();
	become_app();
	check_perf_clock();
	make_every_call();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_clocks_and_the_timeline_work),
		cmocka_unit_test(either_tick_source_may_be_chosen),
		cmocka_unit_test(what_is_denied_is_not_asked_for_again_and_again),
		cmocka_unit_test(perf_fails_cleanly_and_thread_time_goes_on),
		cmocka_unit_test(the_probe_speaks_to_an_android_developer),
		cmocka_unit_test(the_perf_clock_works_where_it_is_allowed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
