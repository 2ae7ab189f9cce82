/*
 * A thread can fork while another changes the live timeline, and the child then has half a change
 * and nobody to finish it. A fork handler that took the lock would miss a raw clone, and could
 * deadlock with a host's allocator. So a change first copies what it will overwrite, and the child
 * puts that back. Each record is the old bytes, followed by where they belong.
 */
#include <string.h>

#include "timeline/history/history.h"

/* A child has a thread's writes up to some point, so it is enough to keep them in order. */
static void set_size(struct undo *undo, size_t size)
{
	atomic_thread_fence(memory_order_release);
	atomic_store_explicit(&undo->size, size, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
}

void timecorr_undo_keep(struct undo *undo, void *at, size_t size)
{
	size_t end;

	if (!undo)
		return;
	end = atomic_load_explicit(&undo->size, memory_order_relaxed) + size;
	memcpy(undo->records + end - size, at, size);
	memcpy(undo->records + end, &(struct undo_place){ at, size }, sizeof(struct undo_place));
	set_size(undo, end + sizeof(struct undo_place));
}

void timecorr_undo_commit(struct undo *undo)
{
	set_size(undo, 0);
}

/* The records stay until all are back, so a child that is forked meanwhile can start over. */
void timecorr_undo_roll_back(struct undo *undo)
{
	for (size_t end = atomic_load_explicit(&undo->size, memory_order_relaxed); end > 0;) {
		struct undo_place place;

		memcpy(&place, undo->records + end - sizeof(place), sizeof(place));
		end -= sizeof(place) + place.size;
		memcpy(place.at, undo->records + end, place.size);
	}
	timecorr_undo_commit(undo);
}
