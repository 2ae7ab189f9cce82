/* The parts of test.h that call the system, for WebAssembly under tests/systems/wasi/run.js. */
#include "test.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <timecorr.h>

#define SKIPPED_STATUS 77
#define NS_PER_S UINT64_C(1000000000)

/* It starts a new instance of this program with the two numbers in TEST_CHILD, and waits. */
__attribute__((import_name("run_instance"))) int run_instance(uintptr_t body, uintptr_t argument);

__attribute__((constructor)) static void run_if_child(void)
{
	char *numbers = getenv("TEST_CHILD");
	uintptr_t body;

	if (!numbers)
		return;
	body = strtoul(numbers, &numbers, 10);
	run_as_child((void (*)(const void *))body, (const void *)strtoul(numbers, NULL, 10));
}

int status_of_child(void (*body)(const void *argument), const void *argument, unsigned seconds)
{
	(void)seconds;
	(void)fflush(NULL);
	return run_instance((uintptr_t)body, (uintptr_t)argument);
}

static void run_case(const void *function)
{
	((CMUnitTestFunction)(uintptr_t)function)(NULL);
}

int run_in_children(const struct CMUnitTest *tests, size_t count)
{
	int failures = 0;

	for (const struct CMUnitTest *test = tests; test < tests + count; test++) {
		int status;

		printf("[ RUN      ] %s\n", test->name);
		status = status_of_child(run_case, (const void *)(uintptr_t)test->test_func, 0);
		failures += status != 0 && status != SKIPPED_STATUS;
		printf("[ %s ] %s\n",
		       status == 0                ? "OK"
		       : status == SKIPPED_STATUS ? "SKIPPED"
						  : "FAILED",
		       test->name);
	}
	return failures;
}

bool read_kernel_clock(int clock, uint64_t *ns)
{
	struct timespec now;

	if (clock == TIMECORR_TAI || clock == TIMECORR_BOOTTIME ||
	    clock_gettime(clock == TIMECORR_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now) != 0)
		return false;
	*ns = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
	return true;
}

void sleep_ns(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) }, NULL);
}
