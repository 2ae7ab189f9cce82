/* The code that only FreeBSD compiles, on an imitation of its sysctl and issetugid. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

#include "arch/arch.h"
#include "test.h"

/* The headers of this system are in, so the name misleads only the library. */
#define __FreeBSD__ 14      /* NOLINT */
#include "os/posix/clock.c" /* NOLINT(bugprone-suspicious-include) */
#include "os/posix/trust.c" /* NOLINT(bugprone-suspicious-include) */

static const int hardware_path[] = { 1, 2000, 2001 };
static const char *timecounter = "TSC";
static unsigned lookups;
static int tainted;

int sysctlnametomib(const char *name, int *path, size_t *length)
{
	assert_string_equal(name, "kern.timecounter.hardware");
	assert_int_equal(*length, COUNT_OF(hardware_path));
	memcpy(path, hardware_path, sizeof(hardware_path));
	lookups++;
	return 0;
}

int sysctl(const int *path, unsigned length, void *old, size_t *old_size, const void *fresh,
	   size_t fresh_size)
{
	CHECK(length == COUNT_OF(hardware_path) && !fresh && fresh_size == 0, "another request");
	assert_memory_equal(path, hardware_path, sizeof(hardware_path));
	errno = ENOENT;
	if (!timecounter)
		return -1;
	*old_size = (size_t)snprintf(old, *old_size, "%s", timecounter) + 1;
	return 0;
}

int issetugid(void);

int issetugid(void)
{
	return tainted;
}

static struct timecorr_info live_info(void)
{
	struct timecorr_info info;

	errno = EDOM;
	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	assert_int_equal(errno, EDOM);
	return info;
}

static void expect_probe(bool counter, const char *words)
{
	char why[TIMECORR_WHY_SIZE] = "";
	bool present = !counter;

	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_COUNTER, &present, why, sizeof(why)), 0);
	CHECK(present == counter && strstr(why, words), "%s", why);
}

static void need_an_invariant_tsc(void)
{
	struct counter counter = timecorr_arch_describe(false);

	if (!counter.invariant || strcmp(counter.clocksource, "tsc") != 0)
		skip_for_want_of("counter", "it takes an invariant TSC");
}

static void start_on(const void *name)
{
	bool dropped = name && strncmp(name, "TSC", 3) != 0;

	need_an_invariant_tsc();
	timecounter = name;
	assert_int_equal(live_info().tick_source,
			 dropped ? TIMECORR_SOURCE_SYSTEM : TIMECORR_SOURCE_RDTSC);
	expect_probe(!dropped, dropped ? "does not use" : "one rate");
}

TEST(ticks_are_the_counter_unless_the_kernel_uses_another)
{
	static const char *const names[] = { "TSC", "TSC-low", "HPET", "ACPI-fast", "hpet0", NULL };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		in_child(start_on, names[i], 60);
}

CHILD_TEST(a_later_change_is_seen_without_another_lookup)
{
	need_an_invariant_tsc();
	assert_false(live_info().flags & TIMECORR_INFO_DISTRUSTED);
	timecounter = "HPET";
	assert_true(live_info().flags & TIMECORR_INFO_DISTRUSTED);
	expect_probe(true, "since dropped");
	assert_int_equal(lookups, 1);
}

CHILD_TEST(the_kernels_choice_does_not_vouch_for_a_varying_rate)
{
	assert_int_equal(timecorr_trust_read("tsc", false), TRUST_UNKNOWN);
	timecounter = "ARM MPCore Timecounter";
	assert_int_equal(timecorr_trust_read("arch_sys_counter", true), TRUST_UNKNOWN);
}

CHILD_TEST(boottime_is_refused)
{
	assert_int_equal(
		timecorr_sync(&(enum timecorr_clock){ TIMECORR_BOOTTIME }, &(uint64_t){ 0 }, 1),
		-TIMECORR_ENODATA);
}

CHILD_TEST(a_set_user_id_program_ignores_the_environment)
{
	setenv("TIMECORR_SOURCE", "system", 1);
	assert_non_null(timecorr_environment_read("TIMECORR_SOURCE"));
	tainted = 1;
	assert_null(timecorr_environment_read("TIMECORR_SOURCE"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ticks_are_the_counter_unless_the_kernel_uses_another),
		cmocka_unit_test(a_later_change_is_seen_without_another_lookup),
		cmocka_unit_test(the_kernels_choice_does_not_vouch_for_a_varying_rate),
		cmocka_unit_test(boottime_is_refused),
		cmocka_unit_test(a_set_user_id_program_ignores_the_environment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
