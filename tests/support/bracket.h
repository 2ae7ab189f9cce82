/* Checking the library against brackets of the kernel's own clocks. */
#ifndef BRACKET_H
#define BRACKET_H

#include <timecorr.h>

/* A vendored copy may have been written without this part. */
#ifdef TIMECORR_DRAIN_SIZE
#define WITH_TIMELINE 1
#endif

#define SYSTEM_CLOCKS 5
#define BRACKET_RAW 3 /* its place among them */
extern const enum timecorr_clock system_clocks[SYSTEM_CLOCKS];

/* Whether the system has the clock. gVisor refuses the first of them, and WASI the first two. */
bool has_clock(enum timecorr_clock clock);
int missing_clocks(void);

/* Ticks, and each system clock just before and just after them, or 0 for one that is refused. */
struct bracket {
	uint64_t ticks;
	uint64_t before[SYSTEM_CLOCKS], after[SYSTEM_CLOCKS];
};

struct bracket take_bracket(void);

/* How far `value` lies outside the range from `before` to `after`. */
uint64_t outside(uint64_t value, uint64_t before, uint64_t after);

#ifdef WITH_TIMELINE
/*
 * Converts the ticks to each clock and both ends of each bracket to ticks, and fails unless every
 * bound reaches the truth. Gives the largest bound from ticks, and whether any of those results was
 * estimated. A clock that the kernel refuses must give -ENODATA.
 */
uint64_t check_bracket(const struct timecorr_timeline *timeline, const struct bracket *bracket,
		       bool *estimated);
#endif

#endif
