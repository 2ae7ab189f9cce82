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

#include "common/cli.h"
#include "filter.h"
#include "formats/formats.h"
#include "formats/table.h"
#include "stamp/date.h"
#include "timeline/load.h"

struct list {
	char **items;
	size_t count;
};

/* What the command line holds beside the finder's own settings. */
struct request {
	const char *from, *to;
	struct list timelines, values;
	const char *path; /* NULL for standard input */
};

static struct clock parse_clock(const struct timecorr_timeline *timeline, const char *option,
				const char *name)
{
	struct clock clock;

	if (find_clock(timeline, name, &clock))
		return clock;
	if (names_local(name))
		usage_error("%s: " LOCAL_IS_NO_CLOCK, option);
	usage_error("%s: unknown clock '%s'; %s", option, name,
		    timeline == timecorr_timeline_self()
			    ? "one that was added needs its --timeline"
			    : "'timecorr show' lists those of a timeline");
}

static void parse_column(const char *text, struct table *table)
{
	char *end;
	unsigned long column = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || column < 1 || column > INT_MAX)
		usage_error("--column takes a number from 1 up, not '%s'", text);
	if (table->column && table->column != column)
		usage_error("give one --column; convert twice for two");
	table->column = (unsigned)column;
}

static char parse_separator(const char *text)
{
	for (const char *separator = SEPARATORS; *separator; separator++)
		if (strcasecmp(text, separator_name(*separator)) == 0 ||
		    (text[0] == *separator && !text[1]))
			return *separator;
	usage_error("--separator takes comma, semicolon, tab or space, not '%s'", text);
}

static enum unit parse_unit(const char *text, const char *choices)
{
	for (enum unit unit = UNIT_NS; unit <= UNIT_S; unit++)
		if (unit_names[unit] && strcasecmp(text, unit_names[unit]) == 0)
			return unit;
	usage_error("%s, not '%s'", choices, text);
}

static void parse_style(const char *text, struct style *style)
{
	style->notation = strcasecmp(text, "iso") == 0    ? AS_ISO
			  : strcasecmp(text, "same") == 0 ? AS_SAME
							  : AS_UNIT;
	style->unit = style->notation == AS_UNIT
			      ? parse_unit(text, "--as takes ns, 100ns, us, ms, s, iso or same")
			      : UNIT_NS;
}

static void parse_format(int option, const char *text, struct finder *finder)
{
	if (finder->has_format)
		usage_error("give one --format or one --pattern");
	finder->has_format = true;
	finder->format = option == 'p' ? &pattern_format : format_by_name(text);
	if (!finder->format)
		usage_error(
			"--format takes perf, ftrace, dmesg, kmsg, strace, log, chrome or table, "
			"not '%s'",
			text);
	if (option != 'p')
		return;
	finder->pattern.source = text;
	if (pattern_compile(&finder->pattern) != 1)
		usage_error(
			"--pattern needs exactly one group, the stamp; write others as (?:...)");
}

static void parse_option(int option, struct finder *finder, struct request *request)
{
	switch (option) {
	case 'f':
		request->from = optarg;
		break;
	case 't':
		request->to = optarg;
		break;
	case 'l':
		request->timelines.items[request->timelines.count++] = optarg;
		break;
	case 'v':
		request->values.items[request->values.count++] = optarg;
		break;
	case 'F':
	case 'p':
		parse_format(option, optarg, finder);
		break;
	case 'c':
		parse_column(optarg, &finder->table);
		break;
	case 's':
		finder->table.separators[0] = parse_separator(optarg);
		finder->table.separators[1] = '\0';
		break;
	case 'u':
		finder->rules.whole = parse_unit(optarg, "--unit takes ns, 100ns, us, ms or s");
		finder->rules.fractional = finder->rules.whole;
		finder->has_unit = true;
		break;
	case 'a':
	case 'i':
		parse_style(option == 'i' ? "iso" : optarg, &finder->style);
		break;
	case 'k':
		if (finder->skip.source)
			usage_error("give one --skip; join several with '|'");
		finder->skip.source = optarg;
		pattern_compile(&finder->skip);
		break;
	case 'z':
		if (!date_set_zone(optarg))
			usage_error("--zone takes a name from the system's zone data, like "
				    "Europe/Berlin, or an offset like +01:00, not '%s'",
				    optarg);
		break;
	case 'P':
		finder->prefixes = true;
		break;
	default:
		finder->style.with_error = true;
	}
}

