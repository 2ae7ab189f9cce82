/* Cuts the input into records, in constant memory. A record is a line, unless quotes join some. */
#ifndef READER_H
#define READER_H

#include <stdint.h>

#include "span.h"

#define RECORD_LIMIT (1 << 20)
/* Small enough to stay in the cache between reading and writing. */
#define READ_SIZE (1 << 16)
#define READER_SIZE (RECORD_LIMIT + READ_SIZE)

struct record {
	struct span text; /* without its line end or a byte-order mark */
	uint64_t line;
};

struct reader {
	int fd;
	const char *next, *end; /* read, and not yet given out */
	uint64_t line;
	bool after_cr;
	bool at_end;
	const char *fault;
	char buffer[READER_SIZE];
};

void reader_init(struct reader *reader, int fd);

/* Reads once, which ends the life of all records. False, with errno set, if that fails. */
bool reader_fill(struct reader *reader);

/*
 * A field that follows one of `separators` may be quoted, and then hold line ends; with NULL no
 * field may. NOTHING means that no whole record is left. A FAULT sets the record's start and line.
 */
enum outcome reader_next(struct reader *reader, const char *separators, struct record *record);

#endif
