/*
 * A waiter polls the word, which holds the owner. Each system has its own futex or none, and waking
 * through one can take a hidden lock, which a suspended thread might hold.
 */
#include "math/wide.h"
#include "os/generic/generic.h"

#define SOON_NS (50 * NS_PER_MS)
/* Most holds are over after a few yields. Only a nap lets a less urgent owner run. */
#define TRIES_PER_NAP 16

bool timecorr_try_lock(struct timecorr_hold *hold, atomic_uint *lock)
{
	unsigned expected = 0;

	timecorr_signals_block(&hold->signals);
	hold->lock = lock;
	hold->owner = timecorr_own_thread();
	if (atomic_compare_exchange_strong(lock, &expected, hold->owner))
		return true;
	timecorr_signals_restore(&hold->signals);
	return false;
}

/* Makes a round of tries, after a nap unless it is the first. */
static bool poll_lock(struct timecorr_hold *hold, atomic_uint *lock, bool first)
{
	if (!first)
		timecorr_nap();
	for (int tries = 0; tries < TRIES_PER_NAP; tries++) {
		if (timecorr_try_lock(hold, lock))
			return true;
		timecorr_yield();
	}
	return false;
}

void timecorr_lock(struct timecorr_hold *hold, atomic_uint *lock)
{
	for (bool first = true; !poll_lock(hold, lock, first); first = false)
		continue;
}

bool timecorr_lock_soon(struct timecorr_hold *hold, atomic_uint *lock)
{
	uint64_t start = timecorr_clock_ns(TIMECORR_MONOTONIC);

	if (atomic_load(lock) == timecorr_own_thread())
		return false;
	for (bool first = true; !poll_lock(hold, lock, first); first = false)
		if (timecorr_clock_ns(TIMECORR_MONOTONIC) - start >= SOON_NS)
			return false;
	return true;
}

void timecorr_unlock(struct timecorr_hold *hold)
{
	atomic_store_explicit(hold->lock, 0, memory_order_release);
	timecorr_signals_restore(&hold->signals);
}
