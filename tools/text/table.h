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
	unsigned heading_widths[sizeof(SEPARATORS)]; /* the last heading's fields under each */
	uint64_t earliest;                           /* no stamp of a running system is lower */
};

/* A line as the first row of a table. */
struct row {
	char separator; /* 0 if it is none */
	struct stamp stamp;
	enum stamp_form form;
	bool matches_heading;
};

const char *separator_name(char separator);

/* Takes the next field off `rest`, whose start is NULL after the last one. */
bool next_field(struct slice *rest, char separator, struct slice *field);
unsigned count_fields(struct slice line, char separator);

/* Whether a number is a word of a notice, like "Lost 12 events", that fell into the column. */
bool table_is_count(const struct table *table, char separator, struct slice line,
		    const struct stamp *stamp);

/* Gives the stamp's field, without its padding, its quotes or brackets, or a colon after it. */
bool table_field(const struct table *table, struct slice line, char separator, struct slice *field);

/* Finds the separator under which a line has a stamp, or else a damaged one. Two are a failure. */
bool table_try(const struct table *table, const struct record *record,
	       const struct stamp_rules *rules, struct row *row);

/* Keeps to the first row's separator from now on, unless its stamp may be the wrong number. */
bool table_begin(struct table *table, const struct record *record, const struct stamp_rules *rules,
		 const struct row *row);

/* Makes sure that the lines in the quotes of a record, whose stamp is given, are not rows. */
bool table_check_quotes(const struct table *table, const struct record *record,
			const struct stamp_rules *rules, struct slice stamp);

#endif
