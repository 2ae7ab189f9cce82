/* Calls between sleeps, when caches are cold for the library and for the kernel's clock alike. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <timecorr.h>
#include <unistd.h>

#include "bench.h"

#define LONG_CALLS 100
#define IDLE_STAMPS 300
#define IDLE_PROCESSES 3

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

struct costs {
	size_t count;
	double sum, ns[LONG_CALLS], bounds[LONG_CALLS];
};

static const char *const names[CALLERS] = { "clock_gettime", "abseil", "now", "ticks_anchored",
					    "ticks_anchored and a cursor" };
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

/* The mean includes the periodic work, and leaves out only calls that were preempted. */
static void measure(enum caller caller, uint64_t pause_ns, int calls, struct costs *costs)
{
	for (int i = 0; i < calls; i++) {
		double ns = (double)call_ns(caller, pause_ns);

		if (was_preempted())
			continue;
		if (costs->count < LONG_CALLS) {
			costs->ns[costs->count] = ns;
			costs->bounds[costs->count] = (double)error_ns;
		}
		costs->sum += ns;
		costs->count++;
	}
}

static void print_costs(uint64_t pause_ns, enum caller last, struct costs *costs)
{
	double unit_ns = costs[KERNEL].sum / (double)costs[KERNEL].count;

	printf("  after %g ms: clock_gettime takes %.0f ns\n", (double)pause_ns / 1e6, unit_ns);
	for (enum caller caller = WITH_ABSEIL ? ABSEIL : NOW; caller <= last; caller++) {
		struct costs *own = &costs[caller];

		printf("    %-28s mean %.2f x", names[caller],
		       own->sum / (double)own->count / unit_ns);
		if (last == STAMP_AND_CURSOR)
			printf(", median %.2f x, most %.0f us",
			       quantile(own->ns, own->count, 0.5) / unit_ns,
			       quantile(own->ns, own->count, 1) / 1e3);
		puts("");
	}
	if (last == STAMP_AND_CURSOR)
		report("  the cursor's bound", costs[last].bounds, costs[last].count, "ns");
}

/* Callers take turns in runs, so that each has the caches to itself and all meet the same noise. */
static void after_short_pauses(uint64_t pause_ns, int run)
{
	struct costs costs[CALLERS] = { 0 };

	for (int round = 0; round < 20; round++)
		for (enum caller caller = KERNEL; caller <= NOW; caller++)
			measure(caller, pause_ns, run, &costs[caller]);
	print_costs(pause_ns, NOW, costs);
}

/* Each caller has a process, and so its own periodic work. They wake at different times. */
static void after_long_pauses(uint64_t pause_ns)
{
	struct costs *costs = mmap(NULL, CALLERS * sizeof(*costs), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(costs != MAP_FAILED, "mmap");
	for (enum caller caller = KERNEL; caller < CALLERS; caller++) {
		pid_t child = fork();

		require(child >= 0, "fork");
		if (child == 0) {
			/* The copies that fork puts off are made before any call is timed. */
			timecorr_sync(NULL, NULL, 0);
			measure(caller, 130 * NS_PER_MS, 2, &(struct costs){ 0 });
			measure(caller, pause_ns, LONG_CALLS, &costs[caller]);
			_exit(0);
		}
		sleep_ns(pause_ns / CALLERS);
	}
	while (wait(NULL) > 0)
		continue;
	print_costs(pause_ns, STAMP_AND_CURSOR, costs);
	munmap(costs, CALLERS * sizeof(*costs));
}

/* Noise seldom meets the same call of three processes, and the library's own work always does. */
void bench_idle(void)
{
	double(*ns)[IDLE_STAMPS] = mmap(NULL, IDLE_PROCESSES * sizeof(*ns), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(ns != MAP_FAILED && timecorr_init(0) == 0, "setting up");
	for (int process = 0; process < IDLE_PROCESSES; process++) {
		pid_t child = fork();

		require(child >= 0, "fork");
		if (child == 0) {
			/* The first calls make the copies that fork puts off. */
			for (int i = -2; i < IDLE_STAMPS; i++)
				ns[process][i < 0 ? 0 : i] =
					(double)call_ns(STAMP, 105 * NS_PER_MS);
			_exit(0);
		}
		sleep_ns(35 * NS_PER_MS);
	}
	while (wait(NULL) > 0)
		continue;
	for (int process = 1; process < IDLE_PROCESSES; process++)
		for (int i = 0; i < IDLE_STAMPS; i++)
			ns[0][i] = ns[process][i] < ns[0][i] ? ns[process][i] : ns[0][i];
	printf("  the worst of %d stamps takes %.1f us, or %.1f x their median\n", IDLE_STAMPS,
	       quantile(ns[0], IDLE_STAMPS, 1) / 1e3,
	       quantile(ns[0], IDLE_STAMPS, 1) / quantile(ns[0], IDLE_STAMPS, 0.5));
	munmap(ns, IDLE_PROCESSES * sizeof(*ns));
}

void bench_rare(void)
{
	require(timecorr_init(0) == 0 &&
			timecorr_cursor_init(&cursor, timecorr_timeline_self(), TIMECORR_TICKS,
					     TIMECORR_REALTIME) == 0,
		"setting a cursor up");
	after_long_pauses(130 * NS_PER_MS);
	after_long_pauses(1100 * NS_PER_MS);
	after_short_pauses(NS_PER_MS / 10, 1000);
	after_short_pauses(NS_PER_MS, 200);
	after_short_pauses(10 * NS_PER_MS, 40);
}
