/*
 * A writer fills a slot of its own and then swings `version` to it, so the current slot is always
 * whole, whatever any writer is doing.
 *
 * Why a reader never returns a torn value:
 *
 * 1. It loads `version` with acquire, which pairs with the release that published it, so it sees
 *    every word that the slot's writer stored.
 * 2. A slot is given back (release) only after `version` has left it, is claimed (acquire) after
 *    that, and is overwritten only after a release fence. A reader that loads even one such later
 *    word therefore sees, past its own acquire fence, that `version` has moved, and starts again.
 * 3. `version` counts the replacements, so none of its values returns: not ever with 64-bit words,
 *    and with 32-bit words only after 2^27 replacements during one stopped read.
 *
 * Nobody waits. A reader starts again, and a writer fails, only because another writer finished.
 */
#include "os/latch.h"

#include <errno.h>
#include <string.h>

#define FIRST_SLOT 1ul

static int claim_slot(struct latch *latch)
{
	unsigned long taken = atomic_load_explicit(&latch->taken, memory_order_relaxed);
	int slot;

	do {
		unsigned long spare = ~(taken ^ FIRST_SLOT) & 0xfffffffful;

		if (spare == 0)
			return -EBUSY;
		slot = trailing_zeros((unsigned)spare);
	} while (!atomic_compare_exchange_weak_explicit(&latch->taken, &taken, taken ^ 1ul << slot,
							memory_order_acquire,
							memory_order_relaxed));
	return slot;
}

static void give_back(struct latch *latch, unsigned long version)
{
	atomic_fetch_xor_explicit(&latch->taken, 1ul << version % LATCH_SLOTS,
				  memory_order_release);
}

int timecorr_latch_replace(struct latch *latch, atomic_ulong *words, unsigned long version,
			   const void *value, size_t size)
{
	size_t count = size / sizeof(long);
	unsigned long next;
	int slot;

	if (atomic_load_explicit(&latch->version, memory_order_relaxed) != version)
		return -EAGAIN;
	slot = claim_slot(latch);
	if (slot < 0)
		return slot;
	atomic_thread_fence(memory_order_release);
	for (size_t i = 0; i < count; i++) {
		unsigned long word;

		memcpy(&word, (const char *)value + i * sizeof(word), sizeof(word));
		atomic_store_explicit(&words[(size_t)slot * count + i], word, memory_order_relaxed);
	}
	next = (version / LATCH_SLOTS + 1) * LATCH_SLOTS + (unsigned long)slot;
	if (!atomic_compare_exchange_strong_explicit(&latch->version, &version, next,
						     memory_order_acq_rel, memory_order_relaxed)) {
		give_back(latch, next);
		return -EAGAIN;
	}
	give_back(latch, version);
	return 0;
}
