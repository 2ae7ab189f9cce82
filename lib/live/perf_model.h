/* What the correlations so far say of the perf clock: an offset from the raw clock, and a drift. */
#ifndef TIMECORR_LIVE_PERF_MODEL_H
#define TIMECORR_LIVE_PERF_MODEL_H

#include "perf/perf.h"
#include "timeline/timeline.h"

/* Drifts are in parts of this. */
#define DRIFT_ONE UINT64_C(1000000000000)

/* Every member is 64 bits wide, so that a latch can hold it. */
struct timecorr_perf_model {
	uint64_t known;      /* there has been a correlation, and the rest is set */
	uint64_t generation; /* rises when earlier values turn out to be of no use */
	struct timecorr_correlation last;
	struct timecorr_correlation base;      /* the drift is being measured from this one */
	uint64_t slept_ns, counter_generation; /* BOOT less MONO, and the generation, at `last` */
	int64_t drift;
	uint64_t drift_error;
	uint64_t surprised; /* the last correlation was not where it had been predicted */
	uint64_t interval_ns, due_raw_ns;
	uint64_t failed;               /* the last renewal failed */
	struct timecorr_tsc_conv conv; /* the kernel's formula, while time_mult is not 0 */
};

struct timecorr_perf_time {
	uint64_t ns;
	bool by_formula;
};

/* The perf clock at an anchor's ticks and raw time. Every caller gets its value from here. */
struct timecorr_perf_time timecorr_perf_model_at(const struct timecorr_perf_model *model,
						 const struct timecorr_anchor *anchor);

/* The perf clock by the raw clock alone, and the bound on that. */
uint64_t timecorr_perf_model_predict(const struct timecorr_perf_model *model, uint64_t raw_ns);
uint64_t timecorr_perf_model_error(const struct timecorr_perf_model *model, uint64_t raw_ns);

/* What the perf clock moves by while the raw clock moves by `raw`, in any unit. */
uint64_t timecorr_perf_model_scale(const struct timecorr_perf_model *model, uint64_t raw);

static inline bool perf_renewal_due(const struct timecorr_perf_model *model, uint64_t raw_ns)
{
	return !model->known || raw_ns >= model->due_raw_ns;
}

void timecorr_perf_model_learn(struct timecorr_perf_model *model,
			       const struct timecorr_correlation *correlation);

/*
 * These two keep the model and a timeline's perf column in step. One follows a new last anchor. The
 * other takes in the kernel's formula, or else a correlation, from just before the last anchor.
 */
void timecorr_perf_column_extend(struct timecorr_timeline *timeline,
				 struct timecorr_perf_model *model);
void timecorr_perf_column_renew(struct timecorr_timeline *timeline,
				struct timecorr_perf_model *model,
				const struct timecorr_tsc_conv *conv,
				const struct timecorr_correlation *correlation);

#endif
