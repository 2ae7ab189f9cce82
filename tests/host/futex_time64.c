/* The lock as musl builds it for riscv32, where SYS_futex is the call with 64-bit times. */
#include <sys/syscall.h>

#ifdef SYS_futex_time64
#undef SYS_futex
#define SYS_futex SYS_futex_time64
#endif

#include "os/linux/lock.c" /* NOLINT(bugprone-suspicious-include) */

#include <time.h>

#include "test.h"

_Static_assert(sizeof(futex_time) == 8, "the kernel reads two 64-bit numbers");

static void wait_for_a_held_lock(const void *unused)
{
	uint64_t start_ns = kernel_ns(CLOCK_MONOTONIC);
	atomic_uint lock = timecorr_own_thread() + 1;
	struct hold hold;

	(void)unused;
	assert_false(timecorr_lock_soon(&hold, &lock));
	assert_true(kernel_ns(CLOCK_MONOTONIC) - start_ns >= SOON_US * UINT64_C(1000));
}

TEST(a_timeout_neither_fails_nor_lasts_for_ever)
{
	in_child(wait_for_a_held_lock, NULL, 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_timeout_neither_fails_nor_lasts_for_ever),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
