/* Cuts the input into records, in constant memory. A record is a line, unless quotes join some. */
#ifndef READER_H
#define READER_H

#include "common/place.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define RECORD_LIMIT (1 << 20)
/* Small enough to stay in the cache between reading and writing. */
#define READ_SIZE (1 << 16)

struct record {
	struct slice text; /* without its line end or a byte-order mark */
	struct place place;
	bool has_several_lines;
};

struct reader {
	int fd;
	struct place place;
	const char *next, *end; /* read, and not yet given out */
	bool after_cr, at_end;
	char buffer[RECORD_LIMIT + READ_SIZE];
};

/* Reads once, which ends the life of all records. False with a failure. */
bool reader_fill(struct reader *reader);

/*
 * A field that follows one of `separators` may be quoted, and then hold line ends; with NULL no
 * field may. It returns false when no whole record is left, or with a failure.
 */
bool reader_next(struct reader *reader, const char *separators, struct record *record);

/* The quote that matches the one at `opening`, or else `end`. */
const char *find_closing_quote(const char *opening, const char *end);

/* A lone '#' would also match "#N/A" and "#1". */
static inline bool is_comment(struct slice row)
{
	return row.start < row.end && row.start[0] == '#' &&
	       (row.start + 1 == row.end || is_blank(row.start[1]) || row.start[1] == '#');
}

#endif
