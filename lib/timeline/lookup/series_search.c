/*
 * After a reset one value names several instants, and after a pause it may. So the lookup visits
 * every run that can hold the value, newest first. It keeps the first line of those that match
 * best, with a bound that reaches the results of the others.
 */
#include "timeline/lookup/lookup.h"

/*
 * After this many runs the rest are taken as one range of ticks, so that the cost does not grow
 * with the resets. The second limit holds once the best match has been found.
 */
#define MOST_RUNS 32
#define MOST_RUNS_AFTER_BEST 8
/* On the live timeline, a narrow counter's value may lie this part of a wrap in the future. */
#define WRAP_AHEAD 16

static bool holds_value(struct series_lookup *lookup, uint64_t first, uint64_t last)
{
	return timecorr_narrow(&lookup->alike, lookup->value, first, last);
}

static void offer_line(struct series_lookup *lookup, enum match match, struct line line)
{
	struct line *best = &lookup->line, other = match > lookup->match ? *best : line;

	holds_value(lookup, line.first, line.last);
	if (match > lookup->match)
		*best = line;
	if (lookup->match != NOT_FOUND) {
		uint64_t apart_ns =
			result_ns(lookup, timecorr_lines_apart(best, &other, lookup->alike));

		best->error_ns = max_u64(best->error_ns, add_capped(apart_ns, other.error_ns));
		best->estimated = true;
		best->generation = best->generation == other.generation ? best->generation : 0;
	}
	lookup->match = match > lookup->match ? match : lookup->match;
}

/* For values of which it is known only that their results lie between those of two samples. */
static void offer_between(struct series_lookup *lookup, enum match match, const struct sample *a,
			  const struct sample *b)
{
	int from = lookup->from, to = lookup->to;
	bool one_counter = a->counter_generation == b->counter_generation;
	struct line line = { .last = UINT64_MAX, .start.high = b->at[to], .estimated = true };

	line.error_ns =
		add_capped(result_ns(lookup, distance_u64(a->at[to], b->at[to])),
			   timecorr_series_bound_ns(lookup, pair_errors(&lookup->limits, a, b)));
	if (match == BETWEEN && a->at[to] <= b->at[to]) {
		line.first = a->at[from];
		line.last = b->at[from];
		timecorr_line_draw(&line, a->at[from], a->at[to], b->at[from] - a->at[from],
				   b->at[to] - a->at[to], lookup->value);
	}
	line.error_ns = one_counter ? line.error_ns : UINT64_MAX;
	/* A sample that is dated within the interval of a break may be of either side. */
	if (b->raw_ns != 0 && !timecorr_sleep_parts(lookup->limits.timeline, a, b))
		line.generation = b->counter_generation + 1u;
	offer_line(lookup, match, line);
}

/* The last sample of the run that has sample `i`. */
static size_t run_end(const struct series *series, size_t i)
{
	for (size_t end = series->count; end - i > 1;) {
		size_t middle = i + (end - i) / 2;

		if (series->samples[middle].run_start == series->samples[i].run_start)
			i = middle;
		else
			end = middle;
	}
	return i;
}

/* How the value matches the time on one side of a run, whose outermost sample is `end`. */
static enum match match_beyond(struct series_lookup *lookup, size_t end, enum side side)
{
	const struct limits *limits = &lookup->limits;
	const struct sample *own = &lookup->series->samples[end];
	bool outermost = end == (side == LATER ? lookup->series->count - 1 : 0);
	const struct sample *other = outermost       ? &lookup->ends[side]
				     : side == LATER ? own + 1
						     : own - 1;
	const struct sample *a = side == LATER ? own : other, *b = side == LATER ? other : own;
	int from = lookup->from;
	uint64_t at = own->at[from], reach = timecorr_gap_reach(limits, a, b, from), more = 0;

	/* The clock may have counted while the machine slept, and a value may be a little early. */
	if (outermost)
		more = timecorr_muldiv(
			add_capped(timecorr_sleep_between(limits->timeline, a->raw_ns, b->raw_ns),
				   NEAR_END_S * NS_PER_S),
			hz_of(lookup, from), NS_PER_S);
	if (side == LATER ? !holds_value(lookup, at, SUM(at, reach, more))
			  : !holds_value(lookup, subtract_capped(at, add_capped(reach, more)), at))
		return NOT_FOUND;
	if (outermost)
		return side == LATER && holds_value(lookup, at, add_capped(at, reach)) ? SHOWN
										       : OUTSIDE;
	return holds_value(lookup, a->at[from], b->at[from]) ? BETWEEN : IN_BREAK;
}

