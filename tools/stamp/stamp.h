/* Reads one stamp to the nanosecond: a whole number, a number with a fraction, or a date. */
#ifndef STAMP_H
#define STAMP_H

#include <timecorr.h>

#include "common/slice.h"

/* Each value is the number of decimals that lead from the unit down to 1 ns. */
enum unit {
	UNIT_NS = 0,
	UNIT_100NS = 2,
	UNIT_US = 3,
	UNIT_MS = 6,
	UNIT_S = 9
};

#define MOST_DECIMALS UNIT_S

extern const uint32_t powers_of_ten[MOST_DECIMALS + 1];
/* NULL where the index is no unit. */
extern const char *const unit_names[MOST_DECIMALS + 1];

/* What the numbers of an input count. */
struct stamp_rules {
	enum timecorr_clock clock; /* a built-in one, which an added one is like */
	enum unit whole, fractional;
	uint64_t first, last; /* the recording, on the stamps' clock */
};

struct stamp {
	struct slice text;
	uint64_t value; /* in ns or ticks; a date that lacks its zone has that of UTC */
	enum unit unit;
	size_t decimals;
	bool is_date;
};

enum stamp_form {
	STAMP_VALID,
	STAMP_WORD,      /* it does not even start like a number */
	STAMP_MALFORMED, /* it starts like one, and is none */
	STAMP_GROUPED,   /* it has thousands separators */
	STAMP_UNFIT      /* it is a number or a date that gives no time on the clock */
};

struct stamp_verdict {
	enum stamp_form form;
	const char *why; /* what is wrong and how to mend it, worded to follow the text */
};

/* Reads all of `text`. The decimal mark is a point or a comma. */
struct stamp_verdict stamp_parse(struct slice text, const struct stamp_rules *rules,
				 struct stamp *stamp);

/* The same for a date that date_at() has just found. */
struct stamp_verdict stamp_read_date(struct slice text, const struct stamp_rules *rules,
				     struct stamp *stamp);

static inline bool is_recorded(const struct stamp_rules *rules, uint64_t value)
{
	return value >= rules->first && value <= rules->last;
}

static inline bool is_wall_clock(enum timecorr_clock clock)
{
	return clock == TIMECORR_REALTIME || clock == TIMECORR_TAI;
}

#endif
