/*
 * The line from the values of one run of an added clock to ticks, or back. Its bound is the sum of:
 *
 *   the half-width of the slower of two samples, or of the one from which it extrapolates;
 *   one step of the clock and one of the counter. The line runs through the middles of the steps,
 *     which the samples can miss by half of one, and the value that is converted by the other half;
 *   between samples the bend (timecorr_gap_error), and beyond them the drift (extrapolate_from);
 *   the rounding of the result.
 */
#include "timeline/lookup/lookup.h"

/* Distances beyond an edge share a line up to the next power of two, from about a millisecond. */
#define FIRST_LINES_PER_SECOND 1000

/* The first value whose result is at least this. There must be one. */
static uint64_t first_reaching(const struct line *line, uint64_t result)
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

void timecorr_line_keep(struct line *line, uint64_t low, uint64_t high)
{
	if (line->start.high < low)
		line_clip(line, first_reaching(line, low), UINT64_MAX);
	if (line_at(line, line->last).high > high)
		line->last = first_reaching(line, high + 1) - 1;
}

/*
 * Adds the steps, half a count for rounding the result, and 1 ns for each of three divisions. A
 * result's ns are counts at the nominal rate, and the clock may count faster than that.
 */
uint64_t timecorr_series_bound_ns(const struct series_lookup *lookup, uint64_t error_ticks)
{
	const struct limits *limits = &lookup->limits;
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
static void extrapolate_from(const struct series_lookup *lookup, struct line *line,
			     const struct sample *edge, struct rates_seen seen)
{
	const struct limits *limits = &lookup->limits;
	uint64_t x = edge->at[lookup->from], distance = distance_u64(lookup->value, x);
	uint64_t least = hz_of(lookup, lookup->from) / FIRST_LINES_PER_SECOND | 1;
	uint64_t furthest = UINT64_MAX >> leading_zeros(distance | least);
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
	error_ns = timecorr_series_bound_ns(lookup, SUM(edge->half_ticks, drift, 1));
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
static void hold_at(struct line *line, uint64_t low, uint64_t high, uint64_t result)
{
	timecorr_line_keep(line, low, high);
	line->start = (struct wide){ result, 0 };
	line->scale = (struct scale){ 0, 0 };
}

/*
 * The gap that ends at sample `i` takes its line from the pair around it with the least error, so a
 * slow sample widens nothing. Results are held between the gap's own samples, which keeps their
 * order. A held result has those samples' half-width, which is no more than the pair's error, or
 * extend_run() would have dropped them.
 */
static void interpolate_gap(const struct series_lookup *lookup, struct line *line, size_t i,
			    size_t last)
{
	const struct sample *samples = lookup->series->samples;
	const struct sample *a = &samples[i - 1], *b = &samples[i], *start = a, *end = b;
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
	line->error_ns = timecorr_series_bound_ns(lookup, max_u64(error, own));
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

static bool known_distrusted(const struct anchor *end)
{
	return end->flags & ANCHOR_DISTRUSTED && !is_uncovered(end);
}

/*
 * A missing block may have held any number of breaks. A distrusted counter may have done all of its
 * counting at either end of the gap, so the bound then reaches across that.
 */
static void doubt_gap(const struct series_lookup *lookup, struct line *line, const struct sample *a,
		      const struct sample *b)
{
	const struct timecorr_timeline *timeline = lookup->limits.timeline;
	size_t end = timeline->count - 1, first = interval_at(timeline, a->raw_ns) - 1;
	size_t last = timecorr_timeline_search(timeline, first, end - 1, RAW, b->raw_ns);

	line->estimated |= a->holes != b->holes ||
			   entry_at(timeline, first)->holes != entry_at(timeline, last)->holes;
	if (known_distrusted(anchor_at(timeline, first + (first < end))) ||
	    known_distrusted(anchor_at(timeline, last))) {
		line->estimated = true;
		line->error_ns = add_capped(
			line->error_ns, result_ns(lookup, b->at[lookup->to] - a->at[lookup->to]));
	}
}

/*
 * An extrapolation from the outermost sample has no bound across a suspend, in which the clock may
 * have counted, stood still or restarted. If the kernel has dropped the counter, that may have
 * stood still since the last sample, so the bound grows by the whole distance.
 */
static void doubt_beyond(const struct series_lookup *lookup, struct line *line,
			 const struct sample *end, enum side side)
{
	const struct timecorr_timeline *timeline = lookup->limits.timeline;
	uint64_t ns = timecorr_muldiv(
		distance_u64(side == LATER ? line->last : line->first, end->at[lookup->from]),
		NS_PER_S, hz_of(lookup, lookup->from));

	if (side == LATER
		    ? timecorr_sleep_between(timeline, end->raw_ns, add_capped(end->raw_ns, ns))
		    : timecorr_sleep_between(timeline, subtract_capped(end->raw_ns, ns),
					     end->raw_ns))
		line->error_ns = UINT64_MAX;
	if (side == LATER && last_anchor(timeline)->flags & ANCHOR_DISTRUSTED)
		line->error_ns = add_capped(line->error_ns, ns);
}

/*
 * The nominal rate turns a step into time, and a half-width into counts. A short run squares with a
 * rate that is off by twice the share that its errors have in its length, so that share is added.
 */
static void doubt_hint(const struct series_lookup *lookup, struct line *line,
		       const struct sample *first, const struct sample *last)
{
	uint64_t length = last->at[ON_TICKS] - first->at[ON_TICKS];
	uint64_t errors = pair_errors(&lookup->limits, first, last);
	uint64_t scaled_ns = lookup->to == ON_TICKS ? lookup->limits.steps_ns : line->error_ns;

	line->error_ns = add_capped(
		line->error_ns,
		timecorr_muldiv(scaled_ns, min_u64(add_capped(errors, errors), length), length));
}

struct line timecorr_run_line(const struct series_lookup *lookup, size_t last)
{
	const struct series *series = lookup->series;
	const struct sample *samples = series->samples;
	size_t first = samples[last].run_start, i = first;
	size_t early = first, late = last;
	struct rates_seen seen = samples[last].seen, stated = lookup->limits.stated;
	bool measured = seen.at_least > stated.at_least && seen.at_most < stated.at_most;
	int from = lookup->from;
	struct line line = { .last = UINT64_MAX };

	/*
	 * A slow sample at an end is passed over by extrapolating from the edge. Such results have
	 * status 0, so that takes a rate that the run has measured, and not only the spec's.
	 */
	if (measured) {
		early = timecorr_run_edge(&lookup->limits, series, last, EARLIER);
		late = (size_t)max_u64(timecorr_run_edge(&lookup->limits, series, last, LATER),
				       early);
	}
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
		extrapolate_from(lookup, &line, &samples[i > late ? late : early], seen);
	else
		interpolate_gap(lookup, &line, i, last);
	if (!measured && !line.estimated && first < last)
		doubt_hint(lookup, &line, &samples[first], &samples[last]);
	if (i > first && i <= last)
		doubt_gap(lookup, &line, &samples[i - 1], &samples[i]);
	if (i == series->count || (i == 0 && line.estimated))
		doubt_beyond(lookup, &line, &samples[i - (i > 0)], i > 0 ? LATER : EARLIER);
	/* A sample that is dated within the interval of a break may be of either side. */
	if (first < last || !timecorr_sleep_between(lookup->limits.timeline, samples[last].raw_ns,
						    samples[last].raw_ns))
		line.generation = samples[last].counter_generation + 1u;
	line.ordinal = (uint32_t)i;
	return line;
}
