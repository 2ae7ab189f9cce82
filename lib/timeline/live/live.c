/* The live timeline: its lock, and every change that an anchor makes to it. */
#include "timeline/live/live.h"

/* Where no span tells the rate, as after a counter break, a second anchor this much later does. */
#define RELEARN_NS (200 * NS_PER_US)
/* After a jump of the counter the kernel is asked about it, if that was last done this long ago. */
#define SUSPICION_NS (100 * NS_PER_MS)
/* The lock is given up after this many anchors, which take about a quarter of a millisecond. */
#define ANCHORS_PER_HOLD 48
/* Values in no order convert from the cache while they lie in no more intervals than this. */
#define LIVE_SLOTS 2048

static struct {
	_Alignas(64) struct slot slots[LIVE_SLOTS];
	atomic_ushort hints[HINTS_PER_SLOT * LIVE_SLOTS];
	struct entry entries[MOST_ANCHORS];
	uint32_t order[MOST_ANCHORS], breaks[MOST_BREAKS];
} storage;
static struct undo undo;

struct timecorr_timeline timecorr_live = {
	.entries = storage.entries,
	.order = storage.order,
	.breaks = storage.breaks,
	.cache = { storage.slots, storage.hints, LIVE_SLOTS - 1, 0 },
	.undo = &undo,
};
static struct timecorr_timeline *const live = &timecorr_live;

summary_latch timecorr_live_summary;
static LATCH_OF(struct anchor) last_anchors;

/* These are under the lock, which a child starts without. */
static struct perf_model perf_model;  /* of the correlations that the timeline has taken */
static unsigned anchoring_generation; /* of the process that took the last anchor */

_Static_assert(sizeof(storage) + sizeof(undo) < 1700 * 1024,
	       "the stated cap is 3 MiB, with the queue");

const struct timecorr_timeline *timecorr_timeline_self(void)
{
	return live;
}

void timecorr_live_last_anchor(struct anchor *anchor)
{
	LATCH_READ(&last_anchors, anchor);
}

static void begin_change(void)
{
	timecorr_undo_keep(&undo, live, sizeof(*live));
	timecorr_undo_keep(&undo, storage.breaks, live->break_count * sizeof(*storage.breaks));
	timecorr_undo_keep(&undo, &perf_model, sizeof(perf_model));
}

static void end_change(void)
{
	struct summary summary;
	unsigned long version = atomic_load(&timecorr_live_summary.latch.version);

	timecorr_cache_invalidate(live);
	timecorr_undo_commit(&undo);
	summary =
		(struct summary){ anchoring_generation, live->cache.tag, live->info.breaks, { 0 } };
	memcpy(summary.value, last_anchor(live)->value, sizeof(summary.value));
	LATCH_REPLACE(&timecorr_live_summary, version, &summary);
	LATCH_REPLACE(&last_anchors, atomic_load(&last_anchors.latch.version), last_anchor(live));
}

/* The timeline has started again, so nothing that was measured against the old one holds. */
static void forget_other_clocks(void)
{
	perf_model = (struct perf_model){ 0 };
	for (size_t i = 0; i < live->added_count; i++) {
		atomic_fetch_add(&live->changes, 1);
		timecorr_undo_keep(&undo, live->added[i], sizeof(*live->added[i]));
		live->added[i]->count = 0;
		live->added[i]->dropped = (struct dropped){ 0 };
	}
}

static void set_boot(const struct boot *boot)
{
	memcpy(live->info.boot_id, boot->id, sizeof(boot->id));
	live->time_namespace = boot->time_namespace;
}

void timecorr_live_read_boot(void)
{
	struct boot boot = { 0 };

	memcpy(boot.id, live->info.boot_id, sizeof(boot.id));
	timecorr_boot_read(&boot);
	set_boot(&boot);
}

/* Without a counter, or for BOOTTIME alone, a new namespace passes for a step or a suspend. */
static void doubt_namespace(void)
{
	struct boot boot = { .time_namespace = live->time_namespace };

	timecorr_boot_read(&boot);
	live->time_namespace.known &= same_offsets(&boot.time_namespace, &live->time_namespace);
}

