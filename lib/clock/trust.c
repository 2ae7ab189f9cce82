/*
 * The kernel can stop trusting the counter at any time. Asking it takes system calls, so a stamp
 * never asks. An anchor is taken with the trust as last seen, and corrected when it leaves the
 * queue.
 */
#include "clock/clock.h"

static atomic_uint worst_trust;
static uint64_t asked_ns; /* the raw time of the last question; 0 for first use */
static uint64_t fell_ns;  /* the earliest raw time at which `worst_trust` can have begun */

RARE_PATH enum trust timecorr_source_trust(const struct source *source)
{
	return (enum trust)max_u64(source->trust,
				   atomic_load_explicit(&worst_trust, memory_order_acquire));
}

/*
 * A change to a slow clocksource dates from the first slow bracket. One to a clocksource that is as
 * fast leaves no sign, and may have come at any time since the last answer.
 */
void timecorr_source_recheck(const struct source *source)
{
	uint64_t slow_ns = timecorr_bracket_slow_since(),
		 since_ns = slow_ns ? slow_ns : load_racy(&asked_ns);
	unsigned worst = atomic_load(&worst_trust), trust = TRUST_UNKNOWN;

	store_racy(&asked_ns, read_clock(RAW));
	if (uses_counter(source) && worst != TRUST_NONE)
		trust = timecorr_trust_read(source->clocksource, source->invariant);
	while (trust != TRUST_UNKNOWN && trust > worst) {
		store_racy(&fell_ns, since_ns);
		if (atomic_compare_exchange_weak(&worst_trust, &worst, trust))
			break;
	}
	if (slow_ns)
		timecorr_bracket_accept_speed();
}

void timecorr_source_check(const struct source *source, uint64_t raw_ns, uint64_t age_ns)
{
	if (timecorr_bracket_slow_since() ||
	    distance_u64(raw_ns, max_u64(load_racy(&asked_ns),
					 source->first_anchors[0].value[RAW])) >= age_ns)
		timecorr_source_recheck(source);
}

/* A bracket gives ANCHOR_DRIVES_CLOCKS, and this only ever takes trust away. */
RARE_PATH void timecorr_source_qualify(const struct source *source, struct anchor *anchor)
{
	enum trust trust = timecorr_source_trust(source);

	if (trust != source->trust && anchor->value[RAW] < load_racy(&fell_ns))
		trust = source->trust;
	if (!uses_counter(source) || (trust == TRUST_DRIVES_CLOCKS && !source->traits.raw_steered))
		return;
	/* Clocks from another source move on while a tick lasts. */
	if (anchor->flags & ANCHOR_DRIVES_CLOCKS) {
		anchor->flags &= ~(uint64_t)ANCHOR_DRIVES_CLOCKS;
		anchor->error[RAW] += source->resolution_ns;
		anchor->error[MONO] += source->resolution_ns;
		anchor->error[REAL] =
			add_capped(anchor->error[REAL],
				   source->traits.wall_slewed ? source->resolution_ns : 0);
	}
	if (trust == TRUST_NONE && source->verdict != VERDICT_FORCED)
		anchor->flags |= ANCHOR_DISTRUSTED;
}
