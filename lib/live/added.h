/* What conversions and blocks need of the added clocks of a timeline that may be the live one. */
#ifndef TIMECORR_LIVE_ADDED_H
#define TIMECORR_LIVE_ADDED_H

#include "live/update.h"
#include "series/series.h"

/* These are the calls of update.h, for a route with an added clock. */
int timecorr_added_route_check(const struct timecorr_route *route);
int timecorr_added_route_line(const struct timecorr_route *route, uint64_t value,
			      struct timecorr_line *line);
int timecorr_added_live_update(const struct timecorr_route *route, uint64_t value,
			       struct timecorr_hold *hold);

static inline int check_any_route(const struct timecorr_route *route)
{
	return has_added_clock(route) ? timecorr_added_route_check(route)
				      : timecorr_route_check(route);
}

static inline int any_route_line(const struct timecorr_route *route, uint64_t value,
				 struct timecorr_line *line)
{
	return has_added_clock(route) ? timecorr_added_route_line(route, value, line)
				      : timecorr_route_line(route, value, line);
}

/* With the lock held: drops the samples if the live timeline has started again. Signal-safe. */
void timecorr_added_follow_restart(void);

/* How many the live timeline has, and how often a route's have broken. These need no lock. */
size_t timecorr_added_count(void);
unsigned timecorr_added_breaks(const struct timecorr_route *route);

#endif
