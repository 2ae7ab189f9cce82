/*
 * Each system clock is a chain of segments in a latch. A segment is replaced only once it has run
 * out, by one that starts no lower than it ended, so whichever a thread reads, and whenever, its
 * values never decrease. Whoever finds a segment run out draws the next: nobody waits for anybody.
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
 *
 * The gate is a short cut through DIRECT. It opens once the kernel's clock has passed the last
 * line's end, and a call then need not read the latch. A direct read counts only if the latch, or
 * the gate, did not change during it. Both change before a new line's start is read from the
 * kernel's clock, so no direct read lies above that start.
 */
#include <errno.h>

#include "clock/clock.h"

/* A segment that ran out this long before the next call shows that calls have become rare. */
#define IDLE_NS (32 * NS_PER_US)
#define GATE_OPEN 1u

static LATCH_OF(struct segment) chains[COLUMNS];

static _Atomic uint32_t *gate_of(int column)
{
	return as_atomic(&timecorr_unshared.view.direct[clock_of(column)].gate);
}

/* The gate changes even if it is shut, so that a thread that is about to open it fails. */
static void shut_gate(int column)
{
	uint32_t gate = atomic_load(gate_of(column));

	while (!atomic_compare_exchange_weak(gate_of(column), &gate, (gate | GATE_OPEN) + 1))
		continue;
}

static struct segment direct_segment(uint64_t floor, uint64_t kernel_ns)
{
	return (struct segment){ SEGMENT_DIRECT, .ns = floor, .origin = kernel_ns };
}

static void draw_next(int column, const struct segment *old, struct segment *next)
{
	struct rates rates;
	uint64_t floor = timecorr_segment_end(old);
	/* An anchor below the old segment's is either older, or a step: a fresh one will tell. */
	uint64_t ticks = timecorr_rates_find(
		&rates, column, old->kind == SEGMENT_CLOSING ? UINT64_MAX : old->origin);
	uint64_t value = rates.anchor.value[column];
	bool steered = curve_of(&rates.anchor, column) == steered_curve(&rates.anchor);

	if (value < old->origin)
		floor = 0; /* The kernel's clock went back, so ours may. */
	if (old->kind == SEGMENT_CLOSING) {
		shut_gate(column);
		floor = max_u64(floor, read_clock(column));
		ticks = read_ticks(!rates.on_raw);
	}
	*next = direct_segment(floor, value);
	/* Where no line would be right, even for its first moment, reads stay direct. */
	if (!rates.on_raw && !rates.doubtful && !counter_doubted(timecorr_source()) &&
	    rates.anchor.error[column] != REFUSED &&
	    ticks - rates.anchor.value[TICKS] < rates.length_ticks)
		timecorr_segment_draw(next, &rates, ticks, value, rates.mult[steered], floor);
}

bool timecorr_chain_can_close(void)
{
	const struct source *source = timecorr_source();

	return uses_counter(source) && !counter_lost(source) && !counter_doubted(source);
}

/* The closing segment carries a floor only while the kernel's clock has yet to pass it. */
void timecorr_chain_close(int column)
{
	struct segment segment;
	unsigned long version = LATCH_READ(&chains[column], &segment);

	if (segment.kind == SEGMENT_DIRECT) {
		segment.kind = SEGMENT_CLOSING;
		if (atomic_load(gate_of(column)) & GATE_OPEN)
			segment.ns = 0;
		LATCH_REPLACE(&chains[column], version, &segment);
	}
	/* Another thread may have marked the segment, and stopped before it got here. */
	shut_gate(column);
}

/*
 * A direct read that does not fall below the end of the last segment, unless the clock went back.
 * Once the clock has passed that floor, the gate opens. It fails if the latch has changed.
 */
static bool read_above_floor(int column, const struct segment *segment, unsigned long version,
			     uint64_t *ns)
{
	const struct source *source = timecorr_source();
	uint32_t gate = atomic_load(gate_of(column));
	uint64_t kernel_ns = timecorr_clock_ns((int)clock_of(column));

	if (atomic_load(&chains[column].latch.version) != version)
		return false;
	*ns = kernel_ns >= segment->origin ? max_u64(kernel_ns, segment->ns) : kernel_ns;
	if (*ns == kernel_ns && kernel_ns != 0 && !(gate & GATE_OPEN) &&
	    source->verdict != VERDICT_TRAPS)
		atomic_compare_exchange_strong(gate_of(column), &gate, gate | GATE_OPEN);
	if (uses_counter(source))
		timecorr_view_enable();
	return true;
}

/* A counter that went back is no sign of idleness. */
static bool has_been_idle(const struct segment *segment, uint64_t distance)
{
	return (int64_t)distance > 0 &&
	       distance - segment->length_ticks > timecorr_source()->hz / (NS_PER_S / IDLE_NS);
}

uint64_t timecorr_chain_read(int column, bool *direct)
{
	struct timecorr_view_clock *view = &timecorr_unshared.view.clocks[clock_of(column)];
	struct segment segment, next;
	uint64_t ns, distance;

	for (int busy = 0;;) {
		unsigned long version = LATCH_READ(&chains[column], &segment);
		int result;

		*direct = segment.kind == SEGMENT_DIRECT;
		if (*direct) {
			timecorr_segment_show(&segment, view);
			if (read_above_floor(column, &segment, version, &ns))
				return ns;
			continue;
		}
		distance = timecorr_segment_distance(&segment);
		if (distance < segment.length_ticks)
			break;
		if (has_been_idle(&segment, distance))
			next = direct_segment(timecorr_segment_end(&segment), segment.origin);
		else
			draw_next(column, &segment, &next);
		result = LATCH_REPLACE(&chains[column], version, &next);
		if (result == -EBUSY && ++busy == MOST_BUSY_TRIES)
			return max_u64(next.ns, read_clock(column));
		if (result == 0 && next.kind != SEGMENT_DIRECT) {
			segment = next;
			distance = 0;
			break;
		}
	}
	timecorr_segment_show(&segment, view);
	return segment_at(&segment, distance);
}
