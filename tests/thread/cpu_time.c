/* Thread time inside a host: its system calls, pages, threads, children and signals. */
#include <errno.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "comm.h"
#include "counting.h"
#include "math/wide.h"
#include "os/linux/sys.h"
#include "thread/thread.h"

#define VALID_NS (250 * NS_PER_US)
#define CROWD 70

extern __typeof__(timecorr_clock_ns) __wrap_timecorr_clock_ns, __real_timecorr_clock_ns;
extern __typeof__(timecorr_sys_call) __wrap_timecorr_sys_call, __real_timecorr_sys_call;

static atomic_uint cpu_clock_reads, perf_opens;
/* The library's CPU clock is moved by this, as by stolen time, or to shorten a wait. */
static volatile int64_t shift_ns;
static int open_error;
/* Unless a case is about filters, the library is not told of one, such as a container's. */
static bool shows_filters;
static unsigned filter_questions;
/* The kernel's call takes this much longer after it has read its clock, as with an interrupt. */
static uint64_t delay_ns;
/* Stolen time only holds a thread's clock still, at its last reading. */
static _Thread_local volatile uint64_t floor_ns;

uint64_t __wrap_timecorr_clock_ns(int clock)
{
	uint64_t ns = __real_timecorr_clock_ns(clock);

	if (clock != CLOCK_THREAD_CPUTIME_ID)
		return ns;
	cpu_clock_reads++;
	while (delay_ns != 0 && kernel_ns(clock) < ns + delay_ns)
		continue;
	if (shift_ns != 0)
		ns = floor_ns = max_u64(floor_ns, ns + (uint64_t)shift_ns);
	return ns;
}

long __wrap_timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	perf_opens += number == SYS_perf_event_open;
	if (number == SYS_perf_event_open && open_error)
		return -open_error;
	if (number == SYS_prctl && a == PR_GET_SECCOMP) {
		if (!shows_filters)
			return 0;
		filter_questions++;
	}
	return __real_timecorr_sys_call(number, a, b, c, d, e);
}

static uint64_t true_ns(void)
{
	return kernel_ns(CLOCK_THREAD_CPUTIME_ID) + (uint64_t)shift_ns;
}

static void need_the_fast_path(void)
{
	bool present = false;

	need_perf();
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_COUNTER, &present, NULL, 0), 0);
	if (!present)
		skip_for_want_of("counter", "ticks come from the system clock");
}

static void expect_near(void)
{
	uint64_t before = true_ns(), ns = timecorr_thread_time();

	assert_in_range(ns, subtract_capped(before, VALID_NS), true_ns() + VALID_NS);
}

static void expect_the_system_call(void)
{
	uint64_t before = true_ns(), ns = timecorr_thread_time();

	assert_in_range(ns, before, true_ns());
}

