/* Parts of recorded machines, as initialisers of struct machine. */
#ifndef MACHINES_H
#define MACHINES_H

#include "machine.h"

/* RISC-V asks for this; the other backends ignore it. */
#define USER_ACCESS_FILE "/proc/sys/kernel/perf_user_access=2"

#define ONE_PMU .files = { DEVICES "cpu/type=4", USER_ACCESS_FILE }

/* Index 3 names a counter on every backend. */
#define READABLE .user_access = true, .index = 3, .width = 48

#define ALDER_LAKE                                                                                 \
	.files = { DEVICES "cpu_core/cpus=0-15",                                                   \
		   DEVICES "cpu_core/type=4",                                                      \
		   DEVICES "uncore_imc_0/cpumask=0",                                               \
		   DEVICES "uncore_imc_0/type=21",                                                 \
		   DEVICES "cpu_atom/cpus=16-23",                                                  \
		   DEVICES "cpu_atom/type=10",                                                     \
		   USER_ACCESS_FILE },                                                             \
	.core_types = { 4, 10 }

#define ARM_PMU(name, cpus, type)                                                                  \
	DEVICES name "/cpus=" cpus, DEVICES name "/type=" type,                                    \
		DEVICES name "/events/inst_retired=event=0x0008"

#define ONE_ARM_PMU(cpus, all_cpus)                                                                \
	.files = { ARM_PMU("armv8_pmuv3", cpus, "8"), USER_ACCESS_FILE,                            \
		   "/sys/devices/system/cpu/possible" all_cpus }

#define THREE_ARM_CORES                                                                            \
	.files = { ARM_PMU("armv8_cortex_a55", "0-3", "8"),                                        \
		   ARM_PMU("armv8_cortex_a78", "4-6", "9"),                                        \
		   ARM_PMU("armv8_cortex_x1", "7", "10") },                                        \
	.core_types = { 8, 9, 10 }

#endif
