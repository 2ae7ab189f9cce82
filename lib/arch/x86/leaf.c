#include "arch/x86/leaf.h"

#include <stdatomic.h>

#include "os/os.h"

/* First use asks the kernel. By a later call the host may be in a sandbox that kills on that. */
bool timecorr_x86_has_cpuid(void)
{
	static atomic_int works; /* 1, -1, or 0 before the first call */

	if (atomic_load_explicit(&works, memory_order_relaxed) == 0)
		atomic_store_explicit(&works, !timecorr_cpuid_traps() && cpu_has_cpuid() ? 1 : -1,
				      memory_order_relaxed);
	return atomic_load_explicit(&works, memory_order_relaxed) > 0;
}

struct leaf timecorr_x86_cpuid(uint32_t number)
{
	uint32_t words[4];

	read_cpuid(number, words);
	return (struct leaf){ words[0], words[1], words[2], words[3] };
}
