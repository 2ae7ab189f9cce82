/* Counts among a host's threads, children and signals. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counting.h"

/* More than the library's first block of records. */
#define CROWD 70
#define BATCH 20
#define SIGNALS 600

static pthread_barrier_t barrier;

static void expect_nothing_open(void)
{
	assert_int_equal(perf_descriptors(NULL), 0);
	assert_int_equal(perf_pages(), 0);
}

static void *count_once(void *unused)
{
	count_now();
	return unused;
}

static void start_threads(pthread_t *threads, int count, void *(*body)(void *unused))
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 20);
	for (int i = 0; i < count; i++)
		assert_int_equal(pthread_create(&threads[i], &small, body, NULL), 0);
	pthread_attr_destroy(&small);
}

static void run_batch(void)
{
	pthread_t threads[BATCH];

	start_threads(threads, BATCH, count_once);
	for (int i = 0; i < BATCH; i++)
		pthread_join(threads[i], NULL);
}

CHILD_TEST(ten_thousand_short_threads_leave_nothing)
{
	unsigned long pages;

	need_counts();
	run_batch();
	pages = address_space_pages();
	for (int i = 0; i < 10000; i += BATCH)
		run_batch();
	expect_nothing_open();
#ifdef SANITIZED
	(void)pages; /* a sanitizer keeps a record of every thread */
#else
	assert_int_equal(address_space_pages(), pages);
#endif
}

static void *count_and_wait(void *unused)
{
	pthread_barrier_wait(&barrier);
	count_now();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	expect_loops_counted();
	return unused;
}

/* Runs `body` while a crowd of threads, whose first calls raced, hold counters. */
static void among_a_crowd(void (*body)(void))
{
	pthread_t threads[CROWD];

	need_counts();
	pthread_barrier_init(&barrier, NULL, CROWD + 1);
	start_threads(threads, CROWD, count_and_wait);
	pthread_barrier_wait(&barrier);
	expect_loops_counted();
	pthread_barrier_wait(&barrier);
	CHECK(perf_descriptors(NULL) > CROWD, "threads share a counter");
	body();
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
	expect_loops_counted();
	timecorr_release();
	expect_nothing_open();
}

static void *parent_pages[3 * CROWD];

static void note_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	size_t found = 0;

	CHECK(maps, "%s", strerror(errno));
	for (char line[512]; fgets(line, sizeof(line), maps);)
		if (strstr(line, "[perf_event]") && found < COUNT_OF(parent_pages) - 1)
			parent_pages[found++] = (void *)strtoul(line, NULL, 16);
	fclose(maps);
	CHECK(found > 0, "no page to test with");
}

/* Puts a page that faults where each of the parent's was, and checks that it stays. */
static void count_in_child(void)
{
	for (void **page = parent_pages; *page; page++)
		CHECK(mmap(*page, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
			      *page,
		      "%s", strerror(errno));
	expect_loops_counted();
	CHECK(perf_descriptors(NULL) < CROWD / 2, "the parent's descriptors are still open");
	timecorr_release();
	expect_nothing_open();
	for (void **page = parent_pages; *page; page++)
		CHECK(mprotect(*page, 1, PROT_READ) == 0, "a page of the child's was unmapped");
}

static void expect_success(pid_t child)
{
	int status = -1;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void fork_and_count(void)
{
	pid_t child;

	note_pages();
	child = fork();
	if (child == 0) {
		assert_int_equal(perf_descriptors(NULL), 0);
		count_in_child();
		_exit(0);
	}
	expect_success(child);
}

static void clone_and_count(void)
{
	pid_t child;

	note_pages();
	child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (child == 0) {
		count_in_child();
		_exit(0);
	}
	expect_success(child);
}

/* By a raw clone, so that no fork handler closes anything first. */
static void clone_and_exec(void)
{
	pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (child == 0) {
		execl("/proc/self/exe", "threads", "after-exec", (char *)NULL);
		_exit(1);
	}
	expect_success(child);
}

CHILD_TEST(a_forked_child_has_its_own_count_and_none_of_the_parents)
{
	among_a_crowd(fork_and_count);
}

CHILD_TEST(so_has_the_child_of_a_raw_clone)
{
	among_a_crowd(clone_and_count);
}

CHILD_TEST(exec_inherits_nothing)
{
	among_a_crowd(clone_and_exec);
}

static void *count_with_cancellation_pending(void *reached)
{
	pthread_cancel(pthread_self());
	count_now();
	timecorr_release();
	count_now();
	count_now();
	*(bool *)reached = true;
	pthread_testcancel();
	abort();
}

CHILD_TEST(a_call_is_no_cancellation_point_and_a_cancelled_thread_leaks_nothing)
{
	bool reached = false;

	need_counts();
	run_thread(count_with_cancellation_pending, &reached);
	CHECK(reached, "cancelled inside the library");
	expect_nothing_open();
}

static struct count by_handler;
static atomic_uint handled;

static void expect_order(struct count earlier, struct count later)
{
	CHECK(earlier.instructions <= later.instructions && earlier.missed_ns <= later.missed_ns,
	      "%" PRIu64 " (%" PRIu64 " ns) after %" PRIu64 " (%" PRIu64 " ns)", later.instructions,
	      later.missed_ns, earlier.instructions, earlier.missed_ns);
}

/* One shot at a time, so that a slow handler cannot starve the code that it interrupts. */
static void set_alarm(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50 + (int)(handled % 100) },
		  NULL);
}

