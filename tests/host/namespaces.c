/* Processes that start in, or move to, other namespaces. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DAY_NS (86400 * (int64_t)SECOND)

/* Those below 0 are small, since a guest has only just booted. */
static const struct offsets {
	int64_t monotonic_ns, boottime_ns;
} cases[] = {
	{ DAY_NS + 123456789, 2 * DAY_NS },
	{ DAY_NS, DAY_NS },
	{ 0, DAY_NS },
	{ DAY_NS, 0 },
	{ -200 * (int64_t)MS, -200 * (int64_t)MS },
	{ 5 * (int64_t)MS, 5 * (int64_t)MS },
};

static void check_child(void)
{
	forget_reads();
	check_everything();
	assert_int_equal(take_census().perf_mappings, perf_allowed()); /* one of its own */
}

/* The timeline, and not timecorr_now(), is the first to meet the new clocks. */
static void check_child_from_the_timeline(void)
{
	CHECK(broken_bounds() == 0, "see above");
	check_child();
}

static void check_child_from_the_perf_clock(void)
{
	if (perf_allowed())
		check_perf_clock();
	check_child();
}

static void use_nothing(void)
{
}

static void use_ticks(void)
{
	timecorr_ticks();
}

static void start_children(const void *argument)
{
	static void (*const uses[])(void) = { use_nothing, use_ticks, check_everything };
	static void (*const children[])(void) = { check_child, check_child_from_the_timeline,
						  check_child_from_the_perf_clock };
	const struct offsets *offsets = argument;

	offset_children(offsets->monotonic_ns, offsets->boottime_ns);
	for (size_t use = 0; use < COUNT_OF(uses); use++) {
		for (size_t i = 0; i < 2 * COUNT_OF(children); i++) {
			uses[use]();
			in_child_of(i % 2 ? fork : raw_clone, children[i / 2]);
		}
	}
	check_everything();
}

TEST(children_in_a_time_namespace_get_its_clocks)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		in_child(start_children, &cases[i], HANG_SECONDS);
}

/* /proc/self/timens_offsets then describes the grandchildren's clocks, and not the caller's. */
static void unshare_again(void)
{
	offset_children(3 * DAY_NS, 3 * DAY_NS);
	check_child();
	in_child_of(fork, check_child);
}

CHILD_TEST(time_namespaces_may_nest)
{
	check_everything();
	offset_children(DAY_NS, DAY_NS);
	in_child_of(fork, unshare_again);
}

static void move_by_setns(const void *argument)
{
	const struct offsets *offsets = argument;
	struct timecorr_info info;
	int fd;

	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	if (info.tick_source == TIMECORR_SOURCE_SYSTEM)
		skip_for_want_of("counter", "ticks from the system clock move with the namespace");
	offset_children(offsets->monotonic_ns, offsets->boottime_ns);
	check_everything();
	fd = open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
	CHECK(fd >= 0 && setns(fd, 0) == 0, "%s", strerror(errno));
	sleep_ns(10 * MS); /* as after any step */
	check_child();
}

TEST(a_process_may_move_into_a_time_namespace)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		in_child(move_by_setns, &cases[i], HANG_SECONDS);
}

/* Each process leaves one block here. */
static struct shelf {
	size_t count, sizes[5];
	char blocks[5][TIMECORR_DRAIN_SIZE];
} * shelf;

static void leave_block(void)
{
	size_t i = shelf->count++;

	shelf->sizes[i] = TIMECORR_DRAIN_SIZE;
	assert_int_equal(
		timecorr_timeline_drain(&(uint64_t){ 0 }, shelf->blocks[i], &shelf->sizes[i]), 0);
}

/* An offset of BOOTTIME alone must not pass for sleep before first use. */
static void leave_block_and_look_back(void)
{
	uint64_t before = kernel_ns(CLOCK_MONOTONIC), ns, error_ns;

	leave_block();
	assert_true(timecorr_convert(timecorr_timeline_self(), TIMECORR_MONOTONIC, before,
				     TIMECORR_REALTIME, &ns, &error_ns) >= 0);
	assert_in_range(error_ns, 0, 1000 * DAY_NS / 2);
}

static int merge_blocks(size_t first, size_t second)
{
	struct timecorr_timeline *timeline = NULL;
	int result;

	assert_int_equal(
		timecorr_timeline_load(&timeline, shelf->blocks[first], shelf->sizes[first]), 0);
	result = timecorr_timeline_append(timeline, shelf->blocks[second], shelf->sizes[second]);
	timecorr_timeline_free(timeline);
	return result;
}

/* Block 2 is of a parent whose first use follows its unshare(), and block 3 of a later child. */
CHILD_TEST(blocks_merge_only_within_a_time_namespace)
{
	static const bool shifted[] = { false, true, false, true, true };

	shelf = mmap(NULL, sizeof(*shelf), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	assert_ptr_not_equal(shelf, MAP_FAILED);
	in_child_of(fork, leave_block);
	offset_children(0, 1000 * DAY_NS);
	in_child_of(fork, leave_block_and_look_back);
	leave_block();
	in_child_of(fork, leave_block);
	in_child_of(raw_clone, leave_block);
	for (size_t a = 0; a < COUNT_OF(shifted); a++)
		for (size_t b = 0; b < COUNT_OF(shifted); b++)
			assert_int_equal(merge_blocks(a, b), shifted[a] == shifted[b] ? 0 : -EXDEV);
}

static pid_t (*make_second_init)(void);

static void be_first_init(void)
{
	assert_int_equal(getpid(), 1);
	unshare_or_skip(CLONE_NEWPID);
	offset_children(DAY_NS, DAY_NS);
	check_everything();
	in_child_of(make_second_init, check_child);
}

static void nest_pid_namespaces(pid_t (*make)(void))
{
	make_second_init = make;
	offset_children(0, 0); /* to skip here, if at all */
	unshare_or_skip(CLONE_NEWPID);
	in_child_of(fork, be_first_init);
}

CHILD_TEST(a_child_may_have_its_parents_process_id)
{
	nest_pid_namespaces(raw_clone);
}

CHILD_TEST(also_by_fork_without_the_kernels_wiping)
{
	filter_call(SYS_madvise, SECCOMP_RET_ERRNO | EINVAL);
	nest_pid_namespaces(fork);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(children_in_a_time_namespace_get_its_clocks),
		cmocka_unit_test(time_namespaces_may_nest),
		cmocka_unit_test(a_process_may_move_into_a_time_namespace),
		cmocka_unit_test(blocks_merge_only_within_a_time_namespace),
		cmocka_unit_test(a_child_may_have_its_parents_process_id),
		cmocka_unit_test(also_by_fork_without_the_kernels_wiping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
