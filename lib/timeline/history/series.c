/* Adding a sample: whether it squares with its run, and which samples it makes useless. */
#include "timeline/history/series.h"

/* A new sample looks no further back than this for slow ones, which bounds its cost. */
#define MOST_SLOW_SAMPLES 4096

uint64_t timecorr_sleep_between(const struct timecorr_timeline *timeline, uint64_t first_raw_ns,
				uint64_t last_raw_ns)
{
	size_t last = timeline->count - 1;
	const struct entry *a, *b;

	if (timeline->break_count == 0 || last_raw_ns < first_raw_ns)
		return 0;
	a = entry_at(timeline, interval_at(timeline, first_raw_ns) - 1);
	b = entry_at(timeline, timecorr_timeline_search(timeline, 0, last - 1, RAW, last_raw_ns));
	return offset_changed(&a->anchor, &b->anchor, BOOT, MONO)
		       ? offset_shift(&a->anchor, &b->anchor, BOOT, MONO)
		       : a->counter_generation != b->counter_generation;
}

bool timecorr_sleep_parts(const struct timecorr_timeline *timeline, const struct sample *a,
			  const struct sample *b)
{
	return a->counter_generation != b->counter_generation ||
	       timecorr_sleep_between(timeline, a->raw_ns, b->raw_ns);
}

/* The most ticks that can lie between two samples. */
static uint64_t longest_gap(const struct limits *limits, const struct sample *a,
			    const struct sample *b)
{
	return subtract_capped(add_capped(b->at[ON_TICKS], pair_errors(limits, a, b)),
			       a->at[ON_TICKS]);
}

static uint64_t gap_bend(const struct limits *limits, const struct sample *a,
			 const struct sample *b)
{
	return multiply_wide(longest_gap(limits, a, b), limits->bend).high + 1;
}

/*
 * Each value was read within a half-width of its sample's ticks. So the line between the true reads
 * is within the larger half-width of ours, and the clock is within the bend of that line.
 */
uint64_t timecorr_gap_error(const struct limits *limits, const struct sample *a,
			    const struct sample *b)
{
	return add_capped(max_u64(a->half_ticks, b->half_ticks), gap_bend(limits, a, b));
}

/* A sample in the interval of a counter break is dated at its start, and may be from its end. */
static uint64_t latest_raw_ns(const struct timecorr_timeline *timeline, const struct sample *sample)
{
	size_t interval = interval_at(timeline, sample->raw_ns);

	return interval < timeline->count && anchor_at(timeline, interval)->flags & BREAK_COUNTER
		       ? anchor_at(timeline, interval)->value[RAW]
		       : sample->raw_ns;
}

uint64_t timecorr_gap_reach(const struct limits *limits, const struct sample *a,
			    const struct sample *b, int axis)
{
	bool one_counter = a->counter_generation == b->counter_generation;
	uint64_t ticks = one_counter ? longest_gap(limits, a, b) : 0;
	uint64_t end_ns = latest_raw_ns(limits->timeline, b);

	/*
	 * Across a counter break only the raw clock tells how long the machine was awake. A raw
	 * time is that of a bracket's end, so the whole of the first bracket counts.
	 */
	if (!one_counter || end_ns != b->raw_ns) {
		uint64_t awake_ns = distance_u64(a->raw_ns, end_ns);

		awake_ns =
			add_capped(awake_ns, DRIFT_OVER(awake_ns, LEAST_JUMP_PPB) + SLEEP_SKEW_NS);
		ticks = max_u64(ticks, SUM(timecorr_muldiv(awake_ns, limits->tick_hz, NS_PER_S),
					   a->half_ticks, pair_errors(limits, a, b)));
	}
	if (axis == ON_TICKS)
		return ticks;
	ticks = timecorr_muldiv(ticks, limits->fastest, UNIT_RATE);
	return add_capped(timecorr_muldiv(ticks, limits->hz, limits->tick_hz), 1);
}

