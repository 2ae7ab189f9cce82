/*
 * What a new sample teaches of its clock: how often a narrow counter has wrapped, the step, and the
 * rate. The spec's rate stands until the samples agree on another.
 */
#include "timeline/history/series.h"

/* Two samples tell a rate if they are this many times their errors apart. */
#define TELLING_GAP (NS_PER_S / NOMINAL_RATE_PPB)
/*
 * A window is the last 2, 4, 8 ... gaps, from which a rate may be learnt. A long one is tried only
 * this often while it fills, so that the cost of a sample stays flat.
 */
#define TRIES_PER_WINDOW 16
/* A run of this many gaps is no accident, though a wrong rate can square with one or two. */
#define CONVINCING_GAPS 3
/* Samples are of one burst unless they are this many times their errors apart. */
#define BURST_GAP 4
/* Thinned samples of a clock that pauses agree on a mean rate, so this many must be whole. */
#define WHOLE_GAPS 16
/* The rate of a slower clock is too far from any whole number of Hz. */
#define LEAST_LEARNT_HZ 2
/* A crystal leaves a straight line by under one part in this many of its length. */
#define STRAIGHT_LENGTH 1000000

/*
 * The ticks since the last sample tell the number of wraps, if just one number squares with them.
 * Otherwise the counter is taken to have moved forward by under a wrap, as it has if the nominal
 * rate is what is wrong.
 */
static uint64_t extend_value(const struct limits *limits, const struct series *series,
			     struct sample sample)
{
	uint64_t wrap = series_wrap(series), value = sample.at[ON_VALUES], ticks, counts;
	const struct sample *last;
	struct rates_seen seen;

	if (wrap == 0 || series->count == 0)
		return wrap ? unwrap(wrap, value, WRAP_ORIGIN) : value;
	last = &series->samples[series->count - 1];
	if (last->counter_generation != sample.counter_generation)
		return unwrap(wrap, value, last->at[ON_VALUES]);
	seen = last->seen;
	ticks = subtract_capped(sample.at[ON_TICKS], last->at[ON_TICKS]);
	counts = timecorr_muldiv(ticks, limits->hz, limits->tick_hz);
	sample.at[ON_VALUES] = unwrap(
		wrap, value,
		last->at[ON_VALUES] - wrap / 2 +
			timecorr_muldiv(counts, (seen.at_least + seen.at_most) / 2, UNIT_RATE));
	if (ticks <= add_capped(last->half_ticks, sample.half_ticks) ||
	    (series_hz(series) != 0 &&
	     timecorr_muldiv(counts, seen.at_most + 2 * limits->band - seen.at_least, UNIT_RATE) <
		     wrap &&
	     timecorr_samples_square(limits, &seen, last, &sample)))
		return sample.at[ON_VALUES];
	return unwrap(wrap, value, last->at[ON_VALUES]);
}

static bool tell_rate(const struct limits *limits, const struct sample *a, const struct sample *b)
{
	return subtract_capped(b->at[ON_TICKS], a->at[ON_TICKS]) / TELLING_GAP >=
	       pair_errors(limits, a, b);
}

/* Two samples that are wraps apart prove no rate: some number of wraps squares with many. */
static bool within_wrap(const struct series *series, const struct sample *a, const struct sample *b)
{
	return b->at[ON_VALUES] - a->at[ON_VALUES] <= series_wrap(series) - 1;
}

bool timecorr_series_has_rate(const struct series *series)
{
	const struct sample *last = &series->samples[series->count - 1];

	/* A step that is guessed from one gap is likely too small if the other gaps are breaks. */
	if (guesses_step(series) && series->count > 2)
		return false;
	return series->learnt.confirmed || series->learnt.longest_run >= CONVINCING_GAPS ||
	       (series_hz(series) != 0 && last->run_start == 0 &&
		within_wrap(series, series->samples, last));
}

/*
 * How many gaps of the last run bear its rate out. The samples of a burst square with any rate, and
 * a narrow counter can square across the next gap by chance, with wraps that it never made. So for
 * such a counter a burst counts as one sample.
 */
