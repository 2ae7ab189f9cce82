/*
 * Where anchors wait until the timeline takes them. Any thread or handler may put one in, and
 * none waits for another, so a caller that is stopped at any point costs at most its own slot.
 *
 *   put -> [ 4096 fresh anchors ] -> [ 256, each for 8 ] -> [ 256, each for 64 ] ... -> lost
 *                level 0                   level 1                level 2
 *
 * A level is a ring whose anchors are numbered from 1. Once it is full, its oldest batch of up to 8
 * intervals becomes one interval of the next level, so spacing grows with age. A break is in no
 * batch, and moves on as it is. Taking starts at the highest level, which has the oldest anchors.
 */
#include "clock/clock.h"

/* With an anchor every 100 ms, these last for over a year. */
#define LEVELS 8
#define THINNED_ANCHORS 256
/* A ring has room besides for what arrives between two thinnings, and for a window's margin. */
#define SPARE_SLOTS 32
#define FRESH_SLOTS (QUEUED_ANCHORS + SPARE_SLOTS)
#define THINNED_SLOTS (THINNED_ANCHORS + SPARE_SLOTS)

/* The number of a slot that is being written. */
#define BUSY UINT32_MAX
/* A writer tries this many slots, as one whose last writer never resumed stays busy. */
#define PUT_TRIES 4

struct queue_slot {
	atomic_uint number;
	struct queued queued;
};

/* The anchors of a level from `taken` + 1 to `put` are waiting. */
static struct level {
	atomic_uint put, taken;
} levels[LEVELS];

static struct queue_slot queue_slots[FRESH_SLOTS + (LEVELS - 1) * THINNED_SLOTS];
static struct thinned summaries[(LEVELS - 1) * THINNED_SLOTS];

/* This only widens. `overflows` rises after it has. */
static struct lost_history overflow;
static atomic_uint overflows;

static inline unsigned slots_of(unsigned level)
{
	return level == 0 ? FRESH_SLOTS : THINNED_SLOTS;
}

static inline struct queue_slot *queue_slot_at(unsigned level, unsigned number)
{
	return level == 0 ? &queue_slots[number % FRESH_SLOTS]
			  : &queue_slots[FRESH_SLOTS + (level - 1) * THINNED_SLOTS +
					 number % THINNED_SLOTS];
}

static inline struct thinned *summary_of(const struct queue_slot *slot)
{
	return slot < queue_slots + FRESH_SLOTS ? NULL
						: &summaries[slot - queue_slots - FRESH_SLOTS];
}

/* Asked again after a slot has been read, this also tells that no writer has had it meanwhile. */
static inline bool holds_number(const struct queue_slot *slot, unsigned number)
{
	atomic_thread_fence(memory_order_acquire);
	return number != 0 && number != BUSY && atomic_load(&slot->number) == number;
}

/* It returns the anchor's number, or 0 if it found no slot. */
static inline unsigned put_at(unsigned level, const struct queued *queued,
			      const struct thinned *thinned)
{
	for (int tries = 0; tries < PUT_TRIES; tries++) {
		unsigned number = atomic_fetch_add(&levels[level].put, 1) + 1;
		struct queue_slot *slot = queue_slot_at(level, number);

		/* Loading `taken` puts this write after the last reader of the slot. */
		if (number == atomic_load(&levels[level].taken) || number == 0 || number == BUSY ||
		    atomic_exchange(&slot->number, BUSY) == BUSY)
			continue;
		atomic_thread_fence(memory_order_release);
		slot->queued = *queued;
		if (thinned)
			*summary_of(slot) = *thinned;
		atomic_store_explicit(&slot->number, number, memory_order_release);
		return number;
	}
	return 0;
}

/* Before a step back, a clock may have gone on past both ends of its interval. */
static void lose_interval(const struct anchor *a, const struct anchor *b, bool may_break)
{
	uint64_t margin_ns = may_break ? 2 * magnitude_of(advance(a, b, RAW)) : 0;
	bool first = atomic_load(&overflows) == 0;

	for (int column = 0; column < COLUMNS; column++) {
		uint64_t margin = column == TICKS ? timecorr_muldiv(margin_ns,
								    timecorr_source()->hz, NS_PER_S)
						  : margin_ns;
		uint64_t low = subtract_capped(min_u64(a->value[column], b->value[column]), margin);
		uint64_t high = add_capped(max_u64(a->value[column], b->value[column]), margin);

		store_racy(&overflow.low[column],
			   first ? low : min_u64(low, load_racy(&overflow.low[column])));
		store_racy(&overflow.high[column],
			   max_u64(high, load_racy(&overflow.high[column])));
	}
	atomic_fetch_add(&overflows, 1);
}

