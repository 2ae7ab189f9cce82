#ifndef TIMECORR_TIMELINE_SHED_H
#define TIMECORR_TIMELINE_SHED_H

#include "timeline/timeline.h"

/* Frees a place in a full list of breaks, at the least cost to old conversions. */
void timecorr_timeline_shed_break(struct timecorr_timeline *timeline);

#endif
