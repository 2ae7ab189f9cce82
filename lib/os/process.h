/* What fork.c needs of a system. */
#ifndef TIMECORR_OS_PROCESS_H
#define TIMECORR_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Asks the system to zero these pages in every child, even of a raw clone, and returns whether it
 * will. They are aligned to TIMECORR_LARGEST_PAGE.
 */
bool timecorr_process_wipe_at_fork(void *pages, size_t size);

int timecorr_process_id(void);

/*
 * Has `child` run in each child of fork, and returns 0 or a positive errno. On Android before 6.0
 * it does nothing, so a child there is like that of a raw clone. Not signal-safe.
 */
int timecorr_process_at_fork(void (*child)(void));

#endif
