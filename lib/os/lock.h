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

void timecorr_lock(struct hold *hold, atomic_uint *lock);
bool timecorr_try_lock(struct hold *hold, atomic_uint *lock);
/* It gives up after some 50 ms, and at once if the calling thread is the holder. */
bool timecorr_lock_soon(struct hold *hold, atomic_uint *lock);
void timecorr_unlock(struct hold *hold);

/* part: clock */

#endif
