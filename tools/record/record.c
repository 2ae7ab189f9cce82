/* timecorr record: anchors the clocks while a command runs, or until it is signalled. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/seccomp.h"
#include "output.h"
#include "peers.h"
#include "timeline/names.h"

#define ANCHOR_INTERVAL_MS 100
#define START_POLL_MS 5
/* With the wait for the next anchor and a late wake-up, the file is under a second behind. */
#define UPDATE_INTERVAL_NS 650000000

/* As in env(1) and the shell. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

/* Signals are blocked and read from a descriptor, so no handler can race with anything. */
struct signals {
	int fd;
	/* What the command inherits, as if it had been run directly. */
	sigset_t original_mask;
	struct sigaction original_sigchld;
};

struct recording {
	struct signals signals;
	struct output output;
	bool with_perf;
	pid_t child; /* 0 without a command */
};

struct ending {
	int status;
	bool by_sigint;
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

static bool take_signals(struct signals *signals, bool has_command)
{
	static const int numbers[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM
	};
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct sigaction hangup;
	sigset_t awaited;

	sigemptyset(&awaited);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&awaited, numbers[i]);
	/* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
	if (has_command)
		sigaddset(&awaited, SIGCHLD);
	else if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&awaited, SIGHUP);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	/* An ignored SIGCHLD would discard the command's status. */
	sigaction(SIGCHLD, &by_default, &signals->original_sigchld);
	signals->fd = signalfd(-1, &awaited, SFD_CLOEXEC);
	if (signals->fd < 0)
		complain("cannot wait for signals: %s", strerror(errno));
	return signals->fd >= 0;
}

/* Serves the peers for a time. It returns true if a signal other than SIGCHLD comes sooner. */
static bool wait_for_signal(const struct signals *signals, int timeout_ms,
			    struct signalfd_siginfo *signal)
{
	return peers_serve(signals->fd, timeout_ms) &&
	       read(signals->fd, signal, sizeof(*signal)) > 0 && signal->ssi_signo != SIGCHLD;
}

/* A shell ends its loop at ^C only if the program died of it, whatever the exit status says. */
static void die_of_sigint(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	raise(SIGINT);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

/* Returns 0 once the command runs, or else an exit status. */
static int start_child(char **command, const struct signals *signals, pid_t *child)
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

/* Takes an anchor and gives its time. Returns false if the perf clock was wanted and failed. */
static bool anchor(bool with_perf, uint64_t *raw_ns)
{
	const enum timecorr_clock clocks[] = { TIMECORR_MONOTONIC_RAW, TIMECORR_PERF };
	uint64_t values[COUNT_OF(clocks)] = { *raw_ns };
	int status = timecorr_sync(clocks, values, with_perf ? 2 : 1);

	*raw_ns = values[0];
	return status == 0;
}

static bool is_from_keyboard(const struct signalfd_siginfo *signal)
{
	return signal->ssi_code == SI_KERNEL &&
	       (signal->ssi_signo == SIGINT || signal->ssi_signo == SIGQUIT);
}

static void pass_on(const struct signalfd_siginfo *signal, pid_t child)
{
	/* The terminal signals the whole group, and a second ^C tells many programs to give up. */
	if (!is_from_keyboard(signal) || getpgid(child) != getpgrp())
		kill(child, (int)signal->ssi_signo);
}

/* Anchors until the end, the last time after it. */
static struct ending follow(struct recording *recording)
{
	uint64_t raw_ns = 0, due_ns = 0;
	unsigned long missed = 0;
	bool ended = false, interrupted = false;
	struct signalfd_siginfo signal = { 0 };
	int status = 0;

	for (;;) {
		missed += !anchor(recording->with_perf, &raw_ns);
		if (ended)
			break;
		/* SIGKILL may follow a signal, if the command is slow to end. */
		if (interrupted || raw_ns >= due_ns) {
			output_update(&recording->output);
			due_ns = raw_ns + UPDATE_INTERVAL_NS;
		}
		interrupted = wait_for_signal(&recording->signals, ANCHOR_INTERVAL_MS, &signal);
		if (interrupted && recording->child)
			pass_on(&signal, recording->child);
		ended = recording->child ? waitpid(recording->child, &status, WNOHANG) > 0
					 : interrupted;
		if (ended)
			peers_finish();
	}
	if (missed)
		complain("warning: %lu anchors lack the perf clock, so its bounds are wider",
			 missed);
	if (!recording->child)
		return (struct ending){ .by_sigint = signal.ssi_signo == SIGINT &&
						     is_from_keyboard(&signal) };
	if (!WIFSIGNALED(status))
		return (struct ending){ .status = WEXITSTATUS(status) };
	return (struct ending){ .status = EXIT_SIGNAL_BASE + WTERMSIG(status),
				.by_sigint = WTERMSIG(status) == SIGINT };
}

static int record_to(const char *name, char **command)
{
	/* Before the command starts: `perf record` takes all the memory that a user may lock. */
	int perf_status = danger_of_perf() ? -EPERM : timecorr_init(TIMECORR_INIT_PERF);
	struct recording recording = { .with_perf = perf_status >= 0 };

	block_write_signals(&recording.signals);
	if (!output_prepare(&recording.output, name))
		return EXIT_OWN_FAILURE;
	if (perf_status < 0)
		complain("warning: recording without the perf clock: %s",
			 explain_clock_error(TIMECORR_PERF, perf_status));
	/* No sooner, since opening a named pipe waits for a reader and must be interruptible. */
	if (!take_signals(&recording.signals, command[0]))
		return EXIT_OWN_FAILURE;
	peers_start(&recording.signals.original_mask);
	/* The command's first moment needs a sample before it. A signal meanwhile ends it all. */
	for (struct signalfd_siginfo signal; command[0] && peers_are_starting();) {
		if (!wait_for_signal(&recording.signals, START_POLL_MS, &signal))
			continue;
		if (signal.ssi_signo == SIGINT)
			die_of_sigint();
		return EXIT_SIGNAL_BASE + (int)signal.ssi_signo;
	}

	int status = command[0] ? start_child(command, &recording.signals, &recording.child) : 0;

	if (status)
		return status;

	struct ending ending = follow(&recording);

	if (!output_finish(&recording.output))
		return EXIT_OWN_FAILURE;
	if (ending.by_sigint)
		die_of_sigint();
	return ending.status;
}

static int run_record(int argc, char **argv)
{
	static const struct option options[] = { { "output", required_argument, NULL, 'o' },
						 { "clock", required_argument, NULL, 'c' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	const char *name = NULL;

	for (int option; (option = next_option(argc, argv, "+:ho:", options)) != -1;) {
		if (option == 'c')
			peers_add(optarg);
		else
			name = optarg;
	}
	if (!name || !*name || strcmp(name, "-") == 0 || strcmp(name, "--") == 0)
		usage_error("name the file to save to with -o FILE");
	return record_to(name, argv + optind);
}

const struct command record_command = {
	.name = "record",
	.arguments = "-o FILE [OPTION]... [[--] COMMAND [ARGUMENT]...]",
	.summary = "Save the timeline of all clocks while a command runs, or until a signal",
	.options = "  -o, --output FILE   where to save the timeline\n"
		   "  --clock NAME=COMMAND\n"
		   "                      add a clock, whose time this shell command prints for\n"
		   "                      each line that it reads, as 'timecorr answer' does\n",
	.run = run_record,
};
