#ifndef TIMECORR_MATH_GRANULARITY_H
#define TIMECORR_MATH_GRANULARITY_H

#include <stddef.h>
#include <stdint.h>

/*
 * The step in which a counter moves, from differences between its reads, which it sorts. A scaled
 * counter that moves by 41 or 42 gives 42. 0 if the counter never moved.
 */
uint32_t timecorr_granularity(uint32_t *differences, size_t count);

#endif
