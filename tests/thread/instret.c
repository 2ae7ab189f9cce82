/* The RISC-V read against a scripted page. No QEMU traps rdinstret, so the real one is read. */
#include <timecorr.h>

#include "machines.h"
#include "test.h"

static uint64_t instret(void)
{
	uint64_t value;

	__asm__ __volatile__("rdinstret %0" : "=r"(value));
	return value;
}

static void expect_read(void)
{
	unsigned reads = truth.event_reads;
	uint64_t count;

	assert_int_equal(timecorr_instructions(&count, NULL), 0);
	CHECK(truth.event_reads > reads && count == truth.counted, "it did not use read()");
}

CHILD_TEST(instret_is_added_to_the_offset)
{
	unsigned reads;

	/* At first the page names another counter, which cannot be read in user space. */
	machine_boot((struct machine){ ONE_PMU, .user_access = true, .index = 4, .width = 64 }, 0);
	expect_read();
	machine_run(UINT64_C(1) << 50);
	machine_switch(0);
	expect_read();
	machine.index = 3;
	machine_switch(0);
	reads = truth.event_reads;
	for (int i = 0; i < 3; i++) {
		uint64_t before = instret(), count;

		assert_int_equal(timecorr_instructions(&count, NULL), 0);
		assert_in_range(count - truth.counted, before, instret());
	}
	assert_int_equal(truth.event_reads, reads);
}

CHILD_TEST(the_level_that_can_fault_gets_read)
{
	machine_boot((struct machine){ .files = { DEVICES "cpu/type=4",
						  "/proc/sys/kernel/perf_user_access=1" },
				       READABLE },
		     0);
	expect_read();
	expect_read();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instret_is_added_to_the_offset),
		cmocka_unit_test(the_level_that_can_fault_gets_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
