#ifndef TIMECORR_ARCH_X86_LEAF_H
#define TIMECORR_ARCH_X86_LEAF_H

#include <stdbool.h>
#include <stdint.h>

#define LEAF_FEATURES 0x1u
#define LEAF_HYPERVISOR 0x40000000u

struct timecorr_leaf {
	uint32_t eax, ebx, ecx, edx;
};

/* False where the CPU lacks the instruction, or arch_prctl has made it fault. */
bool timecorr_x86_has_cpuid(void);

/* Subleaf 0. A leaf above the highest returns junk. In a VM each call costs an exit. */
struct timecorr_leaf timecorr_x86_cpuid(uint32_t number);

#endif