static size_t gaps_in_run(const struct limits *limits, const struct series *series)
{
	const struct sample *b = &series->samples[series->count - 1];
	size_t run = series->count - 1 - b->run_start, gaps = 0;

	if (series_wrap(series) == 0 || run > MOST_NEIGHBOURS)
		return run;
	for (const struct sample *a = b; run > 0; run--) {
		a--;
		if ((b->at[ON_TICKS] - a->at[ON_TICKS]) / BURST_GAP >= pair_errors(limits, a, b)) {
			gaps++;
			b = a;
		}
	}
	return gaps;
}

/*
 * Places a sample, and returns whether it is a new break. Its difference from the last one counts
 * towards the divisor while it is judged. A reset's difference is any number, so a break's is then
 * taken out again.
 */
static bool place_sample(struct limits *limits, struct series *series, struct sample sample)
{
	struct learnt *learnt = &series->learnt, before = *learnt;
	size_t count = series->count, run, gaps;
	const struct sample *last;
	uint64_t moved;
	bool broke, taught;

	sample.at[ON_VALUES] = extend_value(limits, series, sample);
	moved = count ? distance_u64(series->samples[count - 1].at[ON_VALUES], sample.at[ON_VALUES])
		      : 0;
	if (moved != 0) {
		learnt->divisor = common_divisor(moved, before.divisor);
		learnt->from_one_gap = before.divisor == 0;
	}
	taught = learnt->divisor != before.divisor || learnt->from_one_gap != before.from_one_gap;
	if (taught)
		*limits = timecorr_limits_of(limits->timeline, series);
	broke = timecorr_series_place(limits, series, sample);
	last = &series->samples[series->count - 1];
	run = series->count - 1 - last->run_start;
	if (run == 0 && taught) {
		*learnt = before;
		*limits = timecorr_limits_of(limits->timeline, series);
	}
	learnt->went_back |= last > series->samples && last->at[ON_VALUES] < last[-1].at[ON_VALUES];
	gaps = gaps_in_run(limits, series);
	/* A guessed step may be far too small, and two samples can square by chance. */
	learnt->confirmed |= !guesses_step(series) && tell_rate(limits, last - run, last) &&
			     (gaps >= CONVINCING_GAPS || within_wrap(series, last - run, last));
	learnt->longest_run = (size_t)max_u64(learnt->longest_run, gaps);
	/* Until the step is known, a value that repeats may only be a coarse clock's. */
	return broke && (moved != 0 || series->spec.step != 0 || learnt->divisor != 0);
}

/* How many ticks sample `b` is from the line between `a` and `c`, beyond their half-widths. */
static uint64_t stray_ticks(const struct sample *a, const struct sample *b, const struct sample *c)
{
	uint64_t on_line = timecorr_muldiv(c->at[ON_TICKS] - a->at[ON_TICKS],
					   b->at[ON_VALUES] - a->at[ON_VALUES],
					   c->at[ON_VALUES] - a->at[ON_VALUES]);

	return subtract_capped(distance_u64(b->at[ON_TICKS] - a->at[ON_TICKS], on_line),
			       add_capped(b->half_ticks, max_u64(a->half_ticks, c->half_ticks)));
}

/*
 * The largest step of which two differences can be multiples, if each was rounded by under a count.
 * Euclid's remainders are such multiples too, with a doubt that grows. One that its doubt cannot
 * make 0 is at least one step.
 */
static uint64_t largest_step(uint64_t a, uint64_t b)
{
	uint64_t largest = UINT64_MAX;

	for (uint64_t a_doubt = 1, b_doubt = 1; b >= b_doubt;) {
		uint64_t rest = a % b, rest_doubt = add_capped(a_doubt, a / b * b_doubt);

		largest = min_u64(largest, add_capped(b, b_doubt));
		a = b;
		a_doubt = b_doubt;
		b = rest;
		b_doubt = rest_doubt;
	}
	return largest;
}

/* Whether the nominal rate would explain two gaps, if the clock's step took this many ticks. */
static bool square_with_step(struct limits limits, uint64_t step_ticks, const struct sample *a,
			     const struct sample *b, const struct sample *c)
{
	struct rates_seen seen = limits.stated;

	limits.steps_ticks = add_capped(limits.steps_ticks, step_ticks);
	return timecorr_samples_square(&limits, &seen, a, b) &&
	       timecorr_samples_square(&limits, &seen, b, c);
}

/*
 * A 32768 Hz counter that is scaled to ns moves by 30517 or 30518, so no divisor tells its step.
 * That step shows as a sample that strays from the line between its neighbours: by more than the
 * divisor and the bend explain, and by no more than the largest step that the values allow. A
 * pause or a jump strays further. This returns whether the step in use has changed.
 */
