/*
 * The added clocks of this process. They are under the live timeline's lock, but a fork can come
 * while another thread holds that. So a clock has two series: each change is made in the spare one,
 * and one store of a pointer puts that in use.
 */
#include <stdlib.h>

#include "os/unload.h"
#include "timeline/live/live.h"

#define MOST_LIVE_ADDED 16
/* A series that is this full is thinned by a quarter. */
#define MOST_SAMPLES 4096

static struct series *in_use[MOST_LIVE_ADDED], *pairs[MOST_LIVE_ADDED];
/* The two series of a clock start with this many samples in common, which need no copying. */
static size_t in_common[MOST_LIVE_ADDED];

_Static_assert(sizeof(struct sample) <= 88, "the stated cap is 705 KiB for a clock");

static struct series *second_of(struct series *pair)
{
	return (void *)((char *)pair + series_size(MOST_SAMPLES));
}

/* Returns the spare series, as a copy of the first `count` samples of the one in use. */
static struct series *take_spare(size_t index, size_t count)
{
	const struct series *series = in_use[index];
	struct series *spare = series == pairs[index] ? second_of(pairs[index]) : pairs[index];
	size_t common = (size_t)min_u64(in_common[index], count);

	/* A child that is forked during the change must not rely on anything in the spare. */
	in_common[index] = 0;
	atomic_thread_fence(memory_order_release);
	*spare = *series;
	spare->count = count;
	memcpy(spare->samples + common, series->samples + common,
	       (count - common) * sizeof(*spare->samples));
	return spare;
}

/*
 * A sample that has kept both its index and its revision has lost none of those before it. They
 * are unchanged too, unless a new rate or step has been learnt.
 */
static void put_in_use(size_t index, struct series *series)
{
	const struct series *old = in_use[index];
	size_t common = old->learnt.lessons == series->learnt.lessons
				? (size_t)min_u64(old->count, series->count)
				: 0;

	while (common > 0 &&
	       old->samples[common - 1].revision != series->samples[common - 1].revision)
		common--;
	atomic_store((_Atomic(struct series *) *)&in_use[index], series);
	in_common[index] = common;
	atomic_fetch_add(&timecorr_live.changes, 1);
}

/* A sample that moves gets a new revision, so that revisions rise along the series. */
static bool push_revised(struct limits *limits, struct series *series, struct sample sample)
{
	sample.revision = ++timecorr_live.revision;
	return timecorr_series_push(limits, series, sample);
}

/* With the lock held. It returns whether the sample shows a break. */
static bool add_sample(size_t index, const struct sample *sample)
{
	struct limits limits = timecorr_limits_of(&timecorr_live, in_use[index]);
	struct series *series, *spare;
	size_t earlier;
	bool broke;

	if (in_use[index]->count == MOST_SAMPLES) {
		spare = take_spare(index, 0);
		timecorr_series_thin(&limits, spare, in_use[index], MOST_SAMPLES / 4 * 3);
		put_in_use(index, spare);
	}
	series = in_use[index];
	earlier = series->count;
	if (earlier > 0 && sample_precedes(sample, &series->samples[earlier - 1]))
		earlier = timecorr_series_search(series, sample);
	spare = take_spare(index, earlier);
	broke = push_revised(&limits, spare, *sample);
	/*
	 * A late sample may square with those before it, and show the next one to be a break. A
	 * sample from after a counter break is no news: the call that gave it has said so.
	 */
	for (size_t i = earlier; i < series->count; i++)
		if (push_revised(&limits, spare, series->samples[i]))
			broke |=
				series->samples[i].counter_generation == sample->counter_generation;
	put_in_use(index, spare);
	return broke;
}

/* With the lock held. If the hints change, every sample is judged again, and drained again. */
static void join_hints(size_t index, const struct timecorr_clock_spec *spec)
{
	const struct series *series = in_use[index];
	struct timecorr_clock_spec joined = series->spec;
	struct limits limits = timecorr_limits_of(&timecorr_live, series);
	struct series *spare;

	if (!timecorr_spec_join(&joined, spec))
		return;
	spare = take_spare(index, 0);
	spare->spec = joined;
	for (size_t i = 0; i < series->count; i++)
		push_revised(&limits, spare, series->samples[i]);
	put_in_use(index, spare);
}

/* With the lock held: returns the clock's place or an error, and takes `*pair` for a new clock. */
static int add_clock(const struct timecorr_clock_spec *spec, struct series **pair)
{
	int place = timecorr_place_named(&timecorr_live, spec->name);
	size_t count = timecorr_live.added_count;

	if (place >= 0) {
		join_hints((size_t)(place - COLUMNS), spec);
		return place;
	}
	if (count == MOST_LIVE_ADDED)
		return -ENOSPC;
	if (!*pair)
		return -ENOMEM;
	**pair = (struct series){ .spec = *spec };
	in_use[count] = pairs[count] = *pair;
	*pair = NULL;
	timecorr_live.added = in_use;
	atomic_store((atomic_size_t *)&timecorr_live.added_count, count + 1);
	return COLUMNS + (int)count;
}

int timecorr_clock_add(const struct timecorr_clock_spec *spec, enum timecorr_clock *clock)
{
	struct timecorr_clock_spec copy;
	struct series *pair;
	struct hold hold;
	int saved = save_errno();
	int result = spec && clock ? timecorr_spec_copy(&copy, spec) : -EINVAL;

	if (result < 0)
		return result;
	timecorr_unload_watch();
	pair = malloc(2 * series_size(MOST_SAMPLES));
	timecorr_live_open(&hold);
	result = add_clock(&copy, &pair);
	timecorr_unlock(&hold);
	free(pair);
	restore_errno(saved);
	if (result < 0)
		return result;
	*clock = clock_at(result);
	return 0;
}

int timecorr_clock_sample(enum timecorr_clock clock, uint64_t ticks_before, uint64_t value,
			  uint64_t ticks_after)
{
	size_t index = (unsigned)clock - TIMECORR_ADDED_FIRST;
	uint64_t width = ticks_after - ticks_before;
	struct sample sample = { .at = { ticks_before + width / 2, value },
				 .half_ticks = width - width / 2 };
	struct anchor anchor;
	struct hold hold;
	bool broke;

	if (index >= added_count(&timecorr_live) || ticks_after < ticks_before)
		return -EINVAL;
	timecorr_anchor_if_due();
	timecorr_live_open(&hold);
	/* Ticks of 0 ask for an anchor only after a break, which is needed to date the sample. */
	timecorr_live_reach(TICKS, 0, &anchor);
	timecorr_date_sample(&sample, ticks_before, ticks_after, &anchor);
	broke = add_sample(index, &sample);
	timecorr_unlock(&hold);
	return broke ? TIMECORR_ESTIMATED : 0;
}

static void free_at_unload(void)
{
	size_t count = added_count(&timecorr_live);
	struct hold hold;

	if (count == 0 || !timecorr_unloading())
		return;
	timecorr_lock(&hold, process_lock());
	timecorr_live.added_count = 0;
	timecorr_unlock(&hold);
	while (count > 0)
		free(pairs[--count]);
}
RUN_LAST(free_at_unload)
