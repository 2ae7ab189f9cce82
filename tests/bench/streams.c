/* Draining and appending. Hours of blocks are made in seconds, with syncs back to back. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <timecorr.h>

#include "bench.h"

/* A stream that is drained once a second has this many anchors in two hours. */
#define TWO_HOURS ((size_t)7200 * 11)
#define ROUNDS 5

static double megabytes_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return (double)(heap.uordblks + heap.hblkhd) / 1e6;
}

/* A block leaves out anchors that are close together, so each new anchor needs a drain. */
static size_t fill(char *bytes, size_t size, size_t anchors)
{
	static uint64_t position;

	for (size_t i = 0; i < anchors; i++) {
		size_t room = TIMECORR_DRAIN_SIZE;

		require(timecorr_timeline_drain(&position, bytes + size, &room) >= 0, "drain");
		size += room;
	}
	return size;
}

static void load_all(const char *what, const char *bytes, size_t size)
{
	double seconds[ROUNDS], megabytes = 0;
	struct timecorr_info info = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = kernel_ns(CLOCK_THREAD_CPUTIME_ID);
		double before = megabytes_in_use();
		struct timecorr_timeline *timeline = NULL;

		require(timecorr_timeline_load(&timeline, bytes, size) == 0, "load");
		seconds[round] = (double)(kernel_ns(CLOCK_THREAD_CPUTIME_ID) - start) / 1e9;
		megabytes = megabytes_in_use() - before;
		timecorr_timeline_info(timeline, &info, sizeof(info));
		timecorr_timeline_free(timeline);
	}
	printf("  %s: %llu anchors from %.0f MB, in %.2f s and %.0f MB\n", what,
	       (unsigned long long)info.anchors, (double)size / 1e6, quantile(seconds, ROUNDS, 0.5),
	       megabytes);
}

static double drain_us(void)
{
	static uint64_t position;
	char block[TIMECORR_DRAIN_SIZE];
	double us[101];

	for (size_t i = 0; i < COUNT_OF(us); i++) {
		uint64_t start;

		for (int k = 0; k < 10; k++)
			timecorr_sync(NULL, NULL, 0);
		start = kernel_ns(CLOCK_MONOTONIC);
		while (timecorr_timeline_drain(&position, block, &(size_t){ sizeof(block) }) > 0)
			continue;
		us[i] = (double)(kernel_ns(CLOCK_MONOTONIC) - start) / 1e3;
	}
	return quantile(us, COUNT_OF(us), 0.5);
}

void bench_streams(void)
{
	char *bytes = malloc(10 * TWO_HOURS * TIMECORR_DRAIN_SIZE);
	size_t size;

	if (!bytes)
		abort();
	printf("  a drain of ten new anchors: %.1f us\n", drain_us());
	size = fill(bytes, 0, TWO_HOURS);
	printf("  the same, on a full timeline: %.1f us\n", drain_us());
	load_all("two hours' anchors", bytes, size);
	load_all("ten times that", bytes, fill(bytes, size, 9 * TWO_HOURS));
	free(bytes);
}
