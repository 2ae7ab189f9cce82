/*
 * Finds the stamps in each record. Unless the user names the format, the first line that shows one
 * chooses it for the rest: a guess made afresh on each line would some day convert a wrong number.
 */
#ifndef FINDER_H
#define FINDER_H

#include "formats.h"
#include "table.h"

struct finder {
	struct format *format; /* NULL until it is known */
	struct table table;
	struct stamp_rules rules;
	bool has_unit; /* the user gave one, which `rules` then starts with */
	/* Is given each stamp in turn, and returns false to stop. */
	bool (*take)(void *context, const struct stamp *stamp, struct place place);
	void *context;

	uint64_t first_line; /* 0 until the format is known, and a table's separator too */
	bool is_guess;       /* the user left the choice of the format or column to the finder */
	struct stamp last;   /* the last one other than 0, of whose text only the length is left */
	uint64_t last_line;
	size_t margin; /* where the last row's stamp ended, or 0 if that row was indented */
	uint64_t other_lines, first_other_line;
	bool has_text, has_stamp;
	bool was_padded; /* a space came between the separator and the last row's stamp */
};

/* The `separators` for reader_next(). */
const char *finder_quoting(const struct finder *finder);

/* These return false with a failure. The input must not end with text and no stamp at all. */
bool finder_search(struct finder *finder, const struct record *record);
bool finder_finish(const struct finder *finder, const char *name);

#endif
