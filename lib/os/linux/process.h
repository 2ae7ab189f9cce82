/* Fork handlers that go when their code is unloaded. */
#ifndef TIMECORR_OS_LINUX_PROCESS_H
#define TIMECORR_OS_LINUX_PROCESS_H

/*
 * Has `child` run in each child of fork, and returns 0 or a positive errno. On Android before 6.0
 * it does nothing, so a child there is like that of a raw clone. Not signal-safe.
 */
int timecorr_process_at_fork(void (*child)(void));

#endif
