/*
 * Making one interval of a batch of queued ones. The timeline finds a bound from the anchors around
 * an interval, so what the dropped anchors showed must travel with the one that is kept:
 *
 *          o       x                 o kept anchors, x dropped ones
 *        .' ` x . ' `.               the clock is within `error` of the line between each two,
 *   o . x . . . . . . x . . o        and those lines are within `deviation` of the new one
 *
 * Two intervals with a step or a suspend between their anchors are never merged, so even steps that
 * cancel each keep the two anchors that show them.
 */
#include "clock/clock.h"

#define FIRST WINDOW_MARGIN
/* Rates are in parts of this. */
#define RATE_ONE (UINT64_C(1) << 40)
/* A change of rate that noise hides bends an interval by less than this many anchors' errors. */
#define HIDDEN_ERRORS 3

static inline const struct anchor *anchor_in(const struct window *window, unsigned i)
{
	return window->anchors[i] ? &window->anchors[i]->anchor : NULL;
}

/* The counter is compared with the interval before, so the one after a jump fails as well. */
static bool counter_is_steady(const struct window *window, unsigned i)
{
	const struct anchor *before = anchor_in(window, i - 2), *a = anchor_in(window, i - 1),
			    *b = anchor_in(window, i);
	struct forecast forecast;

	if (!before || !a || !b || b->value[TICKS] <= a->value[TICKS] ||
	    b->value[RAW] <= a->value[RAW])
		return false;
	forecast = timecorr_forecast(before, a, TICKS, RAW, advance(a, b, TICKS));
	return distance_u64(forecast.advance, advance(a, b, RAW)) <=
	       SUM(forecast.noise_ns, a->error[RAW] + b->error[RAW],
		   least_jump(b, advance(a, b, RAW)));
}

/* Whether interval i has no break, and no change of process, trust or readable clocks. */
static bool is_unbroken(const struct window *window, unsigned i)
{
	const struct anchor *a = anchor_in(window, i - 1), *b = anchor_in(window, i);

	if (!a || !b)
		return false;
	if (window->thinned[i])
		return window->thinned[i]->start_raw_ns == a->value[RAW];
	if (window->anchors[i - 1]->generation != window->anchors[i]->generation ||
	    (a->flags ^ b->flags) & ~(uint64_t)ANCHOR_PERF_MEASURED)
		return false;
	for (int column = CURVES; column < COLUMNS; column++)
		if (offset_changed(a, b, column, MONO) || b->value[column] < a->value[column] ||
		    (a->error[column] == REFUSED) != (b->error[column] == REFUSED))
			return false;
	return counter_is_steady(window, i);
}

/*
 * The anchor at which the batch ends. A correlation's distance from the line can be told only
 * between two others, so a batch that holds one starts and ends with one.
 */
static unsigned end_of_batch(const struct window *window)
{
	unsigned end = FIRST + 1, correlated = 0;

	if (!is_unbroken(window, end))
		return end;
	for (;; end++) {
		if (anchor_in(window, end)->flags & ANCHOR_PERF_MEASURED) {
			if (!(anchor_in(window, FIRST)->flags & ANCHOR_PERF_MEASURED))
				return end;
			correlated = end;
		}
		if (end == FIRST + LARGEST_BATCH || !is_unbroken(window, end + 1))
			return correlated ? correlated : end;
	}
}

/*
 * The least sum of changes of rate that explains the batch and the interval on either side of it.
 * Over one interval that sum is more than any forecast misses by, and than three times the median
 * change, which are the limits that the timeline would have taken.
 */
static uint64_t changes_of_rate(const struct window *window, unsigned end, int axis, int curve)
{
	struct range possible = { 0, UINT64_MAX };
	uint64_t sum = 0;

	for (unsigned i = FIRST; i <= end + 1; i++) {
		const struct anchor *a = anchor_in(window, i - 1), *b = anchor_in(window, i);
		uint64_t rate, noise, low, high, change;

		/* Only MONO keeps its course against RAW through a break. */
		if (!a || !b ||
		    (curve != MONO && (i == FIRST || i > end || end == FIRST + 1) &&
		     !is_unbroken(window, i)))
			continue;
		rate = timecorr_muldiv(advance(a, b, curve), RATE_ONE, advance(a, b, axis));
		noise = timecorr_muldiv(
			add_capped(error_on(a, axis, curve), error_on(b, axis, curve)), RATE_ONE,
			advance(a, b, axis));
		low = subtract_capped(rate, noise);
		high = add_capped(rate, noise);
		change =
			subtract_capped(low, possible.last) + subtract_capped(possible.first, high);
		sum = add_capped(sum, change);
		possible = change ? (struct range){ low, high }
				  : (struct range){ max_u64(low, possible.first),
						    min_u64(high, possible.last) };
	}
	return sum;
}

