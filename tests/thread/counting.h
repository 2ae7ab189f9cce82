/* Shared by the suites that count on a real kernel. */
#ifndef TEST_COUNTING_H
#define TEST_COUNTING_H

#include <timecorr.h>

#include "cpu.h"
#include "test.h"

struct count {
	uint64_t instructions, missed_ns;
};

/* Whether a variable of the guest's row is "yes". */
bool expected(const char *variable);

/* Skips where the machine counts no instructions. It leaves the caller's counter unopened. */
void need_counts(void);

/* Fails on an error, and on a status that disagrees with the missed time. */
struct count count_now(void);

/* Counts spin(), with a part of the two reads around it. */
uint64_t count_loop(uint32_t turns);

/*
 * Checks that the calling thread's loops are counted with no new miss: to the instruction where
 * EXPECT_EXACT is set, and elsewhere at all.
 */
void expect_loops_counted(void);

/* Perf events that the process holds by descriptor, with the highest in `*last`, and by page. */
unsigned perf_descriptors(int *last);
unsigned perf_pages(void);

unsigned long address_space_pages(void);

/* An instruction counter of the test's own. */
int open_counter(void);

/* Holds every counter with pinned events, which the kernel puts before all others. */
void take_all_counters(void);
void give_counters_back(void);

void run_thread(void *(*body)(void *argument), void *argument);

#endif
