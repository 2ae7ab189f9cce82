/* Looking a value up. */
#ifndef TIMECORR_TIMELINE_PIECE_H
#define TIMECORR_TIMELINE_PIECE_H

#include "timeline/leg.h"

/*
 * The piece that holds a value. Every value in it gets this same piece. The cost is a binary
 * search, and one more for each break of the two clocks at which the first went back over `value`.
 */
struct timecorr_piece timecorr_piece_find(const struct timecorr_route *route, uint64_t value);

#endif
