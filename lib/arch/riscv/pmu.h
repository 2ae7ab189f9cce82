/* The instret CSR. The contract is in generic/pmu.h. */
#ifndef TIMECORR_ARCH_RISCV_PMU_H
#define TIMECORR_ARCH_RISCV_PMU_H

#if __riscv_xlen != 64
#include "arch/generic/pmu.h"
#else

#include <stdbool.h>
#include <stdint.h>

#include "os/linux/file.h"

#define PMU_USER_CONFIG1 0
/* At perf_user_access=2 the kernel uses instret, which it does not confine to user space. */
#define PMU_MAY_COUNT_KERNEL true
#define PMU_USER_REMEDY "the one setting that grants it makes counts include the kernel"

#define PMU_INDEX_INSTRET 3

/*
 * At the default level, 1, access to a CSR ends when the event leaves it, so a thread preempted
 * just before the read can get SIGILL. Level 2 keeps instret readable.
 */
static inline bool pmu_read_is_safe(void)
{
	char level[4];

	return timecorr_file_read("/proc/sys/kernel/perf_user_access", level, sizeof(level)) > 0 &&
	       level[0] == '2';
}

static inline bool pmu_read(uint32_t index, uint64_t *value)
{
	uint64_t raw;

	if (index != PMU_INDEX_INSTRET)
		return false;
	__asm__ __volatile__("rdinstret %0" : "=r"(raw));
	*value = raw;
	return true;
}

#endif
#endif
