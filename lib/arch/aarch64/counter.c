#include "arch/arch.h"

static uint64_t firmware_hz(void)
{
	uint64_t hz;

	read_cntfrq(&hz);
	return hz;
}

/* PR_SET_TSC makes cntfrq_el0 trap along with the counter. */
struct counter timecorr_arch_describe(bool traps)
{
	if (traps)
		return (struct counter){ .backend = TIMECORR_BACKEND_AARCH64 };
	return (struct counter){
		.backend = TIMECORR_BACKEND_AARCH64,
		.instruction = TIMECORR_SOURCE_CNTVCT,
		.clocksource = "arch_sys_counter",
		.invariant = true,
		.stated_hz = firmware_hz(),
		.stated_by = TIMECORR_ORIGIN_CNTFRQ,
	};
}
