/* What the files of this folder need of posix/ or windows/, on the terms of os.h. */
#ifndef TIMECORR_OS_GENERIC_H
#define TIMECORR_OS_GENERIC_H

#include "os/os.h"

/* The list of NAME=VALUE, or NULL if the program runs with more rights than its caller. */
char **timecorr_environment(void);

/* part: timeline */

/* Whether the system has ended that thread from outside, as Windows ends all but one at exit. */
bool timecorr_thread_has_ended(unsigned thread);

/* Lets another thread run, or sleeps for about a millisecond, or for the system's timer tick. */
void timecorr_yield(void);
void timecorr_nap(void);

/* part: clock */

#endif
