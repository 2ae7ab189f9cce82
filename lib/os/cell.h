/*
 * A value of several words that any thread or signal handler can read and replace without waiting.
 * It starts as zeroes, at version 0.
 */
#ifndef TIMECORR_OS_CELL_H
#define TIMECORR_OS_CELL_H

#include <stdatomic.h>
#include <stddef.h>

/* One slot holds the value, so 30 writers can be stopped in mid-write at no cost to the rest. */
#define CELL_SLOTS 32

struct timecorr_cell {
	atomic_ulong version; /* generation * CELL_SLOTS + slot */
	atomic_ulong taken;   /* a bit for each slot; inverted for slot 0, which starts in use */
};

/* A cell for a `type` whose size is a multiple of a word. */
#define CELL_OF(type)                                                                              \
	struct {                                                                                   \
		struct timecorr_cell cell;                                                         \
		atomic_ulong words[CELL_SLOTS * sizeof(type) / sizeof(long)];                      \
	}

/* Copies the value out and returns its version. */
#define CELL_READ(holder, value)                                                                   \
	timecorr_cell_read(&(holder)->cell, (holder)->words, (value), sizeof(*(value)))

/* Replaces the value if it is still at `version`. -EAGAIN if not; -EBUSY if no slot is free. */
#define CELL_REPLACE(holder, version, value)                                                       \
	timecorr_cell_replace(&(holder)->cell, (holder)->words, (version), (value),                \
			      sizeof(*(value)))

unsigned long timecorr_cell_read(struct timecorr_cell *cell, atomic_ulong *words, void *value,
				 size_t size);
int timecorr_cell_replace(struct timecorr_cell *cell, atomic_ulong *words, unsigned long version,
			  const void *value, size_t size);

#endif
