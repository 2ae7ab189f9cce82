/*
 * A waiter polls the word, which holds the owner. Each system has its own futex or none, and waking
 * through one can take a hidden lock, which a suspended thread might hold.
 */
#include "os/lock.h"
#include "math/wide.h"
#include "os/generic/generic.h"

#define SOON_NS (50 * NS_PER_MS)
/* Most holds are over in this time, and on macOS a yield can cost the waiter 10 ms. */
#define SPIN_NS (50 * NS_PER_US)
/* Only a nap lets a less urgent owner run. */
#define TRIES_PER_NAP 16

static uint64_t waited_ns(uint64_t start_ns)
{
	return timecorr_clock_ns(TIMECORR_MONOTONIC) - start_ns;
}

/* A holder that is gone leaves what a fork would, and the next holder repairs that. */
static void wait_once(atomic_uint *lock, uint64_t start_ns, unsigned tries)
{
	unsigned holder;

	while ((holder = atomic_load(lock)) != 0 && waited_ns(start_ns) < SPIN_NS)
		continue;
	if (holder == 0)
		return;
	if (tries % TRIES_PER_NAP != 0)
		timecorr_yield();
	else if (timecorr_thread_has_ended(holder))
		atomic_compare_exchange_strong(lock, &holder, 0);
	else
		timecorr_nap();
}

void timecorr_lock(struct hold *hold, atomic_uint *lock)
{
	uint64_t start_ns = 0;

	for (unsigned tries = 1; !try_lock(hold, lock); tries++) {
		if (tries == 1)
			start_ns = timecorr_clock_ns(TIMECORR_MONOTONIC);
		wait_once(lock, start_ns, tries);
	}
}

/* On a busy CPU one yield can give away a whole time slice, so the time is checked after each. */
bool timecorr_lock_soon(struct hold *hold, atomic_uint *lock)
{
	uint64_t start_ns = timecorr_clock_ns(TIMECORR_MONOTONIC);

	for (unsigned tries = 1; !try_lock(hold, lock); tries++) {
		if (atomic_load(lock) == hold->owner || waited_ns(start_ns) >= SOON_NS)
			return false;
		wait_once(lock, start_ns, tries);
	}
	return true;
}

void timecorr_unlock(struct hold *hold)
{
	atomic_store_explicit(hold->lock, 0, memory_order_release);
	timecorr_signals_restore(&hold->signals);
}
