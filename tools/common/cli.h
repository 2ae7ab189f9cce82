/* What the subcommands share: options, messages and exit codes. */
#ifndef CLI_H
#define CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *arguments;
	const char *summary;
	const char *options;
	int (*run)(int argc, char **argv);
};

/* The one that runs, whose help the messages point to. NULL until it is chosen. */
extern const struct command *current_command;

/* Prints one line on standard error. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* Complains, points to the help, and exits. */
__attribute__((noreturn, format(printf, 1, 2))) void usage_error(const char *format, ...);

/*
 * getopt_long() that deals with bad options and with --help, which `options` must map to 'h'.
 * `letters` starts with ':', after any '+'.
 */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Closes standard output and returns the exit status, so that a full disk is noticed. */
int close_stdout(void);

/* False, with errno set, unless all was written. */
bool write_all(int fd, const void *data, size_t size);

#endif
