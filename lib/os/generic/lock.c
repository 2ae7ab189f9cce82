/*
 * A waiter polls the word, which holds the owner. Each system has its own futex or none, and waking
 * through one can take a hidden lock, which a suspended thread might hold.
 */
#include "math/wide.h"
#include "os/generic/generic.h"

#define SOON_NS (50 * NS_PER_MS)
/* Most holds are over after a few yields. Only a nap lets a less urgent owner run. */
#define TRIES_PER_NAP 16

bool timecorr_try_lock(struct hold *hold, atomic_uint *lock)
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

static void wait_after(unsigned tries)
{
	if (tries % TRIES_PER_NAP == 0)
		timecorr_nap();
	else
		timecorr_yield();
}

void timecorr_lock(struct hold *hold, atomic_uint *lock)
{
	for (unsigned tries = 1; !timecorr_try_lock(hold, lock); tries++)
		wait_after(tries);
}

/* On a busy CPU one yield can give away a whole time slice, so the time is checked after each. */
bool timecorr_lock_soon(struct hold *hold, atomic_uint *lock)
{
	uint64_t start = timecorr_clock_ns(TIMECORR_MONOTONIC);

	for (unsigned tries = 1; !timecorr_try_lock(hold, lock); tries++) {
		if (atomic_load(lock) == hold->owner ||
		    timecorr_clock_ns(TIMECORR_MONOTONIC) - start >= SOON_NS)
			return false;
		wait_after(tries);
	}
	return true;
}

void timecorr_unlock(struct hold *hold)
{
	atomic_store_explicit(hold->lock, 0, memory_order_release);
	timecorr_signals_restore(&hold->signals);
}
