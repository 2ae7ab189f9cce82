/*
 * Merging the samples of blocks into a loaded timeline. The gap between two samples is a hole
 * unless some block covers it, or the timeline did before.
 */
#include <stdlib.h>

#include "timeline/block/block.h"

/* A clock that is sampled 100 times a second takes two weeks to come to this. */
#define MOST_LOADED_SAMPLES (UINT64_C(1) << 27)

/*
 * While a sample waits to be sorted in, its revision says which of the gaps beside it are covered
 * by the block or the timeline that it came from.
 */
#define COVERS_BEFORE 0x1u
#define COVERS_AFTER 0x2u

void timecorr_plan_start(struct clock_plan *plan, const struct timecorr_timeline *timeline)
{
	*plan = (struct clock_plan){ .count = timeline->added_count };
	for (size_t i = 0; i < plan->count; i++) {
		plan->specs[i] = timeline->added[i]->spec;
		plan->divisors[i] = timeline->added[i]->told_divisor;
		plan->samples[i] = timeline->added[i]->count;
		plan->all_samples += plan->samples[i];
	}
}

int timecorr_plan_add(struct clock_plan *plan, const struct contents *block)
{
	for (size_t i = 0; i < block->clock_count; i++) {
		const struct saved_clock *clock = &block->clocks[i];
		size_t at = 0;

		while (at < plan->count &&
		       !timecorr_spec_is_named(&plan->specs[at], clock->spec.name))
			at++;
		if (at == MOST_ADDED)
			return -EFBIG;
		if (at == plan->count)
			plan->specs[plan->count++] = clock->spec;
		timecorr_spec_join(&plan->specs[at], &clock->spec);
		plan->divisors[at] = common_divisor(plan->divisors[at], clock->divisor);
		plan->samples[at] += clock->count;
	}
	plan->all_samples += block->sample_count;
	return plan->all_samples > MOST_LOADED_SAMPLES ? -EFBIG : 0;
}

/* Growing by a half keeps the cost of many small appends in proportion to their sum. */
static bool reserve_samples(struct series **series, uint64_t count)
{
	size_t capacity = *series ? (*series)->capacity : 0;
	struct series *grown;

	if (*series && count <= capacity)
		return true;
	count = max_u64(count, capacity + capacity / 2);
	grown = count < PTRDIFF_MAX / series_size(1) ? realloc(*series, series_size((size_t)count))
						     : NULL;
	if (!grown)
		return false;
	if (!*series)
		memset(grown, 0, sizeof(*grown));
	grown->capacity = (size_t)count;
	*series = grown;
	return true;
}

int timecorr_plan_reserve(const struct clock_plan *plan, struct timecorr_timeline *timeline)
{
	if (plan->count > 0 && !timeline->added)
		timeline->added = calloc(MOST_ADDED, sizeof(struct series *));
	for (size_t i = 0; i < plan->count; i++)
		if (!timeline->added || !reserve_samples(&timeline->added[i], plan->samples[i]))
			return -ENOMEM;
	for (; timeline->added_count < plan->count; timeline->added_count++)
		timeline->added[timeline->added_count]->spec = plan->specs[timeline->added_count];
	return 0;
}

static void mark_cover(struct sample *sample, bool before, bool after)
{
	sample->revision = (before ? COVERS_BEFORE : 0) | (after ? COVERS_AFTER : 0);
	/* A break across a hole lay somewhere in it, where the missing samples will show it. */
	sample->broke &= before;
	sample->firm &= before;
}

void timecorr_samples_take(struct timecorr_timeline *timeline, const struct contents *block)
{
	const struct sample *sample = block->samples;

	for (size_t i = 0; i < block->clock_count; i++) {
		const struct saved_clock *clock = &block->clocks[i];
		struct series *series =
			series_at(timeline, timecorr_place_named(timeline, clock->spec.name));

		timecorr_dropped_join(&series->dropped, &clock->dropped);
		for (uint64_t left = clock->count; left > 0; left--, sample++) {
			struct sample *taken = &series->samples[series->count + series->waiting++];

			*taken = *sample;
			taken->firm = sample->broke;
			mark_cover(taken, !sample->holes, left > 1 && !sample[1].holes);
		}
	}
}

/* By how many ticks a sample is off, if the counter ran unbroken between it and an anchor. */
static uint64_t miss_from(const struct timecorr_timeline *timeline, size_t i,
			  const struct sample *sample)
{
	const struct anchor *anchor = anchor_at(timeline, i);
	uint64_t apart =
		column_distance(timeline, TICKS, distance_u64(anchor->value[RAW], sample->raw_ns));

	return distance_u64(sample->at[ON_TICKS], sample->raw_ns < anchor->value[RAW]
							  ? anchor->value[TICKS] - apart
							  : anchor->value[TICKS] + apart);
}

