/* Counts when the host takes descriptors, stops events or has run out of something. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "counting.h"
#include "os/linux/sys.h"

#define NOBODY 65534
#define GAP_TURNS 2000000

extern __typeof__(timecorr_sys_map) __wrap_timecorr_sys_map, __real_timecorr_sys_map;
extern __typeof__(pthread_key_create) __wrap_pthread_key_create, __real_pthread_key_create;
extern __typeof__(pthread_setspecific) __wrap_pthread_setspecific, __real_pthread_setspecific;
extern __typeof__(pthread_atfork) __wrap_pthread_atfork, __real_pthread_atfork;

/* The library's allocations, its own and the C library's for it. The one that reaches 0 fails. */
static int allocations_left = -1;

/* A sanitizer's runtime uses keys too, before it is ready for instrumented code. */
#if __has_attribute(disable_sanitizer_instrumentation)
#define PLAIN __attribute__((disable_sanitizer_instrumentation))
#else
#define PLAIN
#endif

PLAIN static bool allocation_fails(void)
{
	return allocations_left >= 0 && allocations_left-- == 0;
}

int __wrap_timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd)
{
	return allocation_fails() ? -ENOMEM
				  : __real_timecorr_sys_map(address, size, protection, flags, fd);
}

PLAIN int __wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
	return allocation_fails() ? ENOMEM : __real_pthread_key_create(key, destructor);
}

PLAIN int __wrap_pthread_setspecific(pthread_key_t key, const void *value)
{
	return allocation_fails() ? ENOMEM : __real_pthread_setspecific(key, value);
}

PLAIN int __wrap_pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
	return allocation_fails() ? ENOMEM : __real_pthread_atfork(prepare, parent, child);
}

static void expect_error(int error)
{
	uint64_t count = 1, missed_ns = 2;

	errno = EDOM;
	assert_int_equal(timecorr_instructions(&count, &missed_ns), -error);
	CHECK(count == 1 && missed_ns == 2 && errno == EDOM, "an output or errno changed");
}

static void expect_cause(enum timecorr_feature feature, const char *words)
{
	char why[TIMECORR_WHY_SIZE] = "";
	bool present = true;

	assert_int_equal(timecorr_probe(feature, &present, why, sizeof(why)), 0);
	CHECK(!present && strstr(why, words), "%s", why);
}

CHILD_TEST(a_null_count_is_refused_and_opens_nothing)
{
	uint64_t missed_ns = 2;

	assert_int_equal(timecorr_instructions(NULL, &missed_ns), -EINVAL);
	assert_int_equal(perf_descriptors(NULL), 0);
	need_counts();
	expect_loops_counted();
	assert_int_equal(timecorr_instructions(NULL, &missed_ns), -EINVAL);
	assert_int_equal(missed_ns, 2);
}

