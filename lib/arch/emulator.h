/* What a backend can tell of emulation from the CPU itself. */
#ifndef TIMECORR_ARCH_EMULATOR_H
#define TIMECORR_ARCH_EMULATOR_H

#include <stdbool.h>

/* Whether the CPU says that it is QEMU's software one. */
bool timecorr_arch_is_qemu(void);

#endif
