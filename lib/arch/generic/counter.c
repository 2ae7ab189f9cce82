#include "arch/arch.h"

struct timecorr_counter timecorr_arch_describe(bool traps)
{
	(void)traps;
	return (struct timecorr_counter){ .backend = TIMECORR_BACKEND_GENERIC };
}
