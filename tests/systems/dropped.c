/* Windows has dropped the TSC, which shows only in what the performance counter costs. */
#include "test.h"

#include <string.h>
#include <windows.h>

#include "arch/arch.h"

typedef BOOL WINAPI counter_reader(LARGE_INTEGER *count);

/* The library calls through this entry of the program's import table. */
extern counter_reader *imported_reader __asm__("__imp_QueryPerformanceCounter");
static counter_reader *real_reader;
static unsigned slow_reads;

/* As from the HPET: over 800 ns. */
static BOOL WINAPI read_slowly(LARGE_INTEGER *count)
{
	LARGE_INTEGER start, hz;

	QueryPerformanceFrequency(&hz);
	real_reader(&start);
	do
		real_reader(count);
	while ((count->QuadPart - start.QuadPart) * 1000000000 < 800 * hz.QuadPart);
	slow_reads--;
	return TRUE;
}

/* Later reads are the system's own again. */
static BOOL WINAPI read_at_first_slowly(LARGE_INTEGER *count)
{
	return slow_reads > 0 ? read_slowly(count) : real_reader(count);
}

static void expect_ticks(unsigned slow, bool counter, const char *words)
{
	char why[TIMECORR_WHY_SIZE] = "";
	bool present = !counter;
	DWORD old;

	if (!timecorr_arch_describe(false).invariant)
		skip_for_want_of("counter", "it takes an invariant TSC");
	assert_true(
		VirtualProtect(&imported_reader, sizeof(imported_reader), PAGE_READWRITE, &old));
	slow_reads = slow;
	real_reader = imported_reader;
	imported_reader = read_at_first_slowly;
	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_COUNTER, &present, why, sizeof(why)), 0);
	CHECK(present == counter && strstr(why, words), "%s", why);
}

CHILD_TEST(a_slow_performance_counter_gives_system_ticks)
{
	expect_ticks(UINT_MAX, false, "does not use");
	assert_int_equal(timecorr_frequency(), 1000000000);
}

CHILD_TEST(a_few_slow_reads_do_not)
{
	expect_ticks(100, true, "one rate");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slow_performance_counter_gives_system_ticks),
		cmocka_unit_test(a_few_slow_reads_do_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