static uint64_t switches(void)
{
	struct rusage usage;

	assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
	return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

/* Each 250 us and each context switch may cost two. */
static void expect_few_system_calls(void)
{
	uint64_t switched = switches(), start_ns = kernel_ns(CLOCK_MONOTONIC), spans;

	cpu_clock_reads = 0;
	for (int i = 0; i < 200000; i++)
		timecorr_thread_time();
	spans = (kernel_ns(CLOCK_MONOTONIC) - start_ns) / VALID_NS + 2;
	assert_in_range(cpu_clock_reads, 1, 2 * (spans + switches() - switched));
}

CHILD_TEST(it_holds_one_page_and_makes_few_system_calls)
{
	need_the_fast_path();
	for (int round = 0; round < 2; round++) {
		errno = EDOM;
		timecorr_thread_time();
		assert_int_equal(errno, EDOM);
		expect_few_system_calls();
		assert_int_equal(perf_pages(), 1);
		assert_int_equal(perf_descriptors(NULL), 0);
		timecorr_release();
		assert_int_equal(perf_pages(), 0);
	}
	assert_int_equal(perf_opens, 2);
}

CHILD_TEST(system_ticks_ask_nothing_of_perf)
{
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	expect_the_system_call();
	expect_the_system_call();
	assert_int_equal(perf_opens, 0);
}

CHILD_TEST(refused_perf_is_asked_ever_more_rarely)
{
	need_the_fast_path();
	open_error = EACCES;
	for (int second = 0; second < 1000; second++) {
		expect_the_system_call();
		expect_the_system_call();
		shift_ns += (int64_t)NS_PER_S;
	}
	assert_in_range(perf_opens, 2, 11);
	open_error = 0;
	shift_ns *= 3;
	expect_near();
	expect_few_system_calls();
}

static void *read_for_hours(void *unused)
{
	for (int i = 0; i < 10; i++) {
		expect_the_system_call();
		shift_ns += (int64_t)(1000 * NS_PER_S);
	}
	return unused;
}

/* As systemd's SystemCallFilter=@system-service does. */
CHILD_TEST(a_filter_that_kills_on_perf_leaves_the_system_call)
{
	need_the_fast_path();
	shows_filters = true;
	filter_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	read_for_hours(NULL);
	assert_int_equal(filter_questions, 1);
	run_thread(read_for_hours, NULL);
}

CHILD_TEST(so_does_one_that_comes_after_a_refusal)
{
	need_the_fast_path();
	open_error = EACCES;
	expect_the_system_call();
	open_error = 0;
	shows_filters = true;
	filter_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	read_for_hours(NULL);
}

CHILD_TEST(under_a_filter_the_page_follows_the_programs_own_request_for_perf)
{
	need_the_fast_path();
	shows_filters = true;
	filter_call(SYS_ptrace, SECCOMP_RET_KILL_PROCESS);
	expect_the_system_call();
	assert_int_equal(perf_pages(), 0);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	expect_few_system_calls();
	timecorr_release();
	expect_the_system_call();
	assert_int_equal(perf_pages(), 0);
}

/* Leaves the last result well ahead of the kernel's clock, and returns it. */
static uint64_t steal_time(void)
{
	uint64_t ns = timecorr_thread_time();

	shift_ns -= (int64_t)(VALID_NS - 10 * NS_PER_US);
	return ns;
}

/* The limit is twice the header's, because the kernel's clock and the counter are read apart. */
CHILD_TEST(a_slow_system_call_does_not_leave_it_behind)
{
	unsigned behind = 0;

	need_the_fast_path();
	delay_ns = 20 * NS_PER_US;
	for (int i = 0; i < 20000; i++) {
		uint64_t before = true_ns();

		behind += timecorr_thread_time() + NS_PER_US < before;
	}
	assert_int_equal(behind, 0);
}

/* A thread that has both the stack and the id of one that ended unseen looks like this. */
CHILD_TEST(a_kernel_clock_that_starts_again_is_followed)
{
	need_the_fast_path();
	shift_ns = (int64_t)NS_PER_S;
	expect_near();
	shift_ns = 0;
	sleep_ns(NS_PER_MS);
	expect_near();
	expect_few_system_calls();
	assert_int_equal(perf_pages(), 1);
}

static pthread_key_t key;

/* The library closes the clock in the second round of destructors. */
static void read_at_exit(void *last_ns)
{
	static bool again;

	again = !again;
	if (again) {
		pthread_setspecific(key, last_ns);
		*(uint64_t *)last_ns = steal_time();
		return;
	}
	CHECK(timecorr_thread_time() >= *(const uint64_t *)last_ns, "it went back at thread exit");
}

static void *exit_ahead(void *last_ns)
{
	while (timecorr_thread_time() < 2 * VALID_NS)
		continue;
	assert_int_equal(pthread_setspecific(key, last_ns), 0);
	return NULL;
}

CHILD_TEST(stolen_time_never_makes_it_go_back)
{
	uint64_t ns;

	need_the_fast_path();
	shift_ns = (int64_t)NS_PER_S;
	for (int i = 0; i < 20; i++) {
		ns = steal_time();
		if (i % 2)
			timecorr_release();
		else
			sleep_ns(1);
		for (uint64_t end = ns + 2 * VALID_NS, next; ns < end; ns = next) {
			next = timecorr_thread_time();
			CHECK(next >= ns, "%" PRIu64 " after %" PRIu64, next, ns);
		}
	}
	expect_few_system_calls();
	/* This key is younger than the library's, so its destructor runs after that one's. */
	assert_int_equal(pthread_key_create(&key, read_at_exit), 0);
	run_thread(exit_ahead, &ns);
	assert_int_equal(perf_pages(), 1);
}

CHILD_TEST(sleep_is_not_counted_after_the_host_disables_its_events)
{
	need_the_fast_path();
	timecorr_thread_time();
	assert_int_equal(prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0), 0);
	for (int i = 0; i < 4; i++) {
		sleep_ns(10 * NS_PER_MS);
		expect_near();
	}
	for (uint64_t end = true_ns() + VALID_NS; true_ns() < end;)
		continue;
	for (int i = 0; i < 100; i++) {
		sleep_ns(20 * NS_PER_US);
		expect_the_system_call();
	}
	assert_int_equal(prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0), 0);
	expect_few_system_calls();
}

static pthread_barrier_t barrier;

static void *read_and_wait(void *unused)
{
	expect_near();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	expect_near();
	return unused;
}

