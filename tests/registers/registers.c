/*
 * The stamping calls leave every vector register as it was, on each of their paths. This needs no
 * test library, so that the script one-file can build it with any compiler.
 */
#ifdef INTERNAL_SYMBOLS
#include "config.h"

#include "clock/clock.h"
#else
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <timecorr.h>
#include <unistd.h>

#define RARE_CALLS 3

/* This is room for 32 registers of 64 bytes. */
struct vectors {
	uint64_t words[256];
};

#define EACH_OF_16(X)                                                                              \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define EACH_OF_32(X)                                                                              \
	EACH_OF_16(X)                                                                              \
	X(16)                                                                                      \
	X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
#define AROUND_CALL(each, load, store)                                                             \
	do {                                                                                       \
		__asm__ volatile(each(load) : : "r"(before) : "memory");                           \
		call();                                                                            \
		__asm__ volatile(each(store) : : "r"(after) : "memory");                           \
	} while (0)

#ifdef __x86_64__
#define LOAD_X(n) "movdqu 64 * " #n "(%0), %%xmm" #n "\n"
#define STORE_X(n) "movdqu %%xmm" #n ", 64 * " #n "(%0)\n"
#define LOAD_Y(n) "vmovdqu 64 * " #n "(%0), %%ymm" #n "\n"
#define STORE_Y(n) "vmovdqu %%ymm" #n ", 64 * " #n "(%0)\n"
#define LOAD_Z(n) "vmovdqu64 64 * " #n "(%0), %%zmm" #n "\n"
#define STORE_Z(n) "vmovdqu64 %%zmm" #n ", 64 * " #n "(%0)\n"

__attribute__((noinline)) static void call_between(const struct vectors *before, void (*call)(void),
						   struct vectors *after)
{
	if (__builtin_cpu_supports("avx512f"))
		AROUND_CALL(EACH_OF_32, LOAD_Z, STORE_Z);
	else if (__builtin_cpu_supports("avx"))
		AROUND_CALL(EACH_OF_16, LOAD_Y, STORE_Y);
	else
		AROUND_CALL(EACH_OF_16, LOAD_X, STORE_X);
}
#else
#define LOAD(n) "ldr q" #n ", [%0, 64 * " #n "]\n"
#define STORE(n) "str q" #n ", [%0, 64 * " #n "]\n"

__attribute__((noinline)) static void call_between(const struct vectors *before, void (*call)(void),
						   struct vectors *after)
{
	__asm__ volatile("" : : : "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15");
	AROUND_CALL(EACH_OF_32, LOAD, STORE);
}
#endif

static volatile uint64_t sum;

static void ticks(void)
{
	sum += timecorr_ticks() + timecorr_ticks_ordered() + timecorr_now(TIMECORR_TICKS);
}

static void anchored(void)
{
	sum += timecorr_ticks_anchored() + (timecorr_ticks_anchored)();
}

static void now(void)
{
	sum += timecorr_now(TIMECORR_MONOTONIC) + (timecorr_now)(TIMECORR_TAI) +
	       timecorr_now(TIMECORR_PERF) +
	       timecorr_now((enum timecorr_clock)CLOCK_THREAD_CPUTIME_ID);
}

static void now_ordered(void)
{
	sum += timecorr_now_ordered(TIMECORR_REALTIME) + (timecorr_now_ordered)(TIMECORR_BOOTTIME);
}

static void (*const calls[])(void) = { anchored, now, now_ordered, ticks };

static void expect_kept(void (*call)(void), const char *path)
{
	static struct vectors before, after;
	static uint64_t pattern;

	for (size_t i = 0; i < sizeof(before.words) / sizeof(*before.words); i++)
		before.words[i] = after.words[i] = pattern += UINT64_C(0x9e3779b97f4a7c15);
	call_between(&before, call, &after);
	if (memcmp(&before, &after, sizeof(before)) != 0) {
		(void)fprintf(stderr, "a vector register changed: %s\n", path);
		exit(1);
	}
}

static void pause_ms(long ms)
{
	nanosleep(&(struct timespec){ 0, ms * 1000000 }, NULL);
}

static void dense(void)
{
	for (int i = 0; i < 40000; i++)
		expect_kept(calls[i / 10000], "dense calls");
}

static void rare(void (*call)(void))
{
	for (int i = 0; i < RARE_CALLS; i++) {
		pause_ms(101);
		expect_kept(call, "a call after a pause");
	}
	dense();
}

#ifdef INTERNAL_SYMBOLS
static int depth;

static uint64_t spoil_and_nest(int unused);

static void nest(void)
{
	timecorr_arch_keep_vectors(spoil_and_nest, 0);
}

/* Calls that are stopped midway hold the save areas, and later ones then use their stack. */
static uint64_t spoil_and_nest(int unused)
{
	struct vectors before, after;

	memset(&before, ++depth, sizeof(before));
	after = before;
	if (depth < 20)
		call_between(&before, nest, &after);
	if (memcmp(&before, &after, sizeof(before)) != 0)
		exit(1);
	return (uint64_t)unused;
}
#endif

static void in_child(void (*call)(void), const char *path, void (*then)(void (*call)(void)))
{
	pid_t child = fork();

	if (child < 0)
		exit(1);
	if (child == 0) {
		expect_kept(call, path);
		then(call);
		exit(0);
	}
}

static void go_on(void (*call)(void))
{
	expect_kept(call, "the second call");
}

static bool children_pass(void)
{
	int status, failed = 0;

	while (wait(&status) > 0)
		failed |= status;
	return failed == 0;
}

/* A static program takes anchors only if it could convert. */
int (*volatile links_the_timeline)(const enum timecorr_clock *, uint64_t *, size_t) = timecorr_sync;

int main(int argc, char **argv)
{
	int system = argc > 1 && strcmp(argv[1], "system") == 0;

	setenv("TIMECORR_SOURCE", system ? "system" : "counter", 1);
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		in_child(calls[i], "first use", go_on);
	if (!children_pass())
		return 1;
	if (timecorr_init(system ? TIMECORR_INIT_SYSTEM : TIMECORR_INIT_COUNTER) != 0) {
		puts("skipped for want of counter: it cannot be read here");
		return 77;
	}
	dense();
#ifdef INTERNAL_SYMBOLS
	expect_kept(nest, "nested calls");
#endif
	for (int i = 0; i < 3; i++)
		in_child(calls[i], "the first call after a fork", rare);
	return !children_pass();
}