/* By its clocks alone, a child cannot tell a namespace of its own from a step or a suspend. */
static enum arrival arrival_in_child(const struct anchor *anchor)
{
	struct boot boot = { 0 };

	/* Only Linux has time namespaces. */
	if (anchor->flags & SYSTEM_FLAGS || !timecorr_timeline_breaks_to(live, anchor))
		return ARRIVAL_LASTING;
	timecorr_boot_read(&boot);
	return boot.time_namespace.known && live->time_namespace.known &&
			       same_offsets(&boot.time_namespace, &live->time_namespace)
		       ? ARRIVAL_LASTING
		       : ARRIVAL_FOREIGN;
}

static unsigned add_anchor(const struct anchor *anchor, enum arrival arrival,
			   const struct thinned *thinned)
{
	uint64_t revision = live->revision;
	unsigned breaks;

	begin_change();
	breaks = timecorr_timeline_extend(live, anchor, arrival);
	atomic_fetch_add(&live->changes, breaks != 0);
	if (breaks && live->count == 1) {
		forget_other_clocks();
		timecorr_live_read_boot();
	} else if (live->revision != revision) {
		if (breaks & (BREAK_BOOT | BREAK_REAL))
			doubt_namespace();
		if (thinned)
			timecorr_timeline_take_thinned(live, thinned);
		timecorr_perf_column_extend(live, &perf_model);
	}
	end_change();
	return breaks;
}

static void start_timeline(const struct source *source)
{
	anchoring_generation = source->generation;
	live->info = (struct timecorr_info){
		.backend = source->backend,
		.tick_source = source->instruction,
		.frequency_origin = source->origin,
		.flags = source->refused * INFO_LACKS(0),
		.frequency_hz = source->hz,
		.frequency_error_ppb = source->error_ppb,
		.stated_hz = source->stated_hz,
		.resolution_ns = source->resolution_ns,
	};
	set_boot(&source->boot);
	add_anchor(&source->first_anchors[0], ARRIVAL_LASTING, NULL);
	add_anchor(&source->first_anchors[1], ARRIVAL_LASTING, NULL);
}

/* Another thread may have added a later anchor since this one was taken. */
static bool is_newest(const struct anchor *anchor)
{
	const struct anchor *last = last_anchor(live);

	/* On entering a time namespace that is behind, only ticks and the wall clock go on. */
	if (anchor->value[RAW] < last->value[RAW])
		return uses_counter(timecorr_source()) &&
		       anchor->value[TICKS] > last->value[TICKS] &&
		       anchor->value[REAL] > last->value[REAL];
	return anchor->value[RAW] - anchor->error[RAW] > last->value[RAW] + last->error[RAW] &&
	       anchor->value[MONO] - anchor->error[MONO] > last->value[MONO] + last->error[MONO];
}

/* A correlation whose anchor was overtaken serves for the last one, unless a break lies between. */
static bool can_correlate(const struct anchor *anchor)
{
	size_t unbroken = live->break_count > 0 ? live->breaks[live->break_count - 1] : 0;

	return anchor->value[RAW] >= anchor_at(live, unbroken)->value[RAW] &&
	       (!live->has_perf || anchor->value[RAW] > live->correlated_raw_ns ||
		live->correlated_raw_ns < anchor_at(live, unbroken)->value[RAW]);
}

/* Adds an anchor from the queue, and any correlation, unless a later anchor has overtaken it. */
static void take_queued(const struct queued *queued, const struct thinned *thinned)
{
	/* A child may have other clocks than its parent, which its first anchor shows. */
	bool forked = queued->generation > anchoring_generation;
	struct anchor anchor = queued->anchor;
	struct lost_history lost;
	unsigned overflows;

	if (queued->generation < anchoring_generation)
		return;
	anchoring_generation = queued->generation;
	anchor.flags &= ~(uint64_t)ANCHOR_PERF_MEASURED;
	anchor.value[PERF] = anchor.error[PERF] = 0;
	timecorr_source_qualify(timecorr_source(), &anchor);
	if (forked || is_newest(&anchor))
		add_anchor(&anchor, forked ? arrival_in_child(&anchor) : ARRIVAL_LASTING, thinned);
	overflows = timecorr_queue_lost(&lost);
	if (overflows != live->overflows) {
		begin_change();
		live->overflows = overflows;
		timecorr_timeline_forget_lost(live, &lost);
		end_change();
	}
	if (queued->anchor.flags & ANCHOR_PERF_MEASURED && can_correlate(&anchor)) {
		begin_change();
		timecorr_perf_column_renew(live, &perf_model, queued, thinned);
		end_change();
	}
}

