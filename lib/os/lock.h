/* Keeping signal handlers and other threads out, on the terms of os.h. */
#ifndef TIMECORR_OS_LOCK_H
#define TIMECORR_OS_LOCK_H

#include "os/os.h"

/* The bytes that struct signals needs. */
#ifdef TIMECORR_OS_POSIX
#define SIGNALS_SIZE 136
#else
#define SIGNALS_SIZE 16
#endif

/* This has room for the system's signal mask. */
struct signals {
	unsigned long words[SIGNALS_SIZE / sizeof(long)];
};

/* These keep the calling thread's handlers out, but for signals that an instruction raises. */
void timecorr_signals_block(struct signals *previous);
void timecorr_signals_restore(const struct signals *previous);

/* part: thread or timeline */

/*
 * A lock is one zeroed word, held with signals blocked. No handler can run on the holder, so none
 * can park it, jump out of it or fork under it.
 */
struct hold {
	atomic_uint *lock;
	unsigned owner;
	struct signals signals;
};

/* The calling thread's mark in a lock's word. It is not 0, and seldom the same for two threads. */
unsigned timecorr_own_thread(void);

static inline bool try_lock(struct hold *hold, atomic_uint *lock)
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

void timecorr_lock(struct hold *hold, atomic_uint *lock);
/* Gives up after some 50 ms, and at once if the calling thread is the holder. */
bool timecorr_lock_soon(struct hold *hold, atomic_uint *lock);
void timecorr_unlock(struct hold *hold);

/* part: clock */

#endif
