/* Converting stored stamps one at a time, beside what a logger would write by hand. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <timecorr.h>
#include <unistd.h>

#include "bench.h"

#define STAMPS ((size_t)1 << 18)
#define ROUNDS 31
#define LIVE timecorr_timeline_self()
#define LOOP __attribute__((noinline, aligned(64))) static void

static uint64_t ordered[STAMPS], shuffled[STAMPS], perf_times[STAMPS], gpu_counts[STAMPS];
static _Thread_local uint64_t results[1024];

static struct work {
	void (*loop)(const struct work *work);
	const struct timecorr_timeline *timeline;
	const uint64_t *values;
	enum timecorr_clock from;
} other_work;

/* This is one multiplier under a sequence lock. */
static struct {
	atomic_uint sequence;
	volatile uint64_t base_ticks, base_ns, mult;
} by_hand = { 0, 1, 2, 3 };

LOOP multiply(const struct work *work)
{
	const uint64_t *values = work->values;

	for (size_t i = 0; i < STAMPS; i++) {
		unsigned sequence;

		do {
			sequence =
				atomic_load_explicit(&by_hand.sequence, memory_order_acquire) & ~1u;
			results[i % COUNT_OF(results)] =
				by_hand.base_ns +
				((values[i] - by_hand.base_ticks) * by_hand.mult >> 24);
		} while (atomic_load_explicit(&by_hand.sequence, memory_order_acquire) != sequence);
	}
}

LOOP ask_kernel(const struct work *work)
{
	(void)work;
	for (size_t i = 0; i < STAMPS; i++)
		clock_gettime(CLOCK_MONOTONIC, &(struct timespec){ 0 });
}

LOOP by_cursor(const struct work *work)
{
	const uint64_t *values = work->values;
	struct timecorr_cursor cursor;

	require(timecorr_cursor_init(&cursor, work->timeline, work->from, TIMECORR_REALTIME) == 0,
		"cursor_init");
	for (size_t i = 0; i < STAMPS; i++)
		if (timecorr_cursor_convert(&cursor, values[i], &results[i % COUNT_OF(results)],
					    NULL) < 0)
			abort();
}

LOOP by_convert(const struct work *work)
{
	for (size_t i = 0; i < STAMPS; i++)
		if (timecorr_convert(work->timeline, work->from, work->values[i], TIMECORR_REALTIME,
				     results, NULL) < 0)
			abort();
}

static double ns_each(struct work work)
{
	uint64_t start = kernel_ns(CLOCK_MONOTONIC);

	work.loop(&work);
	return (double)(kernel_ns(CLOCK_MONOTONIC) - start) / STAMPS;
}