/* Returns the CPU time that it took. */
static uint64_t timed_spin(void)
{
	uint64_t start_ns = kernel_ns(CLOCK_THREAD_CPUTIME_ID);

	spin(GAP_TURNS);
	return kernel_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

/* On a shared machine stolen time shrinks an outage, so only an exact guest checks its size. */
static void expect_outage(struct count before, uint64_t outage_ns)
{
	struct count after = count_now();

	CHECK(after.instructions >= before.instructions, "the count went back");
	CHECK(after.missed_ns > before.missed_ns, "a silent undercount");
	if (expected("EXPECT_EXACT"))
		assert_in_range(after.missed_ns - before.missed_ns, outage_ns - outage_ns / 20,
				outage_ns + outage_ns / 4);
}

/* Runs a loop after the loss, which only a mapped event still counts. */
static void expect_recovery(struct count before)
{
	uint64_t outage_ns = timed_spin();

	if (before.missed_ns == 0 && perf_pages() == 2)
		CHECK(count_now().instructions - before.instructions > GAP_TURNS, "an undercount");
	else
		expect_outage(before, outage_ns);
	expect_loops_counted();
}

static int library_descriptor(struct count *now)
{
	int fd = -1;

	need_counts();
	expect_loops_counted();
	perf_descriptors(&fd);
	*now = count_now();
	return fd;
}

CHILD_TEST(a_closed_descriptor_is_reopened_and_the_count_carried_on)
{
	struct count before;

	close(library_descriptor(&before));
	expect_recovery(before);
}

CHILD_TEST(the_numbers_of_the_standard_streams_stay_free)
{
	need_counts();
	close(STDIN_FILENO);
	expect_loops_counted();
	assert_int_equal(open("/", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
}

static void expect_left_alone(int hosts)
{
	struct count before;
	int fd = library_descriptor(&before);

	assert_int_equal(dup2(hosts, fd), fd);
	expect_recovery(before);
	timecorr_release();
	CHECK(fcntl(fd, F_GETFD) == 0, "the host's descriptor was closed");
}

CHILD_TEST(a_file_in_the_descriptors_place_is_neither_read_nor_closed)
{
	char text[64] = "more than the twenty-four bytes of a count";
	int ends[2];

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	assert_int_equal(write(ends[1], text, sizeof(text)), sizeof(text));
	expect_left_alone(ends[0]);
	assert_int_equal(read(ends[0], text, sizeof(text)), sizeof(text));
}

static int open_dummy(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
						       PERF_FORMAT_TOTAL_TIME_RUNNING,
					.exclude_kernel = 1 };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

CHILD_TEST(nor_is_a_perf_event_of_the_hosts)
{
	need_counts();
	expect_left_alone(open_dummy());
}

CHILD_TEST(disabled_events_are_reported_while_they_are_off)
{
	struct count before;

	library_descriptor(&before);
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
	expect_outage(before, timed_spin());
	before = count_now();
	expect_outage(before, timed_spin());
	assert_int_equal(count_now().instructions, before.instructions);
	if (expected("EXPECT_USER_READ"))
		expect_cause(TIMECORR_FEATURE_USER_PMU_READ, "has disabled");
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	expect_loops_counted();
}

CHILD_TEST(and_also_if_they_are_on_again_by_the_next_call)
{
	for (int i = 0; i < 3; i++) {
		struct count before;
		uint64_t outage_ns;

		library_descriptor(&before);
		prctl(PR_TASK_PERF_EVENTS_DISABLE);
		outage_ns = timed_spin();
		prctl(PR_TASK_PERF_EVENTS_ENABLE);
		expect_outage(before, outage_ns);
	}
}

CHILD_TEST(no_free_descriptor_is_an_error_that_passes)
{
	int lowest = dup(STDERR_FILENO);

	need_counts();
	close(lowest);
	for (rlim_t spare = 0; spare < 4; spare++) {
		rlim_t limit = set_limit(RLIMIT_NOFILE, (rlim_t)lowest + spare);
		uint64_t count;

		if (spare == 0 || timecorr_instructions(&count, NULL) < 0) {
			expect_error(EMFILE);
			expect_cause(TIMECORR_FEATURE_INSTRUCTIONS, "ulimit -n");
		}
		set_limit(RLIMIT_NOFILE, limit);
		expect_loops_counted();
		timecorr_release();
		assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
	}
}

CHILD_TEST(a_failed_reopening_keeps_the_count)
{
	struct count before;
	uint64_t outage_ns;
	rlim_t limit;

	close(library_descriptor(&before));
	prctl(PR_TASK_PERF_EVENTS_DISABLE); /* or a mapped event would go on */
	limit = set_limit(RLIMIT_NOFILE, 0);
	expect_error(EMFILE);
	outage_ns = timed_spin();
	expect_error(EMFILE);
	set_limit(RLIMIT_NOFILE, limit);
	expect_outage(before, outage_ns);
	expect_loops_counted();
}

static void fail_allocation(const void *which)
{
	uint64_t count;

	allocations_left = *(const int *)which;
	if (timecorr_instructions(&count, NULL) < 0) {
		assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
		allocations_left = 0;
		expect_error(ENOMEM);
	}
	CHECK(allocations_left < 0 || *(const int *)which > 3, "too few allocations");
	allocations_left = -1;
	expect_loops_counted();
	for (int i = 0; i < 300; i++)
		count_now();
	CHECK(perf_pages() > 0, "the mapping was not tried again");
}

/* Each thread holds its record while the next one asks, until the library needs more room. */
static void *use_up_records(void *threads)
{
	uint64_t count;
	int result;

	allocations_left = 0;
	result = timecorr_instructions(&count, NULL);
	assert_int_equal(result, -ENOMEM);
	expect_loops_counted();
	if (--*(int *)threads > 0)
		run_thread(use_up_records, threads);
	return NULL;
}

CHILD_TEST(each_allocation_may_fail)
{
	int threads = 40;

	need_counts();
	for (int which = 0; which < 7; which++)
		in_child(fail_allocation, &which, 60);
	run_thread(use_up_records, &threads);
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
}

/* Keeps the right to become root again. */
static void become_nobody(int paranoid)
{
	FILE *setting;

	if (!getenv("RUN_GUEST"))
		skip_for_want_of("guest", "this changes a sysctl");
	assert_int_equal(seteuid(0), 0);
	setting = fopen("/proc/sys/kernel/perf_event_paranoid", "we");
	CHECK(setting && fprintf(setting, "%d", paranoid) > 0 && fclose(setting) == 0, "%s",
	      strerror(errno));
	assert_int_equal(setresuid(NOBODY, NOBODY, 0), 0);
	prctl(PR_SET_DUMPABLE, 1);
}

CHILD_TEST(no_locked_memory_leaves_read)
{
	size_t page_size = (size_t)getpagesize();
	void *last = NULL, *before_last = NULL;
	unsigned held;

	become_nobody(2);
	need_counts();
	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0 }), 0);
	for (;;) {
		int fd = open_dummy();
		void *page = mmap(NULL, page_size, PROT_READ, MAP_SHARED, fd, 0);

		if (page == MAP_FAILED)
			break;
		close(fd);
		before_last = last;
		last = page;
	}
	assert_int_equal(errno, EPERM);
	CHECK(count_now().missed_ns == 0, "time was missed");
	expect_cause(TIMECORR_FEATURE_PERF_CLOCK, "perf_event_mlock_kb");
	if (expected("EXPECT_USER_READ"))
		expect_cause(TIMECORR_FEATURE_USER_PMU_READ, "perf_event_mlock_kb");
	expect_loops_counted();
	munmap(last, page_size);
	munmap(before_last, page_size);
	held = perf_pages();
	for (int i = 0; i < 300; i++)
		count_now();
	assert_int_equal(perf_pages() - held, 1 + expected("EXPECT_USER_READ"));
	expect_loops_counted();
}

