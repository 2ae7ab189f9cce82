/*
 * Finds the stamp in each record. The first record that has one settles the layout, and the rest
 * must keep to it: a guess made afresh on each line would sooner or later convert the wrong number.
 */
#ifndef LAYOUT_H
#define LAYOUT_H

#include "format.h"
#include "reader.h"
#include "stamp.h"
#include "table.h"

enum layout_kind {
	LAYOUT_UNSETTLED,
	LAYOUT_TABLE,
	LAYOUT_BRACKETED,
	LAYOUT_SAMPLES
};

struct layout {
	enum layout_kind kind;
	unsigned column;    /* 0 unless the user named one */
	char separators[8]; /* those still possible: one, once a table is settled */
	bool takes_seconds;
	uint64_t settled_on_line;

	/* Lines before the first stamp. The last is kept as its width under each separator. */
	unsigned headings;
	unsigned heading_widths[sizeof(SEPARATORS)];
	uint64_t heading_line;
	char heading[QUOTED_SIZE];

	/* The last stamp other than 0. */
	uint64_t last_value;
	uint64_t last_line;
	bool last_had_fraction;

	char fault[512];
};

/* `column` and `separator` are 0 where the input is to tell. */
void layout_init(struct layout *layout, unsigned column, char separator, bool takes_seconds);

/* The `separators` for reader_next(). */
const char *layout_quoting(const struct layout *layout);

/* NOTHING is a record that rightly has no stamp. */
enum outcome layout_find(struct layout *layout, const struct record *record, struct stamp *stamp);

/* False, with a fault, if the input had text and no stamp. */
bool layout_finish(struct layout *layout);

/* Between layout.c and settle.c. */
enum outcome layout_settle(struct layout *layout, const struct record *record);
__attribute__((format(printf, 2, 3))) enum outcome layout_fail(struct layout *layout,
							       const char *format, ...);

static inline unsigned layout_column(const struct layout *layout)
{
	return layout->column ? layout->column : 1;
}

#endif
