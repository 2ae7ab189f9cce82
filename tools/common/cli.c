#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct command *current_command;

__attribute__((format(printf, 1, 0))) static void vcomplain(const char *format, va_list arguments)
{
	fputs("timecorr: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	fprintf(stderr, "Try 'timecorr %s%s--help'.\n",
		current_command ? current_command->name : "", current_command ? " " : "");
	exit(EXIT_USAGE);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);

	if (option == 'h') {
		printf("Usage: timecorr %s %s\n\n%s.\n\n%s  -h, --help          show this help\n",
		       current_command->name, current_command->arguments, current_command->summary,
		       current_command->options);
		exit(close_stdout());
	}
	if (option == ':')
		usage_error("%s needs a value", argv[optind - 1]);
	if (option == '?' && strncmp(argv[optind - 1], "--", 2) == 0)
		usage_error("invalid option '%s'", argv[optind - 1]);
	if (option == '?')
		usage_error("invalid option '-%c'", optopt);
	return option;
}

int close_stdout(void)
{
	bool failed = ferror(stdout);

	if (fclose(stdout) == 0 && !failed)
		return EXIT_SUCCESS;
	complain("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}
