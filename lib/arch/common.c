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

/* part: timeline */

#ifndef TIMECORR_VECTOR_PATH
#include "arch/vector.h"

/* The caller's scalar loop does all the work. */
/* NOLINTBEGIN(readability-non-const-parameter): the contract's signature */
size_t timecorr_arch_convert(const struct line *line, const uint64_t *values, size_t count,
			     uint64_t *results, bool stream)
{
	(void)line, (void)values, (void)count, (void)results, (void)stream;
	return 0;
}
/* NOLINTEND(readability-non-const-parameter) */
#endif

/* part: probe */

#ifndef TIMECORR_ARCH_X86
bool timecorr_arch_is_qemu(void)
{
	return false;
}
#endif
