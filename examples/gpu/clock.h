/* A GPU's counter as an added clock, whatever its graphics API. */
#ifndef CLOCK_H
#define CLOCK_H

#include <timecorr.h>

#include "device.h"

struct gpu_clock {
	enum timecorr_clock id;
	double period_ns;
	uint64_t mask;         /* the bits that the counter has */
	uint64_t value, ticks; /* of the last sample, with the value extended to 64 bits */
};

/* Adds the clock, and takes its first sample. */
struct gpu_clock gpu_clock_add(struct device_counter counter);

void gpu_clock_sample(struct gpu_clock *clock);

/* Extends a count that lies within half a wrap of the last sample. */
uint64_t gpu_clock_extend(const struct gpu_clock *clock, uint64_t count);

#endif
