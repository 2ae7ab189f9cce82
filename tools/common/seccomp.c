#include "common/seccomp.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILLS                                                                                      \
	"A seccomp filter kills on perf_event_open; allow the call, in systemd with "              \
	"SystemCallFilter=perf_event_open."
#define UNTRIED                                                                                    \
	"A seccomp filter may kill on perf_event_open, and no child could be started to try it; "  \
	"raise ulimit -u or ulimit -n."

/* The child reports through a pipe, because with SIGCHLD ignored it leaves no exit status. */
static const char *try_in_child(void)
{
	const char *danger = UNTRIED;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return danger;

	pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
		_exit(write(ends[1], "", 1) != 1);
	}
	close(ends[1]);
	if (child > 0) {
		danger = read(ends[0], &(char){ 0 }, 1) == 1 ? NULL : KILLS;
		waitpid(child, NULL, 0);
	}
	close(ends[0]);
	return danger;
}

const char *danger_of_perf(void)
{
	static const char *danger;
	static bool known;

	if (!known && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) != 0)
		danger = try_in_child();
	known = true;
	return danger;
}
