/* First use: choosing the source of ticks, and measuring it. */
#include "clock/clock.h"

#include <errno.h>
#include <string.h>

/* Threads and handlers that race for first use each measure, and then copy into a slot. */
#define SLOTS 8
/* A stated rate may be this far outside the measurement's error: the kernel rounds it to kHz. */
#define STATED_TOLERANCE_PPB 1000

/* Only the timeline needs the boot, and its own call links this. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
IF_LINKED void timecorr_boot_read(struct boot *boot);

static struct source slots[SLOTS];
static atomic_uint slots_taken;
static _Atomic(const struct source *) chosen;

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

static bool adopt_counter(struct source *source, const struct counter *counter)
{
	uint64_t step = timecorr_measure_step(true), off_ppb;

	source->instruction = counter->instruction;
	timecorr_bracket_read(source, false, &source->first_anchors[0]);
	if (!timecorr_measure_rate(step, &source->hz, &source->error_ppb))
		return false;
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
	source->instruction = TIMECORR_SOURCE_SYSTEM;
	timecorr_bracket_read(source, false, &source->first_anchors[0]);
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
	if (is_linked(timecorr_boot_read))
		timecorr_boot_read(&source->boot);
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
	if (source->verdict > VERDICT_FORCED)
		adopt_system_clock(source);
	source->ns_per_tick = timecorr_scale_of(NS_PER_S, source->hz);
	source->is_plain = !traps && source->refused == 0;
	take_anchor(source, &source->first_anchors[1]);
	timecorr_source_qualify(source, &source->first_anchors[0]);
}

/* Without flags it asks the environment. */
COLD static uint64_t first_use(int flags)
{
	const struct source *none = NULL;
	struct source source = { 0 };
	unsigned slot;

	choose(&source, flags ? (unsigned)flags : flags_from_environment());
	/* With every slot taken, one of their holders is a copy away from publishing. */
	slot = atomic_load(&chosen) ? SLOTS : atomic_fetch_add(&slots_taken, 1);
	if (slot < SLOTS) {
		slots[slot] = source;
		atomic_compare_exchange_strong(&chosen, &none, &slots[slot]);
	}
	while (!atomic_load(&chosen))
		continue;
	return 0;
}

static inline const struct source *source_for(unsigned flags)
{
	if (unlikely(!atomic_load_explicit(&chosen, memory_order_relaxed)))
		timecorr_arch_keep_vectors(first_use, (int)flags);
	return atomic_load_explicit(&chosen, memory_order_acquire);
}

RARE_PATH const struct source *timecorr_source(void)
{
	return source_for(0);
}

int timecorr_source_request(unsigned flags)
{
	const struct source *source =
		source_for(flags & (TIMECORR_INIT_SYSTEM | TIMECORR_INIT_COUNTER));

	if (uses_counter(source))
		return flags & TIMECORR_INIT_SYSTEM ? -EBUSY : 0;
	if (!(flags & TIMECORR_INIT_COUNTER))
		return 0;
	return source->verdict == VERDICT_ABSENT || source->verdict == VERDICT_TRAPS ||
			       source->verdict == VERDICT_ERRATIC
		       ? -ENODEV
		       : -EBUSY;
}
