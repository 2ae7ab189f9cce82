/* A thread's CPU time: its cost, its error, and what its perf event adds to a context switch. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <timecorr.h>
#include <unistd.h>

#include "../support/filter.h"
#include "bench.h"

#define ROUNDS 41
#define SWITCHES 2000
#define SAMPLES 200000
#define NS_PER_US UINT64_C(1000)

static uint64_t system_call(void)
{
	return kernel_ns(CLOCK_THREAD_CPUTIME_ID);
}

#ifndef TIMECORR_HAVE_COUNTER
#define timecorr_counter_read timecorr_ticks
#endif

#define TIMER(name, expression)                                                                    \
	__attribute__((noinline, aligned(64))) static double name(uint64_t count)                  \
	{                                                                                          \
		uint64_t start = kernel_ns(CLOCK_MONOTONIC), sum = 0;                              \
                                                                                                   \
		for (uint64_t i = 0; i < count; i++)                                               \
			sum += (expression);                                                       \
		require(sum != 0, #expression);                                                    \
		return (double)(kernel_ns(CLOCK_MONOTONIC) - start) / (double)count;               \
	}
TIMER(bare_ns, timecorr_counter_read())
TIMER(library_ns, timecorr_thread_time())
TIMER(system_call_ns, system_call())
TIMER(getppid_ns, (uint64_t)syscall(SYS_getppid) + 1)
TIMER(refused_count_ns, timecorr_instructions(&(uint64_t){ 0 }, NULL) < 0)

static void in_thread(void *(*body)(void *argument), void *argument)
{
	pthread_t thread;

	require(pthread_create(&thread, NULL, body, argument) == 0, "pthread_create");
	pthread_join(thread, NULL);
}

static void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	require(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

static void spin_ns(uint64_t ns)
{
	for (uint64_t end = kernel_ns(CLOCK_MONOTONIC) + ns; kernel_ns(CLOCK_MONOTONIC) < end;)
		continue;
}

/* Returns the ns that a read saves. */
static double measure_reads(void)
{
	double to_bare[ROUNDS], calls[ROUNDS], saved[ROUNDS];

	timecorr_thread_time();
	for (int round = 0; round < ROUNDS; round++) {
		double ns = library_ns(500000);

		to_bare[round] = ns / bare_ns(500000);
		calls[round] = system_call_ns(10000);
		saved[round] = calls[round] - ns;
	}
	report("thread_time, to the bare instruction", to_bare, ROUNDS, "x");
	report("the system call", calls, ROUNDS, "ns");
	return quantile(saved, ROUNDS, 0.5);
}

static void *measure_refused(void *unused)
{
	double ratios[ROUNDS];

	require(install_filter(SYS_perf_event_open, SECCOMP_RET_ERRNO | 1), "seccomp");
	for (int round = 0; round < ROUNDS; round++)
		ratios[round] = library_ns(10000) / system_call_ns(10000);
	report("with perf refused, to the system call", ratios, ROUNDS, "x");
	for (int round = 0; round < ROUNDS; round++)
		ratios[round] = refused_count_ns(10000) / getppid_ns(10000);
	report("a refused instruction count, to getppid", ratios, ROUNDS, "x");
	return unused;
}

static void measure_rare_reads(void)
{
	static double ratios[5 * ROUNDS];

	for (size_t round = 0; round < COUNT_OF(ratios); round++) {
		spin_ns(2 * NS_PER_MS);
		ratios[round] = library_ns(1);
		spin_ns(2 * NS_PER_MS);
		ratios[round] /= system_call_ns(1);
	}
	report("every 4 ms, to the system call", ratios, COUNT_OF(ratios), "x");
}

/* The partner has no event, so each round trip takes one thread with an event off and on again. */
static int there[2], back[2];

static void *echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		continue;
	return unused;
}

static double round_trip_ns(uint64_t (*clock)(void), int reads)
{
	uint64_t start = kernel_ns(CLOCK_MONOTONIC);
	char byte = 0;

	for (int i = 0; i < SWITCHES; i++) {
		require(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1, "the pipe");
		for (int k = 0; k < reads; k++)
			clock();
	}
	return (double)(kernel_ns(CLOCK_MONOTONIC) - start) / SWITCHES;
}

static void *measure_switches(void *saved_ns)
{
	double plain[ROUNDS], added[ROUNDS], even[ROUNDS];
	pthread_t partner;

	pin_to(sched_getcpu());
	require(pipe(there) == 0 && pipe(back) == 0 &&
			pthread_create(&partner, NULL, echo, NULL) == 0,
		"starting the partner");
	for (int round = 0; round < ROUNDS; round++) {
		double one_call_ns;

		timecorr_release();
		plain[round] = round_trip_ns(NULL, 0);
		one_call_ns = round_trip_ns(system_call, 1);
		timecorr_thread_time();
		added[round] = round_trip_ns(NULL, 0) - plain[round];
		/*
		 * The first read after a switch saves nothing, and the later ones repay the event.
		 */
		even[round] = 1 + (round_trip_ns(timecorr_thread_time, 1) - one_call_ns) /
					  *(const double *)saved_ns;
	}
	close(there[1]);
	pthread_join(partner, NULL);
	close(there[0]);
	close(back[0]);
	close(back[1]);
	report("a round trip to another thread on this CPU", plain, ROUNDS, "ns");
	report("what the event adds to it", added, ROUNDS, "ns");
	report("reads for each switch from which it pays", even, ROUNDS, "");
	return NULL;
}

static atomic_bool competing;

static void *compete(void *unused)
{
	while (atomic_load(&competing))
		continue;
	return unused;
}

/* The kernel's figure at the moment of a read lies between two system calls around it. */
static void *measure_error(void *unused)
{
	static double errors[SAMPLES];
	pthread_t rivals[2];
	cpu_set_t allowed;

	require(sched_getaffinity(0, sizeof(allowed), &allowed) == 0, "sched_getaffinity");
	atomic_store(&competing, true);
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		require(pthread_create(&rivals[i], NULL, compete, NULL) == 0, "pthread_create");
	for (int i = 0, cpu = 0; i < SAMPLES; i++) {
		uint64_t before = system_call(), ns = timecorr_thread_time(), after = system_call();

		errors[i] = (double)(ns < before ? before - ns : ns > after ? ns - after : 0);
		spin_ns((uint64_t)(i % 20) * NS_PER_US);
		if (i % 200 == 0)
			sleep_ns(200 * NS_PER_US);
		if (i % 1000 == 500) {
			do
				cpu = (cpu + 1) % CPU_SETSIZE;
			while (!CPU_ISSET((size_t)cpu, &allowed));
			pin_to(cpu);
		}
	}
	atomic_store(&competing, false);
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		pthread_join(rivals[i], NULL);
	printf("  outside a bracket of the system call: p99 %.0f ns, ",
	       quantile(errors, SAMPLES, 0.99));
	printf("p99.9 %.0f ns, ", quantile(errors, SAMPLES, 0.999));
	printf("at worst %.0f ns\n", quantile(errors, SAMPLES, 1));
	return unused;
}

void bench_thread_time(void)
{
	double saved_ns;

	if (timecorr_init(TIMECORR_INIT_PERF) != 0) {
		puts("  skipped, as perf is refused");
		return;
	}
	saved_ns = measure_reads();
	measure_rare_reads();
	timecorr_release();
	in_thread(measure_refused, NULL);
	in_thread(measure_switches, &saved_ns);
	in_thread(measure_error, NULL);
}
