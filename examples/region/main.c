/* Prints how many instructions a function takes on a few inputs. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <timecorr.h>

#include "collatz.h"
#include "region.h"

static void fail(int error)
{
	char why[TIMECORR_WHY_SIZE];
	bool present;

	if (error == -EBUSY)
		errx(1, "cannot count instructions: other events keep taking the PMU");
	if (timecorr_probe(TIMECORR_FEATURE_INSTRUCTIONS, &present, why, sizeof(why)) < 0 ||
	    present)
		errx(1, "cannot count instructions: %s", strerror(-error));
	errx(1, "cannot count instructions: %s", why);
}

int main(void)
{
	static const uint64_t starts[] = { 6, 27, 837799 };

	for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++) {
		struct collatz walk = { .start = starts[i] };
		uint64_t count = 0;
		int result = region_count(collatz, &walk, &count);

		if (result < 0)
			fail(result);
		printf("collatz(%" PRIu64 "): %u steps, %" PRIu64 " instructions\n", walk.start,
		       walk.steps, count);
	}
	return 0;
}
