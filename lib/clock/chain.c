/*
 * Each clock is a chain of segments in a latch. A segment is replaced only once it has run out, by
 * one that starts no lower than it ended, so whichever a thread reads, and whenever, its values
 * never decrease. Whoever finds a segment run out draws the next: nobody waits for anybody.
 *
 * Drawing costs as much as thirty reads of the kernel's clock, so rare calls read that clock
 * directly. The kind of the segment in the latch is the clock's state:
 *
 *   state       a call                            next state
 *   ON_COUNTER  follows the line                  another line once it has run out, or DIRECT if
 *                                                 that was a while ago (has_been_idle)
 *   DIRECT      reads the kernel's clock, but     CLOSING once calls are dense
 *               stays above the last line's end   (timecorr_chain_close)
 *   CLOSING     draws a line that starts above    ON_COUNTER, or DIRECT if no line would be right
 *               every direct read                 (draw_next)
 *   ON_RAW      as ON_COUNTER, for the perf clock where there is no counter
 *
 * The gate is a short cut through DIRECT. It opens once the kernel's clock has passed the last
 * line's end, and now.c then need not read the latch. A direct read counts only if the latch, or
 * the gate, did not change during it. Both change before a new line's start is read from the
 * kernel's clock, so no direct read lies above that start.
 */
#include "clock/clock.h"

#include <errno.h>

#include "timeline/live/live.h"

/* A segment that ran out this long before the next call shows that calls have become rare. */
#define IDLE_NS (32 * NS_PER_US)
/* With no slot free for this long, the value is returned without being published. */
#define MOST_BUSY_TRIES 1000

static LATCH_OF(struct segment) chains[COLUMNS];
static LATCH_OF(struct rates) shared_rates;

struct call {
	const struct source *source;
	struct direct *direct; /* NULL for the perf clock */
	int column;
	unsigned generation;
};

/* Takes a new anchor. Once the counter is of no use, the raw clock stands in for it. */
static enum change update_rates(const struct source *source, struct rates *rates)
{
	struct anchor anchor;

	timecorr_source_anchor(source, &anchor);
	if (uses_counter(source) && !rates->on_raw) {
		enum change change = timecorr_rates_update(rates, &anchor, source->hz);

		if (change == CHANGE_COUNTER)
			timecorr_source_suspect(source, anchor.value[RAW]);
		if (!counter_lost(source))
			return change;
		rates->length_ticks = 0;
	}
	rates->on_raw = 1;
	anchor.value[TICKS] = anchor.value[RAW];
	return timecorr_rates_update(rates, &anchor, NS_PER_S);
}

static void refresh_rates(const struct call *call, struct rates *rates, unsigned long version)
{
	struct anchor anchor = rates->anchor;
	bool has_real_ticks = rates->on_raw == !uses_counter(call->source);
	bool changed = update_rates(call->source, rates) != CHANGE_NONE;

	/* The anchor from before a change dates it. An offer that met the lock is made again. */
	if (changed || rates->unreported || rates->generation != call->generation)
		rates->unreported =
			!timecorr_live_offer(changed && has_real_ticks ? &anchor : NULL, &anchor);
	else
		timecorr_anchor_if_due();
	rates->generation = call->generation;
	LATCH_REPLACE(&shared_rates, version, rates); /* A racing thread's would do as well. */
}

/* Gets the rates, and returns ticks within their length that are no earlier than the call. */
static uint64_t find_rates(const struct call *call, const struct segment *old, struct rates *rates)
{
	unsigned long version = LATCH_READ(&shared_rates, rates);

	/* An anchor below the old segment's is either older, or a step: a fresh one will tell. */
	if (rates->generation == call->generation && old->kind != SEGMENT_CLOSING &&
	    (call->column == PERF || rates->anchor.value[call->column] >= old->kernel_ns)) {
		uint64_t ticks = read_ticks(!rates->on_raw);

		if (ticks - rates->anchor.value[TICKS] < rates->length_ticks)
			return ticks;
	}
	refresh_rates(call, rates, version);
	return rates->anchor.value[TICKS];
}

/*
 * The most that a segment can have given out. No thread of a child reads its parent's segment, so
 * there the segment ends now.
 */
static uint64_t floor_after(const struct call *call, const struct segment *old)
{
	uint64_t distance = old->length_ticks;

	if (distance != 0 && old->generation != call->generation)
		distance = min_u64(distance,
				   read_ticks(old->kind == SEGMENT_ON_COUNTER) - old->base_ticks);
	return segment_at(old, distance);
}

/* The gate changes even if it is shut, so that a thread that is about to open it fails. */
static void shut_gate(struct direct *direct)
{
	unsigned gate = atomic_load(&direct->gate);

	while (!atomic_compare_exchange_weak(&direct->gate, &gate, (gate | GATE_OPEN) + 1))
		continue;
}

/* This is out of line, so that the model takes no room on the stack while an anchor is added. */
__attribute__((noinline)) static bool follow_perf_model(const struct anchor *anchor,
							uint64_t *value, uint64_t *mult,
							uint64_t *model_generation)
{
	struct perf_model model;

	timecorr_live_perf_model(&model);
	*value = timecorr_perf_model_at(&model, anchor).ns;
	*mult = timecorr_perf_model_scale(&model, *mult);
	*model_generation = model.generation;
	return model.known;
}

static struct segment direct_segment(uint64_t floor, uint64_t kernel_ns)
{
	return (struct segment){ SEGMENT_DIRECT, .ns = floor, .kernel_ns = kernel_ns };
}