/*
 * Whether a sample that is dated within a counter break's interval may be from after the break. In
 * a hole any may be. Elsewhere its writer has dated such a sample after the interval, but a merge
 * can move the end of that, by taking two close anchors for one.
 */
static bool may_follow_break(const struct anchor *start, const struct anchor *end, uint64_t raw_ns)
{
	return end->flags & BREAK_COUNTER &&
	       (is_uncovered(end) ||
		distance_u64(raw_ns, end->value[RAW]) < distance_u64(raw_ns, start->value[RAW]));
}

/* That of the last anchor at or before a sample, unless its ticks are nearer to the next one's. */
static unsigned generation_of(const struct timecorr_timeline *timeline, const struct sample *sample)
{
	size_t after = interval_at(timeline, sample->raw_ns);
	bool later = after < timeline->count &&
		     may_follow_break(anchor_at(timeline, after - 1), anchor_at(timeline, after),
				      sample->raw_ns) &&
		     miss_from(timeline, after, sample) < miss_from(timeline, after - 1, sample);

	return entry_at(timeline, after - !later)->counter_generation & INT32_MAX;
}

/* Whether one of the last `count` samples has another generation than the anchors now give it. */
static bool misdated(const struct timecorr_timeline *timeline, const struct series *series,
		     size_t count)
{
	for (size_t i = series->count - count; i < series->count; i++)
		if (series->samples[i].counter_generation !=
		    generation_of(timeline, &series->samples[i]))
			return true;
	return false;
}

/* The order is total, so that every C library sorts alike. Of two copies, a break comes first. */
static int by_time(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;
	const uint64_t keys[][2] = {
		{ a->counter_generation, b->counter_generation },
		{ a->at[ON_TICKS], b->at[ON_TICKS] },
		{ a->at[ON_VALUES], b->at[ON_VALUES] },
		{ a->half_ticks, b->half_ticks },
		{ b->broke, a->broke },
		{ a->raw_ns, b->raw_ns },
	};

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

/* 1 if a stretch that a block or the timeline covers ends at a sample, and -1 if one starts. */
static uint64_t covers_ended(const struct sample *sample)
{
	return (uint64_t)(sample->revision & COVERS_BEFORE) - !!(sample->revision & COVERS_AFTER);
}

/*
 * Numbers the holes among the sorted samples from `first` to before `end`. `covers` counts the
 * stretches over a gap. Every stretch has ended by `end`, which gives the count for the first gap.
 */
static void count_holes(struct sample *samples, size_t first, size_t end)
{
	uint64_t covers = 0;

	for (size_t i = first; i < end; i++)
		covers += covers_ended(&samples[i]);
	for (size_t i = first; i < end; i++) {
		/* No time lies between two copies of the sample at which two blocks meet. */
		bool hole =
			covers == 0 && (i == 0 || sample_precedes(&samples[i - 1], &samples[i]));

		samples[i].holes = (i > 0 ? samples[i - 1].holes : 0) + hole;
		covers -= covers_ended(&samples[i]);
	}
}

/* The samples before the earliest new one stay as they are. It returns how many it had to visit. */
static size_t sort_in(const struct timecorr_timeline *timeline, struct series *series,
		      const struct timecorr_clock_spec *spec, uint64_t divisor, bool before_break)
{
	bool new_hints = timecorr_spec_join(&series->spec, spec) || divisor != series->told_divisor;
	struct limits limits = timecorr_limits_of(timeline, series);
	struct sample *samples = series->samples;
	size_t old = series->count, end = old + series->waiting, kept = old;
	/* New anchors can move a counter break past any sample. Removing one shows in the last. */
	size_t checked = before_break ? old : old > 0;

	if (new_hints || misdated(timeline, series, checked))
		kept = 0;
	series->told_divisor = divisor;
	series->count = kept;
	for (size_t i = kept; i < end; i++) {
		samples[i].counter_generation = generation_of(timeline, &samples[i]) & INT32_MAX;
		series->count = timecorr_series_search(series, &samples[i]);
	}
	kept = series->count;
	for (size_t i = kept; i < old; i++)
		mark_cover(&samples[i], samples[i].holes == (i > 0 ? samples[i - 1].holes : 0),
			   i + 1 < old && samples[i + 1].holes == samples[i].holes);
	qsort(samples + kept, end - kept, sizeof(*samples), by_time);
	count_holes(samples, kept, end);
	for (size_t i = kept; i < end; i++)
		timecorr_series_push(&limits, series, samples[i]);
	series->waiting = 0;
	return (size_t)max_u64(old - kept, checked);
}

size_t timecorr_samples_sort_in(struct timecorr_timeline *timeline, const struct clock_plan *plan,
				bool before_break)
{
	size_t moved = 0;

	for (size_t i = 0; i < timeline->added_count; i++)
		moved += sort_in(timeline, timeline->added[i], &plan->specs[i], plan->divisors[i],
				 before_break);
	return moved;
}