/* The edge has the least sum of its half-width and the drift from it to the end of the run. */
size_t timecorr_run_edge(const struct limits *limits, const struct series *series, size_t last,
			 enum side side)
{
	const struct sample *samples = series->samples;
	size_t first = samples[last].run_start, end = side == LATER ? last : first, edge = end;
	struct rates_seen seen = samples[last].seen;
	uint64_t slowest = seen.at_least - limits->band, least = samples[end].half_ticks;
	struct scale drift =
		timecorr_scale_of((seen.at_least + seen.at_most) / 2 - slowest, slowest);

	for (size_t passed = 1; passed <= min_u64(last - first, MOST_NEIGHBOURS); passed++) {
		size_t i = side == LATER ? end - passed : end + passed;
		uint64_t distance =
			distance_u64(samples[i].at[ON_TICKS], samples[end].at[ON_TICKS]);
		uint64_t drifted = scale_apply(drift, distance).high;

		if (drifted >= least)
			break;
		if (samples[i].half_ticks < least - drifted) {
			least = samples[i].half_ticks + drifted;
			edge = i;
		}
	}
	return edge;
}

size_t timecorr_series_search(const struct series *series, const struct sample *sample)
{
	size_t low = 0;

	for (size_t high = series->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (sample_precedes(&series->samples[middle], sample))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * A break may have come at any time in its gap, so the runs on both sides reach across that. With
 * no rate yet, every sample starts a run, and none is extrapolated.
 */
static struct range shown_in_gap(const struct limits *limits, const struct series *series, size_t i)
{
	const struct sample *b = &series->samples[i], *a = b - (i > 0);
	bool reaches = i > 0 && b->run_start == i && series_hz(series) != 0;
	uint64_t reach = reaches ? timecorr_gap_reach(limits, a, b, ON_VALUES) : 0;

	return (struct range){ min_u64(a->at[ON_VALUES], subtract_capped(b->at[ON_VALUES], reach)),
			       max_u64(b->at[ON_VALUES], add_capped(a->at[ON_VALUES], reach)) };
}

struct range timecorr_series_shown(const struct limits *limits, const struct series *series,
				   size_t first, size_t last)
{
	struct range shown = shown_in_gap(limits, series, last);

	for (size_t end = last; end > first;) {
		bool whole = (end & (end - 1)) >= first;

		shown = join_ranges(shown, whole ? series->samples[end - 1].shown
						 : shown_in_gap(limits, series, end - 1));
		end = whole ? end & (end - 1) : end - 1;
	}
	return shown;
}

void timecorr_series_index(const struct limits *limits, struct series *series, size_t first)
{
	for (size_t i = first; i < series->count; i++)
		series->samples[i].shown = timecorr_series_shown(limits, series, i & (i + 1), i);
}

bool timecorr_samples_square(const struct limits *limits, struct rates_seen *seen,
			     const struct sample *earlier, const struct sample *later)
{
	/* Where two brackets overlap, the values tell the order. */
	bool swapped = later->at[ON_VALUES] < earlier->at[ON_VALUES];
	const struct sample *a = swapped ? later : earlier, *b = swapped ? earlier : later;
	uint64_t counted =
		timecorr_muldiv(b->at[ON_VALUES] - a->at[ON_VALUES], limits->tick_hz, limits->hz);
	uint64_t shortest = subtract_capped(b->at[ON_TICKS],
					    add_capped(a->at[ON_TICKS], pair_errors(limits, a, b)));

	seen->at_least = max_u64(seen->at_least,
				 timecorr_muldiv(counted, UNIT_RATE, longest_gap(limits, a, b)));
	seen->at_most = min_u64(
		seen->at_most,
		add_capped(timecorr_muldiv(add_capped(counted, 1), UNIT_RATE, shortest), 1));
	return seen->at_least <= seen->at_most + limits->band;
}

/*
 * The earliest sample after which a new one may make others useless: the last that is as quick as
 * the new one, or one so far back that the bend outweighs what the new one is quicker by.
 */
static size_t last_quick(const struct limits *limits, const struct series *series,
			 const struct sample *sample)
{
	const struct sample *samples = series->samples;
	size_t i = series->count - 1;
	uint64_t first = max_u64(samples[i].run_start, subtract_capped(i, MOST_SLOW_SAMPLES));

	for (uint64_t slowest = 0; i > first && samples[i].half_ticks > sample->half_ticks; i--) {
		slowest = max_u64(slowest, samples[i].half_ticks);
		if (slowest - sample->half_ticks <= gap_bend(limits, &samples[i], sample))
			break;
	}
	return i;
}

static void start_run(const struct limits *limits, struct series *series, size_t i,
		      struct sample *sample)
{
	sample->run_start = (uint32_t)i;
	sample->seen = limits->stated;
	series->samples[i] = *sample;
	series->count = i + 1;
	timecorr_series_index(limits, series, i);
}

/* Adds a sample that squares with the last run, and drops those that it makes useless. */
static void extend_run(const struct limits *limits, struct series *series, size_t quick,
		       struct sample *sample)
{
	struct sample *samples = series->samples;
	size_t end = series->count, kept;
	uint64_t error = UINT64_MAX;

	sample->run_start = samples[end - 1].run_start;
	/* Of two samples that do not rise on both axes, only the quicker stays. */
	for (; end > sample->run_start && (samples[end - 1].at[ON_TICKS] >= sample->at[ON_TICKS] ||
					   samples[end - 1].at[ON_VALUES] >= sample->at[ON_VALUES]);
	     end--) {
		if (samples[end - 1].half_ticks <= sample->half_ticks)
			return;
		sample->broke = samples[end - 1].broke;
		sample->firm = samples[end - 1].firm;
	}
	/* A sample goes if the line from an earlier one to the new one has less error than it. */
	kept = quick = (size_t)min_u64(quick, end);
	for (size_t i = kept; i < end; i++) {
		if (samples[i].half_ticks > error)
			continue;
		error = min_u64(error, timecorr_gap_error(limits, &samples[i], sample));
		samples[kept++] = samples[i];
	}
	samples[kept] = *sample;
	series->count = kept + 1;
	timecorr_series_index(limits, series, quick);
}

bool timecorr_series_place(const struct limits *limits, struct series *series, struct sample sample)
{
	const struct sample *samples = series->samples, *last;
	size_t end = series->count, quick, oldest;
	bool known = sample.broke; /* it is being pushed again, and a break stays one */

	if (end == 0) {
		start_run(limits, series, 0, &sample);
		return false;
	}
	last = &samples[end - 1];
	if (last->at[ON_TICKS] == sample.at[ON_TICKS] &&
	    last->at[ON_VALUES] == sample.at[ON_VALUES] && last->half_ticks <= sample.half_ticks)
		return false;
	if (timecorr_sleep_parts(limits->timeline, last, &sample)) {
		start_run(limits, series, end, &sample);
		return true;
	}
	/* With no rate to square with, each sample stands alone until one has been learnt. */
	if (series_hz(series) == 0) {
		start_run(limits, series, end, &sample);
		return false;
	}
	/* The nearest samples show a step best, and the oldest tells the rate best. */
	quick = last_quick(limits, series, &sample);
	oldest = timecorr_run_edge(limits, series, end - 1, EARLIER);
	sample.seen = last->seen;
	if (!known && timecorr_samples_square(limits, &sample.seen, last, &sample) &&
	    timecorr_samples_square(limits, &sample.seen, &samples[quick], &sample) &&
	    timecorr_samples_square(limits, &sample.seen, &samples[oldest], &sample)) {
		extend_run(limits, series, quick, &sample);
		return false;
	}
	/* A slow sample that squares with the new one too may be from after the break: drop it. */
	for (; end - 1 > quick; end--) {
		sample.seen = samples[end - 1].seen;
		if (!timecorr_samples_square(limits, &sample.seen, &samples[end - 1], &sample))
			break;
	}
	sample.broke = true;
	start_run(limits, series, end, &sample);
	return !known;
}
