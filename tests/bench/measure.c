#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bench.h"

uint64_t kernel_ns(int clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

void sleep_ns(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) }, NULL);
}

static int by_size(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double quantile(double *values, size_t count, double share)
{
	qsort(values, count, sizeof(*values), by_size);
	return values[(size_t)(share * (double)(count - 1) + 0.5)];
}

void report(const char *what, double *values, size_t count, const char *unit)
{
	printf("  %-52s %9.3f %-4s (%.3f to %.3f)\n", what, quantile(values, count, 0.5), unit,
	       quantile(values, count, 0.25), quantile(values, count, 0.75));
}

void require(int worked, const char *what)
{
	if (worked)
		return;
	(void)fprintf(stderr, "bench: %s failed\n", what);
	exit(1);
}
