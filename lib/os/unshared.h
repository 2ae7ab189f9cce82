/* The data that a child of fork must not inherit. */
#ifndef TIMECORR_OS_UNSHARED_H
#define TIMECORR_OS_UNSHARED_H

#include <stdatomic.h>
#include <timecorr.h>

#define GATE_OPEN 1u

/* All that a direct read of one system clock touches. Threads may lose each other's counts. */
struct direct {
	_Alignas(32) atomic_uint gate; /* GATE_OPEN, and above that a count of changes */
	atomic_uint period, reads;     /* how many there have been in the latest period */
	atomic_uint checked_period, periods_to_anchor;
};

/* It has a page to itself, which Linux zeroes even after a raw clone that runs no fork handlers. */
struct unshared {
	_Alignas(TIMECORR_LARGEST_PAGE) struct timecorr_view view;
	struct direct direct[TIMECORR_TAI + 1];
	_Alignas(64) atomic_uint generation; /* 0 for good where the kernel cannot zero the page */
	atomic_uint anchored_period;         /* when the last anchor was taken */
	atomic_uint trust;       /* a copy of the kernel's, so that a stamp touches one page less */
	atomic_uint usual_width; /* of a bracket */
	atomic_uint period_ticks; /* not 0 while stamps may take their anchors the quick way */
	_Alignas(64) atomic_uint timeline_lock;
	atomic_uint perf_in_use;
	_Atomic(void *) perf_keeper;
};

extern struct unshared timecorr_unshared __attribute__((visibility("hidden")));

#endif
