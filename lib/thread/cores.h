/* The PMUs of a machine's core types, from sysfs. Signal-safe. */
#ifndef TIMECORR_THREAD_CORES_H
#define TIMECORR_THREAD_CORES_H

#include <stdbool.h>
#include <stdint.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define PMU_PATH_SIZE 128

/* Time on any further core type is reported as missed. */
#define MOST_CORE_TYPES 8

struct timecorr_core {
	uint32_t type;
	bool arm_events; /* it takes Arm's architectural event numbers */
};

struct timecorr_cores {
	bool known;     /* sysfs could be read */
	bool uneven;    /* no one PMU is known to serve every CPU */
	unsigned count; /* 0 also where the one PMU does not list its CPUs, as on most x86 */
	struct timecorr_core each[MOST_CORE_TYPES];
};

/* Fails only for want of descriptors or memory. Other errors leave `known` false. */
int timecorr_cores_find(struct timecorr_cores *cores);

/* The path of a PMU's `file`. False if it does not fit. */
bool timecorr_pmu_path(char path[PMU_PATH_SIZE], const char *pmu, const char *file);

#endif
