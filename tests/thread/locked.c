/* Many threads' perf pages, as an ordinary user whose locked memory is limited. */
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "comm.h"
#include "counting.h"

#define THREADS 400
#define VALID_NS 250000
#define PERF "/usr/bin/perf"
#define PERF_RECORD_BYTES_A_CPU (512 << 10)

static pthread_barrier_t barrier;

/* No other process has this user, so the allowance for perf pages is the test's alone. */
static void become_user(rlim_t limit)
{
	uid_t user = 60000 + (uid_t)getpid() % 5000;
	bool present = false;

	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit, limit }) != 0 ||
	    setresuid(user, user, user) != 0)
		skip_for_want_of("root", strerror(errno));
	prctl(PR_SET_DUMPABLE, 1);
	need_perf();
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_COUNTER, &present, NULL, 0), 0);
	if (!present)
		skip_for_want_of("counter", "ticks come from the system clock");
}

static void *read_and_wait(void *counts)
{
	for (int i = 0; i < 2; i++) {
		uint64_t before = kernel_ns(CLOCK_THREAD_CPUTIME_ID), ns = timecorr_thread_time();

		assert_in_range(ns + VALID_NS, before,
				kernel_ns(CLOCK_THREAD_CPUTIME_ID) + 2 * VALID_NS);
		if (counts)
			count_now();
		pthread_barrier_wait(&barrier);
	}
	pthread_barrier_wait(&barrier);
	return NULL;
}

static void among_threads(bool counting, void (*body)(void))
{
	pthread_t threads[THREADS];
	pthread_attr_t small;

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], &small, read_and_wait,
						counting ? threads : NULL),
				 0);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	body();
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&barrier);
}

/* It maps what a default `perf record` does, for guests that have no perf. */
static void map_a_ring_for_each_cpu(const void *unused)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1 };

	(void)unused;
	for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu > 0; cpu--) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

		CHECK(mmap(NULL, PERF_RECORD_BYTES_A_CPU + (size_t)getpagesize(), PROT_READ,
			   MAP_SHARED, fd, 0) != MAP_FAILED,
		      "%s", strerror(errno));
	}
}

static void run_perf(const void *unused)
{
	(void)unused;
	execl(PERF, "perf", "record", "--output=/dev/null", "/bin/true", (char *)NULL);
	CHECK(false, "%s", strerror(errno));
}

static void use_perf_beside_them(void)
{
	assert_int_equal(timecorr_perf_clock(&(uint64_t){ 0 }), 0);
	in_child(map_a_ring_for_each_cpu, NULL, 60);
	assert_in_range(perf_pages(), 2, 4 + 1);
}

CHILD_TEST(a_small_limit_leaves_room_for_the_perf_clock_and_a_profiler)
{
	become_user(64 << 10);
	among_threads(false, use_perf_beside_them);
}

CHILD_TEST(also_if_the_threads_count_instructions)
{
	become_user(64 << 10);
	need_counts();
	among_threads(true, use_perf_beside_them);
}

static void record_beside_them(void)
{
	in_child(run_perf, NULL, 120);
	assert_int_equal(timecorr_perf_clock(&(uint64_t){ 0 }), 0);
	in_child(run_perf, NULL, 120);
}

CHILD_TEST(and_for_perf_record_itself)
{
	if (access(PERF, X_OK) != 0)
		skip_for_want_of("perf-tool", "there is no " PERF);
	become_user(64 << 10);
	if (status_of_child(run_perf, NULL, 120) != 0)
		skip_for_want_of("perf-tool", "perf record fails here even alone");
	among_threads(false, record_beside_them);
}

static void expect_a_page_each(void)
{
	unsigned cap = (2U << 20) / (unsigned)getpagesize();

	assert_int_equal(perf_pages(), cap < THREADS ? cap : THREADS);
}

/* The second round has only what the first gave back. */
CHILD_TEST(the_usual_limit_gives_hundreds_of_threads_a_page)
{
	become_user(8 << 20);
	among_threads(false, expect_a_page_each);
	among_threads(false, expect_a_page_each);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_small_limit_leaves_room_for_the_perf_clock_and_a_profiler),
		cmocka_unit_test(also_if_the_threads_count_instructions),
		cmocka_unit_test(and_for_perf_record_itself),
		cmocka_unit_test(the_usual_limit_gives_hundreds_of_threads_a_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
