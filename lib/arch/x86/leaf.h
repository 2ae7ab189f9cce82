/* The CPUID instruction. It has a file of its own so that tests can replay recorded CPUs. */
#ifndef TIMECORR_ARCH_X86_LEAF_H
#define TIMECORR_ARCH_X86_LEAF_H

#include <stdbool.h>
#include <stdint.h>

#define LEAF_FEATURES 0x1u
#define LEAF_HYPERVISOR 0x40000000u
#define ECX_OSXSAVE (1u << 27)

struct leaf {
	uint32_t eax, ebx, ecx, edx;
};

/* Returns false if the CPU lacks the instruction, or if arch_prctl has made it fault. */
bool timecorr_x86_has_cpuid(void);

/* Reads subleaf 0. In a virtual machine each call is slow, as it exits to the hypervisor. */
struct leaf timecorr_x86_cpuid(uint32_t number);

#endif
