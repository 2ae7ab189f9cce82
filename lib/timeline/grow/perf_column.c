/*
 * The timeline's perf column. Correlations are rarer than anchors, so most of its values are worked
 * out: by extrapolation at first, and again once they lie between two correlations.
 */
#include "timeline/grow/grow.h"

/* A value is no estimate until the next correlation is overdue by this much. */
#define OVERDUE_NS (100 * NS_PER_MS)

static bool perf_breaks_at(const struct timecorr_timeline *timeline, size_t interval)
{
	return anchor_at(timeline, interval)->flags & break_of(PERF);
}

static uint64_t slept_ns(const struct anchor *anchor)
{
	return anchor->value[BOOT] - anchor->value[MONO];
}

/*
 * `error` is that of the value, and `between` that of the interval which ends at it. Only a break
 * lets the column go back, so a lower value is lifted, and both errors grow by as much.
 */
static void set_perf(struct timecorr_timeline *timeline, size_t i, uint64_t value, uint64_t error,
		     uint64_t between)
{
	struct entry *entry = entry_at(timeline, i);
	uint64_t lift = 0;

	if (i > 0 && !perf_breaks_at(timeline, i))
		lift = subtract_capped(anchor_at(timeline, i - 1)->value[PERF], value);
	entry->anchor.value[PERF] = value + lift;
	entry->anchor.error[PERF] = add_capped(error, lift);
	entry->interpolation_error[PERF] = add_capped(between, lift);
}

/* The perf clock may have run on through any sleep between an anchor and the correlation. */
static uint64_t sleep_doubt(const struct timecorr_timeline *timeline, size_t i)
{
	uint64_t slept =
		magnitude_of(slept_ns(anchor_at(timeline, i)) - timeline->correlated_slept_ns);

	if (slept < NS_PER_MS &&
	    entry_at(timeline, i)->counter_generation == timeline->correlated_generation)
		return 0;
	return add_capped(slept, SLEEP_SKEW_NS);
}

/* The model gives the perf clock against the raw one, whose own errors therefore add to its. */
static void extrapolate(struct timecorr_timeline *timeline, const struct perf_model *model,
			size_t i)
{
	const struct anchor *anchor = &entry_to_change(timeline, i)->anchor;
	uint64_t before = anchor_at(timeline, i - (i > 0))->value[RAW],
		 doubt = sleep_doubt(timeline, i);
	uint64_t error = timecorr_perf_model_error(model, anchor->value[RAW]);
	uint64_t between =
		add_capped(max_u64(error, timecorr_perf_model_error(model, before)), doubt);

	set_perf(timeline, i, timecorr_perf_model_predict(model, anchor->value[RAW]),
		 SUM(error, doubt, anchor->error[RAW]),
		 add_capped(between, i > 0 ? timecorr_interpolation_error(timeline, i, RAW) : 0));
}

static bool one_counter_drives(const struct timecorr_timeline *timeline,
			       const struct anchor *anchor)
{
	return timeline->info.tick_source != TIMECORR_SOURCE_SYSTEM &&
	       anchor->flags & ANCHOR_DRIVES_CLOCKS;
}

/* Whether the raw clock has been a plain multiple of the counter, which is the finer axis. */
static bool steady_since(const struct timecorr_timeline *timeline, size_t start)
{
	for (size_t i = start + 1; i < timeline->count; i++) {
		const struct anchor *a = anchor_at(timeline, i - 1), *b = anchor_at(timeline, i);

		if (!one_counter_drives(timeline, b) ||
		    timecorr_interpolation_error(timeline, i, RAW) >
			    max_u64(a->error[RAW], b->error[RAW]) +
				    BEND_OVER(advance(a, b, RAW), DRIVEN_BAND_PPB))
			return false;
	}
	return true;
}

/*
 * Fills everything after `start`, which holds the correlation that `old` ended with, along the
 * straight line to the new one. The error is the larger of the two correlations', plus the wander,
 * plus the distance by which the old drift missed, which is what a change of drift can have cost.
 */
static void interpolate(struct timecorr_timeline *timeline, size_t start,
			const struct perf_model *old, const struct correlation *now)
{
	const struct anchor *a = anchor_at(timeline, start), *b = last_anchor(timeline);
	bool steady = steady_since(timeline, start);
	int axis = steady ? TICKS : RAW;
	uint64_t end = now->raw_ns + now->offset_ns, rise = subtract_capped(end, a->value[PERF]);
	uint64_t miss = distance_u64(end, timecorr_perf_model_predict(old, now->raw_ns));
	uint64_t noise = timecorr_perf_model_error(old, now->raw_ns);
	uint64_t between =
		max_u64(a->error[PERF], now->error_ns + b->error[RAW]) + 1 +
		BEND_OVER(advance(a, b, RAW), steady ? DRIVEN_BAND_PPB : UNSTEERED_BAND_PPB);

	/* Where one counter drives both clocks, a miss within the noise is only noise. */
	if (miss > noise)
		between = SUM(between, miss, noise);
	else if (!steady)
		between += miss;
	for (size_t i = start + 1; i < timeline->count; i++) {
		struct anchor *anchor = &entry_to_change(timeline, i)->anchor;
		uint64_t value = a->value[PERF] + timecorr_muldiv(advance(a, anchor, axis), rise,
								  advance(a, b, axis));
		uint64_t own = add_capped(
			between, steady ? 0 : timecorr_interpolation_error(timeline, i, RAW));

		if (anchor == b)
			set_perf(timeline, i, end, now->error_ns + b->error[RAW], own);
		else
			set_perf(timeline, i, value, own, own);
		anchor->flags |= ANCHOR_PERF_MEASURED;
	}
}

