#include "formats.h"

#include <strings.h>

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

static const char sample_lookalike[] = "(?<!\\S)(\\d++[.,]\\d++|\\d{10,}+):(?!\\S)";
static const char sample_advice[] =
	"a stamp has six or nine decimals; a short fraction may lack leading zeros";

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

struct format log_formats[] = {
	{ .name = "ftrace",
	  .stamp.source = "(?|(?:^|\\]) *+" STAMP " \\| |" SAMPLE ")", /* a call graph, or events */
	  .clock = "local",
	  .sign.source = "-\\d++ +(?:\\( *[-\\d]+\\) +)?"               /* "-4321 (4320) " */
			 "\\[\\d+\\] +(?:\\S{4,5} +)?" STAMP ":(?!\\S)" /* "[000] d..2. STAMP:" */
			 "|^ *+" STAMP " \\|  *\\d+\\) "                /* "STAMP |  0) " */
			 "|\\] +" STAMP " \\| "                         /* "[4321] STAMP | " */
			 "|^CPU \\d+ is empty$",
	  .lookalike = { .source = sample_lookalike, .hint = ':' },
	  .advice = sample_advice,
	  .starts_with_name = true },
	{ .name = "perf",
	  .stamp.source = SAMPLE,
	  .clock = "perf",
	  .sign.source =
		  SAMPLE "|^# cmdline : \\S*perf\\S* "
			 "|^\\t(?= |\\d*[a-f])[ \\da-f]{15}[\\da-f](?!\\S)" /* a call chain */
			 "|^\\D.{0,15}\\s\\d+ \\[\\d+\\] +\\d+\\.\\d+:\\s", /* a short fraction */
	  .lookalike = { .source = sample_lookalike, .hint = ':' },
	  .advice = sample_advice,
	  .starts_with_name = true },
	{ .name = "dmesg",
	  .stamp.source = kernel_message,
	  .clock = "perf",
	  .lookalike.source = "\\[ *+(\\d++[.,]\\d{3,}+)(?:\\]| <|$)",
	  .advice = "a stamp has six or nine decimals in brackets, and starts its message",
	  .next_boot.source = "^(?:\\e\\[[\\d;]*m)*-- (?:Boot [\\da-f]+|Reboot) --" },
	{ .name = "kmsg",
	  /* A record of /dev/kmsg is "priority,sequence,microseconds,flags;text". */
	  .stamp.source = "^\\s*+\\d{1,4},\\d+,(" CONVERTED "|\\d+(?:\\.\\d+)?),[-c+][,;]",
	  .unit = UNIT_US,
	  .clock = "perf",
	  .lookalike.source = "(?<!\\d)\\d++,\\d++,(\\d++),[^;\\s]{0,99};",
	  .advice = "a record starts its line, like '6,1,2500000,-;'",
	  .looks_like_table = true },
	{ .name = "strace",
	  /* The traced program shares the terminal, so its output can stand before a stamp. */
	  .stamp.source = "(?|" PID "(" EPOCH ") |" PID STAMP CALL "|(" EPOCH ")" CALL ")",
	  .unit = UNIT_S,
	  .clock = "realtime",
	  .sign.source = EPOCH CALL "|" PID "(?:" DATE "|" TIME_OF_DAY "|0\\.0{6,9})" CALL,
	  .may_be_relative = true,
	  .lookalike.source = "(?<![\\d.:])(\\d[\\d.:]{7,}+)" CALL,
	  .advice = "'strace -ttt' writes stamps that can be converted" },
	{ 0 }
};

/* perf pads a sample's seconds to five places, but before a call chain it does not pad the name. */
struct pattern name_like_comment = { .source = "^#.{0,14} ++[\\d/]++ (?:\\[\\d+\\] |[ \\d]{5})" };

struct pattern stray_seconds = { .source = "(?<![\\w.<])(?<!\\d:)(\\d++\\.\\d{6,}+)(?![\\w.])",
				 .hint = '.' };

/* Without a layout to go by, only a long number looks like a stamp. A colour ends in "m". */
#define LONG_NUMBER(decimals)                                                                      \
	"(?<=^|[^\\w.]|\\dm)(\\d++\\.\\d{" #decimals ",}+|\\d{9,}+(?:\\.\\d++)?)(?!\\w|\\.\\d)"
#define OR_DATE(number) "(?|(\\d{4}-\\d\\d-\\d\\d[Tt ]" TIME_OF_DAY ")|" number ")"

/* Neither syslog's time of day nor a duration with its unit is a stamp. */
struct pattern own_stamp = { .source = "(?<!\\d:)" LONG_NUMBER(3) "(?! +(?:[mun]?s|m|h) )" };

struct format table_format = {
	.name = "table",
	.lookalike.source = LONG_NUMBER(3),
	.advice = "the line passes for a heading or notice; check --column, or give --pattern",
};

struct format pattern_format = {
	.lookalike.source = "^.*?" LONG_NUMBER(6),
	.advice = "--pattern finds nothing on this line",
};

void formats_expect_dates(void)
{
	table_format.lookalike.source = OR_DATE(LONG_NUMBER(3));
	pattern_format.lookalike.source = "^.*?" OR_DATE(LONG_NUMBER(6));
}

struct format *format_by_name(const char *name)
{
	for (struct format *format = log_formats; format->name; format++)
		if (strcasecmp(name, format->name) == 0)
			return format;
	return strcasecmp(name, table_format.name) == 0 ? &table_format : NULL;
}
