/* The probe's answers on recorded machines. A machine is a row. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <timecorr.h>

#include "arch/name.h"
#include "arch/pmu.h"
#include "machines.h"
#include "properties.h"
#include "test.h"

#define PARANOID(level) .files = { "/proc/sys/kernel/perf_event_paranoid=" level }
#define SCHED_SWITCH "/events/sched/sched_switch/id"
#define TREE "/sys/firmware/devicetree/base/"
#define MIDR "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1="
#define ASK(name, result, text)                                                                    \
	.feature = TIMECORR_FEATURE_##name, .answer = (result), .words = text
#define TSC .current = "tsc\n"
#define HPET .current = "hpet\n"
#define PHONE                                                                                      \
	.android = { .fingerprint =                                                                \
			     "google/shiba/shiba:14/AP2A.240805.005/12025142:user/release-keys" }
#define NO 0
#define YES 1

static const struct row {
	const char *name;
	enum timecorr_feature feature;
	int answer; /* YES, NO or a negative errno */
	const char *words;
	struct machine machine;
	unsigned init_flags;
	bool trust_lost, needs_user_reads;
	struct properties android;
} rows[] = {
	/* clang-format off */
	{ "trusted", ASK(COUNTER, YES, "kernel trusts"), .machine = { TSC } },
	{ "invariant", ASK(COUNTER, YES, "promises") },
	{ "forced", ASK(COUNTER, YES, "asked for it"), .machine = { HPET }, .init_flags = TIMECORR_INIT_COUNTER },
	{ "trust lost", ASK(COUNTER, YES, "stopped trusting"), .machine = { TSC }, .trust_lost = true },
	{ "declined", ASK(COUNTER, NO, "TIMECORR_SOURCE=system"), .init_flags = TIMECORR_INIT_SYSTEM },
	{ "absent", ASK(COUNTER, NO, "no counter"), .machine = { .no_counter = true } },
	{ "traps", ASK(COUNTER, NO, "PR_SET_TSC"), .machine = { .counter_traps = true } },
	{ "distrusted", ASK(COUNTER, NO, "does not trust"), .machine = { HPET } },
	{ "unproven", ASK(COUNTER, NO, "mount /sys"), .machine = { .variant = true } },
	{ "erratic", ASK(COUNTER, NO, "believable"), .machine = { .hz = 216000000000, TSC } },

	{ "bare metal", ASK(PERF_CLOCK, YES, "kernel's own"), .machine = { .has_page = true } },
	{ "no records", ASK(PERF_CLOCK, NO, "no mmap records"), .machine = { .lost_records = 1000 } },
	{ "records", ASK(PERF_CLOCK, YES, "correlating") },
	{ "a page for a dropped counter", ASK(PERF_CLOCK, YES, "correlating"),
	  .machine = { TSC, .has_page = true }, .trust_lost = true },
	{ "no raw clock", ASK(PERF_CLOCK, NO, "CLOCK_MONOTONIC_RAW"),
	  .machine = { .refused_clocks = 1u << TIMECORR_MONOTONIC_RAW } },
	{ "a page", ASK(KERNEL_TSC_CONV, YES, "perf time."), .machine = { .has_page = true } },
	{ "a page for other ticks", ASK(KERNEL_TSC_CONV, YES, "ticks are not the counter"),
	  .machine = { .has_page = true }, .init_flags = TIMECORR_INIT_SYSTEM },
	{ "kvm-clock", ASK(KERNEL_TSC_CONV, NO, "publishes no conversion") },

	{ "Debian", ASK(PERF_CLOCK, NO, "paranoid is 3"), .machine = { PARANOID("3"), .open_error = EACCES } },
	{ "Ubuntu, with a filter that allows perf", ASK(INSTRUCTIONS, NO, "paranoid is 4"),
	  .machine = { PARANOID("4"), .open_error = EACCES, .seccomp = true } },
	{ "SELinux", ASK(HW_COUNTERS, NO, "SELinux"), .machine = { PARANOID("-1"), .open_error = EACCES } },
	{ "denied without /proc", ASK(PERF_CLOCK, NO, "cannot be read"), .machine = { .open_error = EACCES } },
	{ "Docker", ASK(KERNEL_TSC_CONV, NO, "seccomp"),
	  .machine = { PARANOID("3"), .filter_error = EPERM, .seccomp = true } },
	{ "a filter's ENOSYS", ASK(INSTRUCTIONS, NO, "seccomp"),
	  .machine = { PARANOID("2"), .filter_error = ENOSYS, .seccomp = true } },
	{ "a filter's EACCES", ASK(INSTRUCTIONS, NO, "seccomp"),
	  .machine = { PARANOID("3"), .filter_error = EACCES, .seccomp = true } },
	{ "a filter's ENOENT", ASK(INSTRUCTIONS, NO, "seccomp"),
	  .machine = { .filter_error = ENOENT, .seccomp = true } },
	{ "qemu-user", ASK(PERF_CLOCK, NO, "emulator"), .machine = { PARANOID("2"), .filter_error = ENOSYS } },
	{ "a kernel without perf", ASK(PERF_CLOCK, NO, "CONFIG_PERF_EVENTS"),
	  .machine = { .files = { "/proc/sys/kernel/pid_max=32768" }, .filter_error = ENOSYS } },
	{ "beside perf record", ASK(PERF_CLOCK, NO, "mlock_kb"), .machine = { .map_error = EPERM } },
	{ "EMFILE", ASK(HW_COUNTERS, NO, "ulimit -n"), .machine = { .open_error = EMFILE } },
	{ "ENFILE", ASK(PERF_CLOCK, NO, "fs.file-max"), .machine = { .open_error = ENFILE } },
	{ "ENOMEM", ASK(KERNEL_TSC_CONV, NO, "ulimit -v"), .machine = { .map_error = ENOMEM } },
	{ "E2BIG", ASK(PERF_CLOCK, NO, "errno 7"), .machine = { .open_error = E2BIG } },

	{ "a PMU", ASK(HW_COUNTERS, YES, "cycles"), .machine = { ONE_PMU } },
	{ "a cloud VM", ASK(HW_COUNTERS, NO, "no PMU"), .machine = { .hardware_error = ENOENT } },
	{ "Cortex-A9", ASK(INSTRUCTIONS, NO, "apart from the kernel"), .machine = { .hardware_error = EINVAL } },
	{ "a dead counter", ASK(HW_COUNTERS, NO, "stays at zero"), .machine = { .stays_at_zero = true } },
	{ "counters taken", ASK(HW_COUNTERS, NO, "hold all"), .machine = { .taken = true } },
	{ "empty reads", ASK(INSTRUCTIONS, NO, "error state"), .machine = { .empty_reads = 99 } },
	{ "only cycles", ASK(INSTRUCTIONS, NO, "cycles but not"), .machine = { .instructions_error = ENOENT } },
	{ "counts without a page", ASK(INSTRUCTIONS, YES, "thread."), .machine = { ONE_PMU, .map_error = EPERM } },
	{ "a phone whose sysfs is denied", ASK(INSTRUCTIONS, YES, "thread, summed over"),
	  .machine = { THREE_ARM_CORES, .cpus = 8, .file_error = EACCES } },
	{ "too many CPUs without sysfs", ASK(INSTRUCTIONS, YES, "the count is partial"), .machine = { .cpus = 17 } },
	{ "no E-core online", ASK(INSTRUCTIONS, YES, "thread."), .machine = { NO_E_CORES } },
	{ "a busy Alder Lake", ASK(INSTRUCTIONS, YES, "core types, but not all the time"),
	  .machine = { ALDER_LAKE, .taken = true } },

	{ "access off", ASK(USER_PMU_READ, NO, PMU_USER_REMEDY), .machine = { ONE_PMU } },
	{ "access off with no E-core online", ASK(USER_PMU_READ, NO, PMU_USER_REMEDY), .machine = { NO_E_CORES } },
	{ "a PMU on some CPUs", ASK(USER_PMU_READ, NO, "a CPU with no PMU"),
	  .machine = { ONE_ARM_PMU("0-1", "=0-11"), READABLE }, .needs_user_reads = true },
	{ "a PMU on who knows which", ASK(USER_PMU_READ, NO, "a CPU with no PMU"),
	  .machine = { ONE_ARM_PMU("0-3", "!"), READABLE }, .needs_user_reads = true },
	{ "mixed cores", ASK(USER_PMU_READ, NO, "between core types"), .machine = { ALDER_LAKE, READABLE },
	  .needs_user_reads = true },
	{ "unknown cores", ASK(USER_PMU_READ, NO, "mount /sys"),
	  .machine = { .files = { USER_ACCESS_FILE }, READABLE }, .needs_user_reads = true },
	{ "no page to read", ASK(USER_PMU_READ, NO, "mlock_kb"),
	  .machine = { ONE_PMU, READABLE, .map_error = EPERM }, .needs_user_reads = true },
	{ "no counter to read", ASK(USER_PMU_READ, NO, "hold all"),
	  .machine = { ONE_PMU, READABLE, .taken = true }, .needs_user_reads = true },

	{ "PMU events", ASK(PMU, YES, "\"armv8_cortex_a55\""), .machine = { THREE_ARM_CORES } },
	{ "no PMU events", ASK(PMU, NO, "No PMU lists"), .machine = { .files = { DEVICES "software/type=1" } } },
	{ "no sysfs", ASK(PMU, NO, "mount /sys") },
	{ "a sysfs that fails", ASK(PMU, -EIO, ""), .machine = { .file_error = EIO } },
	{ "tracefs", ASK(TRACEPOINTS, YES, "kernel/tracing"),
	  .machine = { .files = { "/sys/kernel/tracing" SCHED_SWITCH "=316" } } },
	{ "tracefs under debugfs", ASK(TRACEPOINTS, YES, "debug/tracing"),
	  .machine = { .files = { "/sys/kernel/debug/tracing" SCHED_SWITCH "=316" } } },
	{ "tracefs for root", ASK(TRACEPOINTS, NO, "may not read"),
	  .machine = { .files = { "/sys/kernel/debug/tracing" SCHED_SWITCH "!" } } },
	{ "no tracefs", ASK(TRACEPOINTS, NO, "mount -t tracefs") },
	{ "no descriptor for tracefs", ASK(TRACEPOINTS, NO, "ulimit -n"), .machine = { .file_error = EMFILE } },

	{ "an app on an x86 emulator", ASK(COUNTER, NO, "TIMECORR_INIT_COUNTER"), .machine = { .variant = true }, PHONE },
	{ "an app", ASK(PERF_CLOCK, NO, "run-as"), .machine = { PARANOID("-1"), .open_error = EACCES }, PHONE },
	{ "an app without /proc/sys", ASK(PERF_CLOCK, NO, "run-as"), .machine = { .open_error = EACCES }, PHONE },
	{ "a hardened phone", ASK(PERF_CLOCK, NO, "is 3, which refuses all perf events; run adb shell setprop"),
	  .machine = { PARANOID("3"), .open_error = EACCES }, PHONE },
	{ "an isolated service", ASK(PERF_CLOCK, NO, "main process"), .machine = { .filter_error = EPERM, .seccomp = true }, PHONE },
	{ "beside simpleperf", ASK(PERF_CLOCK, NO, "setprop debug.perf_event_mlock_kb"), .machine = { .map_error = EPERM }, PHONE },
	{ "a phone's counters taken", ASK(HW_COUNTERS, NO, "simpleperf"), .machine = { .taken = true }, PHONE },
	{ "an emulator's counters", ASK(HW_COUNTERS, NO, "on a device"), .machine = { .hardware_error = ENOENT }, PHONE },
	{ "a phone's user reads", ASK(USER_PMU_READ, NO, "longer regions"), .machine = { ONE_PMU }, PHONE },
	{ "an app's user reads", ASK(USER_PMU_READ, NO, "longer regions"), .machine = { .files = { USER_ACCESS_FILE }, READABLE }, PHONE },
	{ "an app's PMU", ASK(PMU, NO, "adb shell"), .machine = { .file_error = EACCES }, PHONE },
	{ "an app's tracepoints", ASK(TRACEPOINTS, NO, "Perfetto"), .machine = { .file_error = EACCES }, PHONE },

	{ "native", ASK(NATIVE_ABI, YES, "directly") },
	{ "another kernel", ASK(NATIVE_ABI, NO, "kernel for m68k"), .machine = { .uname = "m68k" } },
	{ "a translator that fakes uname", ASK(NATIVE_ABI, NO, "kernel for m68k"),
	  .machine = { .files = { "/proc/sys/kernel/arch=m68k" } } },
	{ "an emulator of the same CPU", ASK(NATIVE_ABI, NO, "emulator"), .machine = { .takes_any_advice = true } },
#ifdef __arm__
	{ "arm32 on arm64", ASK(NATIVE_ABI, YES, "directly"),
	  .machine = { .uname = "aarch64", .sample_abi = PERF_SAMPLE_REGS_ABI_32 } },
	{ "arm32 translated to arm64", ASK(NATIVE_ABI, NO, "64-bit registers"),
	  .machine = { .uname = "armv8l", .sample_abi = PERF_SAMPLE_REGS_ABI_64 } },
	{ "arm32 without samples", ASK(NATIVE_ABI, -ENODATA, ""),
	  .machine = { .uname = "aarch64", .cpu_clock_ns = 10000000 } },
	{ "arm32 under a filter", ASK(NATIVE_ABI, -EPERM, ""),
	  .machine = { .uname = "aarch64", .sample_abi = PERF_SAMPLE_REGS_ABI_32, .seccomp = true } },
	{ "arm32 without perf", ASK(NATIVE_ABI, -EACCES, ""), .machine = { .uname = "aarch64", .open_error = EACCES } },
#endif

	{ "gphone", ASK(EMULATOR, YES, "Android"), .android = { .fingerprint = "google/sdk_gphone64_arm64/emu64a:14" } },
	{ "gpc", ASK(EMULATOR, YES, "Android"), .android = { .fingerprint = "google/sdk_gpc_x86_64/emu64x:13" } },
	{ "Cuttlefish", ASK(EMULATOR, YES, "Android"), .android = { .fingerprint = "generic/cf_x86_64_phone/vsoc:14" } },
	{ "AOSP Cuttlefish", ASK(EMULATOR, YES, "Android"), .android = { .fingerprint = "generic/aosp_cf_arm64/vsoc:14" } },
	{ "a long fingerprint", ASK(EMULATOR, YES, "Android"),
	  .android = { .fingerprint = "generic/aosp_cf_x86_64_only_phone/vsoc_x86_64_only:Baklava/MAIN/eng.builder.20250101.120000:userdebug/test-keys" } },
	{ "an emulator's system image", ASK(EMULATOR, YES, "Android"),
	  .android = { .fingerprint = "vendor/board/board:14", .system_fingerprint = "google/sdk_gphone64_x86_64/emu64x:14" } },
	{ "a phone whose device name starts with cf_", ASK(EMULATOR, NO, "hardware"), .android = { .fingerprint = "brand/phone/cf_1:14" } },
	{ "a phone", ASK(EMULATOR, NO, "hardware"), .android = { .fingerprint = "google/shiba/shiba:14" } },
	{ "a user-mode emulator", ASK(EMULATOR, YES, "user-mode"), .machine = { .takes_any_advice = true } },
	{ "QEMU's own Arm core", ASK(EMULATOR, YES, "QEMU"), .machine = { .files = { MIDR "0x00000000000f0510" } } },
	{ "KVM on Neoverse", ASK(EMULATOR, NO, "hardware"),
	  .machine = { .files = { MIDR "0x00000000413fd0c1", TREE "compatible=linux,dummy-virt",
		       TREE "cpus/cpu@0/compatible=arm,arm-v8" } } },
	{ "a named core on QEMU's board", ASK(EMULATOR, -ENODATA, ""),
	  .machine = { .files = { TREE "compatible=linux,dummy-virt", TREE "cpus/cpu@0/compatible=arm,cortex-a72" } } },
	{ "KVM on RISC-V", ASK(EMULATOR, NO, "hardware"),
	  .machine = { .files = { TREE "model=riscv-virtio,qemu", "/proc/cpuinfo=mvendorid\t: 0x489" } } },
	{ "no descriptor to look with", ASK(EMULATOR, -EMFILE, ""), .machine = { .file_error = EMFILE } },
#ifdef HAS_CPUID
	{ "TCG", ASK(EMULATOR, YES, "QEMU"), .machine = { .hypervisor = "TCGTCGTCGTCG" } },
	{ "KVM", ASK(EMULATOR, NO, "hardware"), .machine = { .hypervisor = "KVMKVMKVM\0\0\0" } },
#endif
	/* clang-format on */
};

