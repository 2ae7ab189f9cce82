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

/* x86 lists only the CPUs that are online, and keeps a PMU that has none. */
#define INTEL_HYBRID(core_cpus, atom_cpus, online, ...)                                            \
	.files = { DEVICES "cpu_core/cpus=" core_cpus,                                             \
		   DEVICES "cpu_core/type=4",                                                      \
		   DEVICES "cpu_atom/cpus=" atom_cpus,                                             \
		   DEVICES "cpu_atom/type=10",                                                     \
		   "/sys/devices/system/cpu/possible=0-23",                                        \
		   "/sys/devices/system/cpu/online=" online,                                       \
		   USER_ACCESS_FILE,                                                               \
		   __VA_ARGS__ }

#define NO_E_CORES                                                                                 \
	INTEL_HYBRID("0-15", "", "0-15", NULL), .core_types = { 4, 10 }, .offline_type = 10
#define NO_P_CORES                                                                                 \
	INTEL_HYBRID("", "16-23", "16-23", NULL), .core_types = { 4, 10 }, .offline_type = 4,      \
						  .core = 1
/* Without SMT the list has gaps. */
#define NO_E_CORES_OR_SMT                                                                          \
	INTEL_HYBRID("0,2,4,6,8,10,12,14", "", "0,2,4,6,8,10,12,14", NULL),                        \
		.core_types = { 4, 10 }, .offline_type = 10
/* Arrow Lake H has a third core type. */
#define ARROW_LAKE(low_power_cpus, online)                                                         \
	INTEL_HYBRID("0-5", "6-13", online, DEVICES "cpu_lowpower/cpus=" low_power_cpus,           \
		     DEVICES "cpu_lowpower/type=11"),                                              \
		.core_types = { 4, 10, 11 }

/* Apple's PMUs do not take Arm's event numbers, and so list no inst_retired. */
#define APPLE_M1                                                                                   \
	.files = { DEVICES "apple_icestorm_pmu/cpus=0-3", DEVICES "apple_icestorm_pmu/type=8",     \
		   DEVICES "apple_firestorm_pmu/cpus=4-7", DEVICES "apple_firestorm_pmu/type=9" }, \
	.core_types = { 8, 9 }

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
