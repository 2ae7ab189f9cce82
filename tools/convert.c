/* timecorr convert: its options, and the checks that come before any input is read. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "filter.h"
#include "load.h"
#include "names.h"
#include "text/table.h"

static enum timecorr_clock parse_clock(const char *option, const char *name)
{
	enum timecorr_clock clock;

	if (!name)
		usage_error(&convert_command, "%s CLOCK is missing", option);
	if (!clock_by_name(name, &clock))
		usage_error(&convert_command, "%s: unknown clock '%s'", option, name);
	return clock;
}

static unsigned parse_column(const char *text)
{
	char *end;
	unsigned long column = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || column < 1 || column > INT_MAX)
		usage_error(&convert_command, "--column takes a number from 1 up, not '%s'", text);
	return (unsigned)column;
}

static char parse_separator(const char *text)
{
	for (const char *separator = SEPARATORS; *separator; separator++)
		if (strcasecmp(text, separator_name(*separator)) == 0 ||
		    (text[0] == *separator && !text[1]))
			return *separator;
	usage_error(&convert_command, "--separator takes comma, semicolon, tab or space, not '%s'",
		    text);
}

/* Returns the name of the input, or NULL for standard input. */
static const char *parse_options(int argc, char **argv, struct filter_options *filter)
{
	static const struct option options[] = { { "from", required_argument, NULL, 'f' },
						 { "to", required_argument, NULL, 't' },
						 { "timeline", required_argument, NULL, 'l' },
						 { "column", required_argument, NULL, 'c' },
						 { "separator", required_argument, NULL, 's' },
						 { "iso", no_argument, NULL, 'i' },
						 { "error", no_argument, NULL, 'e' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	const char *from = NULL, *to = NULL;

	for (int option;
	     (option = next_option(&convert_command, argc, argv, ":h", options)) != -1;) {
		switch (option) {
		case 'f':
			from = optarg;
			break;
		case 't':
			to = optarg;
			break;
		case 'l':
			filter->timeline_name = optarg;
			break;
		case 'c':
			filter->column = parse_column(optarg);
			break;
		case 's':
			filter->separator = parse_separator(optarg);
			break;
		case 'i':
			filter->iso = true;
			break;
		default:
			filter->with_error = true;
		}
	}
	filter->from = parse_clock("--from", from);
	filter->to = parse_clock("--to", to);
	if (filter->iso && filter->to != TIMECORR_REALTIME)
		usage_error(&convert_command, "--iso writes UTC, so it needs --to realtime");
	if (argc - optind > 1)
		usage_error(&convert_command, "unexpected argument '%s'", argv[optind + 1]);
	return optind < argc && strcmp(argv[optind], "-") != 0 ? argv[optind] : NULL;
}

static bool has_clock(const struct filter_options *filter, enum timecorr_clock clock)
{
	uint64_t result;
	int status =
		timecorr_convert(filter->timeline, TIMECORR_MONOTONIC_RAW, 0, clock, &result, NULL);

	if (status < 0 && filter->timeline_name)
		complain("%s: the timeline was saved without the %s clock", filter->timeline_name,
			 clock_name(clock));
	else if (status < 0)
		complain("cannot read the %s clock: %s", clock_name(clock),
			 explain_perf_error(status));
	return status >= 0;
}

static bool is_also_output(int fd)
{
	struct stat input, output;

	return fstat(fd, &input) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
	       S_ISREG(input.st_mode) && input.st_dev == output.st_dev &&
	       input.st_ino == output.st_ino;
}

static bool convert(const struct filter_options *filter, const char *path)
{
	const char *name = path ? path : "standard input";
	int fd = path ? open(path, O_RDONLY) : STDIN_FILENO;
	bool done = false;

	if (fd < 0) {
		complain("%s: %s", name, strerror(errno));
		return false;
	}
	if (is_also_output(fd))
		complain("%s is also the output; write to another file", name);
	else if (has_clock(filter, filter->from) && has_clock(filter, filter->to))
		done = filter_run(filter, fd, name);
	if (path)
		close(fd);
	return done;
}

static int run(int argc, char **argv)
{
	struct filter_options filter = { .timeline = timecorr_timeline_self() };
	const char *path = parse_options(argc, argv, &filter);
	struct timecorr_timeline *loaded = NULL;

	if (filter.timeline_name) {
		filter.timeline = loaded = load_timeline(filter.timeline_name);
		if (!loaded)
			return EXIT_FAILURE;
	}

	bool done = convert(&filter, path);

	timecorr_timeline_free(loaded);
	return done ? close_stdout() : EXIT_FAILURE;
}

const struct command convert_command = {
	.name = "convert",
	.arguments = "--from CLOCK --to CLOCK [OPTION]... [INPUT]",
	.summary = "Replace the stamp on each line by its time on another clock",
	.options = "  --from CLOCK        ticks, perf, monotonic, monotonic_raw, boottime,\n"
		   "  --to CLOCK          realtime or tai\n"
		   "  --timeline FILE     a saved timeline; without one, stamps older than this\n"
		   "                      process are extrapolated\n"
		   "  --column N          the column of the stamp; by default the stamp of\n"
		   "                      'perf script' or 'dmesg', or else the first column\n"
		   "  --separator NAME    comma, semicolon, tab or space, if it is ambiguous\n"
		   "  --iso               write UTC dates instead of ns; needs --to realtime\n"
		   "  --error             follow each result by '+-' and its error bound in ns\n",
	.run = run,
};
