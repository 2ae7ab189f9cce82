#include <stdio.h>
#include <string.h>

#include <timecorr.h>

#include "common/cli.h"

extern const struct command probe_command, record_command, convert_command, show_command,
	answer_command;

static const struct command *const commands[] = { &probe_command, &record_command, &convert_command,
						  &show_command,  &answer_command, NULL };

static void print_help(void)
{
	puts("Usage: timecorr COMMAND [ARGUMENT]...\n\n"
	     "Puts the CPU's counter, the perf clock and the system clocks on one timeline.\n");
	for (size_t i = 0; commands[i]; i++)
		printf("  %-11s %s\n", commands[i]->name, commands[i]->summary);
	puts("\n  -h, --help  show this help, or after COMMAND its own\n"
	     "  --version   show the version\n\n"
	     "For example, to give a perf recording wall-clock times:\n"
	     "  timecorr record -o run.timeline -- perf record ./program\n"
	     "  perf script --ns |\n"
	     "      timecorr convert --from perf --to realtime --timeline run.timeline --iso");
}

int main(int argc, char **argv)
{
	/* A message then goes out whole, even if other processes share the stream. */
	setvbuf(stderr, NULL, _IOLBF, 0);

	if (argc < 2)
		usage_error("name a command: probe, record, convert, show or answer");
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
		print_help();
		return close_stdout();
	}
	if (strcmp(argv[1], "--version") == 0) {
		printf("timecorr %s\n", timecorr_version());
		return close_stdout();
	}
	for (size_t i = 0; (current_command = commands[i]); i++)
		if (strcmp(argv[1], current_command->name) == 0)
			return current_command->run(argc - 1, argv + 1);
	usage_error("unknown %s '%s'", argv[1][0] == '-' ? "option" : "command", argv[1]);
}
