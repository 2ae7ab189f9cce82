/* What the correlations so far say of the perf clock: an offset from the raw clock, and a drift. */
#include "perf/perf.h"

#define PPB (DRIFT_ONE / NS_PER_S)

/* Over a shorter baseline, a drift within the noise is more likely 0 than what was seen. */
#define TELLING_BASELINE_NS (250 * NS_PER_MS)
#define LONGEST_BASELINE_NS (16 * NS_PER_S)
/* Correlations start at the first interval, which grows fourfold up to the last. */
#define FIRST_INTERVAL_NS (16 * NS_PER_MS)
#define LAST_INTERVAL_NS (1024 * NS_PER_MS)
/* Room for the error of the caller's raw time, far below what a suspend does to the formula. */
#define FORMULA_TOLERANCE_NS (10 * NS_PER_US)
/* timecorr_now() cannot work off a larger error by holding, as after a change of namespace. */
#define GROSS_MISS_NS (20 * NS_PER_MS)

static uint64_t size_of(int64_t drift)
{
	return magnitude_of((uint64_t)drift);
}

uint64_t timecorr_perf_model_scale(const struct perf_model *model, uint64_t raw)
{
	uint64_t gain = timecorr_muldiv(raw, size_of(model->drift), DRIFT_ONE);

	return model->drift < 0 ? raw - gain : raw + gain;
}

uint64_t timecorr_perf_model_predict(const struct perf_model *model, uint64_t raw_ns)
{
	uint64_t then = model->last.raw_ns + model->last.offset_ns;
	uint64_t moved = timecorr_perf_model_scale(model, distance_u64(raw_ns, model->last.raw_ns));

	return raw_ns < model->last.raw_ns ? subtract_capped(then, moved) : then + moved;
}

static uint64_t drift_error_over(const struct perf_model *model, uint64_t ns)
{
	uint64_t rate =
		model->known ? model->drift_error + DRIVEN_BAND_PPB * PPB : MOST_DRIFT_PPB * PPB;

	return timecorr_muldiv(ns, rate, DRIFT_ONE) + 1;
}

uint64_t timecorr_perf_model_error(const struct perf_model *model, uint64_t raw_ns)
{
	return model->last.error_ns +
	       drift_error_over(model, distance_u64(raw_ns, model->last.raw_ns));
}

uint64_t timecorr_perf_model_age(const struct perf_model *model,
				 const struct correlation *correlation, uint64_t raw_ns)
{
	uint64_t elapsed = distance_u64(raw_ns, correlation->raw_ns);

	return correlation->error_ns + drift_error_over(model, elapsed) +
	       distance_u64(timecorr_perf_model_scale(model, elapsed), elapsed);
}

/* The kernel's formula is used unless the raw clock shows that the counter has jumped since. */
struct perf_time timecorr_perf_model_at(const struct perf_model *model, const struct anchor *anchor)
{
	uint64_t predicted = timecorr_perf_model_predict(model, anchor->value[RAW]);
	uint64_t exact = timecorr_conv_apply(&model->conv, anchor->value[TICKS]);
	bool by_formula =
		model->conv.time_mult != 0 &&
		distance_u64(exact, predicted) <=
			timecorr_perf_model_error(model, anchor->value[RAW]) + FORMULA_TOLERANCE_NS;

	return (struct perf_time){ by_formula ? exact : predicted, by_formula };
}

/* An unstable perf clock follows the system's slews, so those limit its drift. */
static int64_t drift_between(const struct correlation *a, const struct correlation *b)
{
	uint64_t gain = b->offset_ns - a->offset_ns;
	int64_t size = (int64_t)min_u64(
		timecorr_muldiv(magnitude_of(gain), DRIFT_ONE, b->raw_ns - a->raw_ns),
		MOST_SLEW_PPB * PPB);

	return (int64_t)gain < 0 ? -size : size;
}

static void refine_drift(struct perf_model *model, const struct correlation *next)
{
	uint64_t baseline = next->raw_ns - model->base.raw_ns;
	uint64_t error =
		timecorr_muldiv(model->base.error_ns + next->error_ns, DRIFT_ONE, baseline);
	int64_t drift = drift_between(&model->base, next);

	if (baseline < TELLING_BASELINE_NS && size_of(drift) <= error) {
		error = add_capped(error, size_of(drift));
		drift = 0;
	}
	if (error < model->drift_error || baseline >= LONGEST_BASELINE_NS) {
		model->drift = drift;
		model->drift_error = error;
	}
	if (baseline >= LONGEST_BASELINE_NS)
		model->base = *next;
	if (next->raw_ns - model->last.raw_ns >= model->interval_ns)
		model->interval_ns = min_u64(4 * model->interval_ns, LAST_INTERVAL_NS);
}

void timecorr_perf_model_learn(struct perf_model *model, const struct correlation *correlation)
{
	uint64_t miss = distance_u64(correlation->raw_ns + correlation->offset_ns,
				     timecorr_perf_model_predict(model, correlation->raw_ns));
	bool surprised = model->known &&
			 miss > correlation->error_ns +
					 timecorr_perf_model_error(model, correlation->raw_ns);

	/* One surprise may be a jump. Two in a row are a new rate. */
	if (surprised && model->surprised)
		model->drift = drift_between(&model->last, correlation);
	if (surprised && miss > GROSS_MISS_NS)
		model->restarts++;
	if (surprised || !model->known) {
		model->base = *correlation;
		model->drift_error = MOST_DRIFT_PPB * PPB + size_of(model->drift);
		model->interval_ns = FIRST_INTERVAL_NS;
	} else {
		refine_drift(model, correlation);
	}
	model->known = 1;
	model->surprised = surprised;
	model->last = *correlation;
	model->due_raw_ns = correlation->raw_ns + model->interval_ns;
}
