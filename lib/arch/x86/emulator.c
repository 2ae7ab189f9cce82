#include "arch/emulator.h"

#include <string.h>

#include "arch/x86/leaf.h"

/* Under KVM and other hardware hypervisors QEMU shows their signature instead. */
bool timecorr_arch_is_qemu(void)
{
	struct timecorr_leaf leaf;
	uint32_t signature[3];

	if (!timecorr_x86_has_cpuid())
		return false;
	leaf = timecorr_x86_cpuid(LEAF_HYPERVISOR);
	signature[0] = leaf.ebx;
	signature[1] = leaf.ecx;
	signature[2] = leaf.edx;
	return memcmp(signature, "TCGTCGTCGTCG", sizeof(signature)) == 0;
}
