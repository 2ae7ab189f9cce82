/* The calls that find a clock by its name, and describe it. */
#include "timeline/live/live.h"

int timecorr_clock_find(const struct timecorr_timeline *timeline, const char *name,
			enum timecorr_clock *clock)
{
	struct hold hold;
	int place, result;

	if (!timeline || !name || !clock)
		return -EINVAL;
	result = lock_if_live(timeline, &hold);
	if (result < 0)
		return result;
	place = timecorr_place_named(timeline, name);
	unlock_if_live(timeline, &hold);
	if (place < 0 || (!is_added(place) && !offers_column(timeline, place)))
		return -ENODATA;
	*clock = clock_at(place);
	return 0;
}

int timecorr_clock_describe(const struct timecorr_timeline *timeline, enum timecorr_clock clock,
			    struct timecorr_clock_spec *spec)
{
	int place = place_of(clock), result;
	struct hold hold;

	if (!timeline || !spec || place < 0)
		return -EINVAL;
	if (!is_added(place) && !offers_column(timeline, place))
		return -ENODATA;
	result = lock_if_live(timeline, &hold);
	if (result < 0)
		return result;
	if (!is_added(place)) {
		*spec = timecorr_column_spec(place, timeline->info.frequency_hz);
	} else if (series_at(timeline, place)) {
		*spec = series_at(timeline, place)->spec;
		spec->hz = series_hz(series_at(timeline, place));
	} else {
		result = -ENODATA;
	}
	unlock_if_live(timeline, &hold);
	return result;
}