static void check_combination(const struct finder *finder, const struct request *request)
{
	const struct format *format = finder->has_format ? finder->format : NULL;
	bool has_separator = !finder->table.separators[1];

	if (finder->style.notation == AS_ISO && finder->converter.to.like != TIMECORR_REALTIME)
		usage_error("--iso and --as iso write UTC, so they need --to realtime");
	if (finder->style.unit != UNIT_NS && finder->converter.to.like == TIMECORR_TICKS)
		usage_error("--as %s does not go with --to %s, whose counts have no unit",
			    unit_names[finder->style.unit], request->to);
	if (finder->has_unit && finder->converter.from.like == TIMECORR_TICKS)
		usage_error("--unit does not go with --from %s, whose counts have no unit",
			    request->from);
	if (request->values.count && (format || has_separator || finder->table.column))
		usage_error(
			"--value does not go with --format, --pattern, --column or --separator");
	if (format && format != &table_format &&
	    (has_separator || (finder->table.column && !format->is_kernels)))
		usage_error("--column and --separator are for --format table");
}

static void parse_options(int argc, char **argv, struct finder *finder, struct request *request)
{
	static const struct option options[] = { { "from", required_argument, NULL, 'f' },
						 { "to", required_argument, NULL, 't' },
						 { "timeline", required_argument, NULL, 'l' },
						 { "value", required_argument, NULL, 'v' },
						 { "format", required_argument, NULL, 'F' },
						 { "pattern", required_argument, NULL, 'p' },
						 { "column", required_argument, NULL, 'c' },
						 { "separator", required_argument, NULL, 's' },
						 { "skip", required_argument, NULL, 'k' },
						 { "zone", required_argument, NULL, 'z' },
						 { "unit", required_argument, NULL, 'u' },
						 { "as", required_argument, NULL, 'a' },
						 { "iso", no_argument, NULL, 'i' },
						 { "error", no_argument, NULL, 'e' },
						 { "prefix", no_argument, NULL, 'P' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };

	for (int option; (option = next_option(argc, argv, ":h", options)) != -1;)
		parse_option(option, finder, request);
	finder->has_from = request->from;
	if (!request->from)
		request->from = finder->format->clock;
	/* Only perf's text can name its clock. */
	if (!request->from && finder->format != format_by_name("perf"))
		usage_error("--from CLOCK is missing");
	if (!request->to)
		usage_error("--to CLOCK is missing");

	while (request->values.count && optind < argc)
		request->values.items[request->values.count++] = argv[optind++];
	if (argc - optind > 1)
		usage_error("unexpected argument '%s'", argv[optind + 1]);
	if (optind < argc && strcmp(argv[optind], "-") != 0)
		request->path = argv[optind];
}

static bool suits_tick_source(const struct timecorr_timeline *timeline, const struct clock *clock,
			      const char *name)
{
	struct timecorr_info info = { 0 };

	if (clock->id != TIMECORR_TICKS || !names_tsc(name) ||
	    (timecorr_timeline_info(timeline, &info, sizeof(info)) == 0 &&
	     info.tick_source == TIMECORR_SOURCE_RDTSC))
		return true;
	complain("the timeline has no %s clock, since its tick source is '%s'; on x86, record with "
		 "TIMECORR_SOURCE=counter",
		 name, tick_source_name(info.tick_source));
	return false;
}

static bool is_also_output(int fd)
{
	struct stat input, output;

	return fstat(fd, &input) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
	       S_ISREG(input.st_mode) && input.st_dev == output.st_dev &&
	       input.st_ino == output.st_ino;
}

static bool convert_file(struct finder *finder, const char *path, const char *name)
{
	int fd = path ? open(path, O_RDONLY) : STDIN_FILENO;
	bool done = false;

	if (fd < 0) {
		complain("%s: %s", name, strerror(errno));
		return false;
	}
	if (is_also_output(fd))
		complain("%s is also the output; write to another file", name);
	else
		done = filter_file(finder, fd, name);
	if (path)
		close(fd);
	return done;
}

static bool start(struct finder *finder, const struct request *request)
{
	struct converter *converter = &finder->converter;
	const struct timecorr_timeline *timeline = converter->timeline;

	if (request->from)
		converter->from = parse_clock(timeline, "--from", request->from);
	converter->to = parse_clock(timeline, "--to", request->to);
	finder->style.clock = converter->to.like;
	check_combination(finder, request);
	finder_set_format(finder, finder->format);
	if (finder->format == &unknown_format || finder->format == &table_format)
		finder->quoting = table_quoting(&finder->table);
	return suits_tick_source(timeline, &converter->to, request->to) &&
	       (!request->from || (suits_tick_source(timeline, &converter->from, request->from) &&
				   finder_set_clock(finder, converter->from)));
}

static bool convert(struct finder *finder, const struct request *request)
{
	const char *name = request->values.count ? "--value"
			   : request->path       ? request->path
						 : "standard input";
	bool done = start(finder, request);

	for (size_t i = 0; done && i < request->values.count; i++)
		done = filter_value(finder, request->values.items[i]);
	if (done && !request->values.count)
		done = convert_file(finder, request->path, name);
	report_at_end();
	if (done)
		converter_finish(&finder->converter, name);
	return done;
}

static int run_convert(int argc, char **argv)
{
	/* Like every pattern, the user's two last as long as the process. */
	static struct finder finder = { .format = &unknown_format,
					.table.separators = SEPARATORS,
					.rules.fractional = UNIT_S };
	/* Each of the two lists has room for every argument. */
	char **items = calloc((size_t)argc, 2 * sizeof(*items));
	struct timecorr_timeline *loaded = NULL;

	if (!items) {
		complain("out of memory");
		return EXIT_FAILURE;
	}

	struct request request = { .timelines.items = items, .values.items = items + argc };

	parse_options(argc, argv, &finder, &request);
	if (request.timelines.count)
		loaded = load_timelines(request.timelines.items, request.timelines.count);
	finder.converter.timeline = request.timelines.count ? loaded : timecorr_timeline_self();

	bool done = finder.converter.timeline && convert(&finder, &request);

	timecorr_timeline_free(loaded);
	free(items);
	return done ? close_stdout() : EXIT_FAILURE;
}

const struct command convert_command = {
	.name = "convert",
	.arguments = "--from CLOCK --to CLOCK [OPTION]... [INPUT]",
	.summary = "Replace the stamp on each line by its time on another clock",
	.options = "  --from CLOCK        ticks, perf, monotonic, monotonic_raw, boottime,\n"
		   "  --to CLOCK          realtime or tai; or mono, mono_raw, boot or tsc; or\n"
		   "                      the name of a clock that was added to the timeline\n"
		   "  --timeline FILE     a saved timeline, or one of several to merge; without\n"
		   "                      one, stamps older than this process are extrapolated\n"
		   "  --value STAMP...    convert these, or ranges like A,B, instead of INPUT\n"
		   "  --format NAME       perf, ftrace, dmesg, kmsg, strace, log, chrome or\n"
		   "                      table; by default the first lines tell\n"
		   "  --pattern REGEX     any other format: the one group is the stamp\n"
		   "  --column N          the column of a table's stamp, if it is ambiguous\n"
		   "  --separator NAME    comma, semicolon, tab or space, if it is ambiguous\n"
		   "  --unit UNIT         ns, 100ns, us, ms or s: what the stamps count\n"
		   "  --zone ZONE         the zone of dates that name none, like Europe/Berlin\n"
		   "  --skip REGEX        let the lines that match pass unchanged\n"
		   "  --as FORM           write ns (the default), us, ms, s, iso (UTC dates), or\n"
		   "                      same: each stamp's own unit, decimals and width\n"
		   "  --iso               the same as --as iso, which needs --to realtime\n"
		   "  --error             follow each result by '+-' and its error bound in ns\n"
		   "  --prefix            leave each line as it is, and put the latest stamp's\n"
		   "                      result and a space before it\n",
	.run = run_convert,
};
