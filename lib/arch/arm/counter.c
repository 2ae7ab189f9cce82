/*
 * The generic timer is optional on 32-bit Arm, nothing tells whether user space may read it, and a
 * refused read is SIGILL. The vDSO uses it where it can, so ticks come from there.
 */
#include "arch/arch.h"

struct counter timecorr_arch_describe(bool traps)
{
	(void)traps;
	return (struct counter){ .backend = TIMECORR_BACKEND_ARM };
}