/* The first anchor since the perf clock can last have jumped. */
static size_t unbroken_since(const struct timecorr_timeline *timeline)
{
	for (size_t place = timeline->break_count; place-- > 0;)
		if (perf_breaks_at(timeline, timeline->breaks[place]))
			return timeline->breaks[place];
	return 0;
}

/*
 * Returns the first anchor that it filled. Nothing is drawn across a break: what lies before one
 * keeps its values from the old correlation, and what lies after gets them from the new.
 */
static size_t learn(struct timecorr_timeline *timeline, struct perf_model *model,
		    uint64_t offset_ns, uint64_t error_ns)
{
	const struct perf_model old = *model;
	size_t last = timeline->count - 1, first = old.known ? unbroken_since(timeline) : 0;
	size_t start = first_from(timeline, old.last.raw_ns);
	struct anchor *end = last_anchor(timeline);

	timecorr_perf_model_learn(model,
				  &(struct correlation){ offset_ns, error_ns, end->value[RAW] });
	timeline->correlated_slept_ns = slept_ns(end);
	timeline->correlated_generation = entry_at(timeline, last)->counter_generation;
	timeline->has_perf = true;
	timeline->correlated_raw_ns = end->value[RAW];
	timeline->perf_fresh_raw_ns = model->due_raw_ns + OVERDUE_NS;
	if (old.known && start >= first &&
	    anchor_at(timeline, start)->value[RAW] == old.last.raw_ns) {
		interpolate(timeline, start, &old, &model->last);
		timecorr_timeline_revise(timeline, start + 1);
		return start + 1;
	}
	for (size_t i = first; i <= last; i++)
		extrapolate(timeline, model, i);
	end->flags |= ANCHOR_PERF_MEASURED;
	if (first == 0)
		timecorr_timeline_forget_perf(timeline);
	timecorr_timeline_revise(timeline, first);
	return first;
}

static void learn_formula(struct timecorr_timeline *timeline, struct perf_model *model,
			  const struct timecorr_tsc_conv *conv)
{
	const struct anchor *last = last_anchor(timeline);
	size_t start = learn(timeline, model,
			     timecorr_conv_apply(conv, last->value[TICKS]) - last->value[RAW],
			     last->error[RAW] + FORMULA_ERROR_NS);
	size_t end = timeline->count - 1;
	size_t unbroken = unbroken_since(timeline);
	bool held = true;

	/* The formula has held since the last break, unless the last one gave another value. */
	if (start > unbroken) {
		const struct anchor *before = anchor_at(timeline, start - 1);

		held = distance_u64(timecorr_conv_apply(conv, before->value[TICKS]),
				    before->value[PERF]) <= before->error[PERF];
	}
	for (size_t i = held ? (size_t)max_u64(start, unbroken) : end; i <= end; i++) {
		struct entry *entry = entry_at(timeline, i);

		set_perf(timeline, i, timecorr_conv_apply(conv, entry->anchor.value[TICKS]),
			 FORMULA_ERROR_NS,
			 held && i > unbroken ? 0 : entry->interpolation_error[PERF]);
		entry->anchor.flags |= ANCHOR_PERF_MEASURED;
	}
}

void timecorr_perf_column_renew(struct timecorr_timeline *timeline, struct perf_model *model,
				const struct queued *queued, const struct thinned *thinned)
{
	struct correlation correlation = correlation_of(&queued->anchor);
	struct timecorr_tsc_conv conv = { .time_shift = queued->perf_shift,
					  .time_mult = queued->perf_mult };

	if (conv.time_mult != 0) {
		conv.time_zero = queued->anchor.value[PERF] -
				 timecorr_conv_apply(&conv, queued->anchor.value[TICKS]);
		learn_formula(timeline, model, &conv);
	} else {
		learn(timeline, model, correlation.offset_ns,
		      timecorr_perf_model_age(model, &correlation,
					      last_anchor(timeline)->value[RAW]));
		/* Correlations that the queue dropped may have shown a bend. */
		entry_at(timeline, timeline->count - 1)->interpolation_error[PERF] +=
			thinned->error[BEND_PERF];
	}
	model->conv = conv;
}

void timecorr_perf_column_extend(struct timecorr_timeline *timeline, struct perf_model *model)
{
	const struct anchor *last = last_anchor(timeline);
	struct perf_time perf;

	if (last->flags & break_of(PERF))
		model->due_raw_ns = timeline->perf_fresh_raw_ns = 0;
	/* The kernel's formula lasts only while the counter is unbroken and trusted. */
	if (last->flags & (break_of(PERF) | ANCHOR_DISTRUSTED))
		model->conv.time_mult = 0;
	if (!model->known)
		return;
	perf = timecorr_perf_model_at(model, last);
	if (perf.by_formula && last->value[RAW] < timeline->perf_fresh_raw_ns)
		set_perf(timeline, timeline->count - 1, perf.ns, FORMULA_ERROR_NS, 0);
	else
		extrapolate(timeline, model, timeline->count - 1);
}
