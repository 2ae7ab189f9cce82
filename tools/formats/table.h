/* CSV and its kin. */
#ifndef TABLE_H
#define TABLE_H

#include "text/finder.h"

#define TABLE_ADVICE "check --column N, or give --format or --pattern"

const char *separator_name(char separator);

/* The separators after which a field may be quoted, as reader_next() takes them. */
const char *table_quoting(const struct table *table);

/* Gives a field without its padding, its quotes or brackets, or a colon after it. */
bool table_field(struct slice line, unsigned column, char separator, struct slice *field);

/* Whether a line is a row under its heading, or one with a stamp in a field before `end`. */
bool table_has_own_stamp(const struct finder *finder, struct slice line, const char *end);

#endif
