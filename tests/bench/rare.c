/* Calls between sleeps, when caches are cold for the library and for the kernel's clock alike. */
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <timecorr.h>

#include "bench.h"

#define MOST_STAMPS 128

#ifdef HAVE_ABSEIL
#define WITH_ABSEIL 1
#else
#define WITH_ABSEIL 0
#endif

enum caller {
	KERNEL,
	ABSEIL,
	NOW,
	STAMP,
	STAMP_AND_CURSOR,
	CALLERS
};

static const char *const names[CALLERS] = { "clock_gettime", "abseil, to that", "now, to that",
					    "ticks_anchored, to that",
					    "ticks_anchored and a cursor, to that" };
static struct timecorr_cursor cursor;
static uint64_t result, error_ns;

static uint64_t call_ns(enum caller caller, uint64_t pause_ns)
{
	uint64_t start, end;

	sleep_ns(pause_ns);
	start = timecorr_ticks_ordered();
	if (caller == KERNEL)
		clock_gettime(CLOCK_MONOTONIC, &(struct timespec){ 0 });
	else if (caller == NOW)
		result = timecorr_now(TIMECORR_MONOTONIC);
	else if (caller == STAMP)
		result = timecorr_ticks_anchored();
	else if (caller == STAMP_AND_CURSOR)
		timecorr_cursor_convert(&cursor, timecorr_ticks_anchored(), &result, &error_ns);
#ifdef HAVE_ABSEIL
	else
		result = abseil_reads(1);
#endif
	end = timecorr_ticks_ordered();
	return timecorr_ticks_to_ns(end - start);
}

static bool was_preempted(void)
{
	static long last;
	struct rusage usage;
	long before = last;

	getrusage(RUSAGE_THREAD, &usage);
	last = usage.ru_nivcsw;
	return last != before;
}

/*
 * The mean includes the periodic work, and leaves out calls that were preempted. Callers take turns
 * in runs, so that each has the caches to itself and all meet the same noise.
 */
static void measure(uint64_t pause_ns, enum caller last, int rounds, int run)
{
	double sums[CALLERS] = { 0 }, counts[CALLERS] = { 0 }, bounds[MOST_STAMPS];
	size_t stamps = 0;

	for (int round = 0; round < rounds; round++)
		for (enum caller caller = KERNEL; caller <= last; caller++)
			for (int i = 0; i < run; i++) {
				uint64_t ns = call_ns(caller, pause_ns);

				if (was_preempted())
					continue;
				sums[caller] += (double)ns;
				counts[caller]++;
				if (caller == STAMP_AND_CURSOR)
					bounds[stamps++] = (double)error_ns;
			}
	printf("  after %g ms, the mean of %d calls\n", (double)pause_ns / 1e6, rounds * run);
	printf("    %-44s %.0f ns\n", names[KERNEL], sums[KERNEL] / counts[KERNEL]);
	for (enum caller caller = ABSEIL; caller <= last; caller++)
		if (caller != ABSEIL || WITH_ABSEIL)
			printf("    %-44s %.2f x\n", names[caller],
			       sums[caller] / counts[caller] / (sums[KERNEL] / counts[KERNEL]));
	if (stamps > 0)
		report("  the cursor's bound", bounds, stamps, "ns");
}

void bench_rare(void)
{
	require(timecorr_init(0) == 0 &&
			timecorr_cursor_init(&cursor, timecorr_timeline_self(), TIMECORR_TICKS,
					     TIMECORR_REALTIME) == 0,
		"setting a cursor up");
	measure(NS_PER_MS / 10, NOW, 20, 1000);
	measure(NS_PER_MS, NOW, 20, 200);
	measure(10 * NS_PER_MS, NOW, 20, 30);
	measure(130 * NS_PER_MS, STAMP_AND_CURSOR, 16, 8);
	measure(1100 * NS_PER_MS, STAMP_AND_CURSOR, 8, 8);
}
