/* Shared by the backends that have an instruction in the public headers. */
#include "arch/arch.h"

uint64_t timecorr_arch_read(void)
{
	return timecorr_counter_read_ordered();
}
