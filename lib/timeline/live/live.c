#include "timeline/live/live.h"

/* Where no span tells the rate, as after a counter break, a second anchor this much later does. */
#define RELEARN_NS (200 * NS_PER_US)
/*
 * A change to a clocksource that is as fast leaves no sign, so the kernel is asked this often. If
 * only stamps and cursors are in use, it is asked after this many anchors.
 */
#define TRUST_CHECK_NS NS_PER_S
#define TRUST_CHECK_ANCHORS 256

/* Values in no order convert from the cache while they lie in no more intervals than this. */
#define LIVE_SLOTS 2048

static struct {
	_Alignas(64) struct slot slots[LIVE_SLOTS];
	atomic_ushort hints[HINTS_PER_SLOT * LIVE_SLOTS];
	struct entry entries[MOST_ANCHORS];
	uint32_t order[MOST_ANCHORS], breaks[MOST_BREAKS];
} storage;

struct timecorr_timeline timecorr_live = {
	.entries = storage.entries,
	.order = storage.order,
	.breaks = storage.breaks,
	.cache = { storage.slots, storage.hints, LIVE_SLOTS - 1, 0 },
};
static struct timecorr_timeline *const live = &timecorr_live;

summary_latch timecorr_live_summary;
atomic_uint timecorr_added_breaks[MOST_ADDED];
static LATCH_OF(struct anchor) last_anchors;
static LATCH_OF(struct perf_model) models;
static atomic_uint ever_correlated;

/* These are under the lock, which a child starts without. */
static struct perf_model perf_model;  /* `models` has the copy for other readers */
static unsigned anchoring_generation; /* of the process that took the last anchor */
static uint64_t trust_checked_ns;
static unsigned unchecked_anchors;
static volatile bool changing; /* seen by a child only if it was forked in mid-change */

_Static_assert(sizeof(storage) < 900 * 1024, "the stated cap is 1 MiB, with all other data");

const struct timecorr_timeline *timecorr_timeline_self(void)
{
	return live;
}

void timecorr_live_last_anchor(struct anchor *anchor)
{
	LATCH_READ(&last_anchors, anchor);
}

void timecorr_live_perf_model(struct perf_model *model)
{
	LATCH_READ(&models, model);
}

bool timecorr_live_ever_correlated(void)
{
	return atomic_load_explicit(&ever_correlated, memory_order_acquire);
}

static void publish_model(void)
{
	LATCH_REPLACE(&models, atomic_load(&models.latch.version), &perf_model);
	if (perf_model.known)
		atomic_store_explicit(&ever_correlated, 1, memory_order_release);
}

static void begin_change(void)
{
	changing = true;
	atomic_thread_fence(memory_order_release);
}

static void end_change(void)
{
	struct summary summary;
	unsigned long version = atomic_load(&timecorr_live_summary.latch.version);

	timecorr_cache_invalidate(live);
	summary =
		(struct summary){ anchoring_generation, live->cache.tag, live->info.breaks, { 0 } };
	memcpy(summary.value, last_anchor(live)->value, sizeof(summary.value));
	LATCH_REPLACE(&timecorr_live_summary, version, &summary);
	LATCH_REPLACE(&last_anchors, atomic_load(&last_anchors.latch.version), last_anchor(live));
	atomic_thread_fence(memory_order_release);
	changing = false;
}

/* The timeline has started again, so nothing that was measured against the old one holds. */
static void forget_other_clocks(void)
{
	perf_model = (struct perf_model){ .generation = perf_model.generation + 1 };
	for (size_t i = 0; i < live->added_count; i++) {
		atomic_fetch_add(&timecorr_added_breaks[i], live->added[i]->count > 0);
		live->added[i]->count = 0;
		live->added[i]->dropped = (struct dropped){ 0 };
	}
}

static unsigned add_anchor(const struct anchor *anchor, enum arrival arrival)
{
	uint64_t revision = live->revision;
	unsigned breaks;

	unchecked_anchors++;
	begin_change();
	breaks = timecorr_timeline_extend(live, anchor, arrival);
	if (breaks && live->count == 1)
		forget_other_clocks();
	else if (live->revision != revision)
		timecorr_perf_column_extend(live, &perf_model);
	if (breaks || anchor->flags & ANCHOR_DISTRUSTED)
		publish_model();
	end_change();
	return breaks;
}

static void start_timeline(const struct source *source)
{
	anchoring_generation = source->generation;
	trust_checked_ns = source->first_anchors[0].value[RAW];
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
	add_anchor(&source->first_anchors[0], ARRIVAL_LASTING);
	add_anchor(&source->first_anchors[1], ARRIVAL_LASTING);
}

/* Another thread may have added a later anchor since this one was taken. */
static bool is_newest(const struct anchor *anchor)
{
	const struct anchor *last = last_anchor(live);

	return anchor->value[RAW] - anchor->error[RAW] > last->value[RAW] + last->error[RAW] &&
	       anchor->value[MONO] - anchor->error[MONO] > last->value[MONO] + last->error[MONO];
}

