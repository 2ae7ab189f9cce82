#include "clock/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "arch/arch.h"

/* Threads and handlers that race for first use each measure, and then copy into a slot. */
#define SLOTS 8
/* A stated rate may be this far outside the measurement's error: the kernel rounds it to kHz. */
#define STATED_TOLERANCE_PPB 1000
#define SUSPICION_PERIOD_NS (100 * NS_PER_MS)

static struct source slots[SLOTS];
static atomic_uint slots_taken;
static _Atomic(const struct source *) chosen;
static atomic_uint worst_trust;

static unsigned flags_from_environment(void)
{
	const char *name = timecorr_environment_read("TIMECORR_SOURCE");

	if (name && strcmp(name, "system") == 0)
		return TIMECORR_INIT_SYSTEM;
	return name && strcmp(name, "counter") == 0 ? TIMECORR_INIT_COUNTER : 0;
}

static enum verdict judge(enum trust trust, bool invariant, unsigned flags)
{
	if (trust < TRUST_UNKNOWN)
		return VERDICT_TRUSTED;
	if (flags & TIMECORR_INIT_COUNTER)
		return VERDICT_FORCED;
	if (trust == TRUST_NONE)
		return VERDICT_DISTRUSTED;
	return invariant ? VERDICT_INVARIANT : VERDICT_UNPROVEN;
}

/* An anchor as observed says nothing yet of how the ticks and the clocks are related. */
static inline void qualify(const struct source *source, enum trust trust, struct anchor *anchor)
{
	if (!uses_counter(source) ||
	    (trust == TRUST_DRIVES_CLOCKS && !source->traits.raw_steered)) {
		anchor->flags |= ANCHOR_DRIVES_CLOCKS;
		return;
	}
	/* Clocks from another source move on while a tick lasts. */
	anchor->error[RAW] += source->resolution_ns;
	anchor->error[MONO] += source->resolution_ns;
	anchor->error[REAL] = add_capped(anchor->error[REAL],
					 source->traits.wall_slewed ? source->resolution_ns : 0);
	anchor->flags |= is_lost(source, trust) ? ANCHOR_DISTRUSTED : 0;
}

static void observe_first(const struct source *source, bool counter, struct anchor *anchor)
{
	struct bracket bracket;

	timecorr_bracket_read(counter, &source->traits, &bracket);
	timecorr_bracket_resolve(counter, &source->traits, &bracket, anchor);
}

static bool adopt_counter(struct source *source, const struct counter *counter)
{
	uint64_t step = timecorr_measure_step(true), off_ppb;

	observe_first(source, true, &source->first_anchors[0]);
	if (!timecorr_measure_rate(step, &source->hz, &source->error_ppb))
		return false;
	source->instruction = counter->instruction;
	source->origin = TIMECORR_ORIGIN_MEASURED;
	off_ppb =
		timecorr_muldiv(distance_u64(counter->stated_hz, source->hz), NS_PER_S, source->hz);
	if (off_ppb <= 2 * source->error_ppb + STATED_TOLERANCE_PPB) {
		source->hz = counter->stated_hz;
		source->origin = counter->stated_by;
		source->error_ppb += off_ppb;
	}
	source->resolution_ns = (step * NS_PER_S + source->hz - 1) / source->hz;
	return true;
}

static void adopt_system_clock(struct source *source)
{
	observe_first(source, false, &source->first_anchors[0]);
	source->hz = NS_PER_S;
	source->resolution_ns = timecorr_measure_step(false);
	/* The first two anchors are all that tells the steered clocks' first rate. */
	timecorr_spin_past(source->first_anchors[0].value[RAW], CALIBRATION_NS);
}

