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
#include "timeline/load.h"

struct list {
	char **items;
	size_t count;
};

/* What the command line holds beside the filter's own settings. */
struct request {
	const char *from, *to;
	struct list timelines, values;
	const char *path; /* NULL for standard input */
};

/* A timeline's own name for an added clock comes before another spelling of a built-in one. */
static struct clock parse_clock(const struct timecorr_timeline *timeline, const char *option,
				const char *name)
{
	enum timecorr_clock id;
	struct clock clock;

	if (timeline && timecorr_clock_find(timeline, name, &id) == 0 &&
	    added_clock(timeline, id, &clock))
		return clock;
	if (names_local(name))
		usage_error("%s: " LOCAL_IS_NO_CLOCK, option);
	if (!clock_by_name(name, &id))
		usage_error("%s: unknown clock '%s'; %s", option, name,
			    timeline ? "'timecorr show' lists those of a timeline"
				     : "one that was added needs its --timeline");
	return built_in_clock(id);
}

static void parse_column(const char *text, struct table *table)
{
	char *end;
	unsigned long column = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || column < 1 || column > INT_MAX)
		usage_error("--column takes a number from 1 up, not '%s'", text);
	if (table->column && table->column != column)
		complain("warning: only the last --column counts; convert twice for two");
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
	for (enum unit unit = UNIT_NS; unit <= UNIT_S; unit += UNIT_US)
		if (strcasecmp(text, unit_name(unit)) == 0)
			return unit;
	usage_error("%s, not '%s'", choices, text);
}

static void parse_style(const char *text, struct style *style)
{
	style->notation = strcasecmp(text, "iso") == 0    ? AS_ISO
			  : strcasecmp(text, "same") == 0 ? AS_SAME
							  : AS_UNIT;
	style->unit = style->notation == AS_UNIT
			      ? parse_unit(text, "--as takes ns, us, ms, s, iso or same")
			      : UNIT_NS;
}

static void parse_format(int option, const char *text, struct finder *finder)
{
	if (finder->format)
		usage_error("give one --format or one --pattern");
	finder->format = option == 'p' ? &pattern_format : format_by_name(text);
	if (!finder->format)
		usage_error("--format takes perf, ftrace, dmesg, kmsg, strace or table, not '%s'",
			    text);
	if (option != 'p')
		return;
	pattern_format.stamp.source = text;
	if (pattern_compile(&pattern_format.stamp) != 1)
		usage_error(
			"--pattern needs exactly one group, the stamp; write others as (?:...)");
}

static void parse_option(int option, struct filter *filter, struct request *request)
{
	struct finder *finder = &filter->finder;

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
		finder->rules.whole = parse_unit(optarg, "--unit takes ns, us, ms or s");
		finder->rules.fractional = finder->rules.whole;
		finder->has_unit = true;
		break;
	case 'a':
	case 'i':
		parse_style(option == 'i' ? "iso" : optarg, &filter->style);
		break;
	case 'P':
		filter->prefixes = true;
		break;
	default:
		filter->style.with_error = true;
	}
}

static void check_combination(const struct filter *filter, const struct request *request)
{
	const struct finder *finder = &filter->finder;
	const struct format *format = finder->format;
	bool has_separator = !finder->table.separators[1];

	if (filter->style.notation == AS_ISO && filter->converter.to.like != TIMECORR_REALTIME)
		usage_error("--iso and --as iso write UTC, so they need --to realtime");
	if (filter->style.unit != UNIT_NS && filter->converter.to.like == TIMECORR_TICKS)
		usage_error("--as %s does not go with --to %s, whose counts have no unit",
			    unit_name(filter->style.unit), request->to);
	if (finder->has_unit && filter->converter.from.like == TIMECORR_TICKS)
		usage_error("--unit does not go with --from %s, whose counts have no unit",
			    request->from);
	if (request->values.count && (format || has_separator || finder->table.column))
		usage_error(
			"--value does not go with --format, --pattern, --column or --separator");
	if (format && format != &table_format &&
	    (has_separator || (finder->table.column && !format->starts_with_name)))
		usage_error("--column and --separator are for --format table");
}

