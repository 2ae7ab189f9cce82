/*
 * Dropping samples from a full series, so that their spacing grows with their age. The bound of a
 * wider gap follows from its two ends like any other, so nothing has to be carried over.
 */
#include "timeline/grow/grow.h"

/* Each run keeps its two ends, so a copy takes only one run for this many samples of room. */
#define SAMPLES_PER_RUN 12

void timecorr_dropped_join(struct dropped *dropped, const struct dropped *other)
{
	if (dropped->raw_ns == 0)
		*dropped = *other;
	if (other->raw_ns == 0)
		return;
	dropped->raw_ns = min_u64(dropped->raw_ns, other->raw_ns);
	dropped->revision = max_u64(dropped->revision, other->revision);
	for (int axis = 0; axis < AXES; axis++) {
		dropped->low[axis] = min_u64(dropped->low[axis], other->low[axis]);
		dropped->high[axis] = max_u64(dropped->high[axis], other->high[axis]);
	}
}

/* Notes the range of a run and of the gaps beside it, so that its values stay estimated. */
static void drop_run(const struct limits *limits, struct dropped *dropped,
		     const struct sample *samples, size_t last)
{
	const struct sample *end = &samples[last], *start = &samples[end->run_start];
	struct dropped run = { .raw_ns = start->raw_ns, .revision = end->revision };

	for (int axis = 0; axis < AXES; axis++) {
		run.low[axis] = subtract_capped(
			start->at[axis],
			timecorr_gap_reach(limits, start - (end->run_start > 0), start, axis));
		run.high[axis] =
			add_capped(end->at[axis], timecorr_gap_reach(limits, end, end + 1, axis));
	}
	timecorr_dropped_join(dropped, &run);
}

/* The ticks from the sample before this one, if that is of the same run. */
static uint64_t gap_before(const struct series *series, size_t i)
{
	if (i == series->count || series->samples[i].run_start == i)
		return 0;
	return series->samples[i].at[ON_TICKS] - series->samples[i - 1].at[ON_TICKS];
}

/*
 * Copies the samples from `first` on, and leaves one out if the gap that results is no more than
 * `part` / 2^64 of its age. It fails if more than `most` remain.
 */
static bool copy_spaced(struct series *copy, const struct series *series, size_t first,
			uint64_t part, size_t most)
{
	uint64_t age = 0, gap = 0;
	uint32_t run_start = 0;

	for (size_t i = first; i < series->count; i++)
		age = add_capped(age, gap_before(series, i));
	copy->count = 0;
	for (size_t i = first; i < series->count; i++) {
		uint64_t before = gap_before(series, i), after = gap_before(series, i + 1);

		age = subtract_capped(age, before);
		gap += before;
		if (before > 0 && after > 0 &&
		    (part == UINT64_MAX || gap + after <= multiply_wide(age, part).high))
			continue;
		if (copy->count == most)
			return false;
		if (before == 0)
			run_start = (uint32_t)copy->count;
		copy->samples[copy->count] = series->samples[i];
		copy->samples[copy->count++].run_start = run_start;
		gap = 0;
	}
	return true;
}

void timecorr_series_thin(const struct limits *limits, struct series *copy,
			  const struct series *series, size_t most)
{
	size_t first = series->count;

	copy->spec = series->spec;
	copy->dropped = series->dropped;
	for (size_t runs = 0; first > 0 && runs < most / SAMPLES_PER_RUN; runs++)
		first = series->samples[first - 1].run_start;
	for (size_t end = first; end > 0; end = series->samples[end - 1].run_start)
		drop_run(limits, &copy->dropped, series->samples, end - 1);
	/* The largest part leaves only the ends of the runs, so this ends. */
	for (uint64_t part = UINT64_MAX / most; !copy_spaced(copy, series, first, part, most);)
		part = add_capped(part, part / 4);
}
