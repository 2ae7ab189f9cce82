/* Selects the backend's reads of the PMU. The contract is in generic/pmu.h. */
#if defined(TIMECORR_ARCH_X86)
#include "arch/x86/pmu.h"
#elif defined(TIMECORR_ARCH_AARCH64)
#include "arch/aarch64/pmu.h"
#elif defined(TIMECORR_ARCH_RISCV)
#include "arch/riscv/pmu.h"
#else /* also 32-bit Arm, as no kernel grants such a task the whole of a counter */
#include "arch/generic/pmu.h"
#endif
