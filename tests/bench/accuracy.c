/* How near timecorr_now() stays to the kernel, and how tight the bounds of conversions are. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <timecorr.h>
#include <unistd.h>

#include "bench.h"

#define SECONDS 20
#define FURTHEST_NS 1024
#define INTERVALS 100
#define RENEWAL_LEAST_NS 50000

static uint64_t our_realtime(uint64_t count)
{
	(void)count;
	return timecorr_now(TIMECORR_REALTIME);
}

static const struct {
	const char *name;
	uint64_t (*read)(uint64_t count);
} readers[] = {
	{ "now(REALTIME)", our_realtime },
#ifdef HAVE_ABSEIL
	{ "absl::GetCurrentTimeNanos", abseil_reads },
#endif
};

void bench_accuracy(void)
{
	static uint64_t histograms[COUNT_OF(readers)][FURTHEST_NS];
	uint64_t end = kernel_ns(CLOCK_REALTIME) + SECONDS * NS_PER_S, reads = 0, after = 0;

	for (; after < end; reads++) {
		for (size_t i = 0; i < COUNT_OF(readers); i++) {
			uint64_t before = kernel_ns(CLOCK_REALTIME), ns = readers[i].read(1), off;

			after = kernel_ns(CLOCK_REALTIME);
			off = ns < before ? before - ns : ns > after ? ns - after : 0;
			histograms[i][off < FURTHEST_NS ? off : FURTHEST_NS - 1]++;
		}
	}
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		uint64_t within = 0;
		unsigned ns = 0;

		while ((within += histograms[i][ns]) < reads - reads / 100)
			ns++;
		printf("  %s outside a bracket of the kernel's clock, over %d s: p99 %u%s ns\n",
		       readers[i].name, SECONDS, ns, ns == FURTHEST_NS - 1 ? "+" : "");
	}
}

/* What the time around an mmap bounds its record to, with the event that records it open. */
static double user_space_bound(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.mmap_data = 1,
					.sample_id_all = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	size_t size = 2 * (size_t)getpagesize();
	void *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	double halves[33];

	require(ring != MAP_FAILED, "an event for mmap records");
	for (size_t i = 0; i < COUNT_OF(halves); i++) {
		uint64_t before = kernel_ns(CLOCK_MONOTONIC_RAW);
		void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		halves[i] = (double)(kernel_ns(CLOCK_MONOTONIC_RAW) - before) / 2;
		munmap(page, 1);
	}
	munmap(ring, size);
	close(fd);
	return quantile(halves, COUNT_OF(halves), 0.5);
}

static void report_bounds(const char *what, enum timecorr_clock to, const uint64_t *ticks)
{
	double bounds[INTERVALS];

	for (int i = 0; i < INTERVALS; i++) {
		uint64_t ns, error_ns = 0;

		require(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks[i], to,
					 &ns, &error_ns) == 0,
			"convert");
		bounds[i] = (double)error_ns;
	}
	report(what, bounds, INTERVALS, "ns");
}

/* A renewal is far longer than any other call, unless the thread is preempted in that. */
static void perf_costs(void)
{
	uint64_t start = kernel_ns(CLOCK_MONOTONIC), before = start, spent = 0, ns;
	double renewal_ms[INTERVALS];
	size_t count = 0;

	while (before - start < 10 * NS_PER_S && count < INTERVALS) {
		uint64_t after;

		sleep_ns(NS_PER_MS);
		before = kernel_ns(CLOCK_MONOTONIC);
		require(timecorr_perf_clock(&ns) == 0, "perf_clock");
		after = kernel_ns(CLOCK_MONOTONIC);
		if (after - before > RENEWAL_LEAST_NS) {
			renewal_ms[count++] = (double)(after - before) / 1e6;
			spent += after - before;
		}
	}
	if (count > 0)
		report("a renewal of the perf clock", renewal_ms, count, "ms");
	printf("  %zu renewals took %.3f %% of a caller's time\n", count,
	       100 * (double)spent / (double)(before - start));
}

void bench_bounds(void)
{
	bool has_perf = timecorr_init(TIMECORR_INIT_PERF) == 0;
	double user_space[INTERVALS];
	uint64_t ticks[INTERVALS];

	for (int i = 0; i < INTERVALS; i++) {
		timecorr_sync(NULL, NULL, 0);
		sleep_ns(50 * NS_PER_MS);
		ticks[i] = timecorr_ticks();
		user_space[i] = has_perf ? user_space_bound() : 0;
		sleep_ns(50 * NS_PER_MS);
	}
	report_bounds("ticks to MONOTONIC_RAW, anchors 100 ms apart", TIMECORR_MONOTONIC_RAW,
		      ticks);
	report_bounds("ticks to MONOTONIC", TIMECORR_MONOTONIC, ticks);
	report_bounds("ticks to REALTIME", TIMECORR_REALTIME, ticks);
	if (!has_perf) {
		puts("  the perf clock: skipped, as perf is refused");
		return;
	}
	report_bounds("ticks to the perf clock", TIMECORR_PERF, ticks);
	report("half a user-space bracket around mmap", user_space, INTERVALS, "ns");
	perf_costs();
}
