/*
 * System calls that return a negative errno and leave errno alone. All are signal-safe, and none
 * is a cancellation point, so a cancelled thread never strands a descriptor or a lock.
 */
#ifndef TIMECORR_OS_SYS_H
#define TIMECORR_OS_SYS_H

#include <fcntl.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "os/os.h"

/* Any call by number; unused arguments are 0. */
long timecorr_sys_call(long number, long a, long b, long c, long d, long e);

size_t timecorr_sys_page_size(void);

/* The wrappers are inline, so that a test that replaces timecorr_sys_call() sees them too. */
static inline long timecorr_sys_read(int fd, void *buffer, size_t size)
{
	return timecorr_sys_call(SYS_read, fd, (long)buffer, (long)size, 0, 0);
}

static inline void timecorr_sys_close(int fd)
{
	timecorr_sys_call(SYS_close, fd, 0, 0, 0, 0);
}

/* part: perf */

#include "os/linux/perf_event.h"

/* `*address` is the hint, then the mapping. */
int timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd);
void timecorr_sys_unmap(void *address, size_t size);

/* The period of the kernel's timer tick. */
uint64_t timecorr_clock_jiffy_ns(void);

#define ANY_CPU (-1)

/* The event counts the calling thread while that runs on `cpu`, and is close-on-exec. */
static inline int timecorr_sys_perf_open(struct perf_event_attr *attr, int cpu)
{
	return (int)timecorr_sys_call(SYS_perf_event_open, (long)attr, 0, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);
}

/* part: thread */

/* The copy is close-on-exec, and numbered `least` or more. */
static inline int timecorr_sys_duplicate(int fd, int least)
{
#ifdef SYS_fcntl64
	return (int)timecorr_sys_call(SYS_fcntl64, fd, F_DUPFD_CLOEXEC, least, 0, 0);
#else
	return (int)timecorr_sys_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, least, 0, 0);
#endif
}

/* Whether the calling thread is under a seccomp filter, which may kill on perf_event_open. */
bool timecorr_sys_is_filtered(void);

/* part: clock */

#endif
