/* The cost of a read. Each round times every reader in turn, and ratios are taken within it. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <timecorr.h>

#include "bench.h"

/* A round outlasts a segment, so that refreshes are part of the cost. */
#define READS 500000
#define ROUNDS 41

#define READER(name, expression)                                                                   \
	__attribute__((noinline, aligned(64))) static uint64_t name(uint64_t count)                \
	{                                                                                          \
		uint64_t sum = 0;                                                                  \
                                                                                                   \
		while (count-- > 0)                                                                \
			sum += (expression);                                                       \
		return sum;                                                                        \
	}

#ifdef TIMECORR_HAVE_COUNTER
READER(bare, timecorr_counter_read())
READER(bare_ordered, timecorr_counter_read_ordered())
#else
READER(bare, kernel_ns(CLOCK_MONOTONIC_RAW))
READER(bare_ordered, kernel_ns(CLOCK_MONOTONIC_RAW))
#endif
READER(ticks, timecorr_ticks())
READER(ordered, timecorr_ticks_ordered())
READER(anchored, timecorr_ticks_anchored())
READER(now_ordered, timecorr_now_ordered(TIMECORR_MONOTONIC))
READER(realtime, timecorr_now(TIMECORR_REALTIME))
READER(monotonic, timecorr_now(TIMECORR_MONOTONIC))
READER(raw, timecorr_now(TIMECORR_MONOTONIC_RAW))
READER(boottime, timecorr_now(TIMECORR_BOOTTIME))
READER(tai, timecorr_now(TIMECORR_TAI))
READER(perf, timecorr_now(TIMECORR_PERF))
READER(exported_ticks, (timecorr_ticks)())
READER(exported_now, (timecorr_now)(TIMECORR_MONOTONIC))
READER(duration, timecorr_ticks_to_ns(count << 20))
READER(kernel, (uint64_t)clock_gettime(CLOCK_MONOTONIC, &(struct timespec){ 0 }))
READER(perf_clock, (uint64_t)timecorr_perf_clock(&(uint64_t){ 0 }))

static const struct {
	const char *name;
	uint64_t (*read)(uint64_t count), (*peer)(uint64_t count);
	bool needs_perf;
} readers[] = {
	{ "ticks", ticks, bare, false },
	{ "ticks_anchored", anchored, bare, false },
	{ "now(REALTIME)", realtime, bare, false },
	{ "now(MONOTONIC)", monotonic, bare, false },
	{ "now(MONOTONIC_RAW)", raw, bare, false },
	{ "now(BOOTTIME)", boottime, bare, false },
	{ "now(TAI)", tai, bare, false },
	{ "now(PERF)", perf, bare, true },
	{ "ticks, exported", exported_ticks, bare, false },
	{ "now(MONOTONIC), exported", exported_now, bare, false },
	{ "ticks_ordered, to the ordered instruction", ordered, bare_ordered, false },
	{ "now_ordered, to the ordered instruction", now_ordered, bare_ordered, false },
	{ "ticks_to_ns", duration, bare, false },
	{ "perf_clock", perf_clock, bare, true },
	{ "clock_gettime", kernel, bare, false },
#ifdef HAVE_ABSEIL
	{ "absl::GetCurrentTimeNanos", abseil_reads, bare, false },
#endif
};

static double ns_per_read(uint64_t (*read)(uint64_t count))
{
	uint64_t start = kernel_ns(CLOCK_MONOTONIC);
	volatile uint64_t sum = read(READS);

	(void)sum;
	return (double)(kernel_ns(CLOCK_MONOTONIC) - start) / READS;
}

static atomic_bool reading;

static void *read_meanwhile(void *reader)
{
	uint64_t (*const *read)(uint64_t count) = reader;

	atomic_store(&reading, true);
	while (atomic_load(&reading))
		(*read)(1000);
	return NULL;
}

/* Two hardware threads may share one core, so the bare instruction is measured the same way. */
static void two_at_once(const char *name, uint64_t (*read)(uint64_t count))
{
	double ratios[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		double alone = ns_per_read(read);
		pthread_t other = start_beside(read_meanwhile, &read);

		while (!atomic_load(&reading))
			continue;
		ratios[round] = ns_per_read(read) / alone;
		atomic_store(&reading, false);
		pthread_join(other, NULL);
	}
	report(name, ratios, ROUNDS, "x");
}

void bench_reads(void)
{
	static double ratios[COUNT_OF(readers)][ROUNDS];
	bool has_perf = timecorr_init(TIMECORR_INIT_PERF) == 0;
	double bare_ns[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		bare_ns[round] = ns_per_read(bare);
		for (size_t i = 0; i < COUNT_OF(readers); i++)
			if (has_perf || !readers[i].needs_perf)
				ratios[i][round] =
					ns_per_read(readers[i].read) / ns_per_read(readers[i].peer);
	}
	report("the bare instruction", bare_ns, ROUNDS, "ns");
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		if (has_perf || !readers[i].needs_perf)
			report(readers[i].name, ratios[i], ROUNDS, "x");
		else
			printf("  %s: skipped, as perf is refused\n", readers[i].name);
	}
	two_at_once("now on two threads, to one", monotonic);
	two_at_once("the bare instruction on two threads, to one", bare);
}
