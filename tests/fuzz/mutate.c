/* Drives a fuzz target without libFuzzer, on words that favour the edges of their range. */
#include <sys/resource.h>
#include <unistd.h>

#include "target.h"
#include "test.h"

#define RUNS 10000
/* No input of a kilobyte may take this long, or add this much to the peak of memory. */
#define HANG_SECONDS 20
#define MOST_KIB (16 * 1024)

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
	struct rusage before, after;

	assert_int_equal(getrusage(RUSAGE_SELF, &before), 0);
	for (int run = 0; run < RUNS; run++) {
		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = edgy_word(&seed);
		alarm(HANG_SECONDS);
		LLVMFuzzerTestOneInput((const uint8_t *)words,
				       (size_t)random_between(&seed, 0, sizeof(words)));
	}
	assert_true(accepted > RUNS / 50);
	assert_int_equal(getrusage(RUSAGE_SELF, &after), 0);
#ifndef SANITIZED /* a sanitizer keeps freed memory */
	assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, MOST_KIB);
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(absurd_input_does_no_harm) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
