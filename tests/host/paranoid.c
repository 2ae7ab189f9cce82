/* The perf clock for an unprivileged user at each paranoid level. It sets the sysctl. */
#include "host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HIGHEST_USABLE_LEVEL 2
/* Debian's kernels refuse everything from 3, and Ubuntu's from 4. */
#define HIGHEST_LEVEL 4

static void set_level(int level)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "we");

	CHECK(file && fprintf(file, "%d", level) > 0 && fclose(file) == 0, "%s", strerror(errno));
}

static void run_unprivileged(const void *level)
{
	become_unprivileged();
	assert_int_equal(perf_allowed(), *(const int *)level <= HIGHEST_USABLE_LEVEL);
	if (!perf_allowed())
		check_perf_fails(EACCES, "perf_event_paranoid");
	check_everything();
	make_every_call();
}

TEST(the_perf_clock_works_or_the_level_is_blamed)
{
	for (int level = HIGHEST_LEVEL; level >= -1; level--) {
		set_level(level);
		in_child(run_unprivileged, &level, HANG_SECONDS);
	}
	set_level(HIGHEST_USABLE_LEVEL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_perf_clock_works_or_the_level_is_blamed),
	};

	if (!getenv("RUN_GUEST")) {
		fputs("this suite changes a sysctl, and runs only in a guest\n", stderr);
		return 1;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
