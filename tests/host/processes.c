/* Children of every kind get right clocks, and nothing of their parent's. */
#include "host.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORKS 25
#define HANDLER_FORKS 30

static atomic_bool finished;
static bool with_perf;

/* Without malloc, whose lock a raw clone may inherit held. */
static void check_child(void)
{
	assert_int_equal(take_census().perf_mappings, 0);
	forget_reads();
	check_clocks();
	if (with_perf)
		check_perf_clock();
}

/* For much of the time one holds a perf descriptor, and the other the lock and a file. */
static void *stay_inside(void *number)
{
	struct timecorr_tsc_conv conv;
	struct timecorr_info info;

	while (!finished) {
		if (number)
			timecorr_tsc_conv_read(&conv, NULL);
		else
			timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info));
	}
	return NULL;
}

static void fork_beside_busy_threads(pid_t (*make)(void), void (*child)(void))
{
	pthread_t threads[2];

	with_perf = perf_allowed();
	for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = start_thread(stay_inside, (void *)i);
	for (int i = 0; i < FORKS; i++)
		in_child_of(make, child);
	finished = true;
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		join_thread(threads[i]);
	check_everything();
}

/* As before Linux 4.14, where the kernel cannot zero a page at fork. */
static void refuse_wiping(void)
{
	filter_call(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL);
}

CHILD_TEST(fork_while_other_threads_are_inside)
{
	fork_beside_busy_threads(fork, check_child);
}

CHILD_TEST(raw_clone_while_other_threads_are_inside)
{
	fork_beside_busy_threads(raw_clone, check_child);
}

CHILD_TEST(fork_without_the_kernels_wiping)
{
	refuse_wiping();
	fork_beside_busy_threads(fork, check_child);
}

CHILD_TEST(raw_clone_without_the_kernels_wiping)
{
	refuse_wiping();
	fork_beside_busy_threads(raw_clone, check_child);
}

static uint64_t parents_ticks, parents_ns;

static void check_inheritance(void)
{
	uint64_t ns, error;

	CHECK(steps_back() == 0, "from the parent's last reads");
	assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, parents_ticks,
					  TIMECORR_MONOTONIC, &ns, &error),
			 0);
	CHECK(ns - error <= parents_ns && error < SECOND, "the parent's stamp is lost");
}

CHILD_TEST(a_child_carries_on_its_parents_clocks_and_timeline)
{
	check_everything();
	for (int i = 0; i < FORKS; i++) {
		parents_ticks = timecorr_ticks_ordered();
		parents_ns = kernel_ns(CLOCK_MONOTONIC);
		check_clocks();
		in_child_of(i % 2 ? fork : raw_clone, check_inheritance);
	}
}

static char *parents_page;

static char *find_perf_page(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512], *page = NULL;

	CHECK(maps, "%s", strerror(errno));
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "[perf_event]"))
			page = (char *)(uintptr_t)strtoull(line, NULL, 16);
	fclose(maps);
	CHECK(page, "the library keeps no page");
	return page;
}

static void reuse_parents_address(void)
{
	volatile char *own = mmap(parents_page, 1, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	CHECK(own == parents_page, "%s", strerror(errno));
	*own = 1;
	timecorr_release();
	check_perf_clock();
	timecorr_release();
	assert_int_equal(*own, 1);
}

static void check_children_spare_reused_address(void)
{
	need_perf();
	check_perf_clock();
	parents_page = find_perf_page();
	in_child_of(fork, reuse_parents_address);
	in_child_of(raw_clone, reuse_parents_address);
	check_perf_clock();
}

CHILD_TEST(a_child_never_unmaps_where_its_parents_page_was)
{
	check_children_spare_reused_address();
}

CHILD_TEST(nor_without_the_kernels_wiping)
{
	refuse_wiping();
	check_children_spare_reused_address();
}

static volatile sig_atomic_t handler_forks, is_child, child_failed;

static void fork_and_return(int number __attribute__((unused)))
{
	int saved = errno, status = 0;
	pid_t child = raw_clone();

	if (child == 0)
		is_child = 1;
	else if (waitpid(child, &status, 0) != child || status != 0)
		child_failed = 1;
	handler_forks++;
	errno = saved;
}

/* The child resumes inside a call, without the perf pages that the call had mapped. */
CHILD_TEST(a_handler_may_fork_inside_a_perf_call)
{
	struct timecorr_tsc_conv conv;
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
	uint64_t random = test_seed();
	timer_t timer;

	need_perf();
	with_perf = true;
	check_perf_clock();
	handle_signal(SIGPROF, fork_and_return, 0);
	assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
	for (int i = 0; i < HANDLER_FORKS; i++) {
		struct itimerspec once = { .it_value.tv_nsec =
						   (long)random_between(&random, 1, MS) };

		timer_settime(timer, 0, &once, NULL);
		while (handler_forks == i)
			CHECK(timecorr_tsc_conv_read(&conv, NULL) >= 0, "in fork %d", i);
		if (is_child) {
			check_everything();
			_exit(0);
		}
		CHECK(!child_failed, "in fork %d", i);
	}
}

static int after_exec(const char *descriptors)
{
	struct census census = take_census();

	setenv("CMOCKA_TEST_ABORT", "1", 1);
	assert_int_equal(census.descriptors, strtol(descriptors, NULL, 10));
	assert_int_equal(census.perf_mappings, 0);
	check_everything();
	return 0;
}

static char descriptors_at_start[16];

static void exec_self(void)
{
	execl("/proc/self/exe", "processes", descriptors_at_start, (char *)NULL);
	CHECK(false, "exec: %s", strerror(errno));
}

CHILD_TEST(exec_inherits_no_descriptor)
{
	snprintf(descriptors_at_start, sizeof(descriptors_at_start), "%ld",
		 take_census().descriptors);
	fork_beside_busy_threads(fork, exec_self);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fork_while_other_threads_are_inside),
		cmocka_unit_test(raw_clone_while_other_threads_are_inside),
		cmocka_unit_test(fork_without_the_kernels_wiping),
		cmocka_unit_test(raw_clone_without_the_kernels_wiping),
		cmocka_unit_test(a_child_carries_on_its_parents_clocks_and_timeline),
		cmocka_unit_test(a_child_never_unmaps_where_its_parents_page_was),
		cmocka_unit_test(nor_without_the_kernels_wiping),
		cmocka_unit_test(a_handler_may_fork_inside_a_perf_call),
		cmocka_unit_test(exec_inherits_no_descriptor),
	};

	return argc == 2 ? after_exec(argv[1]) : cmocka_run_group_tests(tests, NULL, NULL);
}
