/* Whether the program is translated, and whether the machine is emulated. */
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "arch/name.h"
#include "os/linux/file.h"
#include "os/linux/sys.h"
#include "perf/perf.h"
#include "probe/probe.h"

#define DEVICE_TREE "/sys/firmware/devicetree/base/"
#define NAME_SIZE 32
#define REBUILD "run a build for the machine itself."

#define SAMPLE_PERIOD_NS (500 * NS_PER_US)
/* This covers several timer ticks, for a kernel without high-resolution timers. */
#define SAMPLE_TIMEOUT_NS (100 * NS_PER_MS)
#define SPINS_PER_POLL 20000

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* With aarch64 read as arm and i686 as x86, the first three letters name the CPU family. */
static bool same_family(const char *one, const char *other)
{
	const char *names[] = { one, other };

	for (size_t i = 0; i < 2; i++) {
		if (starts_with(names[i], "aarch"))
			names[i] = "arm";
		else if (names[i][0] == 'i' && names[i][1] && starts_with(names[i] + 2, "86"))
			names[i] = "x86";
	}
	/* A CPU that target.h has no name for is taken to be the kernel's. */
	return strncmp(names[0], names[1], 3) == 0 || !*TARGET_CPU;
}

/* Translators and personality(2) change what uname says, but not this file, new in Linux 6.1. */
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

/* Linux refuses an unknown madvise value, whereas a user-mode emulator accepts and ignores it. */
static bool calls_are_emulated(void)
{
	static char anywhere;
	size_t size = timecorr_sys_page_size();

	return timecorr_sys_call(SYS_madvise, (long)((uintptr_t)&anywhere / size * size),
				 (long)size, -1, 0, 0) == 0;
}

/* Returns the PERF_SAMPLE_REGS_ABI_ of the first sample of user space, or -ENODATA. */
static int first_sample_abi(const struct perf_event_mmap_page *ring)
{
	const struct perf_event_header *record;
	uint64_t abi;

	for (size_t offset = 0; (record = timecorr_event_next(ring, &offset));) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		memcpy(&abi, record + 1, sizeof(abi));
		if (abi != PERF_SAMPLE_REGS_ABI_NONE)
			return (int)abi;
	}
	return -ENODATA;
}

/* A perf sample holds the registers that the thread really runs on, even under a translator. */
static int sample_register_abi(void)
{
	struct perf_event_attr attr =
		timecorr_event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	struct perf_event_mmap_page *ring;
	uint64_t start_ns, spent_ns;
	int result;

	if (timecorr_sys_is_filtered() && !timecorr_perf_in_use())
		return -EPERM;
	attr.sample_period = SAMPLE_PERIOD_NS;
	attr.sample_type = PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = 1;
	result = timecorr_event_map(&attr, 1, &ring);
	if (result < 0)
		return result;
	start_ns = timecorr_clock_ns(THREAD_CLOCK);
	do {
		for (volatile int i = 0; i < SPINS_PER_POLL; i++)
			continue;
		result = first_sample_abi(ring);
		spent_ns = timecorr_clock_ns(THREAD_CLOCK) - start_ns;
	} while (result == -ENODATA && start_ns != 0 && spent_ns < SAMPLE_TIMEOUT_NS);
	timecorr_event_unmap(ring, 1);
	return result;
}

/* Many arm64 cores cannot run 32-bit code, and a system may translate it without saying so. */
static bool may_be_translated(const char *machine)
{
	return strcmp(TARGET_CPU, "arm") == 0 &&
	       (starts_with(machine, "aarch64") || starts_with(machine, "armv8"));
}

int timecorr_probe_native_abi(const struct answer *answer)
{
	char machine[NAME_SIZE];
	int result = kernel_machine(machine);

	if (result < 0)
		return result;
	if (!same_family(machine, TARGET_CPU))
		return answer_no(answer,
				 "This " TARGET_CPU
				 " program is translated on a kernel for %s; " REBUILD,
				 machine);
	if (calls_are_emulated())
		return answer_no(answer, "A user-mode emulator runs this program; " REBUILD);
	if (may_be_translated(machine)) {
		result = sample_register_abi();
		if (result < 0)
			return result;
		if (result != PERF_SAMPLE_REGS_ABI_32)
			return answer_no(answer, "Samples of this 32-bit program carry 64-bit "
						 "registers, so it is translated; " REBUILD);
	}
	return answer_yes(answer, "This program runs directly on a kernel for %s.", machine);
}

/* A missing file gives false. So does a lack of descriptors or memory, which also sets `*error`. */
static bool file_has(const char *path, const char *text, int *error)
{
	char start[1024];
	long length = timecorr_file_read(path, start, sizeof(start));

	if (is_shortage(length))
		*error = (int)length;
	return length > 0 && strstr(start, text);
}

/* QEMU's virt boards also run under KVM, so only an emulated CPU or a board without KVM counts. */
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

int timecorr_probe_emulator(const struct answer *answer)
{
	char machine[NAME_SIZE];
	int error = kernel_machine(machine);

	if (timecorr_on_android_emulator())
		return answer_yes(answer, "The build fingerprint is that of an Android emulator.");
	if ((error == 0 && !same_family(machine, TARGET_CPU)) || calls_are_emulated())
		return answer_yes(answer, "A user-mode emulator runs this program.");
	if (is_qemu(&error))
		return answer_yes(answer, "QEMU emulates this CPU in software.");
	/* A named core on QEMU's virt board is nearly always emulated, but KVM can show one too. */
	if (file_has(DEVICE_TREE "compatible", "linux,dummy-virt", &error) &&
	    file_has(DEVICE_TREE "cpus/cpu@0/compatible", "arm,cortex-", &error))
		return -ENODATA;
	if (error < 0)
		return error;
	return answer_no(
		answer, "Nothing shows an emulator: this is hardware, or a virtual machine on it.");
}
