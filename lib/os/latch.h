/*
 * A value of several words that any thread or signal handler can read and replace without waiting.
 * It starts as zeroes, at version 0.
 */
#ifndef TIMECORR_OS_LATCH_H
#define TIMECORR_OS_LATCH_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* One slot holds the value, so 30 writers can be stopped in mid-write at no cost to the rest. */
#define LATCH_SLOTS 32

struct latch {
	atomic_ulong version; /* replacements so far * LATCH_SLOTS + the current slot */
	atomic_ulong taken;   /* a bit for each slot; inverted for slot 0, which starts in use */
};

/* A latch for a `type` whose size is a multiple of a word. */
#define LATCH_OF(type)                                                                             \
	struct {                                                                                   \
		struct latch latch;                                                                \
		atomic_ulong words[LATCH_SLOTS * sizeof(type) / sizeof(long)];                     \
	}

/* Copies the value out and returns its version. */
#define LATCH_READ(holder, value)                                                                  \
	latch_read(&(holder)->latch, (holder)->words, (value), sizeof(*(value)))

/* Replaces the value if it is still at `version`. -EAGAIN if not; -EBUSY if no slot is free. */
#define LATCH_REPLACE(holder, version, value)                                                      \
	timecorr_latch_replace(&(holder)->latch, (holder)->words, (version), (value),              \
			       sizeof(*(value)))

/* This is inline, so that a small value is read straight into registers. */
static inline unsigned long latch_read(struct latch *latch, atomic_ulong *words, void *value,
				       size_t size)
{
	size_t count = size / sizeof(long);
	unsigned long version;

	do {
		atomic_ulong *slot;

		version = atomic_load_explicit(&latch->version, memory_order_acquire);
		slot = words + version % LATCH_SLOTS * count;
		UNROLL(16)
		for (size_t i = 0; i < count; i++) {
			unsigned long word = atomic_load_explicit(&slot[i], memory_order_relaxed);

			memcpy((char *)value + i * sizeof(word), &word, sizeof(word));
		}
		atomic_thread_fence(memory_order_acquire);
	} while (atomic_load_explicit(&latch->version, memory_order_relaxed) != version);
	return version;
}

int timecorr_latch_replace(struct latch *latch, atomic_ulong *words, unsigned long version,
			   const void *value, size_t size);

/* The view has no atomic types, as C99 and C++ read it too. */
static inline _Atomic uint32_t *as_atomic(uint32_t *field)
{
	return (_Atomic uint32_t *)field;
}

/* These two are for a field under a sequence count, which catches a torn read on 32 bits. */
#define load_racy(field) timecorr_load_racy(field)

static inline void store_racy(uint64_t *field, uint64_t value)
{
#if UINTPTR_MAX > UINT32_MAX
	atomic_store_explicit((_Atomic uint64_t *)field, value, memory_order_relaxed);
#else
	*(volatile uint64_t *)field = value;
#endif
}

#endif