/* The child's clock starts from 0, and the parent's page is not mapped there. */
static void expect_a_clock_of_its_own(pid_t (*make_child)(void))
{
	void *page = (void *)timecorr_thread_find()->cpu_clock.page;
	pid_t child = make_child();
	int status = -1;

	if (child == 0) {
		CHECK(mmap(page, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
			      page,
		      "errno %d", errno);
		expect_near();
		expect_few_system_calls();
		assert_int_equal(perf_pages(), 1);
		timecorr_release();
		_exit(msync(page, 1, MS_ASYNC) != 0 || perf_pages() != 0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static pid_t raw_clone(void)
{
#ifdef SANITIZED
	return fork(); /* a sanitizer must see every new process */
#else
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
#endif
}

static void among_threads_and_children(void)
{
	pthread_t threads[CROWD];

	need_the_fast_path();
	while (timecorr_thread_time() < 50 * NS_PER_MS)
		continue;
	expect_a_clock_of_its_own(raw_clone);
	pthread_barrier_init(&barrier, NULL, CROWD + 1);
	for (int i = 0; i < CROWD; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, read_and_wait, NULL), 0);
	pthread_barrier_wait(&barrier);
	assert_int_equal(perf_pages(), CROWD + 1);
	expect_a_clock_of_its_own(fork);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(perf_pages(), 1);
}

CHILD_TEST(each_thread_and_child_has_its_own)
{
	among_threads_and_children();
}

CHILD_TEST(also_where_the_kernel_cannot_wipe_a_page_at_fork)
{
	filter_call(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL);
	among_threads_and_children();
}

static volatile uint64_t thread_ns, handler_ns;
static volatile sig_atomic_t handled, went_back;

static void read_in_a_handler(int signal)
{
	uint64_t ns = timecorr_thread_time();

	(void)signal;
	went_back |= ns < handler_ns;
	handler_ns = ns;
	handled++;
}

CHILD_TEST(a_storm_of_signals_sees_no_step_back)
{
	need_the_fast_path();
	timecorr_thread_time();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = read_in_a_handler }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	while (handled < 1000) {
		uint64_t seen, ns;

		do
			seen = handler_ns;
		while (seen != handler_ns);
		ns = timecorr_thread_time();
		CHECK(ns >= max_u64(seen, thread_ns), "%" PRIu64 " is a step back", ns);
		thread_ns = ns;
	}
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 0 }, { 0, 0 } }, NULL);
	assert_false(went_back);
}

static unsigned steps_left;
static uint64_t stepped_ns;

/* The kernel's clock falls behind each of the handler's results, so only the library holds them. */
static bool read_at_the_chosen_step(void)
{
	if (--steps_left > 0)
		return true;
	handler_ns = timecorr_thread_time();
	went_back |= handler_ns < thread_ns;
	shift_ns -= (int64_t)VALID_NS / 2;
	return false;
}

static void read_once(void)
{
	stepped_ns = timecorr_thread_time();
}

static void interrupt_everywhere(bool renewing)
{
	unsigned step = 0;

	do {
		timecorr_release();
		timecorr_thread_time();
		thread_ns = step % 2 ? steal_time() : timecorr_thread_time();
		if (renewing)
			sleep_ns(1);
		/* A step takes microseconds, so a real 250 us would end before the read does. */
		else if (timecorr_thread_find()->cpu_clock.valid_ticks != 0)
			timecorr_thread_find()->cpu_clock.valid_ticks = INT32_MAX;
		steps_left = ++step;
		if (!single_step(read_once, read_at_the_chosen_step))
			skip_for_want_of("stepping", "it takes x86 without a sanitizer");
		sleep_ns(1);
		CHECK(!went_back && stepped_ns >= thread_ns &&
			      timecorr_thread_time() >= max_u64(stepped_ns, handler_ns),
		      "a step back, with a handler at instruction %u", step);
	} while (steps_left == 0 || step < 200);
}

CHILD_TEST(a_handler_may_read_at_every_instruction)
{
	need_the_fast_path();
	shift_ns = (int64_t)(10 * NS_PER_S);
	interrupt_everywhere(false);
	interrupt_everywhere(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_holds_one_page_and_makes_few_system_calls),
		cmocka_unit_test(system_ticks_ask_nothing_of_perf),
		cmocka_unit_test(refused_perf_is_asked_ever_more_rarely),
		cmocka_unit_test(a_filter_that_kills_on_perf_leaves_the_system_call),
		cmocka_unit_test(so_does_one_that_comes_after_a_refusal),
		cmocka_unit_test(under_a_filter_the_page_follows_the_programs_own_request_for_perf),
		cmocka_unit_test(a_slow_system_call_does_not_leave_it_behind),
		cmocka_unit_test(a_kernel_clock_that_starts_again_is_followed),
		cmocka_unit_test(stolen_time_never_makes_it_go_back),
		cmocka_unit_test(sleep_is_not_counted_after_the_host_disables_its_events),
		cmocka_unit_test(each_thread_and_child_has_its_own),
		cmocka_unit_test(also_where_the_kernel_cannot_wipe_a_page_at_fork),
		cmocka_unit_test(a_storm_of_signals_sees_no_step_back),
		cmocka_unit_test(a_handler_may_read_at_every_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
