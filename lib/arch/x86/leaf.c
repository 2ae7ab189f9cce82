#include "arch/x86/leaf.h"

#include <cpuid.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "os/sys.h"

#define ARCH_GET_CPUID 0x1011

bool timecorr_x86_has_cpuid(void)
{
	if (timecorr_sys_call(SYS_arch_prctl, ARCH_GET_CPUID, 0, 0, 0, 0) == 0)
		return false;
#ifdef __i386__
	return __get_cpuid_max(0, NULL) != 0;
#else
	return true;
#endif
}

struct timecorr_leaf timecorr_x86_cpuid(uint32_t number)
{
	struct timecorr_leaf leaf;

	__cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}