/* Offers the run that ends with sample `last`, and notes whether the break before it skipped. */
static void offer_run(struct series_lookup *lookup, size_t last)
{
	const struct sample *samples = lookup->series->samples;
	size_t first = samples[last].run_start;
	int from = lookup->from;
	enum match match = SHOWN;

	if (first > 0 &&
	    holds_value(lookup, samples[first - 1].at[from], samples[first].at[from])) {
		lookup->skipped = (size_t)max_u64(lookup->skipped, first);
		if (!timecorr_series_has_rate(lookup->series))
			offer_between(lookup, BETWEEN, &samples[first - 1], &samples[first]);
	}
	if (!holds_value(lookup, samples[first].at[from], samples[last].at[from]))
		match = series_hz(lookup->series) == 0 ? NOT_FOUND
			: lookup->value < samples[first].at[from]
				? match_beyond(lookup, first, EARLIER)
				: match_beyond(lookup, last, LATER);
	if (match != NOT_FOUND)
		offer_line(lookup, match, timecorr_run_line(lookup, last));
}

/*
 * Takes the runs up to sample `last` as one range. A clock that mostly stands still has many runs
 * near each value, so bisection first looks for two samples that enclose it.
 */
static void offer_rest(struct series_lookup *lookup, size_t last)
{
	const struct sample *samples = lookup->series->samples;
	size_t low = 0;

	for (size_t end = last + 1; lookup->match != SHOWN && end - low > 1;) {
		size_t middle = low + (end - low) / 2;

		if (holds_value(lookup, samples[middle].at[ON_VALUES], UINT64_MAX))
			low = middle;
		else
			end = middle;
	}
	offer_run(lookup, run_end(lookup->series, low));
	offer_between(lookup, OUTSIDE, samples, &samples[last + 1]);
}

/* The newest run and the oldest reach beyond the index, so they are always offered. */
static void offer_by_value(struct series_lookup *lookup)
{
	const struct series *series = lookup->series;
	const struct sample *samples = series->samples;
	size_t next = samples[series->count - 1].run_start; /* the runs from here on are done */
	size_t left = MOST_RUNS;

	offer_run(lookup, series->count - 1);
	/* The gap that ends at sample `next` belongs to the run before it too. */
	for (size_t end = next + 1; next > 0 && end > 0;) {
		size_t last;

		if (!holds_value(lookup, samples[end - 1].shown.first,
				 samples[end - 1].shown.last)) {
			end &= end - 1;
			continue;
		}
		last = run_end(series, (size_t)min_u64(end, next) - 1);
		left = (size_t)min_u64(left,
				       lookup->match == SHOWN ? MOST_RUNS_AFTER_BEST : MOST_RUNS);
		if (left-- == 0) {
			offer_rest(lookup, last);
			break;
		}
		offer_run(lookup, last);
		next = samples[last].run_start;
		end = next + 1;
	}
	if (next > 0)
		offer_run(lookup, run_end(series, 0));
}

/*
 * Ticks rise within a counter generation, so only the run at the value and its two neighbours can
 * hold it. This returns how many samples are of earlier generations.
 */
static size_t offer_in_generation(struct series_lookup *lookup, uint32_t generation)
{
	const struct series *series = lookup->series;
	const struct sample *samples = series->samples;
	struct sample key = { .counter_generation = generation & INT32_MAX };
	size_t first = timecorr_series_search(series, &key), end;

	key.at[ON_TICKS] = lookup->value;
	end = timecorr_series_search(series, &key);
	if (end > first)
		holds_value(lookup, samples[end - 1].at[ON_TICKS] + 1, UINT64_MAX);
	for (int runs = 0; runs < 2 && end < series->count &&
			   samples[end].counter_generation == key.counter_generation;
	     runs++) {
		holds_value(lookup, 0, samples[end].at[ON_TICKS]);
		end = run_end(series, end) + 1;
	}
	for (int runs = 0; runs < 4 && end > first; runs++, end = samples[end - 1].run_start)
		offer_run(lookup, end - 1);
	return first;
}

/* It returns false if the ticks may be of a counter generation that has no sample. */
static bool offer_by_ticks(struct series_lookup *lookup, uint32_t generation)
{
	const struct timecorr_timeline *timeline = lookup->limits.timeline;
	const struct series *series = lookup->series;
	uint32_t oldest = entry_at(timeline, 0)->counter_generation;
	uint32_t unsampled =
		entry_at(timeline, timeline->count - 1)->counter_generation - oldest + 1;
	size_t end = series->count;

	if (generation == 0 && unsampled > 1) {
		struct line anchored = timecorr_line_find_whole(
			&(struct route){ .timeline = timeline, .from = TICKS, .to = RAW }, 0,
			lookup->value, &(struct taper){ 0 });

		holds_value(lookup, anchored.first, anchored.last);
		generation = anchored.generation;
	}
	if (generation != 0) {
		end = offer_in_generation(lookup, generation - 1);
		return end < series->count &&
		       series->samples[end].counter_generation == generation - 1;
	}
	while (end > 0) {
		generation = series->samples[end - 1].counter_generation;
		unsampled -= generation >= oldest;
		end = offer_in_generation(lookup, generation);
	}
	return unsampled == 0;
}

