/*
 * System calls that return a negative errno and leave errno alone. All are signal-safe, and none
 * is a cancellation point, so a cancelled thread never strands a descriptor or a lock.
 */
#ifndef TIMECORR_OS_SYS_H
#define TIMECORR_OS_SYS_H

#include <stddef.h>

struct perf_event_attr;

/* Any call by number; unused arguments are 0. */
long timecorr_sys_call(long number, long a, long b, long c, long d, long e);

/* Read-only and close-on-exec. */
int timecorr_sys_open(const char *path, int flags);
long timecorr_sys_read(int fd, void *buffer, size_t size);
int timecorr_sys_ioctl(int fd, unsigned long request, void *argument);
void timecorr_sys_close(int fd);
/* A close-on-exec copy, numbered `least` or more. */
int timecorr_sys_duplicate(int fd, int least);

/* An event on the calling thread, on any CPU, close-on-exec. */
int timecorr_sys_perf_open(struct perf_event_attr *attr);

/* `*address` is the hint, then the mapping. */
int timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd);
void timecorr_sys_unmap(void *address, size_t size);

size_t timecorr_sys_page_size(void);

#endif
