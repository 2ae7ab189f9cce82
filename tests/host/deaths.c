/* Tracers that crash, are killed or fork. What they drained must convert their stamps. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACERS 4
#define MOST_STAMPS 4096
#define KILLS 8

/* A tracer's stamps are shared with the test. Its blocks go through a real file. */
static struct tracer {
	atomic_size_t taken, drained;
	struct stamp {
		uint64_t before, ticks, after;
	} stamps[MOST_STAMPS];
	int fd;
} * tracers, *own;

static uint64_t position;

static void set_up(void)
{
	tracers = mmap(NULL, TRACERS * sizeof(*tracers), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(tracers, MAP_FAILED);
	for (size_t i = 0; i < TRACERS; i++) {
		tracers[i].fd = (int)syscall(SYS_memfd_create, "blocks", 0);
		CHECK(tracers[i].fd >= 0, "%s", strerror(errno));
	}
	own = tracers;
}

static void stamp(void)
{
	struct stamp *next = &own->stamps[own->taken];

	if (own->taken == MOST_STAMPS)
		return;
	next->before = kernel_ns(CLOCK_MONOTONIC);
	timecorr_ticks_anchored();
	next->ticks = timecorr_ticks_ordered();
	next->after = kernel_ns(CLOCK_MONOTONIC);
	own->taken++;
}

/* Each block is written in two parts, so that a kill can cut it. */
static void drain(void)
{
	static char block[TIMECORR_DRAIN_SIZE];
	size_t taken = own->taken, size;
	int result;

	do {
		size = sizeof(block);
		result = timecorr_timeline_drain(&position, block, &size);
		if (result < 0 || write(own->fd, block, 40) != 40)
			_exit(3);
		sleep_ns(50 * US);
		if (write(own->fd, block + 40, size - 40) < 0)
			_exit(3);
	} while (result == TIMECORR_MORE);
	own->drained = taken;
}

static void trace_for(int stamps, int per_drain)
{
	for (int i = 1; i <= stamps; i++) {
		stamp();
		sleep_ns(100 * US);
		if (i % per_drain == 0)
			drain();
	}
}

static int add_file(struct timecorr_timeline **timeline, const struct tracer *tracer)
{
	size_t size = (size_t)lseek(tracer->fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, tracer->fd, 0);
	int result;

	assert_ptr_not_equal(bytes, MAP_FAILED);
	if (!*timeline)
		assert_int_equal(timecorr_timeline_load(timeline, bytes, size), 0);
	result = timecorr_timeline_append(*timeline, bytes, size);
	munmap(bytes, size);
	return result;
}

/* A stamp from before the last whole drain is no estimate, and every bound holds. */
static void check_stamps(const struct timecorr_timeline *timeline, const struct tracer *tracer)
{
	for (size_t i = 0; i < tracer->taken; i++) {
		const struct stamp *taken = &tracer->stamps[i];
		uint64_t ns, error_ns;
		int result = timecorr_convert(timeline, TIMECORR_TICKS, taken->ticks,
					      TIMECORR_MONOTONIC, &ns, &error_ns);

		assert_in_range(result, 0, i < tracer->drained ? 0 : TIMECORR_ESTIMATED);
		assert_in_range(ns, taken->before - error_ns, taken->after + error_ns);
	}
}

static void check_tracer(int most_result)
{
	struct timecorr_timeline *timeline = NULL;

	assert_in_range(add_file(&timeline, own), 0, most_result);
	check_stamps(timeline, own);
	timecorr_timeline_free(timeline);
}

static void check_death(pid_t child, int signal_number)
{
	int status = 0;

	assert_int_equal(waitpid(child, &status, 0), child);
	CHECK(signal_number ? WIFSIGNALED(status) && WTERMSIG(status) == signal_number
			    : status == 0,
	      "status %#x", (unsigned)status);
}

static void drain_and_die(int number __attribute__((unused)))
{
	drain();
	kill(getpid(), SIGKILL);
}

static void *sync_for_ever(void *unused)
{
	while (timecorr_sync(NULL, NULL, 0) == 0)
		sleep_ns(20 * US);
	return unused;
}

static void *forbidden_page(void)
{
	return mmap(NULL, TIMECORR_DRAIN_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

CHILD_TEST(a_crash_handler_drains_the_end_of_the_trace)
{
	pid_t child;

	set_up();
	child = fork();
	if (child == 0) {
		handle_signal(SIGSEGV, drain_and_die, 0);
		trace_for(250, 100);
		start_thread(sync_for_ever, NULL);
		trace_for(50, 100);
		*(volatile char *)forbidden_page() = 1;
		_exit(2);
	}
	check_death(child, SIGKILL);
	assert_int_equal(own->drained, 300);
	check_tracer(0);
}

static void expect_the_lock_held(int number __attribute__((unused)))
{
	static char block[TIMECORR_DRAIN_SIZE];

	_exit(timecorr_timeline_drain(&position, block, &(size_t){ sizeof(block) }) != -EAGAIN);
}

/* A drain into a bad buffer faults with the lock held. */
CHILD_TEST(a_crash_inside_the_library_does_not_hang_its_handler)
{
	pid_t child = fork();

	if (child == 0) {
		handle_signal(SIGSEGV, expect_the_lock_held, 0);
		timecorr_timeline_drain(&position, forbidden_page(),
					&(size_t){ TIMECORR_DRAIN_SIZE });
		_exit(2);
	}
	check_death(child, 0);
}

CHILD_TEST(a_kill_at_any_moment_loses_only_the_last_block)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < KILLS; i++) {
		pid_t child;

		set_up();
		child = fork();
		if (child == 0) {
			trace_for(INT32_MAX, 2);
			_exit(2);
		}
		while (own->drained == 0)
			sleep_ns(MS);
		sleep_ns(random_between(&seed, 0, 30 * MS));
		kill(child, SIGKILL);
		check_death(child, SIGKILL);
		check_tracer(TIMECORR_ESTIMATED);
	}
}

/* Some children go on from their parent's position, and some start their stream anew. */
CHILD_TEST(the_streams_of_a_forking_server_merge)
{
	struct timecorr_timeline *timeline = NULL;
	pid_t children[TRACERS];

	set_up();
	for (size_t i = 1; i < TRACERS; i++) {
		trace_for(60, 40);
		children[i] = i % 2 ? fork() : raw_clone();
		if (children[i] == 0) {
			own = &tracers[i];
			position = i == 1 ? 0 : position;
			trace_for(400, 50);
			_exit(0);
		}
	}
	for (size_t i = 1; i < TRACERS; i++)
		check_death(children[i], 0);
	drain();
	for (size_t i = TRACERS; i-- > 0;)
		assert_int_equal(add_file(&timeline, &tracers[i]), 0);
	for (size_t i = 0; i < TRACERS; i++) {
		assert_int_equal(tracers[i].drained, i ? 400 : 180);
		check_stamps(timeline, &tracers[i]);
	}
	timecorr_timeline_free(timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_crash_handler_drains_the_end_of_the_trace),
		cmocka_unit_test(a_crash_inside_the_library_does_not_hang_its_handler),
		cmocka_unit_test(a_kill_at_any_moment_loses_only_the_last_block),
		cmocka_unit_test(the_streams_of_a_forking_server_merge),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
