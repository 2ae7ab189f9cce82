#include "formats.h"

#include <ctype.h>

#include "stamp/date.h"
#include "table.h"

/* The longest name that the kernel keeps for a task. */
#define NAME_LIMIT 15
/* An entry of a call chain starts with a tab and an address of this width. */
#define ADDRESS_WIDTH 16

/* Seconds as the kernel and perf write them, to the microsecond or the nanosecond. */
#define SECONDS "\\d+\\.\\d{6}(?:\\d{3})?"
/* What `convert` itself writes. A number with fewer digits is a line number or an id. */
#define DATE "\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\.\\d{9}Z"
#define CONVERTED "\\d{10,}|" DATE
#define STAMP "(" SECONDS "|" CONVERTED ")"

/* A sample is "name 4321 [000] 12345.678901: event", with any of the other fields left out. */
#define SAMPLE                                                                                     \
	"^(?!\\|\\d+ )"                  /* A line that starts with "|12 " is source code. */      \
	"(?(?=\\t\\s*+[\\da-f]+ )"       /* If it starts like an entry of a call chain, */         \
	".*?(?:\\s[\\d/]++|\\])\\s++"    /* a process or CPU number must precede the stamp. */     \
	"|(?:[^.:]*|.*?)(?<!\\S))" STAMP /* Trying the first point first halves the time. */       \
	":(?!\\S)"

#define SECOND_SAMPLE                                                                              \
	{                                                                                          \
		.source = "(?<!\\S)(\\d++[.,]\\d{6,}+|\\d{10,}+):(?!\\S)", .hint = ':'             \
	}
#define SAMPLE_ADVICE "a stamp has six or nine decimals and a colon, and --pattern finds others"

/* A kernel message is "[   12.345678] text". A colour's bracket does not count. */
#define UP_TO_BRACKET "[^[\\e]*+(?:\\e\\[?[^[\\e]*+)*+"
static const char kernel_message[] =
	"^(?|(?:(?=\\e)" UP_TO_BRACKET        /* After nothing but a colour, */
	"|(?=<)" UP_TO_BRACKET "(?<=>)"       /* a level such as "<6>" */
	"|(?=\\S)" UP_TO_BRACKET "(?<=: ))?"  /* or a label such as "kernel: ", */
	"\\[\\s*+(\\d+\\.\\d+|" CONVERTED ")" /* the first bracket may hold any fraction. */
	"|(?:\\S.*?|\\s++|.*?: )"             /* Except inside an indented further line, */
	"\\[ *+(" SECONDS "))(?:\\]| <)";     /* the kernel's seconds may stand anywhere. */

/* These are parts of a line of strace. */
#define PID "^\\s*+(?:\\[pid +\\d+(?:<.*?>)?\\] +|\\d{1,7}(?:<.*?>)? +)?"
#define EPOCH "\\d{10}\\.(?:\\d{3}){1,3}"
#define TIME_OF_DAY "\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?"
#define CALL " (?:\\(\\+[ \\d.]+\\) |\\[[ \\da-f?]+\\] )*(?:\\w+\\(|<\\.\\.\\. |\\+\\+\\+ |--- )"

/*
 * A colour may come first. A separator after the date makes the line a row of a table, but for a
 * tab after Python's milliseconds.
 */
#define DATE_START "^(?:\\e\\[[\\d;]*m)*+\\[?"
#define DAY "\\d{4}-\\d\\d-\\d\\d[Tt ]"
#define DATE_END "(?:\\.\\d+|,(?:\\d{3}){1,3})?+(?:[Zz]| ?[-+][\\d:]+| UTC)?+(?![,;\\t\\d])"

/* The format is the first member of its log, whose patterns are compiled at first use. */
static struct log *log_of(const struct finder *finder)
{
	return (struct log *)finder->format;
}

bool is_remark(struct slice line)
{
	/* perf pads a sample's seconds to five places, but before a call chain not the name. */
	static struct pattern name = { .source = "^#.{0,14} ++[\\d/]++ (?:\\[\\d+\\] |[ \\d]{5})" };

	return is_comment(line) && !pattern_matches(&name, line);
}

/* The first group of a match from `from` on, or else an empty slice. */
static inline struct slice find(struct pattern *pattern, const struct record *record,
				const char *from)
{
	return pattern_find(pattern, record->text, from, record->place)
		       ? pattern_group(pattern, record->text, 1)
		       : (struct slice){ from, from };
}

static struct slice find_stamp(const struct finder *finder, const struct record *record)
{
	const char *start = record->text.start;

