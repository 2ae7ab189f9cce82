/* The formats of text that `convert` knows. In each pattern the first group is the stamp. */
#ifndef FORMATS_H
#define FORMATS_H

#include "common/pattern.h"
#include "stamp/stamp.h"

struct format {
	const char *name;
	struct pattern stamp;
	const char *clock;     /* the usual one, as --from would name it */
	enum unit unit;        /* of a stamp without a fraction */
	bool starts_with_name; /* a line may start with a task's name, which can hold anything */
	bool looks_like_table; /* so that reading as a table is no reason to doubt the format */
	bool may_be_relative;  /* its writer can count from the line before, in the same form */

	struct pattern sign;      /* a line that shows this format; by default, any with a stamp */
	struct pattern lookalike; /* what gets a warning unless it is converted */
	const char *advice;       /* the end of that warning */
	struct pattern next_boot; /* a line after which stamps count from another boot */
};

/* The logs, up to a row without a name. Where two find the same stamp, the earlier one has it. */
extern struct format log_formats[];

/* A table's stamp is found by its column, and the user gives the other one's pattern. */
extern struct format table_format, pattern_format;

/* A sample of a task named "# x", seconds on a line without a stamp, and a stamp before a log's. */
extern struct pattern name_like_comment, stray_seconds, own_stamp;

/* Returns NULL for an unknown name. */
struct format *format_by_name(const char *name);

/* Makes a date look like a stamp too. Call it before any search. */
void formats_expect_dates(void);

#endif
