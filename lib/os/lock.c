#include "os/lock.h"

#include <linux/futex.h>
#include <pthread.h>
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

/* Blocking a signal that an instruction raises would kill a host that handles it. */
static void block_signals(sigset_t *previous)
{
	static const int synchronous[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(synchronous) / sizeof(*synchronous); i++)
		sigdelset(&blocked, synchronous[i]);
	sigemptyset(previous);
	pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

bool timecorr_try_lock(struct timecorr_hold *hold, atomic_uint *lock)
{
	unsigned expected = FREE;

	hold->lock = lock;
	block_signals(&hold->signals);
	if (atomic_compare_exchange_strong(lock, &expected, HELD))
		return true;
	pthread_sigmask(SIG_SETMASK, &hold->signals, NULL);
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
	pthread_sigmask(SIG_SETMASK, &hold->signals, NULL);
}