static void count_in_handler(int signal)
{
	struct count now = count_now();

	(void)signal;
	expect_order(by_handler, now);
	by_handler = now;
	if (++handled < SIGNALS)
		set_alarm();
}

/* The handler lands in reads, in repairs of what the host did, and in malloc. */
CHILD_TEST(a_handler_counts_whatever_it_interrupts)
{
	struct count last;
	int fd = -1;

	need_counts();
	last = count_now();
	perf_descriptors(&fd);
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = count_in_handler, .sa_flags = SA_RESTART },
		  NULL);
	set_alarm();
	for (unsigned i = 0; handled < SIGNALS; i++) {
		struct count now = count_now();
		void *volatile block = malloc(1 + i % 5000);

		free(block);
		expect_order(last, now);
		last = now;
		if (handled > SIGNALS / 3 && i % 61 < 2)
			prctl(i % 61 ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
		if (handled > SIGNALS / 3 * 2 && i % 37 == 0)
			close(fd);
	}
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
	expect_loops_counted();
	timecorr_release();
	expect_nothing_open();
}

static void *count_for_ever(void *unused)
{
	uint64_t count;

	count_now();
	pthread_barrier_wait(&barrier);
	for (;;)
		timecorr_instructions(&count, NULL);
	return unused;
}

/* Runs after the library's destructor, which gives the other thread time to fault. */
static ssize_t linger(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	(void)text;
	sleep_ns(20000000);
	return (ssize_t)size;
}

CHILD_TEST(the_process_may_exit_while_a_thread_counts)
{
	FILE *flushed_last = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = linger });
	pthread_t thread;

	need_counts();
	CHECK(flushed_last && fputc('.', flushed_last) == '.', "no stream");
	pthread_barrier_init(&barrier, NULL, 2);
	assert_int_equal(pthread_create(&thread, NULL, count_for_ever, NULL), 0);
	pthread_detach(thread);
	pthread_barrier_wait(&barrier);
	exit(0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_thousand_short_threads_leave_nothing),
		cmocka_unit_test(a_forked_child_has_its_own_count_and_none_of_the_parents),
		cmocka_unit_test(so_has_the_child_of_a_raw_clone),
		cmocka_unit_test(exec_inherits_nothing),
		cmocka_unit_test(
			a_call_is_no_cancellation_point_and_a_cancelled_thread_leaks_nothing),
		cmocka_unit_test(a_handler_counts_whatever_it_interrupts),
		cmocka_unit_test(the_process_may_exit_while_a_thread_counts),
	};

	if (argc > 1 && strcmp(argv[1], "after-exec") == 0)
		return perf_descriptors(NULL) != 0;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
