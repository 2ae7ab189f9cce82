/*
 * Counts against loops of known length, for guests whose PMU is exact.
 * EXPECT_USER_READ=yes: reads make no system call.
 * EXPECT_KERNEL_COUNTED=yes: the PMU cannot leave the kernel out.
 * An argument names the one case to run; "long" is a count past 2^32.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "counting.h"
#include "thread/thread.h"

/* More than a first call retires as it maps its pages, or the checks around a loop. */
#define OVERHEAD 4000

static void need_exact_counts(void)
{
	if (!expected("EXPECT_EXACT"))
		skip_for_want_of("exact-pmu", "it takes a guest with --icount");
	need_counts();
}

static void *count_from_zero(void *unused)
{
	struct count first = count_now();

	assert_in_range(first.instructions, 1, OVERHEAD);
	assert_int_equal(first.missed_ns, 0);
	expect_loops_counted();
	return unused;
}

static void count_from_zero_in_child(const void *unused)
{
	count_from_zero((void *)unused);
}

CHILD_TEST(each_thread_and_child_counts_its_own_loops)
{
	uint64_t before;

	need_exact_counts();
	count_from_zero(NULL);
	before = count_now().instructions;
	run_thread(count_from_zero, NULL);
	in_child(count_from_zero_in_child, NULL, 60);
	/* Each of them retired a million. */
	assert_in_range(count_now().instructions - before, 1, 50000);
	expect_loops_counted();
}

CHILD_TEST(release_starts_the_count_again)
{
	need_exact_counts();
	count_from_zero(NULL);
	timecorr_release();
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
	count_from_zero(NULL);
}

static void expect_equal_counts(unsigned rounds, uint32_t turns)
{
	uint64_t first = count_loop(turns);

	for (unsigned i = 1; i < rounds; i++) {
		uint64_t count = count_loop(turns);

		CHECK(count == first, "%" PRIu64 " in round %u, and %" PRIu64 " at first", count, i,
		      first);
	}
	assert_int_equal(count_now().missed_ns, 0);
}

/* The child takes the CPU at uneven times, and so at every point of a read. */
static pid_t start_interrupting(void)
{
	pid_t child = fork();

	if (child == 0) {
		uint64_t seed = test_seed();

		assert_int_equal(sched_setscheduler(0, SCHED_FIFO,
						    &(struct sched_param){ .sched_priority = 1 }),
				 0);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			sleep_ns(random_between(&seed, 50000, 100000));
	}
	return child;
}

static long preemptions(void)
{
	struct rusage usage;

	assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
	return usage.ru_nivcsw;
}

/* The first round includes the thread's first call. */
CHILD_TEST(equal_work_counts_the_same_across_context_switches)
{
	pid_t child;

	need_exact_counts();
	child = start_interrupting();
	sleep_ns(1000000);
	expect_equal_counts(300, 100000);
	expect_equal_counts(expected("EXPECT_USER_READ") ? 300000 : 3000, 1);
	kill(child, SIGKILL);
	CHECK(preemptions() > 500, "only %ld context switches", preemptions());
}

static pthread_barrier_t barrier;
static _Atomic(struct thread *) *slots[2];

/* The first thread exits while the second is half way. */
static void *count_in_turns(void *argument)
{
	uintptr_t second = (uintptr_t)argument;
	uint64_t first;

	if (second)
		pthread_barrier_wait(&barrier);
	first = count_loop(1000);
	slots[second] = cache_slot((uintptr_t)pthread_self());
	if (!second)
		pthread_barrier_wait(&barrier);
	for (uintptr_t i = 0; i < 10 + 10 * second; i++) {
		sleep_ns(100000);
		assert_int_equal(count_loop(1000), first);
	}
	return NULL;
}

CHILD_TEST(threads_that_share_a_cache_slot_count_evenly)
{
	const size_t apart = (size_t)1 << 30, size = (size_t)1 << 20;
	char *stacks = mmap(NULL, apart + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t threads[2];
	pthread_attr_t attr;

	need_exact_counts();
	CHECK(stacks != MAP_FAILED, "errno %d", errno);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_attr_init(&attr);
	for (uintptr_t i = 0; i < 2; i++) {
		assert_int_equal(mprotect(stacks + i * apart, size, PROT_READ | PROT_WRITE), 0);
		pthread_attr_setstack(&attr, stacks + i * apart, size);
		assert_int_equal(pthread_create(&threads[i], &attr, count_in_turns, (void *)i), 0);
	}
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	assert_ptr_equal(slots[0], slots[1]);
}

/* A PMU that ignores exclude_kernel would count hundreds for each system call. */
CHILD_TEST(the_kernel_is_never_counted)
{
	char why[TIMECORR_WHY_SIZE];
	uint64_t before = 0, after = 0;
	bool present = true;

	if (!expected("EXPECT_KERNEL_COUNTED")) {
		need_exact_counts();
		before = count_now().instructions;
		for (int i = 0; i < 1000; i++)
			getppid();
		assert_in_range(count_now().instructions - before, 1000, 30 * 1000);
		return;
	}
	assert_int_equal(timecorr_instructions(&after, NULL), -EOPNOTSUPP);
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_INSTRUCTIONS, &present, why, sizeof(why)),
			 0);
	CHECK(!present && strstr(why, "kernel.perf_user_access=1"), "%s", why);
}

