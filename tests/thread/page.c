/* The user-space read against a scripted page, with the instruction trapped and emulated. */
#include <errno.h>
#include <inttypes.h>
#include <timecorr.h>

#include "arch/pmu.h"
#include "cpu.h"
#include "machines.h"
#include "test.h"

static uint64_t count, missed_ns;

static void start_emulated_on(const struct machine *description)
{
	machine_boot(*description, 0);
	if (!pmu_read_is_safe())
		skip_for_want_of("user-read", "this backend reads no counter in user space");
	if (!emulate_counter_reads(machine_counter))
		skip_for_want_of("trap", "the counter instruction does not trap here");
}

static void start_emulated(void)
{
	start_emulated_on(&(struct machine){ ONE_PMU, READABLE });
}

static void expect_count(bool by_read)
{
	unsigned reads = truth.event_reads;

	CHECK(timecorr_instructions(&count, &missed_ns) == (truth.missed_ns != 0), "the status");
	assert_int_equal(count, truth.counted);
	assert_int_equal(truth.event_reads > reads, by_read);
}

CHILD_TEST(a_page_mapped_after_a_read_is_corrected)
{
	start_emulated();
	expect_count(true);
	for (int i = 0; i < 3; i++) {
		machine_run(1000);
		expect_count(false);
	}
}

static void read_in_user_space(const void *description)
{
	start_emulated_on(description);
	expect_count(true);
	machine_run(1000);
	expect_count(false);
}

TEST(a_hybrid_with_one_core_type_online_is_read_in_user_space)
{
	static const struct machine hybrids[] = { { NO_E_CORES, READABLE },
						  { NO_P_CORES, READABLE },
						  { NO_E_CORES_OR_SMT, READABLE } };

	for (size_t i = 0; i < COUNT_OF(hybrids); i++)
		in_child(read_in_user_space, &hybrids[i], 60);
}

/* Each start is just short of a wrap, or well away from it on either side of the sign. */
CHILD_TEST(every_index_and_width_is_read_with_its_sign)
{
	static const uint16_t widths[] = { 32, 40, 48, 64 };
	static const int64_t starts[] = { -1500, -INT32_MAX, 1 };

	start_emulated();
	expect_count(true);
	for (const uint32_t *index = counter_indexes; *index; index++)
		for (size_t i = 0; i < COUNT_OF(widths) * COUNT_OF(starts); i++) {
			machine.index = *index;
			machine.width = widths[i / COUNT_OF(starts)];
			machine_switch((uint64_t)starts[i % COUNT_OF(starts)]);
			for (int reads = 0; reads < 3; reads++) {
				machine_run(1000);
				expect_count(false);
			}
		}
}

CHILD_TEST(an_event_off_its_counter_falls_back_to_read)
{
	start_emulated();
	expect_count(true);
	expect_count(false);
	machine.taken = true;
	machine_switch(0);
	machine_run(1000000);
	expect_count(true);
	machine.taken = false;
	machine_switch(0);
	machine_run(1000);
	expect_count(false);
	assert_in_range(missed_ns, 1000000, 1000000 + 3 * MACHINE_CALL_NS);
	machine.user_access = false;
	machine_switch(0);
	expect_count(true);
}

CHILD_TEST(a_refused_page_is_tried_again)
{
	start_emulated();
	machine.map_error = EPERM;
	expect_count(true);
	expect_count(true);
	machine.map_error = 0;
	for (int i = 0; i < 300; i++)
		assert_int_equal(timecorr_instructions(&count, NULL), 0);
	expect_count(false);
}

static unsigned steps_left;
static bool handler_counts;

static void preempt(void)
{
	machine_run(1000);
	machine.index = machine.index % 5 + 1;
	machine.width = machine.width == 48 ? 32 : 48;
	machine_switch(-(truth.counted * 7 % 100000));
}

static bool preempt_at_the_chosen_step(void)
{
	uint64_t seen;

	if (--steps_left > 0)
		return true;
	preempt();
	if (handler_counts)
		CHECK(timecorr_instructions(&seen, NULL) == 0 && seen == truth.counted,
		      "in a handler");
	return false;
}

static void read_count(void)
{
	timecorr_instructions(&count, &missed_ns);
}

static void preempt_everywhere(bool page_is_new)
{
	unsigned step = 0;

	do {
		uint64_t before;

		if (page_is_new)
			preempt();
		before = truth.counted;
		steps_left = ++step;
		if (!single_step(read_count, preempt_at_the_chosen_step))
			skip_for_want_of("stepping", "it takes x86 without a sanitizer");
		CHECK((count == before || count == truth.counted) && missed_ns == 0,
		      "step %u gave %" PRIu64 ", not %" PRIu64, step, count, before);
		expect_count(false);
		expect_count(false);
	} while (steps_left == 0);
	CHECK(step > 30, "only %u steps", step);
}

CHILD_TEST(a_read_survives_preemption_and_a_handler_at_every_instruction)
{
	start_emulated();
	expect_count(true);
	for (int i = 0; i < 4; i++) {
		handler_counts = i % 2;
		preempt_everywhere(i / 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_page_mapped_after_a_read_is_corrected),
		cmocka_unit_test(a_hybrid_with_one_core_type_online_is_read_in_user_space),
		cmocka_unit_test(every_index_and_width_is_read_with_its_sign),
		cmocka_unit_test(an_event_off_its_counter_falls_back_to_read),
		cmocka_unit_test(a_refused_page_is_tried_again),
		cmocka_unit_test(a_read_survives_preemption_and_a_handler_at_every_instruction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
