/* The library's benchmarks: all of them, or those named. */
#include <stdio.h>
#include <string.h>

#include "bench.h"

static const struct {
	const char *name;
	void (*run)(void);
} benchmarks[] = {
	{ "init", bench_init },       { "reads", bench_reads },
	{ "refresh", bench_refresh }, { "accuracy", bench_accuracy },
	{ "bounds", bench_bounds },   { "arrays", bench_arrays },
	{ "singles", bench_singles }, { "fresh", bench_fresh },
	{ "rare", bench_rare },       { "idle", bench_idle },
	{ "streams", bench_streams }, { "thread-time", bench_thread_time },
#ifdef HAVE_CXX
	{ "clocks", bench_clocks },
#endif
};

int main(int argc, char **argv)
{
	int ran = 0;

	/* The fresh process of the first benchmark. */
	if (argc == 2 && strcmp(argv[1], "--first-use") == 0)
		return measure_first_use();
	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	puts("Medians, with the quartiles in brackets.");
	for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
		int wanted = argc == 1;

		for (int k = 1; k < argc; k++)
			wanted |= strcmp(argv[k], benchmarks[i].name) == 0;
		if (wanted) {
			printf("%s\n", benchmarks[i].name);
			benchmarks[i].run();
			ran++;
		}
	}
	require(ran >= argc - 1, "finding a benchmark of that name");
	return 0;
}
