#include "live/queue.h"

/* One bit of a word stands for each place. */
#define PLACES 32

static struct {
	atomic_uint taken, ready;
	struct timecorr_queued places[PLACES];
} queue;

_Static_assert(sizeof(timecorr_unshared.newest) == sizeof(struct timecorr_anchor), "it holds one");

/* Places are taken from the lowest up, and freed together, so they are in the order of time. */
RARE_PATH bool timecorr_queue_push(const struct timecorr_queued *queued)
{
	unsigned taken = atomic_load(&queue.taken), place;

	do {
		if (taken == UINT32_MAX)
			return false;
		place = (unsigned)__builtin_ctz(~taken);
	} while (!atomic_compare_exchange_weak(&queue.taken, &taken, taken | 1u << place));
	queue.places[place] = *queued;
	atomic_fetch_or(&queue.ready, 1u << place);
	return true;
}

void timecorr_queue_empty(void (*take)(const struct timecorr_queued *queued))
{
	unsigned ready = atomic_load(&queue.ready) ? atomic_exchange(&queue.ready, 0) : 0;

	for (unsigned left = ready; left != 0; left &= left - 1)
		take(&queue.places[__builtin_ctz(left)]);
	if (ready)
		atomic_fetch_and(&queue.taken, ~ready);
}

/* The sequence is odd while the copy is being written, and 0 while there is none. */
RARE_PATH void timecorr_newest_write(const struct timecorr_anchor *anchor)
{
	atomic_uint *sequence = &timecorr_unshared.newest_sequence;
	unsigned even = atomic_load_explicit(sequence, memory_order_relaxed) & ~1u, odd = even + 1;

	if (!atomic_compare_exchange_strong(sequence, &even, odd))
		return;
	atomic_thread_fence(memory_order_release);
	for (int column = 0; column < COLUMNS; column++) {
		store_racy(&timecorr_unshared.newest[column], anchor->value[column]);
		store_racy(&timecorr_unshared.newest[COLUMNS + column], anchor->error[column]);
	}
	store_racy(&timecorr_unshared.newest[COLUMNS + COLUMNS], anchor->flags);
	/* This fails only in a child that a signal handler forked here, with its copy wiped. */
	atomic_compare_exchange_strong(sequence, &odd, odd + 1);
}

RARE_PATH bool timecorr_newest_read(struct timecorr_anchor *anchor)
{
	atomic_uint *sequence = &timecorr_unshared.newest_sequence;
	unsigned even = atomic_load_explicit(sequence, memory_order_acquire) & ~1u;

	for (int column = 0; column < COLUMNS; column++) {
		anchor->value[column] = load_racy(&timecorr_unshared.newest[column]);
		anchor->error[column] = load_racy(&timecorr_unshared.newest[COLUMNS + column]);
	}
	anchor->flags = load_racy(&timecorr_unshared.newest[COLUMNS + COLUMNS]);
	atomic_thread_fence(memory_order_acquire);
	return even != 0 && atomic_load_explicit(sequence, memory_order_relaxed) == even;
}
