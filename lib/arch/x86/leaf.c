#include "arch/x86/leaf.h"

#include <cpuid.h>
#include <stdatomic.h>

#include "os/os.h"

/* The oldest 32-bit CPUs lack the instruction. */
static bool cpuid_works(void)
{
	return !timecorr_cpuid_traps() && (sizeof(void *) >= 8 || __get_cpuid_max(0, NULL) != 0);
}

/* First use asks the kernel. By a later call the host may be in a sandbox that kills on that. */
bool timecorr_x86_has_cpuid(void)
{
	static atomic_int works; /* 1, -1, or 0 before the first call */

	if (atomic_load_explicit(&works, memory_order_relaxed) == 0)
		atomic_store_explicit(&works, cpuid_works() ? 1 : -1, memory_order_relaxed);
	return atomic_load_explicit(&works, memory_order_relaxed) > 0;
}

struct leaf timecorr_x86_cpuid(uint32_t number)
{
	struct leaf leaf;

	__cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}
