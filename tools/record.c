/* timecorr record: anchors the clocks while a command runs. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "names.h"
#include "output.h"

#define ANCHOR_INTERVAL_NS 100000000

/* As in env(1) and the shell. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

/* Signals are blocked and waited for, so there are no handlers and no races with them. */
struct signals {
	sigset_t awaited;
	/* What the command inherits, as if it had been run directly. */
	sigset_t original_mask;
	struct sigaction original_sigchld;
};

/* A write that fails must return, or the command would be left without its parent. */
static void block_write_signals(struct signals *signals)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &signals->original_mask);
}

static void take_signals(struct signals *signals)
{
	static const int awaited[] = { SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
				       SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	const struct sigaction by_default = { .sa_handler = SIG_DFL };

	sigemptyset(&signals->awaited);
	for (size_t i = 0; i < COUNT_OF(awaited); i++)
		sigaddset(&signals->awaited, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals->awaited, NULL);
	/* An ignored SIGCHLD would discard the command's status. */
	sigaction(SIGCHLD, &by_default, &signals->original_sigchld);
}

/* Returns 0 once the command runs, or else an exit status. */
static int start(char **command, const struct signals *signals, pid_t *child)
{
	int report[2];
	int error = 0;

	if (pipe2(report, O_CLOEXEC) < 0 || (*child = fork()) < 0) {
		complain("cannot start %s: %s", command[0], strerror(errno));
		return EXIT_OWN_FAILURE;
	}
	if (*child == 0) {
		sigaction(SIGCHLD, &signals->original_sigchld, NULL);
		sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
		execvp(command[0], command);
		error = errno;
		write_all(report[1], &error, sizeof(error));
		_exit(EXIT_CANNOT_RUN);
	}
	close(report[1]);

	bool failed = read(report[0], &error, sizeof(error)) > 0;

	close(report[0]);
	if (!failed)
		return 0;
	waitpid(*child, NULL, 0);
	complain("cannot run %s: %s", command[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Returns false if the perf clock was wanted and could not be correlated. */
static bool anchor(bool with_perf)
{
	const enum timecorr_clock perf = TIMECORR_PERF;
	uint64_t ns;

	return timecorr_sync(&perf, &ns, with_perf ? 1 : 0) == 0 || !with_perf;
}

static void pass_on(const siginfo_t *signal, pid_t child)
{
	bool from_keyboard = signal->si_code == SI_KERNEL &&
			     (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);

	/* The terminal signals the whole group, and a second ^C tells many programs to give up. */
	if (!from_keyboard || getpgid(child) != getpgrp())
		kill(child, signal->si_signo);
}

/* Anchors until the command has ended, the last time after it has. Returns its exit status. */
static int follow(pid_t child, const struct signals *signals, const struct output *output,
		  bool with_perf)
{
	const struct timespec interval = { .tv_nsec = ANCHOR_INTERVAL_NS };
	unsigned long missed = 0;
	bool ended = false;
	int status = 0;

	while (!ended) {
		siginfo_t signal;
		int number = sigtimedwait(&signals->awaited, &signal, &interval);
		bool interrupted = number > 0 && number != SIGCHLD;

		if (interrupted)
			pass_on(&signal, child);
		ended = waitpid(child, &status, WNOHANG) == child;
		if (!anchor(with_perf))
			missed++;
		/* SIGKILL may come next, if the command is slow to end. */
		if (interrupted && !ended && output->stream < 0)
			output_save(output);
	}
	if (missed)
		complain("warning: %lu anchors lack the perf clock, so its bounds are wider",
			 missed);
	return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static int record(const char *name, char **command)
{
	struct signals signals;
	struct output output;
	pid_t child;

	/* Before the command starts: `perf record` takes all the memory that a user may lock. */
	int perf_status = timecorr_init(TIMECORR_INIT_PERF);

	block_write_signals(&signals);
	if (!output_prepare(&output, name))
		return EXIT_OWN_FAILURE;
	if (perf_status < 0)
		complain("warning: recording without the perf clock: %s",
			 explain_perf_error(perf_status));
	/* No sooner, since opening a named pipe waits for a reader and must be interruptible. */
	take_signals(&signals);

	int status = start(command, &signals, &child);

	if (status)
		return status;
	status = follow(child, &signals, &output, perf_status >= 0);
	return output_save(&output) ? status : EXIT_OWN_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "output", required_argument, NULL, 'o' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	const char *name = NULL;

	while (next_option(&record_command, argc, argv, "+:ho:", options) != -1)
		name = optarg;
	if (!name || !*name || strcmp(name, "-") == 0 || strcmp(name, "--") == 0)
		usage_error(&record_command, "name the file to save to with -o FILE");
	if (optind == argc)
		usage_error(&record_command, "name the COMMAND to run");
	return record(name, argv + optind);
}

const struct command record_command = {
	.name = "record",
	.arguments = "-o FILE [--] COMMAND [ARGUMENT]...",
	.summary = "Run a command and save the timeline of all clocks meanwhile",
	.options = "  -o, --output FILE   where to save the timeline\n",
	.run = run,
};
