#ifndef BENCH_H
#define BENCH_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

uint64_t kernel_ns(int clock);
void sleep_ns(uint64_t ns);

/* Sorts the values, and gives the one below which `share` of them lie. */
double quantile(double *values, size_t count, double share);

/* Prints the median and the quartiles. */
void report(const char *what, double *values, size_t count, const char *unit);

/* Ends the program unless a call that a figure rests on has worked. */
void require(int worked, const char *what);

/* Starts a thread. Under Linux it is kept off the caller's CPU, if there is another. */
pthread_t start_beside(void *(*body)(void *), void *argument);

/* The sum of `count` reads, so that the compiler keeps them. */
uint64_t abseil_reads(uint64_t count);

/*
 * Syncs 600 times, 2 ms apart. It gives stamps spread over that time, and the timeline as loaded.
 */
struct timecorr_timeline *record_trace(uint64_t *ordered, uint64_t *shuffled, size_t count);

int measure_first_use(void);
void bench_init(void);
void bench_reads(void);
void bench_refresh(void);
void bench_accuracy(void);
void bench_bounds(void);
void bench_arrays(void);
void bench_singles(void);
void bench_fresh(void);
void bench_rare(void);
void bench_idle(void);
void bench_streams(void);
void bench_thread_time(void);
void bench_clocks(void);

#ifdef __cplusplus
}
#endif

#endif