static bool learn_scatter(const struct limits *limits, struct series *series, struct sample c)
{
	const struct sample *b = &series->samples[series->count - 1], *a = b - 1;
	const struct timecorr_timeline *timeline = limits->timeline;
	struct learnt *learnt = &series->learnt;
	uint64_t ticks = c.at[ON_TICKS] - a->at[ON_TICKS];
	uint64_t first, second, step, step_ticks, stray, explained;
	bool scattered = learnt->scatters, shrinks;

	c.at[ON_VALUES] = extend_value(limits, series, c);
	first = subtract_capped(b->at[ON_VALUES], a->at[ON_VALUES]);
	second = subtract_capped(c.at[ON_VALUES], b->at[ON_VALUES]);
	if (first == 0 || second == 0 || a->counter_generation != c.counter_generation)
		return false;
	step = largest_step(first, second);
	stray = subtract_capped(stray_ticks(a, b, &c),
				column_distance(timeline, TICKS, timeline->info.resolution_ns) + 3);
	step_ticks = timecorr_muldiv(step, ticks, first + second);
	/* A jump in a long gap beside a short one hardly strays, and only the rate shows it. */
	if (stray > step_ticks ||
	    (learnt->confirmed && !square_with_step(*limits, step_ticks, a, b, &c)))
		return false;
	/* Each change has all samples judged again, so a small one is not made. */
	shrinks = learnt->most_step == 0 || step < learnt->most_step - learnt->most_step / 8;
	if (shrinks)
		learnt->most_step = step;
	/* The band for an unknown clock is so wide that its whole bend would hide most steps. */
	explained = add_capped(
		timecorr_muldiv(common_divisor(common_divisor(first, second), learnt->divisor),
				ticks, first + second),
		multiply_wide(ticks, limits->bend).high / (series->spec.band_ppb ? 1 : 8));
	learnt->scatters |= stray > explained &&
			    stray <= timecorr_muldiv(learnt->most_step, ticks, first + second);
	return learnt->scatters && (shrinks || !scattered);
}

/*
 * At an even pace, samples of a narrow counter that are wraps apart agree on too slow a rate. A gap
 * that is a little longer then has too many counts for that rate. So three samples rule out such
 * wraps if they lie on a line, though their gaps differ by enough for one wrap each to show.
 */
static bool rule_out_wraps(const struct limits *limits, uint64_t wrap, const struct sample *a,
			   const struct sample *b, const struct sample *c)
{
	uint64_t ticks = c->at[ON_TICKS] - a->at[ON_TICKS];
	uint64_t uneven =
		distance_u64(b->at[ON_TICKS] - a->at[ON_TICKS], c->at[ON_TICKS] - b->at[ON_TICKS]);
	uint64_t slack = add_capped(limits->steps_ticks, ticks / STRAIGHT_LENGTH);
	uint64_t errors = SUM(slack, a->half_ticks, b->half_ticks, c->half_ticks);

	return stray_ticks(a, b, c) <= slack &&
	       timecorr_muldiv(uneven, wrap, c->at[ON_VALUES] - a->at[ON_VALUES]) / 2 > errors;
}

/* The counts to the next sample. Wraps that a wrong rate may have put between them are left out. */
static uint64_t counts_after(const struct series *series, const struct sample *a)
{
	return (a[1].at[ON_VALUES] - a->at[ON_VALUES]) & (series_wrap(series) - 1);
}

/*
 * Gives `trial` the rate and step of the samples from `first` to `last`, and returns whether they
 * would be one run. It has a rate of 0 unless each half of them tells that by itself.
 */
