/* Threads that race, stop, are cancelled and come and go. */
#include "host.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define RACERS 32
#define RACES 5
#define PARKED 16
#define CANCELLATIONS 100
#define SHORT_THREADS 10000
#define SHORT_THREADS_AT_ONCE 20

static pthread_barrier_t barrier;
static uint64_t frequencies[RACERS];

static void *race(void *number)
{
	uintptr_t index = (uintptr_t)number;

	pthread_barrier_wait(&barrier);
	if (index % 4 == 0)
		timecorr_init(TIMECORR_INIT_PERF);
	if (index % 4 == 1)
		timecorr_now(TIMECORR_MONOTONIC);
	frequencies[index] = timecorr_frequency();
	check_clocks();
	return NULL;
}

static void race_for_first_use(void)
{
	pthread_barrier_init(&barrier, NULL, RACERS);
	on_threads(RACERS, race);
	for (size_t i = 0; i < RACERS; i++)
		assert_int_equal(frequencies[i], timecorr_frequency());
	CHECK(take_census().perf_mappings <= 1, "each racer kept an event");
	check_everything();
}

CHILD_TEST(racers_for_first_use_agree)
{
	for (int i = 0; i < RACES; i++)
		in_child_of(fork, race_for_first_use);
}

static sem_t arrived;
static int gate[2];
static atomic_bool finished;

static void wait_for_arrival(void)
{
	while (sem_wait(&arrived) != 0)
		continue;
}

/* As a collector stops the world. */
static void park(int number __attribute__((unused)))
{
	int saved = errno;
	char byte;

	sem_post(&arrived);
	while (read(gate[0], &byte, 1) < 0)
		continue;
	errno = saved;
}

static void *read_or_sync(void *number)
{
	sem_post(&arrived);
	while (!finished) {
		CHECK(steps_back() == 0, "see above");
		if ((uintptr_t)number % 2)
			timecorr_sync(NULL, NULL, 0);
	}
	check_clocks();
	return NULL;
}

/* Two seconds take a fast counter past 32 bits. */
CHILD_TEST(threads_parked_for_seconds_hold_nobody_up_and_resume_right)
{
	pthread_t threads[PARKED];

	assert_int_equal(pipe(gate) | sem_init(&arrived, 0, 0), 0);
	handle_signal(SIGUSR1, park, 0);
	check_everything();
	for (uintptr_t i = 0; i < PARKED; i++) {
		threads[i] = start_thread(read_or_sync, (void *)i);
		wait_for_arrival();
		sleep_ns(200 * US);
		pthread_kill(threads[i], SIGUSR1);
		wait_for_arrival();
	}
	for (int i = 0; i < 20; i++) {
		check_everything();
		sleep_ns(100 * MS);
	}
	finished = true;
	close(gate[1]);
	for (size_t i = 0; i < PARKED; i++)
		join_thread(threads[i]);
}

static void *call_with_cancellation_pending(void *survived)
{
	pthread_cancel(pthread_self());
	make_every_call();
	*(bool *)survived = true;
	pthread_testcancel();
	return NULL;
}

CHILD_TEST(no_call_is_a_cancellation_point)
{
	bool survived = false;

	assert_ptr_equal(join_thread(start_thread(call_with_cancellation_pending, &survived)),
			 PTHREAD_CANCELED);
	assert_true(survived);
	check_everything();
}

static void *sync_until_cancelled(void *unused)
{
	/* NOLINTNEXTLINE(cert-pos47-c): as glibc has it while a handler interrupts a read() */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	sem_post(&arrived);
	while (!finished)
		timecorr_sync(NULL, NULL, 0);
	return unused;
}

CHILD_TEST(asynchronous_cancellation_strands_no_lock)
{
#ifdef SANITIZED
	skip_for_want_of("plain-build", "sanitizers do not survive asynchronous cancellation");
#endif
	assert_int_equal(sem_init(&arrived, 0, 0), 0);
	check_clocks();
	for (int i = 0; i < CANCELLATIONS; i++) {
		pthread_t thread = start_thread(sync_until_cancelled, NULL);

		wait_for_arrival();
		sleep_ns(50 * US);
		pthread_cancel(thread);
		assert_ptr_equal(join_thread(thread), PTHREAD_CANCELED);
		check_clocks();
	}
}

static void *live_briefly(void *number)
{
	uint64_t value;

	CHECK(steps_back() == 0, "see above");
	timecorr_instructions(&value, NULL);
	if (number == NULL)
		timecorr_perf_clock(&value);
	return NULL;
}

static void *live_together(void *number)
{
	void *volatile block = malloc(1);

	live_briefly(number);
	pthread_barrier_wait(&barrier);
	free(block);
	return NULL;
}

CHILD_TEST(ten_thousand_short_threads_leave_nothing)
{
	struct census before;

	/* So that the C library has made all its stacks and arenas. */
	pthread_barrier_init(&barrier, NULL, SHORT_THREADS_AT_ONCE);
	on_threads(SHORT_THREADS_AT_ONCE, live_together);
	timecorr_release();
	before = take_census();
	for (int i = 0; i < SHORT_THREADS / SHORT_THREADS_AT_ONCE; i++)
		on_threads(SHORT_THREADS_AT_ONCE, live_briefly);
	timecorr_release();
	check_nothing_leaked(&before);
}

static void *use_perf(void *unused)
{
	check_perf_clock();
	return unused;
}

CHILD_TEST(the_perf_clock_outlives_the_thread_that_began_it)
{
	struct timecorr_tsc_conv conv;

	need_perf();
	join_thread(start_thread(use_perf, NULL));
	assert_true(timecorr_tsc_conv_read(&conv, NULL) >= 0);
	check_perf_clock();
}

static void *release_or_use(void *number)
{
	for (int i = 0; i < 100; i++) {
		if ((uintptr_t)number % 2)
			timecorr_release();
		check_perf_clock();
	}
	return NULL;
}

CHILD_TEST(release_may_race_with_use)
{
	need_perf();
	on_threads(4, release_or_use);
	timecorr_release();
	assert_int_equal(take_census().perf_mappings, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(racers_for_first_use_agree),
		cmocka_unit_test(threads_parked_for_seconds_hold_nobody_up_and_resume_right),
		cmocka_unit_test(no_call_is_a_cancellation_point),
		cmocka_unit_test(asynchronous_cancellation_strands_no_lock),
		cmocka_unit_test(ten_thousand_short_threads_leave_nothing),
		cmocka_unit_test(the_perf_clock_outlives_the_thread_that_began_it),
		cmocka_unit_test(release_may_race_with_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
