/* What the lookup among anchors shares with the one among an added clock's samples. */
#ifndef TIMECORR_TIMELINE_LOOKUP_H
#define TIMECORR_TIMELINE_LOOKUP_H

#include "math/line.h"

/* A value within this of an end is also extrapolated, even if another line holds it too. */
#define NEAR_END_S 10

/*
 * Returns whether a value lies from `first` to `last`, and narrows `alike`, which holds the value,
 * to the values for which the answer is the same.
 */
bool timecorr_narrow(struct timecorr_range *alike, uint64_t value, uint64_t first, uint64_t last);

/* The most by which the results of two lines differ, over values that both hold. */
uint64_t timecorr_lines_apart(const struct timecorr_line *a, const struct timecorr_line *b,
			      struct timecorr_range values);

#endif