static bool try_window(const struct timecorr_timeline *timeline, struct series *trial,
		       const struct sample *first, const struct sample *last)
{
	const struct sample *middle = first + (last - first) / 2;
	struct sample earlier = *first, previous = *first, end = *last;
	struct rates_seen seen = { 0, UINT64_MAX / 2 };
	uint64_t counts = 0, divisor = 0, wrap = series_wrap(trial), twice_hz;
	bool may_alias = wrap != 0;
	struct limits limits;

	for (const struct sample *a = first; a < last; a++) {
		counts = add_capped(counts, counts_after(trial, a));
		divisor = common_divisor(counts_after(trial, a), divisor);
	}
	if (counts > UINT64_MAX - first->at[ON_VALUES])
		return false;
	end.at[ON_VALUES] = first->at[ON_VALUES] + counts;
	twice_hz = timecorr_muldiv(counts, 2 * timeline->info.frequency_hz,
				   subtract_capped(last->at[ON_TICKS], first->at[ON_TICKS]));
	trial->learnt.hz = max_u64(twice_hz - twice_hz / 2, LEAST_LEARNT_HZ);
	trial->learnt.divisor = divisor;
	trial->learnt.from_one_gap = false;
	limits = timecorr_limits_of(timeline, trial);
	for (const struct sample *a = first; a < last; a++) {
		struct sample next = a[1];

		next.at[ON_VALUES] = previous.at[ON_VALUES] + counts_after(trial, a);
		if (a->counter_generation != last->counter_generation ||
		    (next.firm && last - a <= WHOLE_GAPS) ||
		    !timecorr_samples_square(&limits, &seen, &previous, &next) ||
		    !timecorr_samples_square(&limits, &seen, &previous, &end))
			return false;
		if (a > first && may_alias)
			may_alias = !rule_out_wraps(&limits, wrap, &earlier, &previous, &next);
		earlier = previous;
		previous = next;
	}
	if (may_alias || !tell_rate(&limits, first, middle) || !tell_rate(&limits, middle, last) ||
	    twice_hz / 2 < LEAST_LEARNT_HZ)
		trial->learnt.hz = 0;
	return true;
}

/*
 * The last sample has started a run, perhaps only because the nominal rate is wrong. It is, if the
 * latest samples agree on another rate, and are more than ever agreed on that one. So three samples
 * overrule a spec, and a pause or a reset overrules nothing.
 */
static bool learn_rate(const struct timecorr_timeline *timeline, struct series *series)
{
	size_t last = series->count - 1,
	       longest = series->learnt.confirmed ? series->learnt.longest_run : 0;
	uint64_t hz = series_hz(series);
	struct series trial = *series;

	for (size_t gaps = 2; last >= 2 && gaps / 2 < last; gaps *= 2) {
		size_t window = (size_t)min_u64(gaps, last);

		if (last % max_u64(gaps / TRIES_PER_WINDOW, 1) != 0 ||
		    !try_window(timeline, &trial, &series->samples[last - window],
				&series->samples[last]))
			break;
		if (trial.learnt.hz == 0 || window < 2 * longest)
			continue;
		/* If the nominal rate is right, too small a step has made the breaks. */
		if (distance_u64(trial.learnt.hz, hz) < hz / TELLING_GAP / 2) {
			if (longest > 1)
				break;
			trial.learnt.hz = series->learnt.hz;
		}
		trial.learnt.confirmed = true;
		trial.learnt.longest_run = window;
		series->learnt = trial.learnt;
		return true;
	}
	return false;
}

/* Judges every sample again, and returns whether the last shows a new break. */
static bool judge_again(struct limits *limits, struct series *series, bool undo_breaks)
{
	size_t count = series->count;
	bool broke = false;

	*limits = timecorr_limits_of(limits->timeline, series);
	series->learnt.lessons++;
	series->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct sample sample = series->samples[i];

		sample.broke &= sample.firm || !undo_breaks;
		broke = place_sample(limits, series, sample);
	}
	return broke;
}

bool timecorr_series_push(struct limits *limits, struct series *series, struct sample sample)
{
	struct learnt before;
	bool broke;

	if (series->spec.step == 0 && series->count >= 2 && learn_scatter(limits, series, sample))
		judge_again(limits, series, true);
	if (series->count == 0) {
		series->learnt = (struct learnt){ .divisor = series->told_divisor };
		*limits = timecorr_limits_of(limits->timeline, series);
	}
	before = series->learnt;
	broke = place_sample(limits, series, sample);
	if (series->samples[series->count - 1].run_start == series->count - 1 &&
	    learn_rate(limits->timeline, series))
		return judge_again(limits, series, true);
	if (series->spec.step != 0 || before.divisor == 0)
		return broke;
	/* A step that was guessed from one gap may have been too small. Later ones only shrink. */
	if (before.from_one_gap && !series->learnt.from_one_gap)
		return judge_again(limits, series, true);
	if (before.divisor != series->learnt.divisor)
		broke |= judge_again(limits, series, false);
	return broke;
}
