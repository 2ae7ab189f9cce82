/* When the perf clock is measured again, and by which thread. */
#include <errno.h>

#include "clock/clock.h"
#include "timeline/live/live.h"

/* After a failure, and while another thread renews, the next try waits this long. */
#define RETRY_NS (10 * NS_PER_MS)
/* A model that is overdue by more is not used while another thread renews it. */
#define GRACE_NS NS_PER_S
#define RENEWAL_TRIES 3

bool timecorr_perf_in_use(void)
{
	timecorr_fork_generation();
	return atomic_load_explicit(&timecorr_unshared.perf_in_use, memory_order_relaxed);
}

void timecorr_perf_release(void)
{
	timecorr_fork_generation();
	atomic_store(&timecorr_unshared.perf_in_use, 0);
	timecorr_perf_close();
}

static int measure_perf(struct timecorr_tsc_conv *conv, struct correlation *correlation)
{
	const struct source *source = timecorr_source();

	/* Records are stamped on the true raw clock, for which another may be standing in here. */
	if (source->refused & 1u << RAW)
		return -ENODATA;
	return timecorr_perf_measure(uses_counter(source) && !counter_lost(source),
				     source->drives_perf_clock ? source->clocksource : NULL, conv,
				     correlation);
}

/* -EAGAIN if the machine slept between the measurement and its anchor. */
static int try_renewal(bool last_try)
{
	struct correlation correlation = { 0 };
	struct anchor before, after;
	struct signals signals;
	struct timecorr_tsc_conv conv;
	struct hold hold;
	int result;

	timecorr_source_anchor(timecorr_source(), &before);
	/* A handler that forked would leave its child to read perf pages that it has not got. */
	timecorr_signals_block(&signals);
	result = measure_perf(&conv, &correlation);
	timecorr_signals_restore(&signals);
	timecorr_live_open(&hold);
	timecorr_live_anchor(&after);
	if (result >= 0 && offset_changed(&before, &after, BOOT, MONO))
		result = -EAGAIN;
	if (result >= 0) {
		timecorr_live_learn_perf(result == 1 ? &conv : NULL, &correlation);
		result = 0;
	} else if (timecorr_timeline_self()->has_perf && (result != -EAGAIN || last_try)) {
		timecorr_live_postpone_perf(after.value[RAW] + RETRY_NS, true);
		result = TIMECORR_ESTIMATED;
	}
	timecorr_unlock(&hold);
	return result;
}

int timecorr_perf_renew(void)
{
	int result = -EAGAIN;

	timecorr_fork_generation();
	for (int i = 0; i < RENEWAL_TRIES && result == -EAGAIN; i++)
		result = try_renewal(i == RENEWAL_TRIES - 1);
	if (result >= 0)
		atomic_store(&timecorr_unshared.perf_in_use, 1);
	return result;
}

/* Puts the next renewal off, so that of many threads only this one makes it. */
static bool claim_renewal(uint64_t raw_ns, struct perf_model *model)
{
	struct hold hold;
	bool due;

	timecorr_live_open(&hold);
	timecorr_live_perf_model(model);
	due = perf_renewal_due(model, raw_ns);
	if (due && model->known && raw_ns - model->due_raw_ns < GRACE_NS)
		timecorr_live_postpone_perf(raw_ns + RETRY_NS, false);
	timecorr_unlock(&hold);
	return due;
}

int timecorr_perf_renew_if_due(uint64_t raw_ns, struct perf_model *model)
{
	int result = 0;

	timecorr_live_perf_model(model);
	if (!timecorr_perf_in_use() ||
	    (perf_renewal_due(model, raw_ns) && claim_renewal(raw_ns, model))) {
		result = timecorr_perf_renew();
		timecorr_live_perf_model(model);
	}
	return result == 0 && model->failed ? TIMECORR_ESTIMATED : result;
}
