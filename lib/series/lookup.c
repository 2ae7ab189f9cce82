/*
 * The line from an added clock's values to ticks, or back. Its bound is the sum of:
 *
 *   the half-width of the slower of two samples, or of the one from which it extrapolates;
 *   one step of the clock and one of the counter. The line runs through the middles of the steps,
 *     which the samples can miss by half of one, and the value that is converted by the other half;
 *   between samples the bend (timecorr_gap_error), and beyond them the drift (extrapolate_from);
 *   the rounding of the result.
 *
 * After a reset one value names several instants. So the lookup visits every run, newest first. It
 * keeps the first line that holds the value, with a bound that reaches the results of the others.
 */
#include "timeline/lookup.h"
#include "series/series.h"

/* Distances beyond an edge share a line up to the next power of two, from about a millisecond. */
#define FIRST_LINES_PER_SECOND 1000

struct series_lookup {
	const struct timecorr_timeline *timeline;
	struct timecorr_limits limits;
	const struct timecorr_series *series;
	int from, to;
	uint64_t value;
	struct timecorr_range alike; /* every value in this range would have met the same lines */
	bool found;
	struct timecorr_line line;
};

/* The first value whose result is at least this. There must be one. */
static uint64_t first_reaching(const struct timecorr_line *line, uint64_t result)
{
	uint64_t low = line->first;

	for (uint64_t high = line->last; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		if (line_at(line, middle).high < result)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void timecorr_line_keep(struct timecorr_line *line, uint64_t low, uint64_t high)
{
	if (line->start.high < low)
		line_clip(line, first_reaching(line, low), UINT64_MAX);
	if (line_at(line, line->last).high > high)
		line->last = first_reaching(line, high + 1) - 1;
}

static uint64_t hz_of(const struct series_lookup *lookup, int axis)
{
	return axis == ON_TICKS ? lookup->limits.tick_hz : lookup->limits.hz;
}

static uint64_t result_ns(const struct series_lookup *lookup, uint64_t distance)
{
	return add_capped(timecorr_muldiv(distance, NS_PER_S, hz_of(lookup, lookup->to)), 1);
}

/*
 * Adds the steps, half a count for rounding the result, and 1 ns for each of three divisions. A
 * result's ns are counts at the nominal rate, and the clock may count faster than that.
 */
static uint64_t bound_ns(const struct series_lookup *lookup, uint64_t error_ticks)
{
	const struct timecorr_limits *limits = &lookup->limits;
	uint64_t ns = add_capped(timecorr_muldiv(error_ticks, NS_PER_S, limits->tick_hz),
				 limits->steps_ns);

	if (lookup->to == ON_VALUES)
		ns = timecorr_muldiv(ns, limits->fastest, UNIT_RATE);
	return add_capped(ns, result_ns(lookup, 1) / 2 + 3);
}

/*
 * Every rate of the run lies from `seen.at_least` - band to `seen.at_most` + band. The line takes
 * the middle of that range. The drift is how much longer the slowest rate takes to count as far.
 */
static void extrapolate_from(const struct series_lookup *lookup, struct timecorr_line *line,
			     const struct timecorr_sample *edge, struct timecorr_rates_seen seen)
{
	const struct timecorr_limits *limits = &lookup->limits;
	uint64_t x = edge->at[lookup->from], distance = distance_u64(lookup->value, x);
	uint64_t least = hz_of(lookup, lookup->from) / FIRST_LINES_PER_SECOND | 1;
	uint64_t furthest = UINT64_MAX >> __builtin_clzll(distance | least);
	uint64_t nearest = furthest / 2 < least ? 0 : furthest / 2 + 1;
	uint64_t rate = (seen.at_least + seen.at_most) / 2, slowest = seen.at_least - limits->band;
	uint64_t slope[AXES], drift, error_ns;

	if (line->first >= x)
		line_clip(line, x + nearest, add_capped(x, furthest));
	else
		line_clip(line, subtract_capped(x, furthest), x - nearest);
	/* The slope is the whole counts in about 2^40 ticks, over the ticks that they take. */
	slope[ON_VALUES] = max_u64(timecorr_muldiv(UNIT_RATE, limits->hz, limits->tick_hz), 1);
	slope[ON_TICKS] = timecorr_muldiv(
		timecorr_muldiv(slope[ON_VALUES], limits->tick_hz, limits->hz), UNIT_RATE, rate);
	furthest = max_u64(distance_u64(line->first, x), distance_u64(line->last, x));
	/* The slope is rounded by under 4 parts in UNIT_RATE. */
	drift = timecorr_muldiv(timecorr_muldiv(furthest, slope[ON_TICKS], slope[lookup->from]),
				rate - slowest + 4, slowest);
	error_ns = bound_ns(lookup, add_capped(edge->half_ticks, add_capped(drift, 1)));
	line->error_ns = error_ns;
	timecorr_line_draw(line, x, edge->at[lookup->to], slope[lookup->from], slope[lookup->to],
			   lookup->value);
	/*
	 * After a reset the line may fall below 0 within the break's gap, and saturate. The truth
	 * cannot, so the bound holds, and an endless one would spoil the earlier run's answer.
	 */
	if (edge->run_start > 0 && line->start.high == 0)
		line->error_ns = error_ns;
}

/* Makes all results from `low` to `high` the same one. */
static void hold_at(struct timecorr_line *line, uint64_t low, uint64_t high, uint64_t result)
{
	timecorr_line_keep(line, low, high);
	line->start = (struct timecorr_wide){ result, 0 };
	line->scale = (struct timecorr_scale){ 0, 0 };
}

/*
 * The gap that ends at sample `i` takes its line from the pair around it with the least error, so a
 * slow sample widens nothing. Results are held between the gap's own samples, which keeps their
 * order. A held result has those samples' half-width, which is no more than the pair's error, or
 * extend_run() would have dropped them.
 */
static void interpolate_gap(const struct series_lookup *lookup, struct timecorr_line *line,
			    size_t i, size_t last)
{
	const struct timecorr_sample *samples = lookup->series->samples;
	const struct timecorr_sample *a = &samples[i - 1], *b = &samples[i], *start = a, *end = b;
	uint64_t error = timecorr_gap_error(&lookup->limits, a, b), result;
	uint64_t own = max_u64(a->half_ticks, b->half_ticks);
	int from = lookup->from, to = lookup->to;
	uint64_t low = a->at[to], high = b->at[to];

	/* The slower end moves outwards, until the bend alone is above the least error so far. */
	for (int passed = 0; passed < MOST_NEIGHBOURS; passed++) {
		bool back = a->half_ticks > b->half_ticks;
		uint64_t wider;

		if (back ? a == &samples[a->run_start] : b == &samples[last])
			break;
		a -= back;
		b += !back;
		wider = timecorr_gap_error(&lookup->limits, a, b);
		if (wider < error) {
			error = wider;
			start = a;
			end = b;
		} else if (wider - max_u64(a->half_ticks, b->half_ticks) >= error) {
			break;
		}
	}
	line->error_ns = bound_ns(lookup, max_u64(error, own));
	timecorr_line_draw(line, start->at[from], start->at[to], end->at[from] - start->at[from],
			   end->at[to] - start->at[to], lookup->value);
	result = line_at(line, lookup->value).high;
	if (result < low)
		hold_at(line, 0, low - 1, low);
	else if (result > high)
		hold_at(line, high + 1, UINT64_MAX, high);
	else
		timecorr_line_keep(line, low, high);
}

/*
 * A missing block may have held any number of breaks. A distrusted counter may have done all of its
 * counting at either end of the gap, so the bound then reaches across that.
 */
static void doubt_gap(const struct series_lookup *lookup, struct timecorr_line *line,
		      const struct timecorr_sample *a, const struct timecorr_sample *b)
{
	const struct timecorr_timeline *timeline = lookup->timeline;
	size_t i = timecorr_timeline_search(timeline, 1, timeline->count - 1, RAW,
					    add_capped(a->raw_ns, 1));
	bool distrusted = false;

	for (; i < timeline->count && anchor_at(timeline, i - 1)->value[RAW] < b->raw_ns; i++) {
		if (is_uncovered(anchor_at(timeline, i)))
			line->estimated = true;
		else if (anchor_at(timeline, i)->flags & ANCHOR_DISTRUSTED)
			line->estimated = distrusted = true;
	}
	if (distrusted)
		line->error_ns = add_capped(
			line->error_ns, result_ns(lookup, b->at[lookup->to] - a->at[lookup->to]));
}

/* The line of the run that ends with sample `last`, however far the value is from it. */
static struct timecorr_line run_line_at(const struct series_lookup *lookup, size_t last)
{
	const struct timecorr_series *series = lookup->series;
	const struct timecorr_sample *samples = series->samples;
	size_t first = samples[last].run_start, i = first;
	size_t early = timecorr_run_edge(&lookup->limits, series, last, EARLIER);
	size_t late =
		(size_t)max_u64(timecorr_run_edge(&lookup->limits, series, last, LATER), early);
	int from = lookup->from;
	struct timecorr_line line = { .last = UINT64_MAX };

	for (size_t end = last + 1; i < end;) {
		size_t middle = i + (end - i) / 2;

		if (samples[middle].at[from] < lookup->value)
			i = middle + 1;
		else
			end = middle;
	}
	/* A sample belongs to the gap that ends at it, so the run's first has its own line. */
	if (i > first)
		line.first = samples[i - 1].at[from] + 1;
	if (i <= last)
		line.last = samples[i].at[from];
	line.estimated = i > last || lookup->value < samples[first].at[from];
	if (i == first && line.estimated)
		line.last--;
	else if (i == first)
		line.first = line.last;
	/* Between an edge and the end of its run the line is extrapolated, but is no estimate. */
	if (i <= early || i > late)
		extrapolate_from(lookup, &line, &samples[i > late ? late : early],
				 samples[last].seen);
	else
		interpolate_gap(lookup, &line, i, last);
	if (i > first && i <= last)
		doubt_gap(lookup, &line, &samples[i - 1], &samples[i]);
	/* A distrusted counter may have stood still since the last sample. */
	if (i > last && last_anchor(lookup->timeline)->flags & ANCHOR_DISTRUSTED)
		line.error_ns = add_capped(line.error_ns,
					   timecorr_muldiv(line.last - samples[last].at[from],
							   NS_PER_S, hz_of(lookup, from)));
	return line;
}

static bool holds_value(struct series_lookup *lookup, uint64_t first, uint64_t last)
{
	return timecorr_narrow(&lookup->alike, lookup->value, first, last);
}

static void offer_line(struct series_lookup *lookup, struct timecorr_line line)
{
	struct timecorr_line *latest = &lookup->line;
	uint64_t apart_ns;

	holds_value(lookup, line.first, line.last);
	if (!lookup->found) {
		*latest = line;
		lookup->found = true;
		return;
	}
	apart_ns = result_ns(lookup, timecorr_lines_apart(latest, &line, lookup->alike));
	latest->error_ns = max_u64(latest->error_ns, add_capped(apart_ns, line.error_ns));
	latest->estimated = true;
}

/* For values of which it is known only that their results lie between two others. */
static void offer_range(struct series_lookup *lookup, uint64_t other, uint64_t latest,
			uint64_t error_ticks)
{
	uint64_t error_ns = add_capped(result_ns(lookup, distance_u64(other, latest)),
				       bound_ns(lookup, error_ticks));

	offer_line(lookup, (struct timecorr_line){ .last = UINT64_MAX,
						   .start.high = latest,
						   .error_ns = error_ns,
						   .estimated = true });
}

/*
 * A break may have come at any time in its gap, so the runs on both sides reach across that. It
 * returns the sample after the latest break that jumped over the value, or 0.
 */
static size_t offer_runs(struct series_lookup *lookup, uint64_t end_ticks)
{
	const struct timecorr_sample *samples = lookup->series->samples;
	size_t end = lookup->series->count, skipped = 0;
	int from = lookup->from;
	uint64_t near = timecorr_muldiv(hz_of(lookup, from), NEAR_END_S, 1);
	uint64_t unsampled = subtract_capped(end_ticks, samples[end - 1].at[ON_TICKS]);
	uint64_t after = add_capped(
		near, timecorr_muldiv(unsampled, hz_of(lookup, from), lookup->limits.tick_hz));

	for (; end > 0; end = samples[end - 1].run_start) {
		size_t first = samples[end - 1].run_start;
		const struct timecorr_sample *start = &samples[first];
		uint64_t before =
			first > 0 ? timecorr_gap_reach(&lookup->limits, start - 1, start, from)
				  : near;

		if (holds_value(lookup, subtract_capped(start->at[from], before),
				add_capped(samples[end - 1].at[from], after)))
			offer_line(lookup, run_line_at(lookup, end - 1));
		if (!skipped && first > 0 && start[-1].at[from] < lookup->value &&
		    lookup->value < start->at[from])
			skipped = first;
		after = before;
	}
	return skipped;
}

struct timecorr_line timecorr_series_line(const struct timecorr_timeline *timeline,
					  const struct timecorr_series *series, int from,
					  uint64_t value)
{
	struct series_lookup lookup = { .timeline = timeline,
					.limits = timecorr_limits_of(timeline, &series->spec),
					.series = series,
					.from = from,
					.to = from == ON_TICKS ? ON_VALUES : ON_TICKS,
					.value = value,
					.alike.last = UINT64_MAX };
	const struct timecorr_sample *samples = series->samples;
	const struct timecorr_dropped *dropped = &series->dropped;
	size_t skipped = offer_runs(&lookup, last_anchor(timeline)->value[TICKS]);
	size_t last = series->count - 1;

	if (dropped->raw_ns != 0 && holds_value(&lookup, dropped->low[from], dropped->high[from]))
		offer_range(&lookup, dropped->low[lookup.to], dropped->high[lookup.to], 0);
	/* A value that a step or a suspend skipped belongs to the time of that break. */
	if (!lookup.found && skipped)
		offer_range(&lookup, samples[skipped - 1].at[lookup.to],
			    samples[skipped].at[lookup.to],
			    timecorr_gap_reach(&lookup.limits, &samples[skipped - 1],
					       &samples[skipped], ON_TICKS));
	/* Any other lies far beyond the last run, or else before the first. */
	if (!lookup.found) {
		if (value < samples[last].at[from])
			while (samples[last].run_start > 0)
				last = samples[last].run_start - 1;
		offer_line(&lookup, run_line_at(&lookup, last));
	}
	line_clip(&lookup.line, lookup.alike.first, lookup.alike.last);
	return lookup.line;
}
