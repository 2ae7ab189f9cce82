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

/* Other calls are inline, so that a test that replaces timecorr_sys_call() sees them too. */

/* The file is read-only and close-on-exec. */
static inline int timecorr_sys_open(const char *path, int flags)
{
	return (int)timecorr_sys_call(SYS_openat, AT_FDCWD, (long)path,
				      O_RDONLY | O_CLOEXEC | flags, 0, 0);
}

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

static inline int timecorr_sys_ioctl(int fd, unsigned long request, void *argument)
{
	return (int)timecorr_sys_call(SYS_ioctl, fd, (long)request, (long)argument, 0, 0);
}

/* The copy is close-on-exec, and numbered `least` or more. */
static inline int timecorr_sys_duplicate(int fd, int least)
{
#ifdef SYS_fcntl64
	return (int)timecorr_sys_call(SYS_fcntl64, fd, F_DUPFD_CLOEXEC, least, 0, 0);
#else
	return (int)timecorr_sys_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, least, 0, 0);
#endif
}

/* The event counts the calling thread on `cpu`, or anywhere for -1, and is close-on-exec. */
static inline int timecorr_sys_perf_open_on(struct perf_event_attr *attr, int cpu)
{
	return (int)timecorr_sys_call(SYS_perf_event_open, (long)attr, 0, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);
}

static inline int timecorr_sys_perf_open(struct perf_event_attr *attr)
{
	return timecorr_sys_perf_open_on(attr, -1);
}

/* part: clock */

#endif
