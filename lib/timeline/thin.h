/* Keeping a live timeline within its limits. */
#ifndef TIMECORR_TIMELINE_THIN_H
#define TIMECORR_TIMELINE_THIN_H

#include "timeline/timeline.h"

/* Makes room for one more anchor, and for a break before it. The work is bounded and small. */
void timecorr_timeline_make_room(struct timecorr_timeline *timeline, bool for_break);

#endif
