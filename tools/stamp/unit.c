#include "unit.h"

#include <math.h>

double distance_from_recording(const struct stamp_rules *rules, uint64_t value)
{
	if (value < rules->first)
		return value ? (double)rules->first / (double)value : INFINITY;
	return value > rules->last ? (double)value / ((double)rules->last + 1) : 1;
}

struct unit_fit nearest_unit(struct slice number, const struct stamp_rules *rules)
{
	const enum unit coarsest = rules->clock == TIMECORR_TICKS ? UNIT_NS : UNIT_S;
	struct unit_fit fit = { .distance = INFINITY };
	struct stamp_rules trial = *rules;
	struct stamp stamp;

	for (enum unit unit = UNIT_NS; unit <= coarsest; unit++) {
		trial.whole = trial.fractional = unit;
		if (!unit_names[unit] || stamp_parse(number, &trial, &stamp).form != STAMP_VALID)
			continue;

		double distance = distance_from_recording(rules, stamp.value);

		if (distance < fit.distance)
			fit = (struct unit_fit){ stamp.unit, stamp.unit, distance };
		else if (distance <= 1)
			fit.rival = stamp.unit;
	}
	return fit;
}
