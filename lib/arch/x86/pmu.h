/* Performance counters by rdpmc. The contract is in generic/pmu.h. */
#ifndef TIMECORR_ARCH_X86_PMU_H
#define TIMECORR_ARCH_X86_PMU_H

#include <stdbool.h>
#include <stdint.h>

#define PMU_USER_CONFIG1 0
#define PMU_MAY_COUNT_KERNEL false
#define PMU_USER_REMEDY                                                                            \
	"as root, write 1 to rdpmc in /sys/bus/event_source/devices/cpu, or in cpu_core there"

static inline bool pmu_read_is_safe(void)
{
	return true;
}

static inline bool pmu_read(uint32_t index, uint64_t *value)
{
	uint32_t low, high;

	if (index == 0)
		return false;
	__asm__ __volatile__("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
	*value = (uint64_t)high << 32 | low;
	return true;
}

#endif
