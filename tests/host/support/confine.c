#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NEW_TIME_NAMESPACE 0x80
/* Far above the users of any system; the process id makes it unique. */
#define FIRST_UNUSED_UID 0x40000000u

void filter_call(long number, uint32_t action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { COUNT_OF(code), code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
		skip_for_want_of("seccomp", strerror(errno));
}

void unshare_or_skip(int flags)
{
	if (unshare(flags) != 0 && (errno != EPERM || unshare(flags | CLONE_NEWUSER) != 0))
		skip_for_want_of(flags & NEW_TIME_NAMESPACE ? "timens" : "namespaces",
				 strerror(errno));
}

static bool write_offset(int fd, int clock, int64_t ns)
{
	int64_t second = (int64_t)SECOND, fraction = (ns % second + second) % second;

	return dprintf(fd, "%d %" PRId64 " %" PRId64 "\n", clock, (ns - fraction) / second,
		       fraction) > 0;
}

void offset_children(int64_t monotonic_ns, int64_t boottime_ns)
{
	const int64_t offsets[] = { monotonic_ns, boottime_ns };

	unshare_or_skip(NEW_TIME_NAMESPACE);
	for (int i = 0; i < 2; i++) {
		int fd = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);

		if (fd < 0 || !write_offset(fd, i ? CLOCK_BOOTTIME : CLOCK_MONOTONIC, offsets[i]))
			skip_for_want_of("timens", strerror(errno));
		close(fd);
	}
}

void become_unprivileged(void)
{
	if (setuid(FIRST_UNUSED_UID + (uid_t)getpid()) != 0)
		skip_for_want_of("root", strerror(errno));
	prctl(PR_SET_DUMPABLE, 1); /* or /proc/self stays root's */
}
