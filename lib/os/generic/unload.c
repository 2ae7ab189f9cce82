/*
 * exit() runs an object's exit handlers before its destructors, and dlclose() runs them after its
 * ordinary destructors. So whichever of the two below comes first says what is happening.
 */
#include "os/unload.h"

#include <stdatomic.h>

enum fate {
	UNWATCHED,
	WATCHED,
	UNLOADING,
	STAYING
};

static atomic_uint fate;

/* This is atexit() by the C++ ABI, which ties the handler to this object under any C library. */
extern void *__dso_handle WEAK HIDDEN;                                   /* NOLINT */
int __cxa_atexit(void (*handler)(void *), void *argument, void *object); /* NOLINT */

static void at_exit(void *unused)
{
	(void)unused;
	atomic_compare_exchange_strong(&fate, &(unsigned){ WATCHED }, STAYING);
}

#ifndef TIMECORR_OS_LINUX
/* These systems' lists of objects do not show which came with the program. */
bool timecorr_can_be_unloaded(void)
{
	return true;
}
#endif

/* This priority is the default one. */
DESTRUCTOR(65535) static void before_exit_handlers(void)
{
	bool unloading = atomic_load(&fate) == WATCHED && timecorr_can_be_unloaded();

	atomic_store(&fate, unloading ? UNLOADING : STAYING);
}

void timecorr_unload_watch(void)
{
	if (atomic_compare_exchange_strong(&fate, &(unsigned){ UNWATCHED }, WATCHED) &&
	    __cxa_atexit(at_exit, 0, &__dso_handle) != 0)
		atomic_store(&fate, UNWATCHED);
}

bool timecorr_unloading(void)
{
	return atomic_load(&fate) == UNLOADING;
}
