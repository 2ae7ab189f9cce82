/* Converting an array with the CPU's vector unit. */
#ifndef TIMECORR_ARCH_VECTOR_H
#define TIMECORR_ARCH_VECTOR_H

#include <stddef.h>

#include "math/line.h"

/*
 * Converts values while the line holds them, a vector at a time, and returns how many. It may stop
 * at any point. The line's range and the whole part of its scale are below 2^32. `stream` asks it
 * to bypass the cache.
 */
size_t timecorr_arch_convert(const struct line *line, const uint64_t *values, size_t count,
			     uint64_t *results, bool stream);

#endif