CHILD_TEST(a_count_passes_32_bits)
{
	const uint32_t turns = 110000000;
	uint64_t start;

	need_exact_counts();
	start = count_now().instructions;
	for (uint64_t round = 1; round <= 20; round++) {
		uint64_t loops = round * turns * INSTRUCTIONS_PER_TURN;

		spin(turns);
		assert_in_range(count_now().instructions - start, loops, loops + round * OVERHEAD);
	}
	CHECK(count_now().instructions > UINT32_MAX, "too short");
	expect_loops_counted();
}

struct kernel_count {
	uint64_t instructions, enabled_ns, running_ns;
};

static struct kernel_count read_kernel(int fd)
{
	struct kernel_count count;

	CHECK(read(fd, &count, sizeof(count)) == sizeof(count), "errno %d", errno);
	return count;
}

/* The kernel also counts what the library does to catch up after a context switch. */
static uint64_t left_out(void)
{
	const struct thread_counter *counter = &timecorr_thread_find()->counter;

	return counter->refreshes * counter->refresh_instructions;
}

static void expect_agreement(int fd, int rounds)
{
	for (int i = 0; i < rounds; i++) {
		struct kernel_count before = read_kernel(fd);
		struct count count = count_now();
		struct kernel_count after = read_kernel(fd);

		assert_in_range(count.instructions + left_out(), before.instructions,
				after.instructions);
		assert_in_range(count.missed_ns, before.enabled_ns - before.running_ns,
				after.enabled_ns - after.running_ns);
		spin(50000);
		if (i % 100 == 99)
			sleep_ns(1000);
	}
}

static int library_descriptor(void)
{
	int fd = -1;

	count_now();
	assert_int_equal(perf_descriptors(&fd), 1);
	return fd;
}

CHILD_TEST(counts_agree_with_read)
{
	need_exact_counts();
	expect_agreement(library_descriptor(), 500);
	assert_int_equal(count_now().missed_ns, 0);
}

/* With 24 events on 6 counters each runs a quarter of the time, and a loop retires 1 a ns. */
CHILD_TEST(multiplexing_is_reported_and_never_scaled)
{
	const uint32_t turns = 100000000;
	const uint64_t length = (uint64_t)turns * INSTRUCTIONS_PER_TURN;
	struct count before, after;
	int fd;

	need_exact_counts();
	fd = library_descriptor();
	for (int i = 0; i < 23; i++)
		open_counter();
	before = count_now();
	spin(turns);
	after = count_now();
	after.instructions -= before.instructions;
	after.missed_ns -= before.missed_ns;
	printf("of %" PRIu64 ": %" PRIu64 " counted, %" PRIu64 " ns missed\n", length,
	       after.instructions, after.missed_ns);
	assert_in_range(after.instructions, length / 8, length / 2);
	/* The kernel's own ticks take the rest. */
	assert_in_range(after.instructions + after.missed_ns, length, length + length / 50);
	expect_agreement(fd, 1500);
}

/* A mapped event outlives its descriptor; the loss shows once it is off its counter. */
CHILD_TEST(a_descriptor_lost_while_multiplexed_loses_no_count)
{
	struct count before, after;

	need_exact_counts();
	close(library_descriptor());
	expect_loops_counted();
	before = count_now();
	take_all_counters();
	spin(1000000);
	after = count_now();
	assert_in_range(after.instructions - before.instructions, 0, 100000);
	CHECK(after.missed_ns - before.missed_ns >= 1000000, "%" PRIu64, after.missed_ns);
	give_counters_back();
	expect_loops_counted();
}

/* Strict seccomp would allow read(), but not the ioctl that comes first. */
TEST(user_reads_make_no_system_call)
{
	int status = 0;
	pid_t child;

	need_exact_counts();
	child = fork();
	if (child == 0) {
		uint64_t count;
		int result = timecorr_instructions(&count, NULL);

		/* A parent that wakes every millisecond makes the kernel refresh the page. */
		result |= prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
		for (int i = 0; i < 300000; i++)
			result |= timecorr_instructions(&count, NULL);
		syscall(SYS_exit, result != 0);
	}
	while (waitpid(child, &status, WNOHANG) == 0)
		sleep_ns(1000000);
	assert_int_equal(status, expected("EXPECT_USER_READ") ? 0 : SIGKILL);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_thread_and_child_counts_its_own_loops),
		cmocka_unit_test(release_starts_the_count_again),
		cmocka_unit_test(equal_work_counts_the_same_across_context_switches),
		cmocka_unit_test(threads_that_share_a_cache_slot_count_evenly),
		cmocka_unit_test(the_kernel_is_never_counted),
		cmocka_unit_test(counts_agree_with_read),
		cmocka_unit_test(multiplexing_is_reported_and_never_scaled),
		cmocka_unit_test(a_descriptor_lost_while_multiplexed_loses_no_count),
		cmocka_unit_test(user_reads_make_no_system_call),
	};
	const struct CMUnitTest long_tests[] = { cmocka_unit_test(a_count_passes_32_bits) };

	if (argc > 1 && strcmp(argv[1], "long") == 0)
		return cmocka_run_group_tests(long_tests, NULL, NULL);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