/* A child may have other clocks than its parent, which its first anchor shows. */
static void add_queued(const struct queued *queued)
{
	struct anchor anchor;

	timecorr_source_resolve(timecorr_source(), &queued->bracket, (enum trust)queued->trust,
				&anchor);
	if (queued->generation > anchoring_generation) {
		anchoring_generation = (unsigned)queued->generation;
		add_anchor(&anchor, ARRIVAL_FORKED);
	} else if (queued->generation == anchoring_generation && is_newest(&anchor)) {
		add_anchor(&anchor, ARRIVAL_LASTING);
	}
}

__attribute__((noinline)) static void add_first_of_child(const struct source *source,
							 unsigned generation)
{
	struct anchor anchor;

	anchoring_generation = generation;
	timecorr_source_anchor(source, &anchor);
	add_anchor(&anchor, ARRIVAL_FORKED);
}

/* First use must not run under the lock, and a child must have its own before it takes it. */
static atomic_uint *timeline_lock(void)
{
	timecorr_source();
	timecorr_fork_generation();
	return &timecorr_unshared.timeline_lock;
}

/* With the lock just taken. It returns whether this is the process's first anchor. */
static bool make_ready(void)
{
	const struct source *source = timecorr_source();
	/* A handler may have forked during the wait for the lock. */
	unsigned generation = timecorr_fork_generation();
	bool forked;

	if (changing) {
		timecorr_timeline_restart(live);
		forget_other_clocks();
		publish_model();
	}
	if (live->count == 0)
		start_timeline(source);
	forked = anchoring_generation != generation;
	timecorr_queue_empty(add_queued);
	if (anchoring_generation != generation)
		add_first_of_child(source, generation);
	return forked;
}

struct timecorr_timeline *timecorr_live_open(struct hold *hold)
{
	timecorr_process_watch_forks();
	timecorr_lock(hold, timeline_lock());
	make_ready();
	return live;
}

struct timecorr_timeline *timecorr_live_open_soon(struct hold *hold)
{
	if (!timecorr_lock_soon(hold, timeline_lock()))
		return NULL;
	make_ready();
	return live;
}

static void note_anchored(const struct anchor *anchor)
{
	atomic_store_explicit(&timecorr_unshared.anchored_period, period_of(anchor->value[RAW]),
			      memory_order_relaxed);
}

void timecorr_live_check_trust(uint64_t raw_ns)
{
	if (raw_ns - trust_checked_ns < TRUST_CHECK_NS)
		return;
	trust_checked_ns = raw_ns;
	unchecked_anchors = 0;
	timecorr_source_recheck(timecorr_source());
}

static void observe(const struct source *source, struct anchor *anchor)
{
	if (unchecked_anchors >= TRUST_CHECK_ANCHORS)
		timecorr_live_check_trust(read_clock(RAW));
	timecorr_source_anchor(source, anchor);
}

/* Whether there is at most one interval since the counter broke or the timeline started again. */
static bool lacks_span(void)
{
	return live->count < 3 || entry_at(live, live->count - 3)->counter_generation !=
					  entry_at(live, live->count - 1)->counter_generation;
}

static void add_fresh(const struct source *source, struct anchor *anchor, enum arrival arrival)
{
	note_anchored(anchor);
	if (add_anchor(anchor, arrival) & BREAK_COUNTER)
		timecorr_source_suspect(source, anchor->value[RAW]);
	else if (!lacks_span())
		return;
	if (counter_lost(source))
		return;
	timecorr_spin_past(anchor->value[RAW], RELEARN_NS);
	timecorr_source_anchor(source, anchor);
	add_anchor(anchor, ARRIVAL_LASTING);
}

void timecorr_live_anchor(struct anchor *anchor)
{
	const struct source *source = timecorr_source();

	timecorr_live_check_trust(read_clock(RAW));
	timecorr_source_anchor(source, anchor);
	add_fresh(source, anchor, ARRIVAL_LASTING);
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

bool timecorr_live_offer(const struct anchor *earlier, struct anchor *anchor)
{
	struct hold hold;

	if (!timecorr_try_lock(&hold, timeline_lock()))
		return false;
	/* In a child that has just started, `earlier` may be the parent's. */
	if (!make_ready() && earlier && is_newest(earlier))
		add_anchor(earlier, ARRIVAL_LASTING);
	observe(timecorr_source(), anchor);
	note_anchored(anchor);
	add_anchor(anchor, ARRIVAL_LASTING);
	timecorr_unlock(&hold);
	return true;
}

void timecorr_live_learn_perf(const struct timecorr_tsc_conv *conv,
			      const struct correlation *correlation)
{
	begin_change();
	timecorr_perf_column_renew(live, &perf_model, conv, correlation);
	publish_model();
	end_change();
}

void timecorr_live_postpone_perf(uint64_t due_raw_ns, bool failed)
{
	perf_model.due_raw_ns = due_raw_ns;
	perf_model.failed |= failed;
	publish_model();
}
