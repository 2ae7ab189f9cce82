/* Whether the program is translated, and whether the machine is emulated. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "arch/emulator.h"
#include "os/file.h"
#include "os/sys.h"
#include "probe/probe.h"
#include "probe/target.h"

#define DEVICE_TREE "/sys/firmware/devicetree/base/"
#define NAME_SIZE 32
#define REBUILD "run a build for the machine itself."

/* Only Android's C library has it. A value takes at most 92 bytes. */
int android_property(const char *name, char *value) __asm__("__system_property_get")
	__attribute__((weak));

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Three letters tell the families apart, once their other names are put aside. */
static bool same_family(const char *one, const char *other)
{
	const char *names[] = { one, other };

	for (size_t i = 0; i < 2; i++) {
		if (starts_with(names[i], "aarch"))
			names[i] = "arm";
		else if (names[i][0] == 'i' && names[i][1] && starts_with(names[i] + 2, "86"))
			names[i] = "x86";
	}
	return strncmp(names[0], names[1], 3) == 0;
}

/* Translators and personalities change what uname says, but not this file of Linux 6.1. */
static int kernel_machine(char machine[NAME_SIZE])
{
	struct utsname names = { 0 };

	if (timecorr_file_read("/proc/sys/kernel/arch", machine, NAME_SIZE) <= 0) {
		long result = timecorr_sys_call(SYS_uname, (long)&names, 0, 0, 0, 0);

		if (result < 0)
			return (int)result;
		memcpy(machine, names.machine, NAME_SIZE - 1);
		machine[NAME_SIZE - 1] = '\0';
	}
	machine[strcspn(machine, "\n")] = '\0';
	return 0;
}

/* Linux refuses advice that it does not know. A user-mode emulator takes any, and ignores it. */
static bool calls_are_emulated(void)
{
	static char anywhere;
	size_t size = timecorr_sys_page_size();

	return timecorr_sys_call(SYS_madvise, (long)((uintptr_t)&anywhere / size * size),
				 (long)size, -1, 0, 0) == 0;
}

/* Many arm64 cores cannot run 32-bit code, and their systems translate it unseen. */
static bool may_be_translated(const char *machine)
{
	return strcmp(TARGET_CPU, "arm") == 0 &&
	       (starts_with(machine, "aarch64") || starts_with(machine, "armv8"));
}

int timecorr_probe_native_abi(const struct timecorr_answer *answer)
{
	char machine[NAME_SIZE];
	int result = kernel_machine(machine);

	if (result < 0)
		return result;
	if (!same_family(machine, TARGET_CPU))
		return timecorr_answer(answer, false,
				       "This " TARGET_CPU
				       " program is translated on a kernel for %s; " REBUILD,
				       machine);
	if (calls_are_emulated())
		return timecorr_answer(answer, false,
				       "A user-mode emulator runs this program; " REBUILD);
	if (may_be_translated(machine)) {
		result = timecorr_sample_abi();
		if (result < 0)
			return result;
		if (result != PERF_SAMPLE_REGS_ABI_32)
			return timecorr_answer(answer, false,
					       "Samples of this 32-bit program carry 64-bit "
					       "registers, so it is translated; " REBUILD);
	}
	return timecorr_answer(answer, true,
			       "This " TARGET_CPU " program runs directly on a kernel for %s.",
			       machine);
}

static bool is_android_emulator(void)
{
	static const char *const prefixes[] = { "google/sdk_gphone", "google/sdk_gpc", "generic/cf",
						"generic/aosp_cf" };
	char fingerprint[128] = "";

	if (android_property)
		android_property("ro.build.fingerprint", fingerprint);
	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (starts_with(fingerprint, prefixes[i]))
			return true;
	return false;
}

/* A file that is not there says no. `*error` gets any failure that leaves the question open. */
static bool file_has(const char *path, const char *text, int *error)
{
	char start[1024];
	long length = timecorr_file_read(path, start, sizeof(start));

	if (is_shortage(length))
		*error = (int)length;
	return length > 0 && strstr(start, text);
}

/* QEMU's boards are the same under KVM, so it takes a sign from the CPU, or a board KVM lacks. */
static bool is_qemu(int *error)
{
	return timecorr_arch_is_qemu() ||
	       /* implementer 0, part 'Q' */
	       file_has("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "000f0510",
			error) ||
	       (file_has(DEVICE_TREE "model", "riscv-virtio,qemu", error) &&
		file_has("/proc/cpuinfo", "mvendorid\t: 0x0\n", error)) ||
	       (file_has(DEVICE_TREE "model", "V2P-CA", error) &&
		(file_has(DEVICE_TREE "virtio_mmio@10013000/compatible", "virtio", error) ||
		 file_has(DEVICE_TREE "virtio_mmio@1c130000/compatible", "virtio", error)));
}

int timecorr_probe_emulator(const struct timecorr_answer *answer)
{
	char machine[NAME_SIZE];
	int error = kernel_machine(machine);

	if (is_android_emulator())
		return timecorr_answer(answer, true,
				       "The build fingerprint is that of an Android emulator.");
	if ((error == 0 && !same_family(machine, TARGET_CPU)) || calls_are_emulated())
		return timecorr_answer(answer, true, "A user-mode emulator runs this program.");
	if (is_qemu(&error))
		return timecorr_answer(answer, true, "QEMU emulates this CPU in software.");
	/* A named core on QEMU's virt board is nearly always emulated, but KVM can show one too. */
	if (file_has(DEVICE_TREE "compatible", "linux,dummy-virt", &error) &&
	    file_has(DEVICE_TREE "cpus/cpu@0/compatible", "arm,cortex-", &error))
		return -ENODATA;
	if (error < 0)
		return error;
	return timecorr_answer(answer, false,
			       "Nothing shows an emulator: this is hardware, or a virtual machine "
			       "on it.");
}
