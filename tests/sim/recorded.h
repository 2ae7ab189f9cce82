/* A machine as someone reported it, and what the library must make of it. */
#ifndef RECORDED_H
#define RECORDED_H

#include "clock/clock.h"
#include "simulation.h"

struct recorded {
	const char *name;
	struct machine machine; /* what is left at 0 is as on the usual machine, but for sysfs */
	unsigned flags;         /* for timecorr_init() */
	int result;
	enum verdict verdict;
	enum timecorr_frequency_origin origin;
	uint64_t resolution_ns; /* 0 if it is of no interest */
};

/* Boots a struct recorded, in a child of the caller's. */
void check_recorded(const void *row);

#endif
