/* The formats that `convert` knows. */
#ifndef FORMATS_H
#define FORMATS_H

#include "text/finder.h"

/* A text whose lines have a stamp in a known place. In a pattern, the first group is the stamp. */
struct log {
	struct format format;
	struct pattern stamp;
	struct pattern sign;   /* a line that shows this format; by default, any with a stamp */
	struct pattern second; /* another stamp on the line, as when two lines ran together */
	bool looks_like_table; /* so that reading as a table is no reason to doubt the format */
};

/* Up to a row without a name. Where two find the same stamp, the earlier one has it. */
extern struct log logs[];

/* The first of these chooses another, as soon as a line shows which. */
extern const struct format unknown_format, table_format, pattern_format, chrome_format;

/* Returns NULL for an unknown name. */
const struct format *format_by_name(const char *name);

/* A comment, unless its "# " starts the name of a task. */
bool is_remark(struct slice line);

/* Reads a remark of `perf script`, and moves what its header says of time to the new clock. */
bool perf_search_remark(struct finder *finder, const struct record *record);

/* Reads on until it is clear whether the input starts as a JSON object or an array of them. */
bool chrome_is_ahead(struct reader *reader);

/* A trace is no series of lines, so this takes the place of a search. */
bool chrome_convert(struct finder *finder, struct reader *reader);

#endif
