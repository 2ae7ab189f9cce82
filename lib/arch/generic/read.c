/* Shared by the backends without an instruction. */
#include "arch/arch.h"
#include "os/clock.h"

uint64_t timecorr_arch_read(void)
{
	return timecorr_clock_ns(CLOCK_MONOTONIC_RAW);
}
