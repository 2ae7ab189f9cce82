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

/* Whether the clock went forward from the sample before this one, though perhaps with a break. */
static bool rises_to(const struct series *series, size_t i)
{
	const struct sample *b = &series->samples[i];

	return i > 0 && b[-1].counter_generation == b->counter_generation &&
	       b[-1].at[ON_VALUES] <= b->at[ON_VALUES];
}

/* The samples to copy are those from `first` on. The runs from `whole` on keep their ends. */
struct kept {
	size_t first, whole;
};

/* The ticks from the sample before this one; or 0 if both of the two have to stay. */
static uint64_t gap_before(const struct series *series, struct kept kept, size_t i)
{
	if (i == kept.first || i == series->count ||
	    (i >= kept.whole && series->samples[i].run_start == i))
		return 0;
	return max_u64(series->samples[i].at[ON_TICKS] - series->samples[i - 1].at[ON_TICKS], 1);
}

/*
 * Copies samples, and leaves one out if the gap that results is no more than `part` / 2^64 of its
 * age, and it is beside no hole. It fails if more than `most` remain.
 */
static bool copy_spaced(struct series *copy, const struct series *series, struct kept kept,
			uint64_t part, size_t most)
{
	const struct sample *samples = series->samples;
	uint64_t age = 0, gap = 0;
	uint32_t run_start = 0;

	for (size_t i = kept.first; i < series->count; i++)
		age = add_capped(age, gap_before(series, kept, i));
	copy->count = 0;
	for (size_t i = kept.first, previous = i; i < series->count; i++) {
		uint64_t before = gap_before(series, kept, i),
			 after = gap_before(series, kept, i + 1);
		struct sample *sample = &copy->samples[copy->count];

		age = subtract_capped(age, before);
		gap += before;
		if (before > 0 && after > 0 &&
		    (part == UINT64_MAX || (gap + after <= multiply_wide(age, part).high &&
					    samples[i - 1].holes == samples[i + 1].holes)))
			continue;
		if (copy->count == most)
			return false;
		*sample = samples[i];
		if (sample->run_start > previous) {
			run_start = (uint32_t)copy->count;
			sample->firm |= i > previous + 1;
			sample->broke |= sample->firm;
		}
		sample->run_start = run_start;
		copy->count++;
		previous = i;
		gap = 0;
	}
	return true;
}

/*
 * A clock that pauses has a run for each frame. While it only goes forward its old runs need not be
 * dropped, since any two samples still enclose the values between them: they are thinned together.
 */
void timecorr_series_thin(const struct limits *limits, struct series *copy,
			  const struct series *series, size_t most)
{
	struct kept kept = { .whole = series->count };

	copy->spec = series->spec;
	copy->learnt = series->learnt;
	copy->dropped = series->dropped;
	for (size_t runs = 0; kept.whole > 0 && runs < most / SAMPLES_PER_RUN; runs++)
		kept.whole = series->samples[kept.whole - 1].run_start;
	for (kept.first = kept.whole; rises_to(series, kept.first);)
		kept.first = series->samples[kept.first - 1].run_start;
	for (size_t end = kept.first; end > 0; end = series->samples[end - 1].run_start)
		drop_run(limits, &copy->dropped, series->samples, end - 1);
	/* The largest part leaves only the ends of the runs, so this ends. */
	for (uint64_t part = UINT64_MAX / most; !copy_spaced(copy, series, kept, part, most);)
		part = add_capped(part, part / 4);
	timecorr_series_index(limits, copy, 0);
}