static void compare(const char *what, struct work work, void (*peer)(const struct work *work))
{
	double ratios[ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		ratios[round] = ns_each(work) /
				ns_each((struct work){ peer, NULL, work.values, work.from });
	report(what, ratios, ROUNDS, "x");
}

static atomic_bool working;

static void *work_meanwhile(void *unused)
{
	while (atomic_load(&working))
		other_work.loop(&other_work);
	return unused;
}

static void two_at_once(const char *what, struct work work)
{
	double ratios[ROUNDS];

	other_work = work;
	for (int round = 0; round < ROUNDS; round++) {
		double alone = ns_each(work);
		pthread_t other;

		atomic_store(&working, true);
		other = start_beside(work_meanwhile, NULL);
		ns_each(work); /* The other thread starts meanwhile. */
		ratios[round] = ns_each(work) / alone;
		atomic_store(&working, false);
		pthread_join(other, NULL);
	}
	report(what, ratios, ROUNDS, "x");
}

static void compare_with_ticks(const char *what, struct work work)
{
	double ratios[ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		ratios[round] = ns_each(work) / ns_each((struct work){ work.loop, work.timeline,
								       ordered, TIMECORR_TICKS });
	report(what, ratios, ROUNDS, "x");
}

/* The raw clock stands in for a GPU's. The stamps cover `samples` gaps, each with an anchor. */
static void bench_added_clock(const char *name, uint64_t gap_ns, int samples)
{
	struct timecorr_clock_spec spec = { .hz = NS_PER_S, .band_ppb = 2000 };
	uint64_t first = 0, last = 0;
	struct timecorr_timeline *loaded = NULL;
	enum timecorr_clock gpu = TIMECORR_TICKS;
	void *block = NULL;
	size_t size = 0;

	(void)snprintf(spec.name, sizeof(spec.name), "%s", name);
	require(timecorr_clock_add(&spec, &gpu) == 0, "clock_add");
	for (int i = 0; i <= samples; i++) {
		uint64_t before = timecorr_ticks_ordered(), value = kernel_ns(CLOCK_MONOTONIC_RAW);

		last = timecorr_ticks_ordered();
		first = i == 0 ? last : first;
		require(timecorr_clock_sample(gpu, before, value, last) >= 0, "clock_sample");
		timecorr_sync(NULL, NULL, 0);
		sleep_ns(gap_ns);
	}
	for (size_t i = 0; i < STAMPS; i++)
		ordered[i] = first + (last - first) / STAMPS * i;
	require(timecorr_convert_array(LIVE, TIMECORR_TICKS, ordered, STAMPS, gpu, gpu_counts,
				       NULL) >= 0 &&
			timecorr_timeline_save(LIVE, &block, &size) == 0 &&
			timecorr_timeline_load(&loaded, block, size) == 0,
		"convert, save and load");
	printf("  an added clock, with a sample and an anchor every %s:\n", name);
	compare_with_ticks("a cursor, live, to one on ticks",
			   (struct work){ by_cursor, LIVE, gpu_counts, gpu });
	compare_with_ticks("the same, loaded", (struct work){ by_cursor, loaded, gpu_counts, gpu });
	timecorr_timeline_free(loaded);
	free(block);
}

void bench_singles(void)
{
	const enum timecorr_clock ticks = TIMECORR_TICKS;
	bool has_perf = timecorr_init(TIMECORR_INIT_PERF) == 0;
	struct timecorr_timeline *loaded = record_trace(ordered, shuffled, STAMPS);
	double ns[ROUNDS];
	int status = 0;

	for (int round = 0; round < ROUNDS; round++)
		ns[round] = ns_each((struct work){ multiply, NULL, ordered, ticks });
	report("one multiplier under a sequence lock", ns, ROUNDS, "ns");
	compare("a cursor, live, to that", (struct work){ by_cursor, LIVE, ordered, ticks },
		multiply);
	compare("a cursor, loaded, to that", (struct work){ by_cursor, loaded, ordered, ticks },
		multiply);
	compare("convert, live, to clock_gettime",
		(struct work){ by_convert, LIVE, ordered, ticks }, ask_kernel);
	compare("the same, shuffled", (struct work){ by_convert, LIVE, shuffled, ticks },
		ask_kernel);
	if (has_perf && timecorr_convert_array(LIVE, ticks, ordered, STAMPS, TIMECORR_PERF,
					       perf_times, NULL) >= 0)
		compare("the same, of perf times",
			(struct work){ by_convert, LIVE, perf_times, TIMECORR_PERF }, ask_kernel);
	else
		puts("  perf times: skipped, as perf is refused");
	compare("convert, loaded, to clock_gettime",
		(struct work){ by_convert, loaded, ordered, ticks }, ask_kernel);
	compare("the same, shuffled", (struct work){ by_convert, loaded, shuffled, ticks },
		ask_kernel);
	two_at_once("convert, live, on two threads, to one",
		    (struct work){ by_convert, LIVE, ordered, ticks });
	two_at_once("the multiplier on two threads, to one",
		    (struct work){ multiply, NULL, ordered, ticks });
	timecorr_timeline_free(loaded);
	/* A clock is added for good, and would change the blocks that later benchmarks measure. */
	if (fork() == 0) {
		bench_added_clock("100ms", 100 * NS_PER_MS, 10);
		bench_added_clock("2ms", 2 * NS_PER_MS, 500);
		_exit(0);
	}
	require(wait(&status) > 0 && status == 0, "the added clock's benchmark");
}
