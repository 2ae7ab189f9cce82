/* Hosts that forbid things, or change how the process runs. The clocks that can work do. */
#include "host.h"

#include <errno.h>
#include <fenv.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void check_without_perf(void)
{
	check_clocks();
	check_saving();
}

static void refuse_perf(const void *code)
{
	int error = *(const int *)code;

	filter_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | (uint32_t)error);
	check_perf_fails(error, "seccomp");
	check_counting_fails(error, "seccomp");
	make_every_call();
	check_without_perf();
}

TEST(a_filter_may_refuse_perf)
{
	static const int errors[] = { EPERM, ENOSYS, EACCES };

	for (size_t i = 0; i < COUNT_OF(errors); i++)
		in_child(refuse_perf, &errors[i], HANG_SECONDS);
}

static void use_all_but_perf(void)
{
	struct timecorr_info info;
	char block[TIMECORR_DRAIN_SIZE];

	assert_int_equal(timecorr_init(0), 0);
	leave_perf_alone();
	assert_true(timecorr_timeline_drain(&(uint64_t){ 0 }, block, &(size_t){ sizeof(block) }) >=
		    0);
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	check_without_perf();
}

static void kill_on_perf(void)
{
	filter_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	use_all_but_perf();
	timecorr_release();
}

CHILD_TEST(no_perf_call_is_made_until_one_is_asked_for)
{
	kill_on_perf();
}

/* A zygote's child that enters its sandbox, and then the zygote itself. */
CHILD_TEST(nor_in_a_child_nor_after_release)
{
	need_perf();
	check_perf_clock();
	sleep_ns(20 * MS); /* a renewal is due */
	in_child_of(fork, kill_on_perf);
	timecorr_release();
	kill_on_perf();
}

CHILD_TEST(a_late_filter_leaves_an_estimate)
{
	uint64_t before, after;

	need_perf();
	assert_int_equal(timecorr_perf_clock(&before), 0);
	filter_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
	sleep_ns(20 * MS);
	assert_int_equal(timecorr_perf_clock(&after), TIMECORR_ESTIMATED);
	assert_in_range(after - before, 15 * MS, HANG_SECONDS * SECOND);
	check_without_perf();
}

static const long other_calls[] = {
	SYS_openat, SYS_prctl, SYS_madvise,    SYS_mprotect, SYS_rt_sigprocmask, SYS_read,
	SYS_ioctl,  SYS_uname, SYS_getdents64, SYS_getpid,   SYS_munmap,
};

static void refuse_other_call(const void *number)
{
	filter_call(*(const long *)number, SECCOMP_RET_ERRNO | EPERM);
	make_every_call();
	check_without_perf();
}

TEST(a_filter_may_refuse_any_other_call)
{
	for (size_t i = 0; i < COUNT_OF(other_calls); i++)
		in_child(refuse_other_call, &other_calls[i], HANG_SECONDS);
}

static volatile sig_atomic_t traps;

static void count_trap(int number __attribute__((unused)))
{
	traps++;
	timecorr_now(TIMECORR_MONOTONIC);
}

/* As in a browser's sandbox. The kernel kills a thread that traps with SIGSYS blocked. */
CHILD_TEST(a_filter_may_trap_into_a_handler)
{
	struct timecorr_info info;

	check_clocks();
	handle_signal(SIGSYS, count_trap, 0);
	filter_call(SYS_openat, SECCOMP_RET_TRAP);
	filter_call(SYS_gettid, SECCOMP_RET_TRAP);        /* on system ticks no file is read */
	filter_call(SYS_read, SECCOMP_RET_ERRNO | EBADF); /* the handler sets no result */
	filter_call(SYS_close, SECCOMP_RET_ERRNO | EBADF);
	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	assert_true(traps > 0);
}

CHILD_TEST(the_counter_may_be_switched_off)
{
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
		skip_for_want_of("pr-set-tsc", strerror(errno));
	assert_int_equal(timecorr_init(TIMECORR_INIT_COUNTER), -ENODEV);
	assert_int_equal(timecorr_frequency(), SECOND);
	check_explained(TIMECORR_FEATURE_COUNTER, "PR_SET_TSC");
	check_everything();
	make_every_call();
	in_child_of(fork, check_everything);
}

static void leave_proc_and_sys(void)
{
	char empty[] = "/tmp/timecorr-XXXXXX";

	unshare_or_skip(CLONE_NEWNS);
	CHECK(mkdtemp(empty) && chdir(empty) == 0 && rmdir(empty) == 0 && chroot(".") == 0, "%s",
	      strerror(errno));
	assert_int_equal(access("/proc", F_OK), -1);
}

