#include "os/lock.h"

#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "os/sys.h"

#ifndef SYS_futex
#define SYS_futex SYS_futex_time64
#endif

enum {
	FREE,
	HELD,
	AWAITED
};

bool timecorr_try_lock(struct timecorr_hold *hold, atomic_uint *lock)
{
	unsigned expected = FREE;

	hold->lock = lock;
	timecorr_signals_block(&hold->signals);
	if (atomic_compare_exchange_strong(lock, &expected, HELD))
		return true;
	timecorr_signals_restore(&hold->signals);
	return false;
}

/* Signals stay open while it waits. */
void timecorr_lock(struct timecorr_hold *hold, atomic_uint *lock)
{
	while (!timecorr_try_lock(hold, lock)) {
		unsigned expected = HELD;

		atomic_compare_exchange_strong(lock, &expected, AWAITED);
		timecorr_sys_call(SYS_futex, (long)lock, FUTEX_WAIT_PRIVATE, AWAITED, 0, 0);
	}
}

/* Wakes all: a single waiter could be parked by a signal before it takes its turn. */
void timecorr_unlock(struct timecorr_hold *hold)
{
	if (atomic_exchange(hold->lock, FREE) == AWAITED)
		timecorr_sys_call(SYS_futex, (long)hold->lock, FUTEX_WAKE_PRIVATE, INT32_MAX, 0, 0);
	timecorr_signals_restore(&hold->signals);
}
