/*
 * usage: soak SECONDS
 *
 * Mixes signals, forks, raw clones, short threads, cancellation, dlopen and every call, on more
 * threads than there are CPUs. It fails on a step back, a wrong clock, a broken bound, or growth.
 */
#include "host.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUND_NS (2 * SECOND)
#define WARM_UP_NS (300 * MS)
#define READERS_PER_CPU 2
#define MOST_READERS 48

/* Shared with the children. */
static struct tally {
	_Atomic uint64_t reads, signals, forks, threads, conversions;
	_Atomic uint64_t steps_back, wrong_clocks, broken_bounds;
} * tally;

static _Atomic uint64_t round_ends_ns;
static bool with_perf;

static void read_clocks(unsigned rounds)
{
	for (unsigned i = 0; i < rounds; i++)
		if (steps_back())
			tally->steps_back++;
	tally->reads += rounds * READS_PER_ROUND;
}

static void on_signal(int number __attribute__((unused)))
{
	read_clocks(1);
	tally->signals++;
}

static void keep_reading(void)
{
	read_clocks(1000);
	tally->wrong_clocks += wrong_clocks();
}

static void convert(void)
{
	tally->broken_bounds += broken_bounds() + (with_perf ? broken_perf_bounds() : 0);
	tally->conversions += SYSTEM_CLOCKS + with_perf;
}

static void call_everything(void)
{
	make_every_call();
	check_saving();
	sleep_ns(20 * MS);
}

static void be_child(void)
{
	/* The perf clock starts again if another thread was changing the timeline. */
	forget_reads();
	keep_reading();
	convert();
}

static void make_children(void)
{
	in_child_of(fork, be_child);
	in_child_of(raw_clone, be_child);
	tally->forks += 2;
}

static void *live_briefly(void *unused)
{
	uint64_t count;

	timecorr_instructions(&count, NULL);
	do {
		read_clocks(10);
		timecorr_sync(NULL, NULL, 0);
		pthread_testcancel();
	} while (unused);
	return NULL;
}

static void make_threads(void)
{
	pthread_t endless = start_thread(live_briefly, tally);

	join_thread(start_thread(live_briefly, NULL));
	pthread_cancel(endless);
	join_thread(endless);
	tally->threads += 2;
}

static void load_and_allocate(void)
{
	void *library = dlopen(PLAIN_PLUGIN, RTLD_NOW);
	void *volatile block = malloc((size_t)(tally->reads % 100000));

	CHECK(library, "%s", dlerror());
	free(block);
	dlclose(library);
}

static void *work(void *number)
{
	static void (*const chores[])(void) = {
		convert, convert, call_everything, make_children, make_threads, load_and_allocate,
	};
	uintptr_t index = (uintptr_t)number;
	timer_t storm = start_storm();

	do
		(index < COUNT_OF(chores) ? chores[index] : keep_reading)();
	while (kernel_ns(CLOCK_MONOTONIC) < round_ends_ns);
	stop_storm(storm);
	return NULL;
}

static void run_round(uint64_t ns)
{
	long readers = READERS_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN);

	round_ends_ns = kernel_ns(CLOCK_MONOTONIC) + ns;
	alarm(HANG_SECONDS);
	on_threads(6 + (size_t)(readers < MOST_READERS ? readers : MOST_READERS), work);
	timecorr_release();
}

static int64_t memory_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return take_census().mapped_bytes + (int64_t)heap.uordblks;
}

/* The C library's caches would pass for growth, and can be turned off only at start-up. */
static void restart_without_caches(char **argv)
{
	if (getenv("GLIBC_TUNABLES"))
		return;
	setenv("GLIBC_TUNABLES",
	       "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0:"
	       "glibc.pthread.stack_cache_size=0",
	       1);
	execv("/proc/self/exe", argv);
}

int main(int argc, char **argv)
{
	char *end = NULL;
	uint64_t seconds = argc == 2 ? strtoull(argv[1], &end, 10) : 0, ends_ns, now_ns;
	int64_t memory;
	long descriptors;

	if (seconds == 0 || seconds > UINT32_MAX || *end) {
		fputs("usage: soak SECONDS\n", stderr);
		return 2;
	}
	restart_without_caches(argv);
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	CHECK(tally != MAP_FAILED, "errno %d", errno);
	with_perf = perf_allowed();
	handle_signal(SIGPROF, on_signal, 0);
	run_round(WARM_UP_NS);
	memory = memory_in_use();
	descriptors = take_census().descriptors;
	ends_ns = kernel_ns(CLOCK_MONOTONIC) + seconds * SECOND;
	while ((now_ns = kernel_ns(CLOCK_MONOTONIC)) < ends_ns)
		run_round(ends_ns - now_ns < ROUND_NS ? ends_ns - now_ns : ROUND_NS);
	memory = memory_in_use() - memory;
	descriptors = take_census().descriptors - descriptors;
	printf("%" PRIu64 " s, %s the perf clock\n", seconds, with_perf ? "with" : "without");
	printf("reads %" PRIu64 "\nsignals %" PRIu64 "\nforks %" PRIu64 "\nthreads %" PRIu64
	       "\nconversions %" PRIu64 "\n",
	       tally->reads, tally->signals, tally->forks, tally->threads, tally->conversions);
	printf("steps back %" PRIu64 "\nwrong clocks %" PRIu64 "\nbroken bounds %" PRIu64
	       "\nmemory growth %" PRId64 " bytes\ndescriptor growth %ld\n",
	       tally->steps_back, tally->wrong_clocks, tally->broken_bounds, memory, descriptors);
	return tally->steps_back || tally->wrong_clocks || tally->broken_bounds || memory > 0 ||
	       descriptors > 0;
}
