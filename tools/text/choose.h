/* Tells the format from the first lines. */
#ifndef CHOOSE_H
#define CHOOSE_H

#include "formats.h"
#include "table.h"

/*
 * Returns whether `*format` is known from this record on, and a table's separator too. If not, the
 * record is a comment or a heading, or there is a failure.
 */
bool choose_format(struct format **format, struct table *table, const struct stamp_rules *rules,
		   const struct record *record);

/* A comment, unless its "# " starts the name of a task. */
bool is_remark(const struct record *record);

#endif
