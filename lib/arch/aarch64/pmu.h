/* The counters of PMUv3. The contract is in generic/pmu.h. */
#ifndef TIMECORR_ARCH_AARCH64_PMU_H
#define TIMECORR_ARCH_AARCH64_PMU_H

#include <stdbool.h>
#include <stdint.h>

/* User access to 32 bits. Asking for 64 fails to open on cores before Armv8.5. */
#define PMU_USER_CONFIG1 2
#define PMU_USER_REMEDY "run sysctl kernel.perf_user_access=1, on Linux 5.17 or later"

static inline bool pmu_read_is_safe(void)
{
	return true;
}

/* The register is part of the instruction. Selecting one with pmselr_el0 would race the kernel. */
#define PMU_CASE(counter, name)                                                                    \
	case (counter) + 1:                                                                        \
		__asm__ __volatile__("mrs %0, " name : "=r"(raw));                                 \
		break;
#define PMU_EVENT(n) PMU_CASE(n, "pmevcntr" #n "_el0")
#define PMU_TEN_EVENTS(tens)                                                                       \
	PMU_EVENT(tens##0)                                                                         \
	PMU_EVENT(tens##1)                                                                         \
	PMU_EVENT(tens##2)                                                                         \
	PMU_EVENT(tens##3)                                                                         \
	PMU_EVENT(tens##4)                                                                         \
	PMU_EVENT(tens##5)                                                                         \
	PMU_EVENT(tens##6)                                                                         \
	PMU_EVENT(tens##7)                                                                         \
	PMU_EVENT(tens##8)                                                                         \
	PMU_EVENT(tens##9)

__attribute__((always_inline)) static inline bool pmu_read(uint32_t index, uint64_t *value)
{
	uint64_t raw;

	switch (index) {
		PMU_TEN_EVENTS()
		PMU_TEN_EVENTS(1)
		PMU_TEN_EVENTS(2)
		PMU_EVENT(30)
		PMU_CASE(32, "s3_3_c9_c4_0") /* pmicntr_el0, unknown to older assemblers */
	default:
		return false;
	}
	*value = raw;
	return true;
}

static inline uintptr_t pmu_thread(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

#endif