/* A bracket that has become slow is asked about at once, so that this anchor has the answer. */
static void observe(const struct source *source, struct anchor *anchor)
{
	timecorr_bracket_read(source, false, anchor);
	if (timecorr_bracket_slow_since())
		timecorr_source_recheck(source);
	timecorr_source_qualify(source, anchor);
}

/* Takes a child's first anchor, if the queue had none. */
static void anchor_after_fork(void)
{
	unsigned generation = timecorr_fork_generation();
	struct anchor anchor;

	if (anchoring_generation == generation)
		return;
	anchoring_generation = generation;
	observe(timecorr_source(), &anchor);
	add_anchor(&anchor, arrival_in_child(&anchor), NULL);
}

/* Whether there is at most one interval since the counter broke or the timeline started again. */
static bool lacks_span(void)
{
	return live->count < 3 || entry_at(live, live->count - 3)->counter_generation !=
					  entry_at(live, live->count - 1)->counter_generation;
}

static void add_fresh(const struct source *source, struct anchor *anchor, enum arrival arrival)
{
	timecorr_anchor_note(anchor->value[RAW]);
	if (add_anchor(anchor, arrival, NULL) & BREAK_COUNTER)
		timecorr_source_check(source, anchor->value[RAW], SUSPICION_NS);
	else if (!lacks_span())
		return;
	if (counter_lost(source))
		return;
	timecorr_spin_past(anchor->value[RAW], RELEARN_NS);
	observe(source, anchor);
	add_anchor(anchor, ARRIVAL_LASTING, NULL);
}

void timecorr_live_anchor(struct anchor *anchor)
{
	observe(timecorr_source(), anchor);
	add_fresh(timecorr_source(), anchor, ARRIVAL_LASTING);
}

void timecorr_live_reach(int column, uint64_t value, struct anchor *anchor)
{
	const struct source *source = timecorr_source();
	const struct anchor *last = last_anchor(live);

	observe(source, anchor);
	if (value > last->value[column] || anchor->value[RAW] < last->value[RAW] ||
	    timecorr_timeline_breaks_to(live, anchor))
		add_fresh(source, anchor, ARRIVAL_PROVISIONAL);
}

/* With the lock just taken. It returns whether the queue is now empty. */
static bool pull_some(void)
{
	const struct source *source = timecorr_source();
	struct thinned thinned;
	struct queued queued;

	/* Only in a new child can the lock have been free in mid-change. */
	timecorr_undo_roll_back(&undo);
	if (live->count == 0)
		start_timeline(source);
	/* The answer comes first, so that it covers every anchor that is waiting. */
	timecorr_source_check(source, read_clock(RAW), TRUST_CHECK_NS);
	for (int i = 0; i < ANCHORS_PER_HOLD; i++) {
		if (!timecorr_queue_take(&queued, &thinned)) {
			anchor_after_fork();
			return true;
		}
		take_queued(&queued, &thinned);
	}
	return false;
}

/* First use must not run under the lock. */
void timecorr_live_open(struct hold *hold)
{
	timecorr_source();
	timecorr_process_watch_forks();
	for (;; timecorr_unlock(hold)) {
		timecorr_lock(hold, process_lock());
		if (pull_some())
			return;
	}
}

bool timecorr_live_open_soon(struct hold *hold)
{
	timecorr_source();
	for (; timecorr_lock_soon(hold, process_lock()); timecorr_unlock(hold))
		if (pull_some())
			return true;
	return false;
}
