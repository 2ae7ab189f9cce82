/* What the library leaves alone, and how much memory it takes. */
#include "host.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What docs/hosts.md promises. */
#define STATED_CAP (1024 * 1024)
/* Several times what the timeline holds. */
#define ANCHORS 10000

static void use_everything(void)
{
	check_everything();
	make_every_call();
	check_everything();
}

CHILD_TEST(it_starts_no_thread_and_no_process)
{
	long threads = process_status("Threads:");

	use_everything();
	assert_int_equal(process_status("Threads:"), threads);
	assert_true(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

CHILD_TEST(it_leaves_handlers_and_the_signal_mask_alone)
{
	struct sigaction before[NSIG] = { 0 }, after = { 0 };
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigaddset(&mask, SIGRTMAX);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &before[number]);
	use_everything();
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	for (int number = 1; number < NSIG; number++) {
		if (sigaction(number, NULL, &after) == 0)
			assert_true(after.sa_handler == before[number].sa_handler);
		assert_int_equal(sigismember(&mask, number) == 1,
				 number == SIGUSR1 || number == SIGRTMAX);
	}
}

CHILD_TEST(it_writes_no_output)
{
	int output = memfd_create("output", 0), real_error = dup(STDERR_FILENO);
	struct stat status;

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	make_every_call();
	fflush(NULL);
	dup2(real_error, STDERR_FILENO);
	assert_int_equal(fstat(output, &status), 0);
	assert_int_equal(status.st_size, 0);
}

CHILD_TEST(the_perf_clock_holds_one_page_and_no_descriptor_until_release)
{
	struct census before = take_census();

	need_perf();
	check_perf_clock();
	assert_int_equal(take_census().perf_mappings, 1);
	assert_int_equal(take_census().descriptors, before.descriptors);
	timecorr_release();
	check_nothing_leaked(&before);
}

CHILD_TEST(memory_stays_under_the_cap)
{
	struct census before = take_census();
	long resident_kb = process_status("RssAnon:");

	for (int i = 0; i < ANCHORS; i++)
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	check_nothing_leaked(&before);
	resident_kb = process_status("RssAnon:") - resident_kb;
	print_message("a full timeline: %ld KiB resident\n", resident_kb);
#ifndef SANITIZED
	assert_in_range(resident_kb, 1, STATED_CAP / 1024);
#endif
}

static bool early_and_late;

/* Before any constructor that the library could have, in a static link. */
__attribute__((constructor(101))) static void before_main(void)
{
	early_and_late = getenv("CALL_EARLY_AND_LATE");
	if (early_and_late)
		use_everything();
}

__attribute__((destructor(101))) static void after_main(void)
{
	if (early_and_late)
		use_everything();
}

static void run_early_and_late(void)
{
	setenv("CALL_EARLY_AND_LATE", "1", 1);
	execl("/proc/self/exe", "footprint", (char *)NULL);
	CHECK(false, "exec: %s", strerror(errno));
}

CHILD_TEST(it_works_in_constructors_and_destructors)
{
	in_child_of(fork, run_early_and_late);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_starts_no_thread_and_no_process),
		cmocka_unit_test(it_leaves_handlers_and_the_signal_mask_alone),
		cmocka_unit_test(it_writes_no_output),
		cmocka_unit_test(the_perf_clock_holds_one_page_and_no_descriptor_until_release),
		cmocka_unit_test(memory_stays_under_the_cap),
		cmocka_unit_test(it_works_in_constructors_and_destructors),
	};

	return early_and_late ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
