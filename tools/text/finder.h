/*
 * The rule that all formats share. A format's search says of each line where its stamp is, or that
 * it has none. The finder converts the stamp or lets the line pass, and stops if either is in
 * doubt. Each call that returns bool and changes the finder is false with a failure.
 */
#ifndef FINDER_H
#define FINDER_H

#include "common/pattern.h"
#include "reader.h"
#include "timeline/converter.h"

/* Those least likely to be mere text come first. A space stands for any run of spaces and tabs. */
#define SEPARATORS "\t;, "

#define OR_SKIP "; --skip REGEX lets lines pass"

struct finder;

struct format {
	const char *name;
	bool (*search)(struct finder *finder, const struct record *record);
	const char *advice; /* what to do about a stamp that the search does not find */
	const char *clock;  /* as --from would name it, if the format has only one */
	enum unit unit;     /* of whole numbers, if the format says */
	bool is_log;        /* a number with a fraction counts seconds, whatever --unit says */
	bool is_kernels;    /* lines start with a task's name, and stamps ignore time namespaces */
};

struct table {
	unsigned column;                     /* counted from 1; 0 until it is named or found */
	char separators[sizeof(SEPARATORS)]; /* those still possible: one, after the first row */
	unsigned heading_widths[sizeof(SEPARATORS)]; /* the last heading's fields under each */
	bool has_begun, has_heading;
	bool found_column;    /* the user did not name it */
	size_t fewest_digits; /* before the fraction of a stamp in the recording; 0 until known */
};

struct finder {
	/* What the user named. The search fills in the rest. */
	const struct format *format;
	struct table table;
	struct pattern pattern, skip;
	struct style style;
	bool has_format, has_from, has_unit, prefixes;

	struct converter converter;
	struct stamp_rules rules;
	/* Where only its value shows that the first stamp is one: the option that would say so. */
	char unconfirmed[sizeof("--format ftrace")];
	const char *quoting;   /* the `separators` for reader_next() */
	bool has_clock;        /* from the user, the format or a header */
	bool knows_unit[2];    /* of whole numbers, and of those with a fraction */
	bool has_assumed_unit; /* stamps that fit in no unit have been read in the usual one */
	struct stamp last;     /* the last but 0, of whose text only the length is left */
	struct place last_place, first_passed;
	uint64_t passed_rows; /* those of a table that have no stamp */
	bool has_text, has_stamp;
	bool lacks_prefix; /* the current record has given none of its own yet */
	size_t prefix_length;
	char prefix[STYLE_GROWTH + 2 * FORMAT_SIZE];
};

/* This one also complains if the timeline lacks the clock. */
bool finder_set_clock(struct finder *finder, struct clock clock);
void finder_set_format(struct finder *finder, const struct format *format);

/* Whether a number or date would be a stamp of this recording, in a unit that is still possible. */
bool finder_suspects(const struct finder *finder, struct slice text);

/* The first date or number in a text that looks like a stamp, or else an empty slice. */
struct slice finder_find_suspect(const struct finder *finder, struct slice text);

/* Whether a text is a date, or a number that comes near the recording in the usual unit. */
bool finder_is_near(const struct finder *finder, struct slice text);

/* Whether a value is too far from the last stamp to be its neighbour. */
bool finder_is_far(struct finder *finder, uint64_t value);

/* A stamp is first read, which settles its unit, and then written or only converted. */
bool finder_read(struct finder *finder, struct slice text, struct place place, struct stamp *stamp);
bool finder_convert(struct finder *finder, const struct stamp *stamp, struct place place,
		    struct result *result);
bool finder_write(struct finder *finder, const struct stamp *stamp, struct place place);
bool finder_take(struct finder *finder, struct slice text, struct place place);

/* Under --prefix every line gets the latest stamp, so that a call chain sorts with its sample. */
bool finder_write_prefixes(const struct finder *finder, struct slice text);

/* Lets a line without a stamp pass, unless it holds what looks like one. */
bool finder_pass(struct finder *finder, const struct record *record);

/* Searches a record and writes it. */
bool finder_search(struct finder *finder, const struct record *record);

/* The input must not end with text and no stamp at all. */
bool finder_finish(const struct finder *finder, const char *name);

#endif
