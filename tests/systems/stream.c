/*
 * usage: stream FILE. Drains a stream into the file, and prints a line for each stamp: the ticks,
 * and then the monotonic and the wall clock, each as read before and after them.
 */
#include <inttypes.h>
#include <stdio.h>
#include <timecorr.h>

#include "test.h"

#define STAMPS 300
#define STAMPS_PER_DRAIN 50

static void stamp(void)
{
	uint64_t wall = kernel_ns(TIMECORR_REALTIME), monotonic = kernel_ns(TIMECORR_MONOTONIC);
	uint64_t ticks = timecorr_ticks_ordered(), monotonic_after = kernel_ns(TIMECORR_MONOTONIC);
	uint64_t wall_after = kernel_ns(TIMECORR_REALTIME);

	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", ticks, monotonic,
	       monotonic_after, wall, wall_after);
}

static bool drain(FILE *file)
{
	static uint64_t position;
	char block[TIMECORR_DRAIN_SIZE];
	int result;

	do {
		size_t size = sizeof(block);

		result = timecorr_timeline_drain(&position, block, &size);
		if (result < 0 || fwrite(block, size, 1, file) != 1)
			return false;
	} while (result == TIMECORR_MORE);
	return true;
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;
	bool written = file && timecorr_init(0) == 0;

	for (int i = 1; written && i <= STAMPS; i++) {
		timecorr_ticks_anchored(); /* a loaded machine spaces the drains too widely */
		stamp();
		sleep_ns(1000000);
		written = i % STAMPS_PER_DRAIN != 0 || drain(file);
	}
	return !file || fclose(file) != 0 || !written;
}
