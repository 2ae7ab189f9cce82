/* The region example, against single-stepping and against a scripted PMU. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <timecorr.h>

#include "collatz.h"
#include "example.h"
#include "region.h"
#include "test.h"

#define READ_COST 40
#define REGION_COST 1000

/* A PMU that is taken away in the middle of the region's next `misses` runs. */
static struct {
	bool scripted;
	uint64_t misses, count, missed_ns;
} pmu;

int __real_timecorr_instructions(uint64_t *count, uint64_t *missed_ns);
int __wrap_timecorr_instructions(uint64_t *count, uint64_t *missed_ns);

int __wrap_timecorr_instructions(uint64_t *count, uint64_t *missed_ns)
{
	if (!pmu.scripted)
		return __real_timecorr_instructions(count, missed_ns);
	pmu.count += READ_COST;
	*count = pmu.count;
	*missed_ns = pmu.missed_ns;
	return pmu.missed_ns ? TIMECORR_ESTIMATED : 0;
}

static void scripted_region(void *argument)
{
	bool miss = pmu.misses > 0;

	(void)argument;
	pmu.misses -= miss;
	pmu.missed_ns += miss;
	pmu.count += miss ? REGION_COST / 2 : REGION_COST;
}

static int count_scripted(uint64_t misses, uint64_t *count)
{
	int result;

	pmu.scripted = true;
	pmu.misses = misses;
	result = region_count(scripted_region, NULL, count);
	pmu.scripted = false;
	return result;
}

TEST(a_run_that_missed_time_is_repeated)
{
	uint64_t count = 0;

	assert_int_equal(count_scripted(5, &count), 0);
	assert_int_equal(count, REGION_COST);
}

TEST(it_gives_up_on_a_pmu_that_is_always_taken)
{
	uint64_t count = 0;

	assert_int_equal(count_scripted(UINT64_MAX, &count), -EBUSY);
	assert_int_equal(count, 0);
}

TEST(without_a_pmu_it_says_why)
{
	int counter = open_counter();
	struct example_run run = example_run(NULL);

	if (counter >= 0) {
		close(counter);
		assert_int_equal(run.status, 0);
	} else {
		assert_int_equal(run.status, 1);
		CHECK(strstr(run.output, "PMU") || strstr(run.output, "perf"), "%s", run.output);
	}
}

static void empty(void *argument)
{
	(void)argument;
}

static uint64_t steps_to_exit(void (*volatile region)(void *), uint64_t start)
{
	struct collatz walk = { .start = start };
	uint64_t steps = 0;
	int status = 0;
	pid_t child = fork();

	if (child == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
		region(&walk);
		_exit(0);
	}
	for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); steps++)
		CHECK(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0, "%s", strerror(errno));
	return steps;
}

static uint64_t stepped_count(uint64_t start)
{
	return steps_to_exit(collatz, start) - steps_to_exit(empty, start);
}

TEST(printed_counts_equal_single_steps)
{
	static const unsigned known[][2] = { { 6, 8 }, { 27, 111 }, { 837799, 524 } };
	struct example_run run;

	need_exact_counts();
	run = example_run(NULL);
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		char start[32];
		const char *line;

		snprintf(start, sizeof(start), "collatz(%u):", known[i][0]);
		line = example_line(&run, start);
		assert_int_equal((uint64_t)next_number(&line), known[i][1]);
		assert_int_equal((uint64_t)next_number(&line), stepped_count(known[i][0]));
	}
}

TEST(counts_stay_exact_while_the_kernel_multiplexes)
{
	struct collatz walk = { .start = 837799 };
	uint64_t expected, count = 0, missed_ns = 0;
	int rivals[24];

	need_exact_counts();
	expected = stepped_count(walk.start);
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		rivals[i] = open_counter();
	for (int i = 0; i < 2000; i++) {
		assert_int_equal(region_count(collatz, &walk, &count), 0);
		assert_int_equal(count, expected);
	}
	assert_int_equal(timecorr_instructions(&count, &missed_ns), TIMECORR_ESTIMATED);
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		close(rivals[i]);
}

int __wrap_main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_that_missed_time_is_repeated),
		cmocka_unit_test(it_gives_up_on_a_pmu_that_is_always_taken),
		cmocka_unit_test(without_a_pmu_it_says_why),
		cmocka_unit_test(printed_counts_equal_single_steps),
		cmocka_unit_test(counts_stay_exact_while_the_kernel_multiplexes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
