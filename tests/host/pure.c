/* After first use a stamp makes no system call, so it is right in a sandbox and after vfork. */
#include "host.h"

#include <errno.h>
#include <fenv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filter.h"

/* This is more than the library's queue holds before it thins, at its first two levels. */
#define ANCHORS 9000
#define NO_FILTER 3
#define WRONG 4

#ifdef SYS_clock_gettime64
#define SYS_KERNEL_CLOCK SYS_clock_gettime64
#else
#define SYS_KERNEL_CLOCK SYS_clock_gettime
#endif

/* The library's clock_gettime() is the real one, moved on by these. */
static uint64_t skipped_ns, stepped_ns;
static bool is_slewed;
static uint64_t reads, last_read_ns;

__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	bool wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
	int result = __real_clock_gettime(clock, time);
	uint64_t ns = (uint64_t)time->tv_sec * SECOND + (uint64_t)time->tv_nsec + skipped_ns +
		      (wall ? stepped_ns : 0);

	if (is_slewed && clock != CLOCK_MONOTONIC_RAW)
		ns += ns % MS / 10;
	reads++;
	last_read_ns = ns;
	*time = (struct timespec){ (time_t)(ns / SECOND), (long)(ns % SECOND) };
	return result;
}

static void stamp_in_every_way(void)
{
	timecorr_ticks();
	timecorr_ticks_ordered();
	timecorr_ticks_anchored();
	(timecorr_ticks_anchored)();
	timecorr_now_ordered(TIMECORR_TICKS);
	for (size_t i = 0; i < SYSTEM_CLOCKS; i++) {
		timecorr_now(system_clocks[i]);
		(timecorr_now_ordered)(system_clocks[i]);
	}
}

static void spin(uint64_t ns)
{
	for (uint64_t start = kernel_ns(CLOCK_MONOTONIC_RAW);
	     kernel_ns(CLOCK_MONOTONIC_RAW) - start < ns;)
		continue;
}

static void read_the_kernels_clocks(void)
{
	for (size_t i = 0; i < SYSTEM_CLOCKS; i++)
		read_kernel_clock((int)system_clocks[i], &(uint64_t){ 0 });
}

static int run_filtered(void (*body)(void), long spared)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0) {
		if (!install_killing_filter(spared))
			_exit(NO_FILTER);
		body();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == NO_FILTER)
		skip_for_want_of("seccomp", "no filter can be installed");
	return status;
}

/* The kernel's own clock is spared only where the vDSO declines it. */
static long spared_call(void)
{
	return run_filtered(read_the_kernels_clocks, SYS_exit_group) == 0 ? SYS_exit_group
									  : SYS_KERNEL_CLOCK;
}

static void stamp_for_long(void)
{
	for (int i = 0; i < 3; i++) {
		spin(101 * MS);
		stamp_in_every_way();
	}
	for (int i = 0; i < ANCHORS; i++) {
		skipped_ns += 101 * MS;
		stepped_ns += i % 50 ? 0 : i % 100 ? SECOND : -SECOND;
		is_slewed = i % 300 > 200;
		for (int dense = i % 40 ? 1 : 200; dense > 0; dense--)
			stamp_in_every_way();
	}
}

static void makes_no_system_call(const void *how)
{
	if (*(const char *)how == 'w')
		filter_call(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL);
	if (*(const char *)how == 's')
		assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	timecorr_ticks();
	assert_int_equal(run_filtered(stamp_for_long, spared_call()), 0);
	/* This links the queue, without which there would be nothing to thin. */
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
}

TEST(stamps_live_under_a_filter_that_kills_on_every_call)
{
	in_child(makes_no_system_call, "counter", HANG_SECONDS);
	in_child(makes_no_system_call, "system ticks", HANG_SECONDS);
	in_child(makes_no_system_call, "without the kernel's wiping at fork", HANG_SECONDS);
}

/* The clock's value is read after an anchor's clocks, so that their cost is in no span. */
CHILD_TEST(upkeep_comes_before_the_time_that_a_call_returns)
{
	assert_int_equal(timecorr_init(TIMECORR_INIT_SYSTEM), 0);
	timecorr_now(TIMECORR_MONOTONIC);
	for (int i = 0; i < 3; i++) {
		uint64_t reads_before = reads, ns;

		skipped_ns += 200 * MS;
		ns = timecorr_now(TIMECORR_MONOTONIC);
		assert_true(reads - reads_before > 10);
		assert_int_equal(ns, last_read_ns);
	}
}

static volatile uint64_t childs_ticks, childs_before_ns, childs_after_ns;

static int stamp_after_vfork(long spared)
{
	if (!install_killing_filter(spared))
		return NO_FILTER;
	spin(101 * MS);
	childs_before_ns = kernel_ns(CLOCK_MONOTONIC);
	childs_ticks = timecorr_ticks_anchored();
	childs_after_ns = kernel_ns(CLOCK_MONOTONIC);
	for (int i = 0; i < 1000; i++) {
		uint64_t before = kernel_ns(CLOCK_MONOTONIC), ns = timecorr_now(TIMECORR_MONOTONIC);

		if (steps_back() != 0 || ns + NOW_SLACK_NS < before ||
		    ns > kernel_ns(CLOCK_MONOTONIC) + NOW_SLACK_NS)
			return WRONG;
	}
	return 0;
}

static void is_right_after_vfork(const void *wiping)
{
	uint64_t ns, error_ns;
	long spared = spared_call();
	int status = 0;
	pid_t child;

	if (!*(const bool *)wiping)
		filter_call(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL);
	leave_perf_alone();
	check_clocks();
	child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (child == 0)
		_exit(stamp_after_vfork(spared));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	/* The child's reads were this thread's, and its anchor is now the parent's. */
	check_clocks();
	assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, childs_ticks,
					  TIMECORR_MONOTONIC, &ns, &error_ns),
			 0);
	assert_in_range(ns, childs_before_ns - error_ns, childs_after_ns + error_ns);
}

TEST(a_child_of_vfork_may_stamp)
{
	in_child(is_right_after_vfork, &(bool){ true }, HANG_SECONDS);
	in_child(is_right_after_vfork, &(bool){ false }, HANG_SECONDS);
}

/* A host that unmasks one of these exceptions would get SIGFPE. */
CHILD_TEST(first_use_raises_no_floating_point_exception)
{
	uint64_t ns;

	feclearexcept(FE_ALL_EXCEPT);
	ns = timecorr_now(TIMECORR_MONOTONIC);
	assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
	assert_in_range(ns, 1, kernel_ns(CLOCK_MONOTONIC) + NOW_SLACK_NS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stamps_live_under_a_filter_that_kills_on_every_call),
		cmocka_unit_test(upkeep_comes_before_the_time_that_a_call_returns),
		cmocka_unit_test(a_child_of_vfork_may_stamp),
		cmocka_unit_test(first_use_raises_no_floating_point_exception),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