/* How far a clock can be from the line between any two neighbours in a batch of fresh anchors. */
static uint64_t error_of_fresh(const struct window *window, unsigned end, int axis, int curve)
{
	uint64_t longest = 0, noise = 0;

	for (unsigned i = FIRST + 1; i <= end; i++) {
		const struct anchor *a = anchor_in(window, i - 1), *b = anchor_in(window, i);

		longest = max_u64(longest, advance(a, b, axis));
		noise = max_u64(noise, max_u64(error_on(a, axis, curve), error_on(b, axis, curve)));
	}
	/* A raw clock that the counter drives has no change of rate for noise to hide. */
	if (curve != RAW || !(anchor_in(window, end)->flags & ANCHOR_DRIVES_CLOCKS))
		noise = timecorr_muldiv(noise, 1 + HIDDEN_ERRORS, 1);
	return add_capped(noise, timecorr_muldiv(changes_of_rate(window, end, axis, curve), longest,
						 RATE_ONE));
}

static void describe_fresh(const struct window *window, unsigned end, struct thinned *merged)
{
	int curve = steered_curve(anchor_in(window, end));

	merged->error[BEND_RAW] = error_of_fresh(window, end, TICKS, RAW);
	merged->error[BEND_STEERED] = curve == RAW ? 0 : error_of_fresh(window, end, RAW, curve);
	for (unsigned i = FIRST + 1; i <= end; i++) {
		const struct anchor *a = anchor_in(window, i - 1), *b = anchor_in(window, i);
		uint64_t noise = SUM(error_on(a, RAW, curve), error_on(b, RAW, curve),
				     BEND_OVER(advance(a, b, RAW), UNSTEERED_BAND_PPB));

		merged->longest_ns = max_u64(merged->longest_ns, advance(a, b, RAW));
		merged->largest_gain_ns = max_u64(
			merged->largest_gain_ns,
			subtract_capped(magnitude_of(gain_of(a, b, curve, timecorr_source()->hz)),
					noise));
	}
}

static void take_largest(struct thinned *merged, const struct thinned *part)
{
	for (int bend = 0; bend < BENDS; bend++)
		merged->error[bend] = max_u64(merged->error[bend], part->error[bend]);
	merged->longest_ns = max_u64(merged->longest_ns, part->longest_ns);
	merged->largest_gain_ns = max_u64(merged->largest_gain_ns, part->largest_gain_ns);
}

static void add_deviations(const struct window *window, unsigned end, struct thinned *merged,
			   struct anchor *kept)
{
	const struct anchor *a = anchor_in(window, FIRST);
	uint64_t deviation[BENDS] = { 0 };

	for (unsigned i = FIRST + 1; i < end; i++) {
		const struct anchor *middle = anchor_in(window, i);

		deviation[BEND_RAW] = max_u64(deviation[BEND_RAW],
					      timecorr_deviation(a, middle, kept, TICKS, RAW) + 1);
		deviation[BEND_STEERED] =
			max_u64(deviation[BEND_STEERED],
				timecorr_deviation(a, middle, kept, RAW, steered_curve(a)) + 1);
		if (middle->flags & ANCHOR_PERF_MEASURED) {
			deviation[BEND_PERF] =
				max_u64(deviation[BEND_PERF],
					timecorr_deviation(a, middle, kept, RAW, PERF) + 1);
			merged->error[BEND_PERF] = max_u64(
				merged->error[BEND_PERF], middle->error[PERF] + middle->error[RAW]);
		}
		absorb_offsets(kept, middle);
	}
	for (int bend = 0; bend < BENDS; bend++)
		merged->error[bend] = add_capped(merged->error[bend], deviation[bend]);
}

unsigned timecorr_thin(const struct window *window, struct queued *kept, struct thinned *merged)
{
	unsigned end = end_of_batch(window);

	*kept = *window->anchors[end];
	*merged = (struct thinned){ 0 };
	for (unsigned i = FIRST + 1; i <= end && window->thinned[i]; i++)
		take_largest(merged, window->thinned[i]);
	if (window->thinned[end])
		merged->start_raw_ns = window->thinned[FIRST + 1]->start_raw_ns;
	else if (window->anchors[FIRST])
		describe_fresh(window, end, merged);
	if (is_unbroken(window, end)) {
		merged->start_raw_ns = anchor_in(window, FIRST)->value[RAW];
		add_deviations(window, end, merged, &kept->anchor);
	}
	return end - FIRST;
}
