/* Each allocation, mapping and system call of the library fails in turn, by the linker's --wrap. */
#include "host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "os/linux/sys.h"

#define VALUES 256

__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(timecorr_sys_map) __real_timecorr_sys_map, __wrap_timecorr_sys_map;
__typeof__(timecorr_sys_call) __real_timecorr_sys_call, __wrap_timecorr_sys_call;

/* Shared, to tell the parent whether the child got as far as the failure. */
static struct plan {
	long first, last; /* the attempts that fail */
	long attempts;
} * plan;
static bool armed, reenter;

/* As a heap profiler's hook does, which would hang if the library held its lock. */
static void call_back_in(void)
{
	reenter = false;
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	CHECK(steps_back() == 0, "see above");
	plan->attempts++;
	reenter = true;
}

static bool fails(void)
{
	long attempt = armed ? plan->attempts++ : 0;

	return armed && attempt >= plan->first && attempt <= plan->last;
}

static bool allocation_fails(void)
{
	if (reenter)
		call_back_in();
	if (!fails())
		return false;
	errno = ENOMEM;
	return true;
}

void *__wrap_malloc(size_t size)
{
	return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
	return allocation_fails() ? NULL : __real_realloc(block, size);
}

/* An impossible size, so that the real mmap fails and sets errno. */
int __wrap_timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd)
{
	return __real_timecorr_sys_map(address, fails() ? SIZE_MAX : size, protection, flags, fd);
}

/* Of the rest, only those for which the kernel allocates. */
long __wrap_timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	bool allocates = number == SYS_openat || number == SYS_read || number == SYS_madvise ||
			 number == SYS_mprotect || number == SYS_perf_event_open ||
			 number == SYS_getdents64;

	return allocates && fails() ? -ENOMEM : __real_timecorr_sys_call(number, a, b, c, d, e);
}

static void check_array_converts(void)
{
	uint64_t values[VALUES], results[VALUES], error, last, last_error;
	const struct timecorr_timeline *self = timecorr_timeline_self();

	for (size_t i = 0; i < VALUES; i++)
		values[i] = timecorr_ticks_ordered();
	assert_true(timecorr_convert_array(self, TIMECORR_TICKS, values, VALUES, TIMECORR_MONOTONIC,
					   results, &error) >= 0);
	assert_true(timecorr_convert(self, TIMECORR_TICKS, values[VALUES - 1], TIMECORR_MONOTONIC,
				     &last, &last_error) >= 0);
	assert_in_range(results[VALUES - 1], last - error - last_error, last + error + last_error);
}

static void save_and_load(void)
{
	struct timecorr_timeline *loaded = NULL;
	void *block = NULL;
	size_t size = 0;
	int result = timecorr_timeline_save(timecorr_timeline_self(), &block, &size);

	CHECK(result == 0 || (result == -ENOMEM && !block && size == 0), "save gave %d", result);
	if (result < 0)
		return;
	result = timecorr_timeline_load(&loaded, block, size);
	CHECK(result == 0 || (result == -ENOMEM && !loaded), "load gave %d", result);
	if (result == 0) {
		result = timecorr_timeline_append(loaded, block, size);
		CHECK(result == 0 || result == -ENOMEM, "append gave %d", result);
		assert_true(timecorr_convert(loaded, TIMECORR_TICKS, 1, TIMECORR_TAI,
					     &(uint64_t){ 0 }, NULL) >= 0);
	}
	timecorr_timeline_free(loaded);
	free(block);
}

static void call_through_the_failure(const void *unused __attribute__((unused)))
{
	struct census before = take_census(), after;
	uint64_t ns = 0;
	int result;

	armed = true;
	result = timecorr_perf_clock(&ns);
	CHECK((result < 0) == (ns == 0), "%d with a value of %ju", result, (uintmax_t)ns);
	check_array_converts();
	save_and_load();
	make_every_call();
	armed = false;
	after = take_census();
	assert_int_equal(after.descriptors, before.descriptors);
	assert_int_equal(after.perf_mappings, 0);
	assert_int_equal(after.shared_mappings, before.shared_mappings);
	check_everything();
}

static void fail_each_in_turn(bool for_good)
{
	long first = 0;

	do {
		*plan = (struct plan){ first, for_good ? INT32_MAX : first, 0 };
		in_child(call_through_the_failure, NULL, HANG_SECONDS);
	} while (plan->attempts > first++);
	print_message("%ld places failed\n", first - 1);
	assert_true(first > 10);
}

TEST(one_failure_anywhere_leaks_nothing_and_is_forgotten)
{
	fail_each_in_turn(false);
}

TEST(so_does_a_lasting_one)
{
	fail_each_in_turn(true);
}

CHILD_TEST(the_allocator_may_call_the_library)
{
	plan->attempts = 0;
	reenter = true;
	make_every_call();
	reenter = false;
	assert_true(plan->attempts >= 3);
}

CHILD_TEST(signal_safe_calls_never_allocate)
{
	plan->attempts = 0;
	reenter = true;
	for (int i = 0; i < 5; i++) {
		CHECK(steps_back() + wrong_clocks() == 0, "see above");
		timecorr_ticks_to_ns(timecorr_frequency());
		sleep_ns(5 * MS);
	}
	reenter = false;
	assert_int_equal(plan->attempts, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_failure_anywhere_leaks_nothing_and_is_forgotten),
		cmocka_unit_test(so_does_a_lasting_one),
		cmocka_unit_test(the_allocator_may_call_the_library),
		cmocka_unit_test(signal_safe_calls_never_allocate),
	};

	plan = mmap(NULL, sizeof(*plan), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return plan == MAP_FAILED ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
