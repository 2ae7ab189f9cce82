#include "timeline/perf_fill.h"

#include "perf/conv.h"
#include "timeline/slack.h"

/* Of the kernel's formula, which rounds down. */
#define FORMULA_ERROR_NS 1

/* `slack` is for the interval that ends at i. A value below the one before is raised to it. */
static void set_perf(struct timecorr_timeline *timeline, size_t i, uint64_t value, uint64_t error,
		     uint64_t slack)
{
	struct timecorr_entry *entry = entry_at(timeline, i);
	uint64_t lift = i > 0 ? subtract_capped(anchor_at(timeline, i - 1)->value[PERF], value) : 0;

	entry->anchor.value[PERF] = value + lift;
	entry->anchor.error[PERF] = add_capped(error, lift);
	entry->slack[PERF] = add_capped(slack, lift);
}

void timecorr_perf_extrapolate(struct timecorr_timeline *timeline, size_t i)
{
	const struct timecorr_perf_model *model = &timeline->perf;
	uint64_t raw = anchor_at(timeline, i)->value[RAW];
	uint64_t before = anchor_at(timeline, i - (i > 0))->value[RAW];
	uint64_t error = timecorr_perf_model_error(model, raw);
	uint64_t slack = max_u64(error, timecorr_perf_model_error(model, before));

	set_perf(timeline, i, timecorr_perf_model_predict(model, raw),
		 add_capped(error, anchor_at(timeline, i)->error[RAW]),
		 add_capped(slack, i > 0 ? timecorr_slack(timeline, i, RAW) : 0));
}

/* Where the counter drives both clocks, their ratio is fixed and no bend hides in the noise. */
static bool steady_since(const struct timecorr_timeline *timeline, size_t start)
{
	return timeline->info.tick_source != TIMECORR_SOURCE_SYSTEM &&
	       last_anchor(timeline)->flags & ANCHOR_DRIVES_CLOCKS &&
	       entry_at(timeline, start)->stretch ==
		       entry_at(timeline, timeline->count - 1)->stretch;
}

/* Fills everything after `start`, which holds the correlation that `old` ended with. */
static void interpolate(struct timecorr_timeline *timeline, size_t start,
			const struct timecorr_perf_model *old)
{
	const struct timecorr_correlation *now = &timeline->perf.last;
	const struct timecorr_anchor *a = anchor_at(timeline, start), *b = last_anchor(timeline);
	bool steady = steady_since(timeline, start);
	int axis = steady ? TICKS : RAW;
	uint64_t end = now->raw_ns + now->offset_ns, rise = subtract_capped(end, a->value[PERF]);
	uint64_t miss = distance_u64(end, timecorr_perf_model_predict(old, now->raw_ns));
	uint64_t noise = timecorr_perf_model_error(old, now->raw_ns);
	uint64_t slack = max_u64(a->error[PERF], now->error_ns + b->error[RAW]) + 1 +
			 advance(a, b, RAW) / STEADY_WANDER_DIVISOR;

	slack = add_capped(slack, steady && miss <= noise ? miss : add_capped(miss, noise));
	for (size_t i = start + 1; i < timeline->count; i++) {
		struct timecorr_anchor *anchor = anchor_at(timeline, i);
		uint64_t value = a->value[PERF] + timecorr_muldiv(advance(a, anchor, axis), rise,
								  advance(a, b, axis));
		uint64_t own = add_capped(slack, steady ? 0 : timecorr_slack(timeline, i, RAW));

		if (anchor == b)
			set_perf(timeline, i, end, now->error_ns + b->error[RAW], own);
		else
			set_perf(timeline, i, value, own, own);
		anchor->flags |= ANCHOR_PERF_SPANNED;
	}
}

/* Dropped history has no perf values before the first correlation: it may be any up to then. */
static void cover_forgotten(struct timecorr_timeline *timeline)
{
	const struct timecorr_anchor *first = anchor_at(timeline, 0);

	timeline->forgotten_low[PERF] = 0;
	timeline->forgotten_high[PERF] = add_capped(first->value[PERF], first->error[PERF]);
}

/* Returns the first anchor that it filled. */
static size_t learn(struct timecorr_timeline *timeline, uint64_t offset_ns, uint64_t error_ns)
{
	const struct timecorr_perf_model old = timeline->perf;
	struct timecorr_correlation now = { offset_ns, error_ns,
					    last_anchor(timeline)->value[RAW] };
	size_t last = timeline->count - 1;
	size_t start = timecorr_timeline_search(timeline, 0, last, RAW, old.last.raw_ns);

	timecorr_perf_model_learn(&timeline->perf, &now);
	timeline->has_perf = true;
	if (old.known && anchor_at(timeline, start)->value[RAW] == old.last.raw_ns) {
		interpolate(timeline, start, &old);
		return start + 1;
	}
	for (size_t i = 0; i <= last; i++)
		timecorr_perf_extrapolate(timeline, i);
	last_anchor(timeline)->flags |= ANCHOR_PERF_SPANNED;
	cover_forgotten(timeline);
	return 0;
}

void timecorr_perf_correlated(struct timecorr_timeline *timeline,
			      const struct timecorr_correlation *correlation)
{
	struct timecorr_perf_model aged = timeline->perf;
	uint64_t raw = last_anchor(timeline)->value[RAW];
	uint64_t elapsed = distance_u64(raw, correlation->raw_ns);

	/* The offset may have drifted between the records and the anchor. */
	aged.last = *correlation;
	timeline->perf.conv.time_mult = 0;
	learn(timeline, correlation->offset_ns,
	      timecorr_perf_model_error(&aged, raw) + timeline->info.resolution_ns +
		      distance_u64(timecorr_perf_model_scale(&aged, elapsed), elapsed));
}

void timecorr_perf_published(struct timecorr_timeline *timeline,
			     const struct timecorr_tsc_conv *conv)
{
	const struct timecorr_anchor *last = last_anchor(timeline);
	size_t start =
		learn(timeline, timecorr_conv_apply(conv, last->value[TICKS]) - last->value[RAW],
		      last->error[RAW] + FORMULA_ERROR_NS);
	size_t end = timeline->count - 1;
	size_t stretch = timecorr_flank_end(timeline, end, EARLIER, UINT64_MAX, TICKS);
	bool held = true;

	timeline->perf.conv = *conv;
	/* The formula has held throughout the stretch, unless the last one gave another value. */
	if (start > stretch) {
		const struct timecorr_anchor *before = anchor_at(timeline, start - 1);

		held = distance_u64(timecorr_conv_apply(conv, before->value[TICKS]),
				    before->value[PERF]) <= before->error[PERF];
	}
	for (size_t i = held ? (size_t)max_u64(start, stretch) : end; i <= end; i++) {
		struct timecorr_entry *entry = entry_at(timeline, i);

		set_perf(timeline, i, timecorr_conv_apply(conv, entry->anchor.value[TICKS]),
			 FORMULA_ERROR_NS, held && i > stretch ? 0 : entry->slack[PERF]);
		entry->anchor.flags |= ANCHOR_PERF_SPANNED;
	}
}
