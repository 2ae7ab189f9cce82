#ifndef REGION_H
#define REGION_H

#include <stdint.h>

/*
 * Counts the instructions of region(argument), less those of an empty function. The region may be
 * run many times. Returns 0, an error of timecorr_instructions(), or -EBUSY if for a whole second
 * no run was counted from start to end.
 */
int region_count(void (*region)(void *), void *argument, uint64_t *count);

#endif
