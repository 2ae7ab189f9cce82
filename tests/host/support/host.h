/* What the host suites share: checks of the library against the kernel, and ways to harass it. */
#ifndef HOST_H
#define HOST_H

#include "comm.h"
#include "test.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>
#include <time.h>
#include <timecorr.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

/* Only a hang takes this long, even in a guest on a loaded machine. */
#define HANG_SECONDS 120

/* timecorr_now() may trail a change of rate for 10 ms, and the kernel slews by under a quarter. */
#define NOW_SLACK_NS (10 * MS / 4)

/* checks.c. The counting functions print what they count. */

#define SYSTEM_CLOCKS 5
extern const enum timecorr_clock system_clocks[SYSTEM_CLOCKS];

/* Reads each clock once, and counts those below this thread's earlier reads. Signal-safe. */
#define READS_PER_ROUND (SYSTEM_CLOCKS + 2)
unsigned steps_back(void);
/* Leaves the perf clock out of that, as reading it is asking for perf. */
void leave_perf_alone(void);
/* For a child whose clocks are not its parent's. */
void forget_reads(void);

/* Counts the clocks for which timecorr_now() is not the kernel's value. Signal-safe. */
unsigned wrong_clocks(void);
/* Counts the conversions of present ticks that the kernel's clocks disprove. */
unsigned broken_bounds(void);
/* The same for the perf clock, against the stamp of a real record. */
unsigned broken_perf_bounds(void);

/* Each fails the case unless its calls work and agree with the kernel. */
void check_clocks(void);
void check_perf_clock(void);
void check_saving(void);
/* All three, the second where perf is allowed. */
void check_everything(void);

/* Makes every call that can touch the system, and accepts any result that the header allows. */
void make_every_call(void);

/* refusals.c. Each also checks that timecorr_probe() says no, in a sentence that holds `cause`. */

void check_explained(enum timecorr_feature feature, const char *cause);
/* Every call that needs the perf clock gives `-error` and writes nothing. */
void check_perf_fails(int error, const char *cause);
void check_counting_fails(int error, const char *cause);

/* census.c */

struct census {
	long descriptors, shared_mappings, perf_mappings;
	int64_t mapped_bytes; /* without the heap and the main stack */
};

/* Allocates nothing. */
struct census take_census(void);
/* A number from /proc/self/status, such as "Threads:". */
long process_status(const char *name);
void check_nothing_leaked(const struct census *before);

/* spawn.c */

pthread_t start_thread(void *(*body)(void *), void *argument);
void *join_thread(pthread_t thread);
/* Runs `body` on `count` threads at once, each with its number as a uintptr_t. */
void on_threads(size_t count, void *(*body)(void *));

/* As fork(), but by the bare system call, so that no fork handler runs. */
pid_t raw_clone(void);
/* Makes a child with `make`, runs `body` there, and fails unless that returns. */
void in_child_of(pid_t (*make)(void), void (*body)(void));

void handle_signal(int number, void (*handler)(int), int flags);
/* Sends the calling thread SIGPROF 10 000 times a second. */
timer_t start_storm(void);
void stop_storm(timer_t timer);

/* confine.c. Each skips the case where the kernel, or the user's rights, do not allow it. */

/* unshare(2), inside a new user namespace if need be. */
void unshare_or_skip(int flags);
/* Gives the children to come a time namespace with these offsets. */
void offset_children(int64_t monotonic_ns, int64_t boottime_ns);
/* From root to a user that no other process has, and so with a perf budget of its own. */
void become_unprivileged(void);

#endif
