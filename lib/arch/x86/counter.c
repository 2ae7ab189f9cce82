#include <string.h>

#include "arch/arch.h"
#include "arch/x86/leaf.h"

#define LEAF_CRYSTAL 0x15u
#define LEAF_HYPERVISOR_TIMING 0x40000010u
#define LEAF_EXTENDED 0x80000000u
#define LEAF_POWER 0x80000007u

#define EDX_TSC (1u << 4)
#define EDX_SSE2 (1u << 26) /* for lfence */
#define ECX_HYPERVISOR (1u << 31)
#define EDX_INVARIANT (1u << 8)

/* A CPU answers with junk for a leaf above the highest of its range, so that gives zeroes. */
static struct leaf leaf_in(uint32_t range, uint32_t number)
{
	uint32_t highest = timecorr_x86_cpuid(range).eax;

	if (highest < number || highest - range > UINT16_MAX)
		return (struct leaf){ 0 };
	return timecorr_x86_cpuid(number);
}

static void find_stated_rate(struct counter *counter, bool virtual_machine)
{
	struct leaf crystal = leaf_in(0, LEAF_CRYSTAL);

	if (crystal.eax != 0) {
		counter->stated_hz = (uint64_t)crystal.ecx * crystal.ebx / crystal.eax;
		counter->stated_by = TIMECORR_ORIGIN_CPUID;
	}
	if (counter->stated_hz == 0 && virtual_machine) {
		counter->stated_hz =
			(uint64_t)leaf_in(LEAF_HYPERVISOR, LEAF_HYPERVISOR_TIMING).eax * 1000;
		counter->stated_by = TIMECORR_ORIGIN_HYPERVISOR;
	}
}

struct counter timecorr_arch_describe(bool traps)
{
	struct counter counter = { .backend = TIMECORR_BACKEND_X86,
				   .clocksource = "tsc",
				   .drives_perf_clock = true };
	struct leaf features;

	if (!timecorr_x86_has_cpuid())
		return counter;
	features = timecorr_x86_cpuid(LEAF_FEATURES);
	if (traps || !(features.edx & EDX_TSC) || !(features.edx & EDX_SSE2))
		return counter;
	counter.instruction = TIMECORR_SOURCE_RDTSC;
	counter.invariant = leaf_in(LEAF_EXTENDED, LEAF_POWER).edx & EDX_INVARIANT;
	find_stated_rate(&counter, features.ecx & ECX_HYPERVISOR);
	return counter;
}

/* part: probe */

/* Under KVM and other hardware hypervisors, QEMU shows their signature and not its own. */
bool timecorr_arch_is_qemu(void)
{
	struct leaf leaf;

	if (!timecorr_x86_has_cpuid())
		return false;
	leaf = timecorr_x86_cpuid(LEAF_HYPERVISOR);
	return memcmp((uint32_t[]){ leaf.ebx, leaf.ecx, leaf.edx }, "TCGTCGTCGTCG", 12) == 0;
}
