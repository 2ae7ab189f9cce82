/* Counts in a guest whose only PMU serves the first of two CPUs. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "counting.h"

#define TURNS 1000000
#define MOVES 400

static atomic_bool moving = true;

static void move_to(pthread_t thread, size_t cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	assert_int_equal(pthread_setaffinity_np(thread, sizeof(one), &one), 0);
}

CHILD_TEST(time_on_the_other_cpu_is_missed)
{
	struct count before, after;

	move_to(pthread_self(), 0);
	assert_in_range(count_loop(TURNS), TURNS * INSTRUCTIONS_PER_TURN, UINT32_MAX);
	assert_int_equal(count_now().missed_ns, 0);
	move_to(pthread_self(), 1);
	before = count_now();
	spin(TURNS);
	after = count_now();
	assert_int_equal(after.instructions, before.instructions);
	assert_in_range(after.missed_ns - before.missed_ns, TURNS, UINT32_MAX);
}

static void *count_while_moved(void *unused)
{
	uint64_t last = 0;

	while (moving) {
		uint64_t count = count_now().instructions;

		assert_in_range(count, last, UINT64_MAX);
		last = count;
	}
	assert_true(last > 0 && count_now().missed_ns > 0);
	return unused;
}

/* A thread that is moved between its look at the page and its read would get SIGILL. */
CHILD_TEST(a_thread_may_be_moved_in_mid_read)
{
	uint64_t seed = test_seed();
	pthread_t thread;

	move_to(pthread_self(), 0);
	assert_int_equal(pthread_create(&thread, NULL, count_while_moved, NULL), 0);
	for (size_t i = 0; i < MOVES; i++) {
		move_to(thread, i % 2);
		sleep_ns(random_between(&seed, 100000, 200000));
	}
	moving = false;
	pthread_join(thread, NULL);
}

CHILD_TEST(the_probe_names_the_cause)
{
	char why[TIMECORR_WHY_SIZE] = "";
	bool present = true;

	move_to(pthread_self(), 0);
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_USER_PMU_READ, &present, why, sizeof(why)),
			 0);
	CHECK(!present && strstr(why, "a CPU with no PMU"), "%s", why);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_on_the_other_cpu_is_missed),
		cmocka_unit_test(a_thread_may_be_moved_in_mid_read),
		cmocka_unit_test(the_probe_names_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
