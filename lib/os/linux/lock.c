/*
 * The word holds the owner's thread id, as the kernel's priority-inheriting futex wants it. Only a
 * real-time thread waits on that futex, which lends the owner its priority. Others sleep on a plain
 * one, because some sandboxes kill a process for the first kind.
 */
#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "os/linux/sys.h"
#include "os/lock.h"

/* These are the kernel's, whose headers a musl system may lack. */
#ifndef FUTEX_TID_MASK
#define FUTEX_TID_MASK 0x3fffffff
#define FUTEX_WAIT_PRIVATE 128
#define FUTEX_WAKE_PRIVATE 129
#define FUTEX_LOCK_PI_PRIVATE 134
#define FUTEX_UNLOCK_PI_PRIVATE 135
#endif

/* The newest 32-bit ports have only the call with 64-bit times, and musl gives it both names. */
#ifndef SYS_futex
#define SYS_futex SYS_futex_time64
#endif
#if (defined(SYS_futex_time64) && SYS_futex == SYS_futex_time64) ||                                \
	defined(__x86_64__) /* x32 too */
typedef int64_t futex_time;
#else
typedef long futex_time;
#endif

/* The kernel's policies that preempt all others: SCHED_FIFO, SCHED_RR and SCHED_DEADLINE. */
#define REAL_TIME_POLICIES (1u << 1 | 1u << 2 | 1u << 6)
#define POLICY_MASK 0xf
/* timecorr_lock_soon() gives up after this long. A wake-up that loses the race counts as 10 us. */
#define SOON_US 50000
#define LOST_RACE_US 10

/* This is 1 while a thread may be asleep, for any lock. */
static atomic_uint sleepers;

static long futex(atomic_uint *word, int operation, long value, const futex_time *timeout)
{
	return timecorr_sys_call(SYS_futex, (long)word, operation, value, (long)timeout, 0);
}

/* Where the call is refused, an id that no thread has still marks the lock as held. */
unsigned timecorr_own_thread(void)
{
	long id = timecorr_sys_call(SYS_gettid, 0, 0, 0, 0, 0);

	return id > 0 ? (unsigned)id : FUTEX_TID_MASK;
}

/* The kernel hands the lock over, so signals must be blocked before the wait. */
static bool lock_by_priority(struct hold *hold)
{
	long policy = timecorr_sys_call(SYS_sched_getscheduler, 0, 0, 0, 0, 0);

	if (policy < 0 || !(REAL_TIME_POLICIES >> (policy & POLICY_MASK) & 1))
		return false;
	timecorr_signals_block(&hold->signals);
	if (futex(hold->lock, FUTEX_LOCK_PI_PRIVATE, 0, NULL) == 0) {
		/* This pairs with the last owner's write before it went to the kernel. */
		hold->owner = atomic_load(hold->lock) & FUTEX_TID_MASK;
		return true;
	}
	timecorr_signals_restore(&hold->signals);
	return false;
}

/* It returns whether the time ran out. */
static bool sleep_while_held(atomic_uint *lock, const futex_time *timeout)
{
	atomic_store(&sleepers, 1);
	return atomic_load(lock) != 0 &&
	       futex(&sleepers, FUTEX_WAIT_PRIVATE, 1, timeout) == -ETIMEDOUT;
}

void timecorr_lock(struct hold *hold, atomic_uint *lock)
{
	/* Another sleeper can set the flag again just after a wake-up, so no sleep is for good. */
	static const futex_time timeout[2] = { 0, 10000000 };

	while (!try_lock(hold, lock) && !lock_by_priority(hold))
		sleep_while_held(lock, timeout);
}

bool timecorr_lock_soon(struct hold *hold, atomic_uint *lock)
{
	static const futex_time timeout[2] = { 0, 1000000 };

	for (int waited_us = 0; !try_lock(hold, lock);) {
		if (waited_us >= SOON_US || (atomic_load(lock) & FUTEX_TID_MASK) == hold->owner)
			return false;
		waited_us += sleep_while_held(lock, timeout) ? 1000 : LOST_RACE_US;
	}
	return true;
}

/* It wakes all: a single sleeper could be parked by a signal before it takes its turn. */
void timecorr_unlock(struct hold *hold)
{
	unsigned expected = hold->owner;

	if (!atomic_compare_exchange_strong(hold->lock, &expected, 0)) {
		/* This publishes our writes to the thread that gets the lock from the kernel. */
		atomic_fetch_or(hold->lock, 0);
		/* This fails in a child that a handler forked while the lock was held. */
		if (futex(hold->lock, FUTEX_UNLOCK_PI_PRIVATE, 0, NULL) < 0)
			atomic_store(hold->lock, 0);
	}
	if (atomic_load(&sleepers) && atomic_exchange(&sleepers, 0))
		futex(&sleepers, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL);
	timecorr_signals_restore(&hold->signals);
}
