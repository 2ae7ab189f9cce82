/* CSV and its kin. The separator ' ' stands for any run of spaces and tabs. */
#ifndef TABLE_H
#define TABLE_H

#include "reader.h"
#include "stamp/stamp.h"

/* Those least likely to be mere text come first. */
#define SEPARATORS "\t;, "

/* No process id or CPU number, which a line may hold beside its stamp, is longer. */
#define PID_DIGITS 7

struct table {
	unsigned column;                     /* counted from 1, or 0 unless the user named one */
	char separators[sizeof(SEPARATORS)]; /* those still possible: one, after the first row */
	struct record heading;               /* the last line before the first row */
	unsigned headings;
};

/* A line as the first row of a table. */
struct row {
	char separator; /* 0 if it is none */
	struct stamp stamp;
	enum stamp_form form;
	bool matches_heading;
};

const char *separator_name(char separator);

/* Gives the stamp's field, without its padding, its quotes or a colon after it. */
bool table_field(const struct table *table, struct span line, char separator, struct span *field);

/* Finds the separator under which a line has a stamp, or else a damaged one. Two are a failure. */
bool table_try(const struct table *table, const struct record *record,
	       const struct stamp_rules *rules, struct row *row);

/* The column, before `end` and with a separator other than space, of a long stamp; or else 0. */
unsigned table_find_stamp(struct span line, const char *end, const struct stamp_rules *rules,
			  struct span *field);

/* Keeps to the first row's separator from now on, unless its stamp may be the wrong number. */
bool table_begin(struct table *table, const struct record *record, const struct stamp_rules *rules,
		 const struct row *row);

/* Makes sure that the lines in the quotes of a record, whose stamp is given, are not rows. */
bool table_check_quotes(const struct table *table, const struct record *record,
			const struct stamp_rules *rules, struct span stamp);

#endif
