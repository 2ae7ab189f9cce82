/* What a backend's pmu.h supplies, here for a CPU whose counters only the kernel reads. */
#ifndef TIMECORR_ARCH_GENERIC_PMU_H
#define TIMECORR_ARCH_GENERIC_PMU_H

#include <stdbool.h>
#include <stdint.h>

/* The perf_event_attr.config1 that asks for user access. */
#define PMU_USER_CONFIG1 0

/* Whether a PMU may accept exclude_kernel and ignore it. Each new event is then tested for that. */
#ifdef __riscv
#define PMU_MAY_COUNT_KERNEL true
#else
#define PMU_MAY_COUNT_KERNEL false
#endif

/* For the probe: what to do when user space may not read the counter. */
#define PMU_USER_REMEDY "nothing changes that for this architecture and ABI"

/* Whether pmu_read() cannot fault on a machine with one core type, whenever it is preempted. */
static inline bool pmu_read_is_safe(void)
{
	return false;
}

/*
 * Reads the counter that a perf page's `index` names, once earlier instructions are done, and in
 * the same number of instructions for every index. Returns false for 0, and for one that it cannot
 * read.
 */
static inline bool pmu_read(uint32_t index, uint64_t *value)
{
	(void)index;
	*value = 0;
	return false;
}

#endif