	return is_remark(record->text) ? (struct slice){ start, start }
				       : find(&log_of(finder)->stamp, record, start);
}

static bool check_rest(const struct finder *finder, const struct record *record, struct slice stamp)
{
	struct slice other = stamp;

	while (slice_length(other = find(&log_of(finder)->second, record, other.end)))
		if (finder_suspects(finder, other))
			return fail_at(record->place,
				       "%s looks like a second stamp, and would stay on the old "
				       "clock; --pattern can convert both" OR_SKIP,
				       QUOTED(other));
	return !has_failed();
}

static bool search_log(struct finder *finder, const struct record *record)
{
	const struct slice stamp = find_stamp(finder, record);

	if (!slice_length(stamp))
		return finder_pass(finder, record);
	return finder_take(finder, stamp, record->place) && check_rest(finder, record, stamp);
}

/* A task's name can hold what looks like a stamp, so one that ends within it may have a rival. */
static bool take_sample(struct finder *finder, const struct record *record, struct slice stamp)
{
	const struct slice line = record->text;
	struct slice other, named;

	if (stamp.end - skip_blanks(line.start, line.end) >= NAME_LIMIT ||
	    !slice_length(other = find(&log_of(finder)->second, record, stamp.end)))
		return finder_take(finder, stamp, record->place) &&
		       check_rest(finder, record, stamp);
	if (finder->table.column && table_field(line, finder->table.column, ' ', &named) &&
	    (named.start == stamp.start || named.start == other.start))
		return finder_take(finder, named, record->place);
	return fail_at(record->place,
		       "either %s or %s could be the stamp; name it with --column, or leave out "
		       "the command's name with 'perf script -F -comm'",
		       QUOTED(stamp), QUOTED(other));
}

static bool search_ftrace(struct finder *finder, const struct record *record)
{
	const struct slice stamp = find_stamp(finder, record);

	return slice_length(stamp) ? take_sample(finder, record, stamp)
				   : finder_pass(finder, record);
}

static bool is_chain_entry(struct slice line)
{
	if (slice_length(line) <= 1 + ADDRESS_WIDTH || *line.start != '\t')
		return false;

	const char *end = line.start + 1 + ADDRESS_WIDTH, *at = skip_blanks(line.start, end);

	while (at < end && isxdigit((unsigned char)*at))
		at++;
	return at == end && end[-1] != ' ' && *end == ' ';
}

static bool search_perf(struct finder *finder, const struct record *record)
{
	static struct pattern trace_error = { .source =
						      "^\\s*+\\w+ trace error type \\d+ time " STAMP
						      " " };
	const struct slice line = record->text;

	if (is_remark(line))
		return perf_search_remark(finder, record);

	struct slice stamp = find(&log_of(finder)->stamp, record, line.start);

	/* An address may by chance have the digits of a stamp. */
	if (!slice_length(stamp) && is_chain_entry(line))
		return !has_failed();
	if (!slice_length(stamp) && !slice_length(stamp = find(&trace_error, record, line.start)))
		return finder_pass(finder, record);
	if (!finder->has_clock)
		return fail_at(
			record->place,
			"the text does not name its clock; give --from perf, or the clock of "
			"'perf record -k', or run 'perf script --header'");
	return take_sample(finder, record, stamp);
}

static bool search_dmesg(struct finder *finder, const struct record *record)
{
	static struct pattern next_boot = {
		.source = "^(?:\\e\\[[\\d;]*m)*-- (?:Boot [\\da-f]+|Reboot) --"
	};
	static struct pattern journal = {
		.source = "^\\[[ \\d.]+\\] [\\w.-]+ (?:kernel|[^\\s:[]+\\[\\d+\\]): "
	};
	const struct slice line = record->text, text = find_stamp(finder, record);
	struct stamp stamp;

	if (!slice_length(text) && finder->has_stamp && pattern_matches(&next_boot, line))
		return fail_at(record->place,
			       "%s starts another boot, and a timeline holds only one; choose its "
			       "boot with 'journalctl -b'",
			       QUOTED(line));
	if (!slice_length(text))
		return finder_pass(finder, record);
	if (!finder->has_from && pattern_matches(&journal, line))
		return fail_at(record->place,
			       "the line looks like journalctl's, whose clock is not "
			       "dmesg's; give --from monotonic, or --from perf");
	if (!finder_read(finder, text, record->place, &stamp))
		return false;
	if (stamp.value < finder->last.value && finder_is_far(finder, stamp.value))
		return fail_at(
			record->place,
			"the time falls back to %s, as at another boot, and a timeline holds "
			"only one; cut the log here" OR_SKIP,
			QUOTED(text));
	return finder_write(finder, &stamp, record->place) && check_rest(finder, record, text);
}