/* No run comes near the value: the clock jumped over it, or it lies far outside all samples. */
static void offer_nearest(struct series_lookup *lookup)
{
	const struct series *series = lookup->series;
	const struct sample *samples = series->samples;
	size_t last = series->count - 1;
	bool one_counter = samples[0].counter_generation == samples[last].counter_generation;

	if (lookup->skipped) {
		offer_between(lookup, BETWEEN, &samples[lookup->skipped - 1],
			      &samples[lookup->skipped]);
		return;
	}
	if (!holds_value(lookup, samples[last].at[lookup->from], UINT64_MAX))
		last = run_end(series, 0);
	offer_line(lookup, OUTSIDE, timecorr_run_line(lookup, last));
	if (lookup->from == ON_TICKS && !one_counter)
		lookup->line.error_ns = UINT64_MAX;
}

/* A suspend often restarts a device, and no sample may have shown that yet. */
static void offer_restart(struct series_lookup *lookup)
{
	const struct sample *last = &lookup->series->samples[lookup->series->count - 1];
	const struct sample *end = &lookup->ends[LATER];

	if (timecorr_sleep_parts(lookup->limits.timeline, last, end) &&
	    holds_value(lookup, 0, timecorr_gap_reach(&lookup->limits, last, end, ON_VALUES)))
		offer_between(lookup, OUTSIDE, last, end);
}

/* The values of a narrow counter from the timeline's start to its end, as they are extended. */
static struct range extended_span(const struct series_lookup *lookup)
{
	const struct limits *limits = &lookup->limits;
	const struct sample *first = lookup->series->samples;
	const struct sample *last = first + lookup->series->count - 1;

	return (struct range){ subtract_capped(first->at[ON_VALUES],
					       timecorr_gap_reach(limits, &lookup->ends[EARLIER],
								  first, ON_VALUES)),
			       add_capped(last->at[ON_VALUES],
					  timecorr_gap_reach(limits, last, &lookup->ends[LATER],
							     ON_VALUES)) };
}

/*
 * Extends a narrow counter's value to the latest wrap in which the clock can have shown it, or to
 * the one nearest to the timeline's end while the timeline spans less than half a wrap.
 */
static void unwrap_value(struct series_lookup *lookup, uint64_t wrap)
{
	struct range span = extended_span(lookup);
	uint64_t ahead = lookup->limits.timeline->loaded ? 0 : wrap / WRAP_AHEAD;
	uint64_t lowest =
		min_u64(max_u64(span.first, span.last + ahead + 1 - wrap), span.last - wrap / 2);

	lookup->value = unwrap(wrap, lookup->value, lowest);
	holds_value(lookup, lowest, lowest + (wrap - 1));
	holds_value(lookup, lookup->value & ~(wrap - 1), lookup->value | (wrap - 1));
}

/*
 * The same value in another wrap is another candidate. The live timeline is given fresh values, so
 * there it only flags the result: a bound that reached it would never be under a wrap.
 */
static void offer_other_wraps(struct series_lookup *lookup, uint64_t wrap)
{
	const struct series *series = lookup->series;
	const struct sample *first = series->samples, *last = first + series->count - 1;
	const struct sample *ends = lookup->ends;
	struct range shown =
		join_ranges(extended_span(lookup),
			    timecorr_series_shown(&lookup->limits, series, 0, series->count - 1));

	if (series->dropped.raw_ns == 0 &&
	    holds_value(lookup, subtract_capped(shown.last, wrap - 1),
			add_capped(shown.first, wrap - 1)))
		return;
	lookup->line.estimated = true;
	if (lookup->limits.timeline->loaded)
		offer_between(lookup, OUTSIDE,
			      sample_precedes(first, &ends[EARLIER]) ? first : &ends[EARLIER],
			      sample_precedes(last, &ends[LATER]) ? &ends[LATER] : last);
}

