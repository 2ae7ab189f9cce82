/* The counters of PMUv3. The contract is in generic/pmu.h. */
#ifndef TIMECORR_ARCH_AARCH64_PMU_H
#define TIMECORR_ARCH_AARCH64_PMU_H

#include <stdbool.h>
#include <stdint.h>

/* User access to 32 bits. Asking for 64 fails to open on cores before Armv8.5. */
#define PMU_USER_CONFIG1 2
#define PMU_MAY_COUNT_KERNEL false
#define PMU_USER_REMEDY "run sysctl kernel.perf_user_access=1, on Linux 5.17 or later"

static inline bool pmu_read_is_safe(void)
{
	return true;
}

/* Indexes 1 to 31 are the event counters, 32 counts cycles and 33 instructions. */
#define PMU_COUNTERS 33

/* Under branch protection each entry starts with `bti j`, which older assemblers know as a hint. */
#ifdef __ARM_FEATURE_BTI_DEFAULT
#define PMU_ENTRY(name) "hint 36\nmrs %0, " name "\nb 2f\nnop\n"
#define PMU_ENTRY_SHIFT "4"
#else
#define PMU_ENTRY(name) "mrs %0, " name "\nb 2f\n"
#define PMU_ENTRY_SHIFT "3"
#endif

/*
 * The register is part of the instruction, and selecting one with pmselr_el0 would race the kernel.
 * So this jumps into a table, whose entries have one length, as those of a switch need not.
 */
ALWAYS_INLINE static inline bool pmu_read(uint32_t index, uint64_t *value)
{
	uint64_t counter = index - 1, raw;

	if (counter >= PMU_COUNTERS)
		return false;
	/* clang-format off */
	__asm__ __volatile__("adr %0, 1f\n"
			     "add %0, %0, %1, lsl #" PMU_ENTRY_SHIFT "\n"
			     "isb\n"
			     "br %0\n"
			     "1:\n"
			     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
			     "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			     PMU_ENTRY("pmevcntr\\n\\()_el0")
			     ".endr\n"
			     PMU_ENTRY("pmccntr_el0")
			     PMU_ENTRY("s3_3_c9_c4_0") /* pmicntr_el0, unknown to older assemblers */
			     "2:"
			     : "=&r"(raw)
			     : "r"(counter));
	/* clang-format on */
	*value = raw;
	return true;
}

#endif
