/*
 * A guest's first process. It applies /sysctls, runs each /programs/N with the arguments in
 * /programs/N.args and the variables in /environment, and powers off. The console is the only way
 * out, so marker lines on it carry each program's name and status.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define GUEST_FAILED 125
#define MOST_STRINGS 256

static _Noreturn void power_off(void)
{
	tcdrain(STDOUT_FILENO);
	reboot(RB_POWER_OFF);
	_exit(GUEST_FAILED);
}

static _Noreturn void give_up(const char *what)
{
	perror(what);
	power_off();
}

/* The NUL-terminated strings of a file, and then NULL. */
static char **read_strings(const char *path)
{
	char **strings = calloc(MOST_STRINGS + 1, sizeof(*strings));
	FILE *file = fopen(path, "re");
	size_t count = 0, room = 0;

	if (!strings || !file)
		give_up(path);
	while (count < MOST_STRINGS && getdelim(&strings[count], &room, '\0', file) > 0) {
		count++;
		room = 0;
	}
	if (!feof(file))
		give_up("too many arguments or variables");
	strings[count] = NULL;
	fclose(file);
	return strings;
}

static void apply_sysctls(void)
{
	for (char **pair = read_strings("/sysctls"); *pair; pair += 2) {
		int file = open(pair[0], O_WRONLY);

		if (file < 0 || write(file, pair[1], strlen(pair[1])) < 0)
			give_up(pair[0]);
		close(file);
	}
}

static int run(const char *program, char **arguments, char **environment)
{
	pid_t child = fork(), ended;
	int status = 0;

	if (child == 0) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		execve(program, arguments, environment);
		perror("exec (is the program static, and for this guest?)");
		_exit(GUEST_FAILED);
	}
	if (child < 0)
		give_up("fork");
	/* Orphans come here too. */
	while ((ended = wait(&status)) != child)
		if (ended < 0)
			give_up("wait");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(void)
{
	char **environment;

	dprintf(STDOUT_FILENO, "\n@@booted\n");
	if (mount("proc", "/proc", "proc", 0, NULL) || mount("sysfs", "/sys", "sysfs", 0, NULL) ||
	    mount("devtmpfs", "/dev", "devtmpfs", 0, NULL))
		give_up("mount");
	apply_sysctls();
	environment = read_strings("/environment");
	for (char **program = read_strings("/programs/list"); *program; program++) {
		char path[64], **arguments;

		snprintf(path, sizeof(path), "%s.args", *program);
		arguments = read_strings(path);
		dprintf(STDOUT_FILENO, "@@run %s\n", arguments[0]);
		arguments[0] = *program;
		dprintf(STDOUT_FILENO, "@@exit %d\n", run(*program, arguments, environment));
	}
	dprintf(STDOUT_FILENO, "@@done\n");
	power_off();
}