/*
 * Moves the oldest batch of a level on. The next level gets it before this one gives it up, so a
 * race or a stop can leave an anchor there twice, which the timeline ignores, but loses none.
 */
static void thin_level(unsigned level, unsigned taken)
{
	struct window window = { 0 };
	const struct queued *start, *end;
	struct thinned merged;
	unsigned count = 1;

	for (unsigned i = 0; i < LARGEST_BATCH + 2 * WINDOW_MARGIN; i++) {
		const struct queue_slot *slot = queue_slot_at(level, taken + i - WINDOW_MARGIN);

		if (holds_number(slot, taken + i - WINDOW_MARGIN)) {
			window.anchors[i] = &slot->queued;
			window.thinned[i] = summary_of(slot);
		}
	}
	start = window.anchors[WINDOW_MARGIN];
	end = window.anchors[WINDOW_MARGIN + 1];
	if (end && level == LEVELS - 1) {
		lose_interval(&(start ? start : end)->anchor, &end->anchor,
			      window.thinned[WINDOW_MARGIN + 1]->start_raw_ns == 0);
	} else if (end) {
		struct queued kept;

		count = timecorr_thin(&window, &kept, &merged);
		/* Slots are written again only after so long a stop that others have done this. */
		atomic_thread_fence(memory_order_acquire);
		if (atomic_load(&levels[level].taken) != taken ||
		    !put_at(level + 1, &kept, &merged))
			return;
	}
	atomic_compare_exchange_strong(&levels[level].taken, &taken, taken + count);
}

/* Each anchor looks after one level, in turn, so that no stamp does much more than another. */
RARE_PATH void timecorr_queue_put(const struct queued *queued)
{
	unsigned level = put_at(0, queued, NULL) % LEVELS;

	for (int batches = 0; batches < 2 * LARGEST_BATCH; batches++) {
		unsigned taken = atomic_load(&levels[level].taken);

		if (atomic_load(&levels[level].put) - taken <
		    slots_of(level) - SPARE_SLOTS + LARGEST_BATCH)
			return;
		thin_level(level, taken);
	}
}

/* The number of the first whole anchor after `taken`, or 0. A slot that is busy is passed over. */
static unsigned first_waiting(unsigned level, unsigned taken)
{
	unsigned put = atomic_load(&levels[level].put);

	for (unsigned left = (unsigned)min_u64(put - taken, slots_of(level)); left > 0; left--)
		if (holds_number(queue_slot_at(level, put - left + 1), put - left + 1))
			return put - left + 1;
	return 0;
}

/* The search goes upwards, as batches do, so a batch that moves meanwhile is seen on one level. */
bool timecorr_queue_take(struct queued *queued, struct thinned *thinned)
{
	for (;;) {
		unsigned oldest = 0, number = 0, taken = 0;
		const struct queue_slot *slot;

		for (unsigned level = 0; level < LEVELS; level++) {
			unsigned own = atomic_load(&levels[level].taken),
				 first = first_waiting(level, own);

			if (first != 0) {
				oldest = level;
				number = first;
				taken = own;
			}
		}
		if (number == 0)
			return false;
		slot = queue_slot_at(oldest, number);
		*queued = slot->queued;
		*thinned = oldest > 0 ? *summary_of(slot) : (struct thinned){ 0 };
		if (holds_number(slot, number) &&
		    atomic_compare_exchange_strong(&levels[oldest].taken, &taken, number))
			return true;
	}
}

unsigned timecorr_queue_lost(struct lost_history *lost)
{
	unsigned count = atomic_load(&overflows);

	for (int column = 0; column < COLUMNS; column++) {
		lost->low[column] = load_racy(&overflow.low[column]);
		lost->high[column] = load_racy(&overflow.high[column]);
	}
	return count;
}

RARE_PATH unsigned timecorr_queue_peek(struct queued *queued)
{
	unsigned number = atomic_load(&levels[0].put);
	const struct queue_slot *slot = queue_slot_at(0, number);

	if (number == atomic_load(&levels[0].taken) || !holds_number(slot, number))
		return 0;
	*queued = slot->queued;
	return holds_number(slot, number) ? number : 0;
}