static bool search_dated(struct finder *finder, const struct record *record)
{
	const struct slice line = record->text;
	const struct slice date =
		date_at((struct slice){ line.start + (*line.start == '['), line.end });
	struct stamp stamp;

	/* Most lines need neither the pattern nor a second look at the date. */
	if (slice_length(date) && stamp_read_date(date, &finder->rules, &stamp).form == STAMP_VALID)
		return finder_write(finder, &stamp, record->place);

	const struct slice day = find_stamp(finder, record);
	const struct slice whole = date_at((struct slice){ day.start, line.end });

	return slice_length(day)
		       ? finder_take(finder, slice_length(whole) ? whole : day, record->place)
		       : finder_pass(finder, record);
}

struct log logs[] = {
	{ .format = { "ftrace", search_ftrace, SAMPLE_ADVICE, .clock = "local", .is_log = true,
		      .is_kernels = true },
	  .stamp.source = "(?|(?:^|\\]) *+" STAMP " \\| |" SAMPLE ")", /* a call graph, or events */
	  .sign.source = "-\\d++ +(?:\\( *[-\\d]+\\) +)?"              /* "-4321 (4320) " */
			 "\\[\\d+\\] +(?:\\S{4,5} +)?" STAMP ":(?!\\S)" /* "[000] d..2. STAMP:" */
			 "|^ *+" STAMP " \\|  *\\d+\\) "                /* "STAMP |  0) " */
			 "|\\] +" STAMP " \\| "                         /* "[4321] STAMP | " */
			 "|^CPU \\d+ is empty$",
	  .second = SECOND_SAMPLE },
	{ .format = { "perf", search_perf, SAMPLE_ADVICE, .is_log = true, .is_kernels = true },
	  .stamp.source = SAMPLE,
	  .sign.source =
		  SAMPLE "|^# (?:captured on +:|cmdline : \\S*perf\\S* |event : name |clockid: )"
			 "|^\\t(?= |\\d*[a-f])[ \\da-f]{15}[\\da-f](?!\\S)" /* a call chain */
			 "|^\\s*+\\w+ trace error type "
			 "|^\\D.{0,15}\\s\\d+ \\[\\d+\\] +\\d+\\.\\d+:\\s", /* a short fraction */
	  .second = SECOND_SAMPLE },
	{ .format = { "dmesg", search_dmesg, "a stamp stands in brackets, and starts its message",
		      .clock = "perf", .is_log = true },
	  .stamp.source = kernel_message,
	  .second.source = "\\[ *+(\\d++[.,]\\d{3,}+)(?:\\]| <|$)" },
	{ .format = { "kmsg", search_log, "a record starts its line, like '6,1,2500000,-;'",
		      .clock = "perf", .unit = UNIT_US, .is_log = true },
	  /* A record of /dev/kmsg is "priority,sequence,microseconds,flags;text". */
	  .stamp.source = "^\\s*+\\d{1,4},\\d+,(" CONVERTED "|\\d+(?:\\.\\d+)?),[-c+][,;]",
	  .second.source = "(?<!\\d)\\d++,\\d++,(\\d++),[^;\\s]{0,99};",
	  .looks_like_table = true },
	{ .format = { "strace", search_log, "'strace -ttt' writes stamps that can be converted",
		      .clock = "realtime", .unit = UNIT_S, .is_log = true },
	  /* The traced program shares the terminal, so its output can stand before a stamp. */
	  .stamp.source = "(?|" PID "(" EPOCH ") |" PID STAMP CALL "|(" EPOCH ")" CALL ")",
	  .sign.source = EPOCH CALL "|" PID "(?:" DATE "|" TIME_OF_DAY "|0\\.0{6,9})" CALL,
	  .second.source = "(?<![\\d.:])(\\d[\\d.:]{7,}+)" CALL },
	{ .format = { "log", search_dated, "a date starts its line, and --pattern finds others",
		      .clock = "realtime", .is_log = true },
	  .stamp.source = DATE_START "(" DAY "\\S*(?: [AaPp][Mm]\\b)?)",
	  .sign.source = DATE_START DAY "[\\d:]{8}(?:,\\d{3}\\t|" DATE_END ")" },
	{ .format.name = NULL }
};