/* A run that had to be dropped is known only by its range on each axis. */
static void offer_dropped(struct series_lookup *lookup)
{
	const struct dropped *dropped = &lookup->series->dropped;

	if (dropped->raw_ns != 0 &&
	    holds_value(lookup, dropped->low[lookup->from], dropped->high[lookup->from]))
		offer_between(lookup, OUTSIDE,
			      &(struct sample){ .at = { dropped->low[0], dropped->low[1] } },
			      &(struct sample){ .at = { dropped->high[0], dropped->high[1] } });
}

/*
 * Until the samples bear a rate out, every result is an estimate, and has a bound only between two
 * samples. Even there it has none if it would take a rate: to turn a result's counts into ns, to
 * count the wraps, or to tell how far the clock ran before a reset.
 */
static void doubt_rate(struct series_lookup *lookup)
{
	const struct series *series = lookup->series;
	const struct sample *first = series->samples, *last = first + series->count - 1;
	bool unknown = series_hz(series) == 0, wraps = series_wrap(series) != 0;
	uint64_t most_step = series->learnt.most_step;

	lookup->line.estimated = true;
	/* Samples that seldom square have taught no step, but their values still set it a limit. */
	if (most_step == 0 && guesses_step(series))
		most_step = series->learnt.divisor;
	lookup->line.error_ns = add_capped(lookup->line.error_ns,
					   timecorr_muldiv(most_step, NS_PER_S, lookup->limits.hz));
	if (!holds_value(lookup, add_capped(first->at[lookup->from], 1),
			 subtract_capped(last->at[lookup->from], 1)) ||
	    (lookup->to == ON_VALUES ? unknown || wraps
				     : unknown && (wraps || series->learnt.went_back)))
		lookup->line.error_ns = UINT64_MAX;
}

/* For how many ticks a live line from the clock's values is sure to stay right, or 0 for good. */
static uint32_t line_lifetime(struct series_lookup *lookup, uint64_t wrap)
{
	const struct series *series = lookup->series;
	uint64_t ticks =
		timecorr_muldiv(wrap / WRAP_AHEAD / 2, lookup->limits.tick_hz, lookup->limits.hz);

	if (wrap)
		return (uint32_t)min_u64(ticks, UINT32_MAX) | 1;
	/* After a reset, the clock is on its way to the earlier values above its last sample. */
	return holds_value(lookup, 0, series->samples[series->count - 1].at[ON_VALUES])
		       ? 0
		       : UINT32_MAX;
}

static struct sample anchor_as_sample(const struct timecorr_timeline *timeline, size_t i,
				      uint64_t now_ticks)
{
	const struct anchor *anchor = anchor_at(timeline, i);
	uint64_t since = subtract_capped(now_ticks, anchor->value[TICKS]);

	return (struct sample){
		.at[ON_TICKS] = anchor->value[TICKS] + since,
		.raw_ns = add_capped(anchor->value[RAW], column_ns(timeline, TICKS, since)),
		.counter_generation = entry_at(timeline, i)->counter_generation & INT32_MAX,
	};
}

struct line timecorr_series_line(const struct timecorr_timeline *timeline,
				 const struct series *series, int from, uint32_t generation,
				 uint64_t value)
{
	struct series_lookup lookup = {
		.limits = timecorr_limits_of(timeline, series),
		.series = series,
		.from = from,
		.to = from == ON_TICKS ? ON_VALUES : ON_TICKS,
		.value = value,
		.ends = { anchor_as_sample(timeline, 0, 0),
			  anchor_as_sample(timeline, timeline->count - 1, timeline->now_ticks) },
		.alike.last = UINT64_MAX,
	};
	uint64_t wrap = from == ON_VALUES ? series_wrap(series) : 0;
	struct line *line = &lookup.line;
	bool bounded = true;

	if (wrap)
		unwrap_value(&lookup, wrap);
	if (from == ON_VALUES)
		offer_by_value(&lookup);
	else
		bounded = offer_by_ticks(&lookup, generation);
	offer_dropped(&lookup);
	if (lookup.match == NOT_FOUND)
		offer_nearest(&lookup);
	if (from == ON_VALUES && !wrap)
		offer_restart(&lookup);
	if (wrap)
		offer_other_wraps(&lookup, wrap);
	if (!timecorr_series_has_rate(series))
		doubt_rate(&lookup);
	line->error_ns = bounded ? line->error_ns : UINT64_MAX;
	line->estimated |=
		line->error_ns == UINT64_MAX || series->count == 1 || guesses_step(series);
	line->lifetime = from == ON_VALUES ? line_lifetime(&lookup, wrap) : 0;
	line_clip(line, lookup.alike.first, lookup.alike.last);
	line->first += value - lookup.value;
	line->last += value - lookup.value;
	return *line;
}