static void parse_options(int argc, char **argv, struct filter *filter, struct request *request)
{
	/* Scripts may have shortened --from and --pattern to what later became ambiguous. */
	static const struct option options[] = { { "from", required_argument, NULL, 'f' },
						 { "f", required_argument, NULL, 'f' },
						 { "to", required_argument, NULL, 't' },
						 { "timeline", required_argument, NULL, 'l' },
						 { "value", required_argument, NULL, 'v' },
						 { "format", required_argument, NULL, 'F' },
						 { "pattern", required_argument, NULL, 'p' },
						 { "p", required_argument, NULL, 'p' },
						 { "column", required_argument, NULL, 'c' },
						 { "separator", required_argument, NULL, 's' },
						 { "unit", required_argument, NULL, 'u' },
						 { "as", required_argument, NULL, 'a' },
						 { "iso", no_argument, NULL, 'i' },
						 { "error", no_argument, NULL, 'e' },
						 { "prefix", no_argument, NULL, 'P' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };

	for (int option; (option = next_option(argc, argv, ":h", options)) != -1;)
		parse_option(option, filter, request);
	filter->finder.is_guess = !filter->finder.format && !filter->finder.table.column;
	filter->from.is_given = request->from;
	if (!request->from && filter->finder.format)
		request->from = filter->finder.format->clock;
	if (!request->from || !request->to)
		usage_error("%s CLOCK is missing", request->from ? "--to" : "--from");

	while (request->values.count && optind < argc)
		request->values.items[request->values.count++] = argv[optind++];
	if (argc - optind > 1)
		usage_error("unexpected argument '%s'", argv[optind + 1]);
	if (optind < argc && strcmp(argv[optind], "-") != 0)
		request->path = argv[optind];
}

static void choose_clocks(struct filter *filter, const struct request *request,
			  const struct timecorr_timeline *loaded)
{
	filter->converter.from = parse_clock(loaded, "--from", request->from);
	filter->converter.to = parse_clock(loaded, "--to", request->to);
	filter->finder.rules.clock = filter->converter.from.like;
	filter->style.clock = filter->converter.to.like;
	check_combination(filter, request);
	if (filter->converter.from.like == TIMECORR_REALTIME)
		formats_expect_dates();
	/* From a clock to itself nothing is estimated, yet a wrong unit gives a wrong date. */
	filter->converter.checks_next_unit = filter->style.notation == AS_ISO &&
					     filter->converter.from.like == TIMECORR_REALTIME;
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

static bool convert_file(struct filter *filter, const char *path, const char *name)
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
		done = filter_file(filter, fd, name);
	if (path)
		close(fd);
	return done;
}

static bool convert(struct filter *filter, const struct request *request)
{
	const struct timecorr_timeline *timeline = filter->converter.timeline;
	const char *name = request->values.count ? "--value"
			   : request->path       ? request->path
						 : "standard input";
	/* The text may yet name another clock. The live timeline cannot wait for that. */
	bool starts_later = !filter->from.is_given && request->timelines.count;
	bool done = suits_tick_source(timeline, &filter->converter.from, request->from) &&
		    suits_tick_source(timeline, &filter->converter.to, request->to) &&
		    (starts_later || filter_start(filter));

	for (size_t i = 0; done && i < request->values.count; i++)
		done = filter_value(filter, request->values.items[i]);
	if (done && !request->values.count)
		done = convert_file(filter, request->path, name);
	report_at_end();
	if (done)
		converter_finish(&filter->converter, name);
	return done;
}

static int run_convert(int argc, char **argv)
{
	struct filter filter = { .finder = { .table.separators = SEPARATORS,
					     .rules.fractional = UNIT_S } };
	/* Each of the two lists has room for every argument. */
	char **items = calloc((size_t)argc, 2 * sizeof(*items));
	struct timecorr_timeline *loaded = NULL;

	if (!items) {
		complain("out of memory");
		return EXIT_FAILURE;
	}

	struct request request = { .timelines.items = items, .values.items = items + argc };

	parse_options(argc, argv, &filter, &request);
	if (request.timelines.count)
		loaded = load_timelines(request.timelines.items, request.timelines.count);
	filter.converter.timeline = request.timelines.count ? loaded : timecorr_timeline_self();
	if (filter.converter.timeline)
		choose_clocks(&filter, &request, loaded);

	bool done = filter.converter.timeline && convert(&filter, &request);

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
		   "  --format NAME       perf, ftrace, dmesg, kmsg, strace or table; by default\n"
		   "                      the first lines tell\n"
		   "  --pattern REGEX     any other format: the one group is the stamp\n"
		   "  --column N          the column of a table's stamp; by default the first\n"
		   "  --separator NAME    comma, semicolon, tab or space, if it is ambiguous\n"
		   "  --unit UNIT         ns, us, ms or s: what the stamps count\n"
		   "  --as FORM           write ns (the default), us, ms, s, iso (UTC dates), or\n"
		   "                      same: each stamp's own unit, decimals and width\n"
		   "  --iso               the same as --as iso, which needs --to realtime\n"
		   "  --error             follow each result by '+-' and its error bound in ns\n"
		   "  --prefix            leave each line as it is, and put its first stamp's\n"
		   "                      result and a space before it\n",
	.run = run_convert,
};
