/* The profiler's table where there is a PMU. */
#include <stdio.h>

#include "example.h"
#include "test.h"

static struct example_run profile(void)
{
	FILE *text = fopen("words", "w");
	uint64_t state = test_seed();
	struct example_run run;

	CHECK(text, "fopen");
	for (int i = 0; i < 50000; i++)
		fprintf(text, "w%x ", (unsigned)random_between(&state, 0, 20000));
	fclose(text);
	run = example_run("words");
	assert_int_equal(run.status, 0);
	return run;
}

/*
 * An instruction takes 1 ns here, so the self time is a second count. It also holds the kernel's
 * work, which is little but for page faults.
 */
TEST(instructions_match_self_time)
{
	static const char *const functions[] = { "split_words", "count_words", "merge_runs" };
	struct example_run run;

	need_exact_counts();
	run = profile();
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		const char *row = example_line(&run, functions[i]);
		double cells[6], self_ns, instructions;

		for (size_t column = 0; column < COUNT_OF(cells); column++)
			cells[column] = next_number(&row);
		self_ns = cells[2] * 1e6;
		instructions = cells[5];
		CHECK(instructions > 0.9 * self_ns && instructions < 1.01 * self_ns,
		      "%s: %.0f instructions in %.0f ns", functions[i], instructions, self_ns);
		CHECK(cells[3] > 0 && cells[4] == cells[3], "%s: %.0f of %.0f samples in a span",
		      functions[i], cells[4], cells[3]);
	}
}

int __wrap_main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(instructions_match_self_time) };

	return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
