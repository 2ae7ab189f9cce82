/*
 * Telling the unloading of a plugin from the exit of the process, as a destructor runs at both. At
 * an unload no thread is in the library, so everything can be freed. At exit other threads run on.
 */
#ifndef TIMECORR_OS_UNLOAD_H
#define TIMECORR_OS_UNLOAD_H

#include <stdbool.h>
#include <stdlib.h>

/* Call this before taking anything that an unload must give back. Not signal-safe. */
void timecorr_unload_watch(void);

/*
 * Has a function run after the host's own destructors, which may still call the library. In a DLL
 * those of C++ are exit handlers that follow C's, and only an earlier exit handler runs later.
 */
#ifdef TIMECORR_OS_WINDOWS
#define RUN_LAST(function)                                                                         \
	FIRST_CONSTRUCTOR(run_##function)                                                          \
	{                                                                                          \
		(void)atexit(function);                                                            \
	}
#else
#define RUN_LAST(function)                                                                         \
	DESTRUCTOR(101) static void run_##function(void)                                           \
	{                                                                                          \
		function();                                                                        \
	}
#endif

/* For such a function. */
bool timecorr_unloading(void);

/*
 * For generic/unload.c. An exit handler that a library's constructor adds before main() runs after
 * the destructors at exit too, so there the order alone would mislead.
 */
bool timecorr_can_be_unloaded(void);

#endif
