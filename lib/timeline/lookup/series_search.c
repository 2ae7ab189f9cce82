/*
 * After a reset one value names several instants. So the lookup visits every run, newest first. It
 * keeps the first line that holds the value, with a bound that reaches the results of the others.
 */
#include "timeline/lookup/lookup.h"

static bool holds_value(struct series_lookup *lookup, uint64_t first, uint64_t last)
{
	return timecorr_narrow(&lookup->alike, lookup->value, first, last);
}

static void offer_line(struct series_lookup *lookup, struct line line)
{
	struct line *latest = &lookup->line;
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
				       timecorr_series_bound_ns(lookup, error_ticks));

	offer_line(lookup, (struct line){ .last = UINT64_MAX,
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
	const struct sample *samples = lookup->series->samples;
	size_t end = lookup->series->count, skipped = 0;
	int from = lookup->from;
	uint64_t near = timecorr_muldiv(hz_of(lookup, from), NEAR_END_S, 1);
	uint64_t unsampled = subtract_capped(end_ticks, samples[end - 1].at[ON_TICKS]);
	uint64_t after = add_capped(
		near, timecorr_muldiv(unsampled, hz_of(lookup, from), lookup->limits.tick_hz));

	for (; end > 0; end = samples[end - 1].run_start) {
		size_t first = samples[end - 1].run_start;
		const struct sample *start = &samples[first];
		uint64_t before =
			first > 0 ? timecorr_gap_reach(&lookup->limits, start - 1, start, from)
				  : near;

		if (holds_value(lookup, subtract_capped(start->at[from], before),
				add_capped(samples[end - 1].at[from], after)))
			offer_line(lookup, timecorr_run_line(lookup, end - 1));
		if (!skipped && first > 0 && start[-1].at[from] < lookup->value &&
		    lookup->value < start->at[from])
			skipped = first;
		after = before;
	}
	return skipped;
}

struct line timecorr_series_line(const struct timecorr_timeline *timeline,
				 const struct series *series, int from, uint64_t value)
{
	struct series_lookup lookup = { .timeline = timeline,
					.limits = timecorr_limits_of(timeline, &series->spec),
					.series = series,
					.from = from,
					.to = from == ON_TICKS ? ON_VALUES : ON_TICKS,
					.value = value,
					.alike.last = UINT64_MAX };
	const struct sample *samples = series->samples;
	const struct dropped *dropped = &series->dropped;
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
		offer_line(&lookup, timecorr_run_line(&lookup, last));
	}
	line_clip(&lookup.line, lookup.alike.first, lookup.alike.last);
	return lookup.line;
}
