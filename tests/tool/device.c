/* Writes a timeline whose clock "boot" is the monotonic one in counts of 40 ns. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <timecorr.h>

int main(void)
{
	const struct timecorr_clock_spec spec = { .name = "boot",
						  .hz = 25000000,
						  .band_ppb = 1000000 };
	enum timecorr_clock clock;
	struct timespec now;
	void *block;
	size_t size;

	if (timecorr_clock_add(&spec, &clock) < 0)
		return EXIT_FAILURE;

	uint64_t before = timecorr_ticks_ordered();

	clock_gettime(CLOCK_MONOTONIC, &now);

	uint64_t value = (uint64_t)now.tv_sec * spec.hz + (uint64_t)now.tv_nsec / 40;

	if (timecorr_clock_sample(clock, before, value, timecorr_ticks_ordered()) < 0 ||
	    timecorr_timeline_save(timecorr_timeline_self(), &block, &size) < 0)
		return EXIT_FAILURE;
	fwrite(block, size, 1, stdout);
	free(block);
	return EXIT_SUCCESS;
}