static void choose(struct source *source, unsigned flags)
{
	bool traps = timecorr_clock_counter_traps();
	struct counter counter = timecorr_arch_describe(traps);

	source->generation = timecorr_fork_generation();
	source->traits = timecorr_clock_traits();
	source->backend = counter.backend;
	source->clocksource = counter.clocksource;
	source->drives_perf_clock = counter.drives_perf_clock;
	source->invariant = counter.invariant;
	source->stated_hz = counter.stated_hz;
	for (int column = RAW; column < COLUMNS; column++)
		if (column != PERF && timecorr_clock_ns((int)clock_of(column)) == 0)
			source->refused |= 1u << column;
	if (traps || counter.instruction == TIMECORR_SOURCE_SYSTEM) {
		source->verdict = traps ? VERDICT_TRAPS : VERDICT_ABSENT;
	} else if (flags & TIMECORR_INIT_SYSTEM) {
		source->verdict = VERDICT_DECLINED;
	} else {
		source->trust = timecorr_trust_read(counter.clocksource, counter.invariant);
		source->verdict = judge(source->trust, counter.invariant, flags);
	}
	if (source->verdict <= VERDICT_FORCED &&
	    (source->refused & 1u << RAW || !adopt_counter(source, &counter)))
		source->verdict = VERDICT_ERRATIC;
	if (!uses_counter(source))
		adopt_system_clock(source);
	source->ns_per_tick = timecorr_scale_of(NS_PER_S, source->hz);
	observe_first(source, uses_counter(source), &source->first_anchors[1]);
	qualify(source, source->trust, &source->first_anchors[0]);
	qualify(source, source->trust, &source->first_anchors[1]);
}

/* Out of line, so that later calls do not pay for its frame. */
__attribute__((noinline, cold)) static const struct source *first_use(unsigned flags)
{
	const struct source *winner = NULL;
	struct source source = { 0 };
	unsigned slot;

	choose(&source, flags);
	/* With every slot taken, one of their holders is a copy away from publishing. */
	slot = atomic_load(&chosen) ? SLOTS : atomic_fetch_add(&slots_taken, 1);
	if (slot < SLOTS) {
		slots[slot] = source;
		atomic_compare_exchange_strong(&chosen, &winner, &slots[slot]);
	}
	while (!(winner = atomic_load(&chosen)))
		continue;
	return winner;
}

RARE_PATH const struct source *timecorr_source(void)
{
	const struct source *source = atomic_load_explicit(&chosen, memory_order_acquire);

	return source ? source : first_use(flags_from_environment());
}

int timecorr_source_request(unsigned flags)
{
	const struct source *source = atomic_load_explicit(&chosen, memory_order_acquire);

	flags &= TIMECORR_INIT_SYSTEM | TIMECORR_INIT_COUNTER;
	if (!source)
		source = first_use(flags ? flags : flags_from_environment());
	if (uses_counter(source))
		return flags & TIMECORR_INIT_SYSTEM ? -EBUSY : 0;
	if (!(flags & TIMECORR_INIT_COUNTER))
		return 0;
	return source->verdict == VERDICT_ABSENT || source->verdict == VERDICT_TRAPS ||
			       source->verdict == VERDICT_ERRATIC
		       ? -ENODEV
		       : -EBUSY;
}

enum trust timecorr_source_trust(const struct source *source)
{
	return (enum trust)max_u64(source->trust,
				   atomic_load_explicit(&worst_trust, memory_order_relaxed));
}

void timecorr_source_recheck(const struct source *source)
{
	unsigned worst = atomic_load(&worst_trust), trust = TRUST_UNKNOWN;

	if (uses_counter(source) && worst != TRUST_NONE)
		trust = timecorr_trust_read(source->clocksource, source->invariant);
	while (trust != TRUST_UNKNOWN && trust > worst &&
	       !atomic_compare_exchange_weak(&worst_trust, &worst, trust))
		continue;
	atomic_store(&timecorr_unshared.trust, timecorr_source_trust(source));
}

void timecorr_source_suspect(const struct source *source, uint64_t raw_ns)
{
	static atomic_uint last_period;
	unsigned period = (unsigned)(raw_ns / SUSPICION_PERIOD_NS) + 1;

	if (atomic_exchange(&last_period, period) != period)
		timecorr_source_recheck(source);
}

RARE_PATH void timecorr_source_resolve(const struct source *source, const struct bracket *bracket,
				       enum trust trust, struct anchor *anchor)
{
	timecorr_bracket_resolve(uses_counter(source), &source->traits, bracket, anchor);
	qualify(source, trust, anchor);
}

void timecorr_source_anchor(const struct source *source, struct anchor *anchor)
{
	struct bracket bracket;

	if (!timecorr_bracket_read(uses_counter(source), &source->traits, &bracket))
		timecorr_source_recheck(source);
	timecorr_source_resolve(source, &bracket, timecorr_source_trust(source), anchor);
}
