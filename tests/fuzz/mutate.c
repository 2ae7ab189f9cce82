/* Drives a fuzz target without libFuzzer, on words that favour the edges of their range. */
#include "target.h"
#include "test.h"

#define RUNS 10000

static uint64_t edgy_word(uint64_t *seed)
{
	uint64_t word = random_next(seed) >> random_next(seed) % 64;

	switch (random_next(seed) % 8) {
	case 0:
		return word % 3;
	case 1:
		return UINT64_MAX - word % 3;
	case 2:
		return word % 40;
	default:
		return word;
	}
}

TEST(absurd_input_does_no_harm)
{
	uint64_t seed = test_seed(), words[128];

	for (int run = 0; run < RUNS; run++) {
		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = edgy_word(&seed);
		LLVMFuzzerTestOneInput((const uint8_t *)words,
				       (size_t)random_between(&seed, 0, sizeof(words)));
	}
	assert_true(accepted > RUNS / 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(absurd_input_does_no_harm) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
