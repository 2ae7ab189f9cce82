/* What the suites share in which another process steers the guest's clocks. */
#ifndef STEERED_H
#define STEERED_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/timex.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* As a sync period: no sync until the last stamp has been taken. */
#define NO_SYNC 0

/* Calls adjtimex, which must work, and returns the kernel's state. */
struct timex adjust(struct timex change);

/* Ends whatever steering an earlier case left going. Outside a guest it fails the case. */
void stop_steering(void);

/* Forks, and returns true in the child, which is killed when the case ends. */
bool in_new_process(void);

/*
 * Takes stamps at random for 100 s, and converts each after the next sync and again at the end.
 * It fails unless every bound reaches the kernel's clocks, and unless those clocks were steered.
 * With `tight` it also fails on a flagged result, or on a median bound above 1 us.
 */
void check_steered_stamps(uint64_t sync_ms, bool tight);

#endif
