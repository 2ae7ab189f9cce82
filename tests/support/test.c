#include "test.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SKIPPED_STATUS 77
#define DEFAULT_SEED 20261225

static bool inside_child;
static bool seeded;

__attribute__((noreturn)) static void end_child(int status)
{
	(void)fflush(NULL);
	_exit(status);
}

void run_as_child(void (*body)(const void *argument), const void *argument)
{
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	inside_child = true;
	body(argument);
	end_child(0);
}

void test_fail_at(const char *file, int line, const char *condition, const char *format, ...)
{
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	(void)fprintf(stderr, "%s:%d: %s: %s\n", file, line, condition, message);
	if (seeded)
		(void)fprintf(stderr, "TEST_SEED=%" PRIu64 "\n", test_seed());
	if (inside_child)
		end_child(1);
	_fail(file, line);
	abort();
}

static bool may_skip(const char *need)
{
	const char *allowed = getenv("TEST_MAY_SKIP");

	while (allowed && *allowed) {
		size_t length = strcspn(allowed, ",");

		if (length == strlen(need) && strncmp(allowed, need, length) == 0)
			return true;
		allowed += length + (allowed[length] == ',');
	}
	return !allowed;
}

__attribute__((noreturn)) static void end_as_skipped(void)
{
	if (inside_child)
		end_child(SKIPPED_STATUS);
	skip();
	abort();
}

void skip_for_want_of(const char *need, const char *why)
{
	CHECK(may_skip(need), "no %s here, where there must be: %s", need, why);
	printf("skipped for want of %s: %s\n", need, why);
	end_as_skipped();
}

void in_child(void (*body)(const void *argument), const void *argument, unsigned seconds)
{
	int status = status_of_child(body, argument, seconds);

	if (status == SKIPPED_STATUS)
		end_as_skipped();
	CHECK(status == 0, "the child failed");
}

static void (*row_body)(const void *row);

static void run_row_in_child(void **row)
{
	in_child(row_body, *row, 300);
}

int run_rows(const void *rows, size_t count, size_t size, void (*body)(const void *row))
{
	struct CMUnitTest *tests = calloc(count, sizeof(*tests));
	int failures;

	if (!tests)
		return 1;
	row_body = body;
	for (size_t i = 0; i < count; i++) {
		const void *row = (const char *)rows + i * size;

		tests[i] = (struct CMUnitTest){ *(const char *const *)row, run_row_in_child,
						.initial_state = (void *)row };
	}
	failures = _cmocka_run_group_tests("rows", tests, count, NULL, NULL);
	free(tests);
	return failures;
}

uint64_t kernel_ns(int clock)
{
	uint64_t ns = 0;

	CHECK(read_kernel_clock(clock, &ns), "clock %d: %s", clock, strerror(errno));
	return ns;
}

uint64_t test_seed(void)
{
	const char *chosen = getenv("TEST_SEED");

	seeded = true;
	return chosen ? strtoull(chosen, NULL, 0) : DEFAULT_SEED;
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
	uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

uint64_t random_between(uint64_t *state, uint64_t low, uint64_t high)
{
	return low + random_next(state) % (high - low + 1);
}
