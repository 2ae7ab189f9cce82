/* The fields of a row. The separator ' ' stands for any run of spaces and tabs. */
#ifndef TABLE_H
#define TABLE_H

#include "span.h"

/* Those least likely to be mere text come first. */
#define SEPARATORS "\t;, "

const char *separator_name(char separator);

/* A lone '#' would also match "#N/A" and "#1". */
static inline bool is_comment(struct span row)
{
	return row.start < row.end && row.start[0] == '#' &&
	       (row.start + 1 == row.end || is_blank(row.start[1]) || row.start[1] == '#');
}

/* The quote that matches the one at `opening`, or else `end`. */
const char *find_closing_quote(const char *opening, const char *end);

struct fields {
	struct span rest;
	char separator;
	bool exhausted;
};

static inline struct fields fields_of(struct span row, char separator)
{
	return (struct fields){ .rest = row, .separator = separator };
}

/* Gives the next field without its padding, its quotes or a colon after it. */
bool fields_next(struct fields *fields, struct span *field);

/* Columns count from 1. */
bool table_field(struct span row, char separator, unsigned column, struct span *field);
unsigned table_width(struct span row, char separator);

#endif
