/* Dates like 2026-01-31T12:00:00.5Z, and the looser forms that applications log. */
#ifndef DATE_H
#define DATE_H

#include "stamp.h"

struct date {
	/* Since 1970. The two differ in an hour that the zone's clocks showed twice. */
	uint64_t earlier_s, later_s;
	struct slice fraction;
};

/* Sets the zone of dates that name none. Returns false if there is no such zone. */
bool date_set_zone(const char *zone);

/* The date that starts `text`, with its zone, or else an empty slice. */
struct slice date_at(struct slice text);

/* Reads what date_at() has just found. Returns NULL, or else what is wrong with the date. */
const char *date_read(struct slice text, struct date *date);

#endif
