/* Growing a live timeline. */
#ifndef TIMECORR_TIMELINE_APPEND_H
#define TIMECORR_TIMELINE_APPEND_H

#include "timeline/timeline.h"

/*
 * Adds an anchor that was taken after the last, and returns the breaks between them. The first
 * anchor of a child process is `forked`. One that no clock can tell from the last is left out.
 */
unsigned timecorr_timeline_append(struct timecorr_timeline *timeline,
				  const struct timecorr_anchor *anchor, bool forked);

/* The breaks that appending an anchor would reveal. */
unsigned timecorr_timeline_breaks_to(const struct timecorr_timeline *timeline,
				     const struct timecorr_anchor *anchor);

/* Forgets everything, for clocks that are no longer the ones that were anchored. */
void timecorr_timeline_restart(struct timecorr_timeline *timeline);

#endif
