/* Every function of the library that the machine replaces. meson.build has the same list. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "os/linux/sys.h"
#include "parts.h"

#define WRAPPED(name) extern __typeof__(name) __wrap_##name, __real_##name
WRAPPED(timecorr_arch_describe);
WRAPPED(timecorr_arch_read);
WRAPPED(timecorr_clock_again_ns);
WRAPPED(timecorr_clock_jiffy_ns);
WRAPPED(timecorr_clock_ns);
WRAPPED(timecorr_clock_traits);
WRAPPED(timecorr_sys_call);
WRAPPED(timecorr_sys_map);
WRAPPED(timecorr_sys_unmap);

struct machine machine;
struct truth truth;

struct counter __wrap_timecorr_arch_describe(bool traps)
{
	if (machine.real_describe)
		return __real_timecorr_arch_describe(traps);
	return (struct counter){
		.backend = TIMECORR_BACKEND_X86,
		.instruction = machine.no_counter ? TIMECORR_SOURCE_SYSTEM : TIMECORR_SOURCE_RDTSC,
		.clocksource = "tsc",
		.invariant = !machine.variant,
		.drives_perf_clock = true,
		.stated_hz = machine.stated_hz,
		.stated_by = TIMECORR_ORIGIN_CNTFRQ,
	};
}

uint64_t __wrap_timecorr_arch_read(void)
{
	CHECK(!machine.no_counter && !machine.counter_traps, "this read would fault");
	truth.counter_reads++;
	return clocks_read_counter();
}

uint64_t __wrap_timecorr_clock_jiffy_ns(void)
{
	return machine.jiffy_ns;
}

uint64_t __wrap_timecorr_clock_ns(clockid_t clock)
{
	uint64_t ns = clocks_read(clock);

	truth.clock_reads++;
	truth.system_calls += clock == CLOCK_THREAD_CPUTIME_ID;
	return machine.refused_clocks >> clock & 1 ? 0 : ns;
}

struct clock_traits __wrap_timecorr_clock_traits(void)
{
	unsigned same = 1u << TIMECORR_MONOTONIC_RAW | (unsigned)(machine.system == WINDOWS)
							       << TIMECORR_BOOTTIME;

	return (struct clock_traits){ machine.system == LINUX ? 0 : same,
				      machine.system == WINDOWS || machine.system == MACOS,
				      machine.system == BSD, machine.step_ns,
				      machine.wall_step_ns };
}

uint64_t __wrap_timecorr_clock_again_ns(clockid_t clock)
{
	return __wrap_timecorr_clock_ns(clock);
}

/* The real kernel takes the rest, such as signal masks and futexes. */
long __wrap_timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	/* Only a kernel that cannot zero a page at fork, as under qemu-user, causes getpid. */
	truth.system_calls += number != SYS_getpid;
	switch (number) {
	case SYS_openat:
		return files_open((const char *)b, (int)c);
	case SYS_getdents64:
		return files_list((int)a, (char *)b, (size_t)c);
	case SYS_read:
		return a < FIRST_EVENT ? files_read((int)a, (char *)b, (size_t)c)
				       : perf_read((int)a, (void *)b, (size_t)c);
	case SYS_close:
		return a < FIRST_EVENT ? files_close((int)a) : perf_close((int)a);
	case SYS_perf_event_open:
		return perf_open((const struct perf_event_attr *)a, (int)c);
	case SYS_ioctl:
		return perf_ioctl((int)a, (unsigned long)b, (void *)c);
	case SYS_mprotect:
		return perf_mprotect((uintptr_t)a);
	case SYS_prctl:
		if (a == PR_GET_TSC)
			*(int *)b = machine.counter_traps ? PR_TSC_SIGSEGV : PR_TSC_ENABLE;
		return a == PR_GET_SECCOMP && machine.seccomp ? 2 : 0;
	default:
		break;
	}
	/* A user-mode emulator under this test would take any advice too. */
	if (number == SYS_madvise && c == -1 && machine.uname)
		return machine.takes_any_advice ? 0 : -EINVAL;
	if (number == SYS_uname && machine.uname) {
		struct utsname *names = (struct utsname *)a;

		(void)snprintf(names->machine, sizeof(names->machine), "%s", machine.uname);
		return 0;
	}
	return __real_timecorr_sys_call(number, a, b, c, d, e);
}

int __wrap_timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd)
{
	truth.system_calls++;
	return fd < 0 ? __real_timecorr_sys_map(address, size, protection, flags, fd)
		      : perf_map(fd, size, address);
}

void __wrap_timecorr_sys_unmap(void *address, size_t size)
{
	truth.system_calls++;
	perf_forget_mapping(address);
	__real_timecorr_sys_unmap(address, size);
}

#ifdef HAS_CPUID
#include "arch/x86/leaf.h"

WRAPPED(timecorr_x86_cpuid);

struct leaf __wrap_timecorr_x86_cpuid(uint32_t number)
{
	struct leaf leaf = { 0 };

	/* Backwards, because the unused entries at the end look like leaf 0. */
	for (size_t i = COUNT_OF(machine.leaves); i-- > 0;) {
		const struct machine_leaf *given = &machine.leaves[i];

		if (given->number == number)
			leaf = (struct leaf){ given->eax, given->ebx, given->ecx, given->edx };
	}
	if (number == LEAF_HYPERVISOR && machine.hypervisor)
		memcpy((char *)&leaf + sizeof(leaf.eax), machine.hypervisor, 12);
	return leaf;
}
#endif
