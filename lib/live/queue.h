/*
 * The brackets that reading calls take, on their way to the timeline. Only the holder of its lock
 * may change that, and the queue spares them the lock and the work. Signal-safe.
 */
#ifndef TIMECORR_LIVE_QUEUE_H
#define TIMECORR_LIVE_QUEUE_H

#include "source/bracket.h"

#define QUEUE_PLACES 128
/* One bit of a word stands for each place. */
#define QUEUE_WORDS (QUEUE_PLACES / 32)

struct timecorr_queued {
	struct timecorr_bracket bracket;
	uint64_t generation; /* of the process that took it, or 0 if it is of no use */
	uint64_t trust;
};

extern struct timecorr_queue {
	atomic_uint taken[QUEUE_WORDS], ready[QUEUE_WORDS];
	atomic_uint emptyings; /* rises before any place is freed */
	_Alignas(64) struct timecorr_queued places[QUEUE_PLACES];
} timecorr_queue __attribute__((visibility("hidden")));

/*
 * Returns a place to fill, or QUEUE_PLACES if there is none. Places are taken from the lowest up,
 * and freed together, so they are in the order of time, but for one that was being filled
 * meanwhile.
 */
static inline unsigned queue_take(void)
{
	for (unsigned word = 0; word < QUEUE_WORDS; word++) {
		unsigned taken = atomic_load(&timecorr_queue.taken[word]);

		while (taken != UINT32_MAX)
			if (atomic_compare_exchange_weak(&timecorr_queue.taken[word], &taken,
							 taken | (taken + 1))) {
				atomic_thread_fence(memory_order_release);
				return 32 * word + (unsigned)__builtin_ctz(~taken);
			}
	}
	return QUEUE_PLACES;
}

static inline void queue_commit(unsigned place, unsigned generation)
{
	store_racy(&timecorr_queue.places[place].trust, atomic_load(&timecorr_unshared.trust));
	store_racy(&timecorr_queue.places[place].generation, generation);
	atomic_fetch_or(&timecorr_queue.ready[place / 32], 1u << place % 32);
}

/* With the lock held: hands over the brackets that are waiting, oldest first. */
void timecorr_queue_empty(void (*take)(const struct timecorr_queued *queued));

/* Copies the newest bracket that is waiting, if it has these ticks. It needs no lock. */
bool timecorr_queue_peek(uint64_t ticks, struct timecorr_queued *copy);

#endif
