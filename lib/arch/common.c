/* The parts of arch.h that several backends implement in the same way. */
#include "arch/arch.h"
#include "os/os.h"

RARE_PATH uint64_t timecorr_arch_read(void)
{
#if defined(TIMECORR_ARCH_ARM) || defined(TIMECORR_ARCH_GENERIC)
	return timecorr_clock_ns(TIMECORR_MONOTONIC_RAW);
#else
	return timecorr_counter_read_ordered();
#endif
}

/* part: probe */

#ifndef TIMECORR_ARCH_X86
bool timecorr_arch_is_qemu(void)
{
	return false;
}
#endif
