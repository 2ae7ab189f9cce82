/* One clock as a straight line over a few milliseconds of ticks, and its copy in the view. */
#ifndef TIMECORR_LIVE_SEGMENT_H
#define TIMECORR_LIVE_SEGMENT_H

#include "live/rates.h"

/* chain.c describes these states. A direct segment is no line: it has only `ns`, as a floor. */
enum timecorr_segment_kind {
	SEGMENT_DIRECT,
	SEGMENT_CLOSING,
	SEGMENT_ON_COUNTER,
	SEGMENT_ON_RAW
};

/* Every member is 64 bits wide, so that a latch can hold it. */
struct timecorr_segment {
	uint64_t kind;
	uint64_t base_ticks, length_ticks, ns, mult;
	uint64_t kernel_ns; /* a value that the kernel's clock had before the segment began */
	uint64_t generation, model_generation; /* of the process, and of the perf model */
};

static inline uint64_t segment_at(const struct timecorr_segment *segment, uint64_t distance)
{
	return segment->ns + (distance * segment->mult >> MULT_SHIFT);
}

/* The line of `value` and `mult` at the newest anchor, from `ticks` on, and not below `floor`. */
void timecorr_segment_draw(struct timecorr_segment *segment, const struct timecorr_rates *rates,
			   uint64_t ticks, uint64_t value, uint64_t mult, uint64_t floor);

/* Copies a segment into the view, or empties that, unless another is writing there. Signal-safe. */
void timecorr_segment_show(const struct timecorr_segment *segment,
			   struct timecorr_view_clock *view);

#endif