CHILD_TEST(proc_and_sys_may_be_missing)
{
	static const uint8_t no_id[16];
	struct timecorr_info info;

	leave_proc_and_sys();
	check_everything();
	make_every_call();
	check_explained(TIMECORR_FEATURE_PMU, "mount /sys");
	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	assert_memory_equal(info.boot_id, no_id, sizeof(no_id));
}

CHILD_TEST(or_vanish_later)
{
	struct timecorr_info before, after;

	timecorr_timeline_info(timecorr_timeline_self(), &before, sizeof(before));
	leave_proc_and_sys();
	check_everything();
	timecorr_timeline_info(timecorr_timeline_self(), &after, sizeof(after));
	assert_int_equal(after.flags, before.flags);
	assert_memory_equal(after.boot_id, before.boot_id, sizeof(before.boot_id));
}

CHILD_TEST(the_boot_id_is_read_before_a_sandbox)
{
	static const uint8_t no_id[16];
	struct timecorr_timeline *timeline = NULL;
	struct timecorr_info info;
	char block[TIMECORR_DRAIN_SIZE];
	size_t size = sizeof(block);

	timecorr_ticks();
	filter_call(SYS_openat, SECCOMP_RET_ERRNO | EACCES);
	assert_int_equal(timecorr_timeline_drain(&(uint64_t){ 0 }, block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&timeline, block, size), 0);
	assert_int_equal(timecorr_timeline_info(timeline, &info, sizeof(info)), 0);
	assert_memory_not_equal(info.boot_id, no_id, sizeof(no_id));
	timecorr_timeline_free(timeline);
}

/* Without /proc the offset cannot be read, though perf records still ignore it. */
CHILD_TEST(or_be_missing_in_a_time_namespace)
{
	offset_children(1000 * (int64_t)SECOND, 1000 * (int64_t)SECOND);
	leave_proc_and_sys();
	in_child_of(fork, check_everything);
}

static void check_fresh_renewal(void)
{
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	sleep_ns(20 * MS);
	assert_int_equal(
		timecorr_sync(&(enum timecorr_clock){ TIMECORR_PERF }, &(uint64_t){ 0 }, 1), 0);
	check_perf_clock();
}

CHILD_TEST(perf_events_may_be_disabled)
{
	need_perf();
	check_perf_clock();
	assert_int_equal(prctl(PR_TASK_PERF_EVENTS_DISABLE), 0);
	check_fresh_renewal();
}

/* As for an old 32-bit program. The kernel then reports readable mappings as code. */
CHILD_TEST(readable_memory_may_be_executable)
{
	need_perf();
	assert_int_not_equal(personality(READ_IMPLIES_EXEC), -1);
	check_fresh_renewal();
}

/* As in numerical programs. Arm and RISC-V cannot trap, and only set the flags. */
CHILD_TEST(floating_point_faults_may_trap)
{
	const int faults = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

#ifdef __GLIBC__
	feenableexcept(faults);
#endif
	fesetround(FE_UPWARD);
	feclearexcept(faults);
	check_everything();
	assert_int_equal(fetestexcept(faults), 0);
	assert_int_equal(fegetround(), FE_UPWARD);
}

CHILD_TEST(the_user_may_be_unprivileged)
{
	become_unprivileged();
	check_everything();
	make_every_call();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_filter_may_refuse_perf),
		cmocka_unit_test(no_perf_call_is_made_until_one_is_asked_for),
		cmocka_unit_test(nor_in_a_child_nor_after_release),
		cmocka_unit_test(a_late_filter_leaves_an_estimate),
		cmocka_unit_test(a_filter_may_refuse_any_other_call),
		cmocka_unit_test(a_filter_may_trap_into_a_handler),
		cmocka_unit_test(the_counter_may_be_switched_off),
		cmocka_unit_test(proc_and_sys_may_be_missing),
		cmocka_unit_test(or_vanish_later),
		cmocka_unit_test(the_boot_id_is_read_before_a_sandbox),
		cmocka_unit_test(or_be_missing_in_a_time_namespace),
		cmocka_unit_test(perf_events_may_be_disabled),
		cmocka_unit_test(readable_memory_may_be_executable),
		cmocka_unit_test(floating_point_faults_may_trap),
		cmocka_unit_test(the_user_may_be_unprivileged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
