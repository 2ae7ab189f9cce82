/*
 * perf-access samples|counts          succeeds if the kernel opens such an event
 * perf-access ERRNO COMMAND [ARG...]  runs COMMAND with perf_event_open failing, as in a container
 */
#include <err.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void try_event(__u32 type, __u64 config)
{
	struct perf_event_attr attr = { type, sizeof(attr), config, .exclude_kernel = 1,
					.exclude_hv = 1 };

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "perf_event_open");
}

static void refuse(__u32 error)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(*steps), steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) != 0)
		err(1, "seccomp");
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "samples") == 0) {
		try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	} else if (argc == 2 && strcmp(argv[1], "counts") == 0) {
		try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	} else if (argc > 2) {
		refuse((__u32)strtoul(argv[1], NULL, 10));
		execvp(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	} else {
		errx(2, "usage: perf-access samples | counts | ERRNO COMMAND...");
	}
	return 0;
}
