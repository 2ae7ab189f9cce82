/* Converts stamps one by one, and says when a result is not to be trusted. */
#ifndef CONVERTER_H
#define CONVERTER_H

#include "common/place.h"
#include "names.h"
#include "stamp/style.h"

struct converter {
	const struct timecorr_timeline *timeline;
	struct clock from, to;

	struct timecorr_cursor cursor;
	uint64_t first_value; /* the first anchor, on the stamps' clock */
	bool told_of_estimates, told_of_zeros;
	uint64_t told_error_ns, widest_error_ns;
};

/* Complains and returns false if the timeline lacks one of the two clocks. */
bool converter_start(struct converter *converter);

/* Gives the timeline's span on the stamps' clock, with a second more for stamps cut to seconds. */
void converter_find_recording(const struct converter *converter, struct stamp_rules *rules);

/* Returns false with a failure. */
bool converter_run(struct converter *converter, const struct stamp *stamp, struct place place,
		   struct result *result);

/* Warns of the widest bound, if the first warning understated it. */
void converter_finish(const struct converter *converter, const char *name);

#endif
