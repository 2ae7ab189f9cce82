/* A waiter for the lock, on a clock that moves by 1 us at each read. */
#include "os/generic/generic.h"
#include "os/lock.h"
#include "test.h"

extern __typeof__(timecorr_clock_ns) __wrap_timecorr_clock_ns;
extern __typeof__(timecorr_yield) __wrap_timecorr_yield;

static atomic_uint lock;
static uint64_t now_us, release_us;
static unsigned yields;

uint64_t __wrap_timecorr_clock_ns(int clock)
{
	(void)clock;
	if (++now_us == release_us)
		atomic_store(&lock, 0);
	return now_us * 1000;
}

void __wrap_timecorr_yield(void)
{
	yields++;
}

static unsigned yields_for_a_hold_of(uint64_t us)
{
	struct hold hold;

	atomic_store(&lock, timecorr_own_thread() + 2);
	release_us = now_us + us;
	yields = 0;
	timecorr_lock(&hold, &lock);
	timecorr_unlock(&hold);
	return yields;
}

/* On macOS a yield drops the waiter to the lowest priority for 10 ms. */
TEST(only_a_long_hold_makes_a_waiter_yield)
{
	assert_int_equal(yields_for_a_hold_of(30), 0);
	assert_int_not_equal(yields_for_a_hold_of(100), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		only_a_long_hold_makes_a_waiter_yield) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
