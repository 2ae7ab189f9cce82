/* Converts stamps one by one, and says when a result is not to be trusted. */
#ifndef CONVERTER_H
#define CONVERTER_H

#include "common/place.h"
#include "stamp/style.h"
#include "timeline/names.h"

/* Units lie a factor of 1000 apart, so at most one of them comes this near to the timeline. */
#define UNIT_NEARNESS 31

struct converter {
	const struct timecorr_timeline *timeline;
	struct clock from, to;
	bool may_misread_unit; /* the input does not say what its whole numbers count */
	bool checks_next_unit; /* even if that stamp needs no estimate */

	struct timecorr_cursor cursor;
	uint64_t first_value; /* the first anchor, on the stamps' clock */
	bool told_of_estimates, told_of_zeros;
	uint64_t told_error_ns, widest_error_ns;
};

/* Complains and returns false if the timeline lacks one of the two clocks. */
bool converter_start(struct converter *converter);

/* Warns if the stamp is far from the timeline, and would be near it in another unit. */
void converter_tell_of_unit(const struct converter *converter, const struct stamp *stamp,
			    struct place place);

/* Returns false with a failure. */
bool converter_run(struct converter *converter, const struct stamp *stamp, struct place place,
		   struct result *result);

/* Warns of the widest bound, if the first warning understated it. */
void converter_finish(const struct converter *converter, const char *name);

#endif
