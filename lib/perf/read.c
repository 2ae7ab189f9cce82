/* Reading the perf clock. The full path leaves a line that serves the next few milliseconds. */
#include <errno.h>

#include "perf/perf.h"

/* A suspend changes the formula, and must show within 10 ms. */
#define FORMULA_SHORTCUT_NS (4 * NS_PER_MS)

/* The clock is ns + ((fraction + (ticks - base_ticks) * mult) >> 32), for length_ticks. */
struct shortcut {
	uint64_t base_ticks, length_ticks, ns, fraction, mult;
};

static LATCH_OF(struct shortcut) shortcuts;

/* With the fraction that the formula drops at these ticks, the shortcut equals it to the bit. */
static struct shortcut along_formula(const struct timecorr_tsc_conv *conv, uint64_t ticks,
				     uint64_t ns, uint64_t length_ticks)
{
	uint64_t mult = conv->time_mult << (MULT_SHIFT - conv->time_shift);

	return (struct shortcut){ ticks, length_ticks, ns, ticks * mult & UINT32_MAX, mult };
}

/* timecorr_now() never goes back, so it is preferred unless it is working off an old error. */
static uint64_t smoothed(const struct perf_model *model, uint64_t raw_ns, uint64_t best,
			 struct shortcut *shortcut)
{
	struct segment segment;
	uint64_t error = timecorr_perf_model_error(model, raw_ns);
	uint64_t smooth = timecorr_perf_follow(&segment);

	/* The thread may only have been preempted. */
	if (smooth > best + error)
		best = timecorr_perf_model_predict(model, read_clock(RAW));
	if (distance_u64(smooth, best) > error)
		return best;
	if (segment.kind == SEGMENT_ON_COUNTER)
		*shortcut = (struct shortcut){ segment.base_ticks, segment.length_ticks, segment.ns,
					       0, segment.mult };
	return smooth;
}

NOINLINE static int read_in_full(uint64_t *ns)
{
	unsigned long version = atomic_load(&shortcuts.latch.version);
	struct shortcut shortcut = { 0 };
	struct perf_state state;
	struct perf_time best;
	struct anchor now;
	int result;

	timecorr_source();
	result = timecorr_perf_renew_if_due(&state);
	if (result < 0)
		return result;
	now.value[RAW] = read_clock(RAW);
	now.value[TICKS] = timecorr_ticks_slow();
	best = timecorr_perf_model_at(&state.model, &now);
	if (best.by_formula)
		shortcut = along_formula(&state.model.conv, now.value[TICKS], best.ns,
					 timecorr_source()->hz / (NS_PER_S / FORMULA_SHORTCUT_NS));
	*ns = best.by_formula ? best.ns
			      : smoothed(&state.model, now.value[RAW], best.ns, &shortcut);
	if (result == 0 && shortcut.length_ticks != 0)
		LATCH_REPLACE(&shortcuts, version, &shortcut);
	return result;
}

int timecorr_perf_clock(uint64_t *ns)
{
	struct shortcut shortcut;

	if (!ns)
		return -EINVAL;
	LATCH_READ(&shortcuts, &shortcut);
	if (shortcut.length_ticks != 0 && timecorr_perf_in_use()) {
		uint64_t distance = timecorr_arch_read() - shortcut.base_ticks;

		if (distance < shortcut.length_ticks) {
			*ns = shortcut.ns +
			      ((shortcut.fraction + distance * shortcut.mult) >> MULT_SHIFT);
			return 0;
		}
	}
	return read_in_full(ns);
}

int timecorr_perf_start(void)
{
	return timecorr_perf_clock(&(uint64_t){ 0 });
}
