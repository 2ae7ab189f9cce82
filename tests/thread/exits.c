/* Calls that come after a thread's last key destructor, when nothing is left to clean up. */
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "counting.h"
#include "math/wide.h"
#include "thread/thread.h"

#define VALID_NS 250000
#define LIFE_NS 10000000
#define BATCH 20

enum hook {
	DESTRUCTOR, /* it sets its key again until the last round */
	SIGNAL,     /* the same, but a handler makes the calls */
	FREE
};

struct row {
	const char *name;
	void (*body)(const struct row *row);
	enum hook hook;
	bool calls_early; /* the thread has called before it starts to exit */
};

static const struct row *current;
static pthread_key_t host_key;
static atomic_uint late_calls;

static _Thread_local struct {
	bool counts, hooks_free;
	int rounds;
	struct count last;
} self;

static void read_own_clocks(void)
{
	uint64_t before = kernel_ns(CLOCK_THREAD_CPUTIME_ID), ns = timecorr_thread_time();
	struct count count;

	assert_in_range(ns, subtract_capped(before, VALID_NS),
			kernel_ns(CLOCK_THREAD_CPUTIME_ID) + VALID_NS);
	if (!self.counts)
		return;
	count = count_now();
	CHECK(count.instructions >= self.last.instructions &&
		      count.missed_ns >= self.last.missed_ns,
	      "%" PRIu64 " after %" PRIu64, count.instructions, self.last.instructions);
	self.last = count;
}

static void read_late(int signal __attribute__((unused)))
{
	late_calls++;
	read_own_clocks();
}

/* The C library frees a thread's own buffers after the destructors. */
#ifdef HOOKS_FREE
void __libc_free(void *block);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved. */
void free(void *block)
{
	if (self.hooks_free)
		read_late(0);
	__libc_free(block);
}
#endif

static void in_last_round(void *value)
{
	if (++self.rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(host_key, value);
	else if (current->hook == SIGNAL)
		(void)raise(SIGPROF);
	else if (current->hook == DESTRUCTOR)
		read_late(0);
	else
		self.hooks_free = true;
}

static void *end_with_a_late_call(void *counts)
{
	self.counts = counts;
	if (current->calls_early)
		read_own_clocks();
	assert_int_equal(pthread_setspecific(host_key, &self), 0);
	return NULL;
}

static void *live_long(void *id)
{
	*(pthread_t *)id = pthread_self();
	end_with_a_late_call(id);
	while (kernel_ns(CLOCK_THREAD_CPUTIME_ID) < LIFE_NS)
		spin(100000);
	return NULL;
}

static void *succeed(void *id)
{
	CHECK(pthread_equal(*(pthread_t *)id, pthread_self()), "the stack was not reused");
	read_own_clocks();
	CHECK(cached_thread(), "this thread has lost the quickest path");
	assert_int_equal(count_now().missed_ns, 0);
	expect_loops_counted();
	return NULL;
}

static void leaves_the_next_thread_its_own(const struct row *row)
{
	(void)row;
	for (int i = 0; i < 3; i++) {
		pthread_t id;

		run_thread(live_long, &id);
		run_thread(succeed, &id);
	}
	assert_in_range(late_calls, 3, UINT_MAX);
}

/* The stacks' sizes differ, so that a new thread does not always take the last one's place. */
static void run_batch(long counting)
{
	pthread_t threads[BATCH];
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	for (long i = 0; i < BATCH; i++) {
		pthread_attr_setstacksize(&attr, (size_t)(4 + i) << 16);
		assert_int_equal(pthread_create(&threads[i], &attr, end_with_a_late_call,
						i < counting ? threads : NULL),
				 0);
	}
	for (int i = 0; i < BATCH; i++)
		pthread_join(threads[i], NULL);
	pthread_attr_destroy(&attr);
}

/* A thread that has been joined is still the kernel's for a moment, and has a link here. */
static void release_and_expect_nothing_open(void)
{
	for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;)
		sleep_ns(1000000);
	timecorr_release();
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
}

static unsigned threads_to_run = 200;

/* If a thread's first call is the late one, another thread has to close what that opened. */
static void leaves_nothing(const struct row *row)
{
	unsigned long pages;

	for (int i = 0; i < 5; i++)
		run_batch(BATCH);
	release_and_expect_nothing_open();
	pages = address_space_pages();
	for (unsigned i = 0; i < threads_to_run; i += BATCH)
		run_batch(i < 1000 ? BATCH : i % 100 == 0);
	assert_in_range(late_calls, threads_to_run, UINT_MAX);
	assert_in_range(perf_descriptors(NULL), 0, row->calls_early ? 0 : BATCH);
	assert_in_range(perf_pages(), 0, row->calls_early ? 0 : 3 * BATCH);
	release_and_expect_nothing_open();
	assert_int_equal(address_space_pages(), pages);
}

static void count_in_first_round(void *unused)
{
	(void)unused;
	read_own_clocks();
	assert_int_equal(self.last.missed_ns, 0);
	expect_loops_counted();
}

static void counts_on_in_a_destructor(const struct row *row)
{
	pthread_t id;

	(void)row;
	assert_int_equal(pthread_key_create(&host_key, count_in_first_round), 0);
	run_thread(live_long, &id);
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
}

static const struct row rows[] = {
	{ "an ordinary destructor", counts_on_in_a_destructor, DESTRUCTOR, true },
	{ "a last call from a destructor", leaves_the_next_thread_its_own, DESTRUCTOR, true },
	{ "a first call from a destructor", leaves_the_next_thread_its_own, DESTRUCTOR, false },
	{ "a last call from a handler", leaves_the_next_thread_its_own, SIGNAL, true },
	{ "many last calls from destructors", leaves_nothing, DESTRUCTOR, true },
	{ "many first calls from destructors", leaves_nothing, DESTRUCTOR, false },
#ifdef HOOKS_FREE
	{ "a last call from free", leaves_the_next_thread_its_own, FREE, true },
	{ "a first call from free", leaves_the_next_thread_its_own, FREE, false },
	{ "many last calls from free", leaves_nothing, FREE, true },
	{ "many first calls from free", leaves_nothing, FREE, false },
#endif
};

/* The host's key is younger than the library's, so its destructor comes later in each round. */
static void run_row(const void *row)
{
	current = row;
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, 1); /* or the address space grows as threads happen to meet */
#endif
	need_counts();
	timecorr_thread_time();
	timecorr_release();
	assert_int_equal(pthread_key_create(&host_key, in_last_round), 0);
	sigaction(SIGPROF, &(struct sigaction){ .sa_handler = read_late }, NULL);
	current->body(row);
}

/* An argument is a number of threads for the last row, which then runs alone. */
int main(int argc, char **argv)
{
	if (argc > 1) {
		threads_to_run = (unsigned)strtoul(argv[1], NULL, 10);
		return run_rows(rows + COUNT_OF(rows) - 1, 1, sizeof(*rows), run_row);
	}
	return RUN_ROWS(rows, run_row);
}
