/* What the recording says of a number's unit. */
#ifndef UNIT_H
#define UNIT_H

#include "stamp.h"

/* Times within this factor are near each other. No two units lie as close as its square. */
#define NEAR 3

struct unit_fit {
	enum unit unit, rival; /* the second differs if two units put it within the recording */
	double distance;
};

/* The factor by which a value misses the recording, which is 1 if it lies within. */
double distance_from_recording(const struct stamp_rules *rules, uint64_t value);

/* The unit that puts a number nearest to the recording. Other text is infinitely far. */
struct unit_fit nearest_unit(struct slice number, const struct stamp_rules *rules);

#endif