/* It ends at 3, which is Debian's own level and the guests' default. */
CHILD_TEST(each_paranoid_level_as_an_unprivileged_user)
{
	for (int level = -1; level <= 2; level++) {
		become_nobody(level);
		expect_loops_counted();
		timecorr_release();
	}
	for (int level = 4; level >= 3; level--) {
		become_nobody(level);
		expect_error(EACCES);
		expect_cause(TIMECORR_FEATURE_INSTRUCTIONS, "perf_event_paranoid=2");
		expect_cause(TIMECORR_FEATURE_PERF_CLOCK, "perf_event_paranoid=2");
		CHECK(timecorr_now(TIMECORR_MONOTONIC) != 0, "the system clocks stopped");
	}
}

/* Each CPU then has an event, so that every core type is counted. */
CHILD_TEST(without_sysfs_a_count_follows_the_thread_to_each_cpu)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	cpu_set_t allowed, one;

	need_counts();
	if (cpus > 16)
		skip_for_want_of("few-cpus", "a large machine gets one event");
	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	if (unshare(CLONE_NEWNS) != 0 && unshare(CLONE_NEWNS | CLONE_NEWUSER) != 0)
		skip_for_want_of("namespaces", strerror(errno));
	if (mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
	    mount("none", "/sys", "tmpfs", 0, NULL) != 0)
		skip_for_want_of("namespaces", strerror(errno));
	count_now();
	assert_in_range(perf_descriptors(NULL), (uint64_t)cpus, 16);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
		assert_in_range(count_loop(GAP_TURNS), GAP_TURNS / 100, UINT32_MAX);
	}
	assert_int_equal(count_now().missed_ns, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_null_count_is_refused_and_opens_nothing),
		cmocka_unit_test(a_closed_descriptor_is_reopened_and_the_count_carried_on),
		cmocka_unit_test(the_numbers_of_the_standard_streams_stay_free),
		cmocka_unit_test(a_file_in_the_descriptors_place_is_neither_read_nor_closed),
		cmocka_unit_test(nor_is_a_perf_event_of_the_hosts),
		cmocka_unit_test(disabled_events_are_reported_while_they_are_off),
		cmocka_unit_test(and_also_if_they_are_on_again_by_the_next_call),
		cmocka_unit_test(no_free_descriptor_is_an_error_that_passes),
		cmocka_unit_test(a_failed_reopening_keeps_the_count),
		cmocka_unit_test(without_sysfs_a_count_follows_the_thread_to_each_cpu),
		cmocka_unit_test(each_allocation_may_fail),
		cmocka_unit_test(no_locked_memory_leaves_read),
		cmocka_unit_test(each_paranoid_level_as_an_unprivileged_user),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
