/*
 * Priority inversion, on one CPU. A normal thread converts, and so often holds the timeline's lock.
 * A real-time thread preempts it and spins. A more urgent one then syncs, and must not have to wait
 * for the spin to end.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <timecorr.h>

#include "test.h"

#define SYNCS 40
#define SPIN_NS 10000000

static sem_t spin_started;
static atomic_bool synced, finished;
static atomic_uint waits;

static void set_priority(int priority)
{
	struct sched_param parameters = { .sched_priority = priority };

	assert_int_equal(pthread_setschedparam(pthread_self(), SCHED_FIFO, &parameters), 0);
}

static void *convert_stamps(void *unused)
{
	uint64_t ns;

	while (!finished)
		timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, timecorr_ticks(),
				 TIMECORR_MONOTONIC, &ns, NULL);
	return unused;
}

static long times_blocked(void)
{
	struct rusage usage;

	assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_nvcsw;
}

static void *sync_urgently(void *unused)
{
	set_priority(90);
	for (int i = 0; i < SYNCS; i++) {
		long before;

		assert_int_equal(sem_wait(&spin_started), 0);
		before = times_blocked();
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
		waits += times_blocked() != before;
		synced = true;
	}
	return unused;
}

/* Returns true if the sync ended before the spin did. */
static bool spin_until_synced(void)
{
	uint64_t end_ns = kernel_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;

	synced = false;
	assert_int_equal(sem_post(&spin_started), 0);
	while (!synced && kernel_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		continue;
	return synced;
}

CHILD_TEST(an_urgent_sync_does_not_wait_for_a_less_urgent_spin)
{
	uint64_t seed = test_seed();
	pthread_t converter, syncer;
	unsigned inversions = 0;

	CHECK(getenv("RUN_GUEST"), "this takes over a CPU, so it is for a guest only");
	pin_to_allowed_cpu(0);
	assert_int_equal(timecorr_init(0), 0);
	assert_int_equal(sem_init(&spin_started, 0, 0), 0);
	assert_int_equal(pthread_create(&converter, NULL, convert_stamps, NULL), 0);
	assert_int_equal(pthread_create(&syncer, NULL, sync_urgently, NULL), 0);
	set_priority(10);
	sleep_ns(2 * SPIN_NS); /* The other two threads start meanwhile. */
	for (int i = 0; i < SYNCS; i++) {
		sleep_ns(random_between(&seed, 500000, 1000000));
		inversions += !spin_until_synced();
		while (!synced)
			sleep_ns(100000);
	}
	finished = true;
	assert_int_equal(pthread_join(converter, NULL) | pthread_join(syncer, NULL), 0);
	printf("%u of %d syncs found the lock held, and %u waited for the spin\n", waits, SYNCS,
	       inversions);
	CHECK(waits > 0, "the threads never met at the lock");
	assert_int_equal(inversions, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_urgent_sync_does_not_wait_for_a_less_urgent_spin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
