/* What every cmocka suite includes first. */
#ifndef TEST_H
#define TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Whether the library under test is Linux's own, and not the portable back end or Windows'. */
#if defined(__linux__) && !defined(TIMECORR_OS_POSIX)
#define ON_LINUX true
#else
#define ON_LINUX false
#endif

/* The clockid_t of a clock of ours on Linux, where the portable back end has no raw one. */
#define LINUX_CLOCK(clock) (!ON_LINUX && (clock) == CLOCK_MONOTONIC_RAW ? CLOCK_MONOTONIC : (clock))

#ifdef _WIN32
#define setenv(name, value, overwrite) _putenv_s(name, value)
#define ON_WINDOWS true
#define TEST_PRINTF __MINGW_PRINTF_FORMAT
#include <stdio.h>
#else
#define ON_WINDOWS false
#define TEST_PRINTF printf
#endif

/* cmocka ends a case by longjmp(), which WebAssembly lacks, so there each case is a child. */
#ifdef __wasi__
#define ON_WASI true
#define _cmocka_run_group_tests(name, tests, count, setup, teardown) run_in_children(tests, count)
int run_in_children(const struct CMUnitTest *tests, size_t count);
#else
#define ON_WASI false
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* Defines a case without the state that few of them use. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails with a printf message. Unlike cmocka's checks, analysers can see that it ends the case. */
#define CHECK(condition, ...)                                                                      \
	do {                                                                                       \
		if (!(condition))                                                                  \
			test_fail_at(__FILE__, __LINE__, #condition, __VA_ARGS__);                 \
	} while (0)

__attribute__((noreturn, format(TEST_PRINTF, 4, 5))) void
test_fail_at(const char *file, int line, const char *condition, const char *format, ...);

/*
 * Skips the case for want of `need`, one word such as "perf", "page", "pmu" or "counter", and
 * prints why. Where TEST_MAY_SKIP is set, as in guests, a need that it does not list fails instead.
 */
__attribute__((noreturn)) void skip_for_want_of(const char *need, const char *why);

/*
 * Runs `body` in a child and fails unless it passes within `seconds`. A suite that calls the
 * library only in such children gives each a first use. Checks and skips work inside.
 * Windows starts the program again, so there `argument` is NULL or a static constant.
 */
void in_child(void (*body)(const void *argument), const void *argument, unsigned seconds);

/* The same, but it fails only on a signal, and returns the child's exit status. */
int status_of_child(void (*body)(const void *argument), const void *argument, unsigned seconds);

/* For each system's file: this is all that such a child does. */
__attribute__((noreturn)) void run_as_child(void (*body)(const void *argument),
					    const void *argument);

/* Defines a case whose body runs in such a child. */
#define CHILD_TEST(name)                                                                           \
	static void name##_body(const void *argument);                                             \
	TEST(name)                                                                                 \
	{                                                                                          \
		in_child(name##_body, NULL, 300);                                                  \
	}                                                                                          \
	static void name##_body(const void *argument __attribute__((unused)))

/* Runs a table as a suite: a case for each row, in a child. A row starts with its name. */
#define RUN_ROWS(rows, body) run_rows(rows, COUNT_OF(rows), sizeof(*(rows)), body)
int run_rows(const void *rows, size_t count, size_t size, void (*body)(const void *row));

/* install_filter() of filter.h, but it skips the case where that fails. */
void filter_call(long number, uint32_t action);

/* Sets a soft resource limit, and returns the one that there was. */
uint64_t set_limit(uint8_t resource, uint64_t value);

/* Pins the caller to the allowed CPU at `index`, counting round, so that threads really race. */
void pin_to_allowed_cpu(unsigned index);

/* The system's own reading of a clock that has our number, or Linux's. */
uint64_t kernel_ns(int clock);
/* The same, but it returns false for a clock that is refused. A new thread's CPU time may be 0. */
bool read_kernel_clock(int clock, uint64_t *ns);
void sleep_ns(uint64_t ns);

/* A generator's seed: TEST_SEED, or a fixed default. A failure prints it. */
uint64_t test_seed(void);
uint64_t random_next(uint64_t *state);
/* From `low` to `high`, both included. */
uint64_t random_between(uint64_t *state, uint64_t low, uint64_t high);

#endif
