#include "arch/arch.h"

struct counter timecorr_arch_describe(bool traps)
{
	(void)traps;
	return (struct counter){ .backend = TIMECORR_BACKEND_GENERIC };
}