/* It fails for a perf clock that has not been correlated. */
static bool draw_next(const struct call *call, const struct segment *old, struct segment *next)
{
	struct rates rates;
	uint64_t floor = floor_after(call, old), ticks = find_rates(call, old, &rates);
	uint64_t value = rates.anchor.value[call->column];
	uint64_t mult =
		rates.mult[curve_of(&rates.anchor, call->column) == steered_curve(&rates.anchor)];

	*next = (struct segment){
		.kind = rates.on_raw ? SEGMENT_ON_RAW : SEGMENT_ON_COUNTER,
		.kernel_ns = value,
		.generation = call->generation,
	};
	if (call->column == PERF) {
		if (!follow_perf_model(&rates.anchor, &value, &mult, &next->model_generation))
			return false;
		floor = next->model_generation == old->model_generation ? floor : 0;
	} else if (value < old->kernel_ns) {
		floor = 0; /* The kernel's clock went back, so ours may. */
	}
	if (old->kind == SEGMENT_CLOSING) {
		shut_gate(call->direct);
		floor = max_u64(floor, read_clock(call->column));
		ticks = read_ticks(!rates.on_raw);
	}
	/* Where no line would be right, even for its first moment, reads stay direct. */
	if (call->column != PERF &&
	    (rates.on_raw || rates.doubtful || rates.anchor.error[call->column] == REFUSED ||
	     ticks - rates.anchor.value[TICKS] >= rates.length_ticks))
		*next = direct_segment(floor, value);
	else
		timecorr_segment_draw(next, &rates, ticks, value, mult, floor);
	return true;
}

/* The closing segment carries a floor only while the kernel's clock has yet to pass it. */
void timecorr_chain_close(enum timecorr_clock clock)
{
	const struct source *source = timecorr_source();
	int column = column_of(clock);
	struct segment segment;
	unsigned long version = LATCH_READ(&chains[column], &segment);

	if (!uses_counter(source) || counter_lost(source))
		return;
	if (segment.kind == SEGMENT_DIRECT) {
		segment.kind = SEGMENT_CLOSING;
		if (atomic_load(&timecorr_unshared.direct[clock].gate) & GATE_OPEN)
			segment.ns = 0;
		LATCH_REPLACE(&chains[column], version, &segment);
	}
	/* Another thread may have marked the segment, and stopped before it got here. */
	shut_gate(&timecorr_unshared.direct[clock]);
}

/*
 * A direct read that does not fall below the end of the last segment, unless the clock went back.
 * Once the clock has passed that floor, the gate opens. It fails if the latch has changed.
 */
static bool read_above_floor(const struct call *call, const struct segment *segment,
			     unsigned long version, uint64_t *ns)
{
	unsigned gate = atomic_load(&call->direct->gate);
	uint64_t kernel_ns = timecorr_clock_ns((int)clock_of(call->column));

	if (atomic_load(&chains[call->column].latch.version) != version)
		return false;
	*ns = kernel_ns >= segment->kernel_ns ? max_u64(kernel_ns, segment->ns) : kernel_ns;
	if (*ns == kernel_ns && kernel_ns != 0 && !(gate & GATE_OPEN) &&
	    call->source->verdict != VERDICT_TRAPS)
		atomic_compare_exchange_strong(&call->direct->gate, &gate, gate | GATE_OPEN);
	return true;
}

/* The ticks that have passed in a segment. A child cannot use its parent's, so that has run out. */
static uint64_t distance_into(const struct call *call, const struct segment *segment)
{
	uint64_t distance;

	if (segment->length_ticks == 0 || segment->generation != call->generation)
		return UINT64_MAX;
	distance = read_ticks(segment->kind == SEGMENT_ON_COUNTER) - segment->base_ticks;
	return -distance <= call->source->hz / (NS_PER_S / COUNTER_SKEW_NS) ? 0 : distance;
}

/* The perf clock cannot be read directly. A counter that went back is no sign of idleness. */
static bool has_been_idle(const struct call *call, const struct segment *segment, uint64_t distance)
{
	return call->column != PERF && (int64_t)distance > 0 &&
	       distance - segment->length_ticks > call->source->hz / (NS_PER_S / IDLE_NS);
}

/* Leaves the segment that gave the result in `segment`. */
static uint64_t follow_chain(const struct call *call, struct segment *segment)
{
	struct timecorr_view_clock *view = &timecorr_unshared.view.clocks[clock_of(call->column)];
	struct segment next;
	uint64_t ns, distance;

	for (int busy = 0;;) {
		unsigned long version = LATCH_READ(&chains[call->column], segment);
		int result;

		if (segment->kind == SEGMENT_DIRECT && call->column != PERF) {
			timecorr_segment_show(segment, view);
			if (read_above_floor(call, segment, version, &ns))
				return ns;
			continue;
		}
		distance = distance_into(call, segment);
		if (distance < segment->length_ticks)
			break;
		if (has_been_idle(call, segment, distance))
			next = direct_segment(floor_after(call, segment), segment->kernel_ns);
		else if (!draw_next(call, segment, &next))
			return 0;
		result = LATCH_REPLACE(&chains[call->column], version, &next);
		if (result == -EBUSY && ++busy == MOST_BUSY_TRIES)
			return max_u64(next.ns,
				       call->column == PERF ? 0 : read_clock(call->column));
		if (result == 0 && next.kind != SEGMENT_DIRECT) {
			*segment = next;
			distance = 0;
			break;
		}
	}
	timecorr_segment_show(segment, view);
	return segment_at(segment, distance);
}

uint64_t timecorr_chain_read(int column, struct segment *segment)
{
	struct call call = { .column = column };

	call.direct = column == PERF ? NULL : &timecorr_unshared.direct[clock_of(column)];
	call.source = timecorr_source();
	call.generation = timecorr_fork_generation();
	return follow_chain(&call, segment);
}
