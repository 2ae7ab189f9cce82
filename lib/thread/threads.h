/* Each thread's record, through thread exit, fork and the unloading of a static copy. */
#ifndef TIMECORR_THREAD_THREADS_H
#define TIMECORR_THREAD_THREADS_H

#include "os/os.h"
#include "thread/counter.h"
#include "thread/cpu_time.h"
#include "thread/owner.h"

/* Records are reused but never freed, so any thread may follow a pointer to one at any time. */
struct timecorr_thread {
	_Alignas(64) struct timecorr_owner owner;
	struct timecorr_cpu_clock cpu_clock;
	struct timecorr_thread_counter counter;
	atomic_uint generation; /* of the process that uses it; 0 if free */
	bool exit_was_put_off;
	uint64_t exit_ns; /* the MONOTONIC time from which it holds nothing between calls, or 0 */
};

/* Returns the calling thread's record, or NULL if it has none or is exiting. Signal-safe. */
struct timecorr_thread *timecorr_thread_find(void);

/* Gives the calling thread a record if it has none. Signal-safe once it has had one. */
int timecorr_thread_get(struct timecorr_thread **thread);

/* Thread pointers lie whole pages apart, and often a large power of two. */
static inline _Atomic(struct timecorr_thread *) *cache_slot(uintptr_t self)
{
	size_t slots = sizeof(timecorr_unshared.threads) / sizeof(*timecorr_unshared.threads);

	return timecorr_unshared.threads + ((self ^ self / slots) >> 12) % slots;
}

/*
 * Returns the calling thread's record at a fraction of the cost of timecorr_thread_find(), or NULL
 * if it is not in the cache. A child starts with an empty cache, so it never sees its parent's.
 */
static inline struct timecorr_thread *cached_thread(void)
{
	uintptr_t self = pmu_thread();
	struct timecorr_thread *thread =
		atomic_load_explicit(cache_slot(self), memory_order_acquire);

	return thread && owner_is_caller(&thread->owner, self) ? thread : NULL;
}

#endif