static const struct row *current;

static void run_row(const void *row)
{
	char why[2 * TIMECORR_WHY_SIZE] = "untouched";
	bool present;
	int result;

	current = row;
	properties = current->android;
	machine_boot(current->machine, 0);
	if (!machine.uname)
		machine.uname = TARGET_CPU;
	if (current->init_flags || current->trust_lost)
		assert_int_equal(timecorr_init(current->init_flags), 0);
	if (current->trust_lost)
		machine.current = "hpet\n";
	present = current->answer != YES;
	result = timecorr_probe(current->feature, &present, why, sizeof(why));
	assert_int_equal(truth.descriptors + truth.pages, 0);
	if (current->answer < 0) {
		assert_int_equal(result, current->answer);
		CHECK(present && strcmp(why, "untouched") == 0, "an output changed");
		return;
	}
	CHECK(result == 0 && present == current->answer, "%d: %s", result, why);
	CHECK(strstr(why, current->needs_user_reads && !pmu_read_is_safe() ? PMU_USER_REMEDY
									   : current->words),
	      "%s", why);
	CHECK(strlen(why) < TIMECORR_WHY_SIZE, "too long: %s", why);
	CHECK(why[strlen(why) - 1] == '.' && !strstr(why, ". "), "not one sentence: %s", why);
	CHECK(present || current->feature == TIMECORR_FEATURE_EMULATOR || strstr(why, "; "),
	      "no remedy: %s", why);
	CHECK(!properties.fingerprint || suits_android(why), "not for Android: %s", why);
	if (current->feature == TIMECORR_FEATURE_PERF_CLOCK)
		assert_int_equal(timecorr_perf_clock(&(uint64_t){ 0 }) >= 0, present);
}

int main(void)
{
	return RUN_ROWS(rows, run_row);
}
