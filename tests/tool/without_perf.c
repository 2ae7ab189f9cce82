/*
 * Runs a command with perf_event_open refused, as a container's seccomp filter refuses it.
 * After --kill, the call kills, as under systemd's filter.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../support/filter.h"

int main(int argc, char **argv)
{
	bool kills = argc > 1 && strcmp(argv[1], "--kill") == 0;
	char **command = argv + 1 + kills;

	if (!*command)
		return 2;
	if (install_filter(SYS_perf_event_open,
			   kills ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM))
		execv(*command, command);
	perror("without-perf");
	return 1;
}
