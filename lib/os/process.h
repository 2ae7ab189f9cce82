/* Telling a process from its parent, also after a raw clone that runs no fork handlers. */
#ifndef TIMECORR_OS_PROCESS_H
#define TIMECORR_OS_PROCESS_H

#include <stdatomic.h>
#include <timecorr.h>

/* What a child must not inherit. It has a page to itself, which the kernel zeroes at fork. */
struct timecorr_unshared {
	_Alignas(TIMECORR_LARGEST_PAGE) struct timecorr_view view;
	_Alignas(64) atomic_uint epoch; /* 0 for good where the kernel cannot zero the page */
	_Alignas(64) atomic_uint timeline_lock;
	atomic_uint perf_in_use;
	_Atomic(void *) perf_keeper;
};

extern struct timecorr_unshared timecorr_unshared __attribute__((visibility("hidden")));

unsigned timecorr_process_find_epoch(void);

/*
 * Not 0, and different from the value in every ancestor. Call it before touching the page above.
 * Signal-safe; after a process's first call it makes no system call, from Linux 4.14.
 */
static inline unsigned timecorr_process_epoch(void)
{
	unsigned epoch = atomic_load_explicit(&timecorr_unshared.epoch, memory_order_acquire);

	return __builtin_expect(epoch != 0, 1) ? epoch : timecorr_process_find_epoch();
}

/* Adds a fork handler where the kernel cannot zero the page. Not signal-safe. */
void timecorr_process_watch_forks(void);

#endif
