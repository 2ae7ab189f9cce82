#include "os/linux/sys.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

long timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	int saved = errno;
	long result = syscall(number, a, b, c, d, e);

	if (result == -1)
		result = -errno;
	errno = saved;
	return result;
}

size_t timecorr_sys_page_size(void)
{
	return (size_t)getpagesize();
}

/* part: perf */

#ifndef SYS_mmap2
#define SYS_mmap2 SYS_mmap
#endif

/*
 * A host's ThreadSanitizer sees the C library's mmap, but not how our descriptor was opened, and
 * reports a race with whichever thread last closed that number.
 */
static void *map_unobserved(void *address, size_t size, int protection, int flags, int fd)
{
	long mapping =
		syscall(SYS_mmap2, address, size, (long)protection, (long)flags, (long)fd, 0L);

	/* Some kernels take the arguments in memory. */
	if (mapping == -1 && errno == EFAULT)
		return mmap(address, size, protection, flags, fd, 0);
	return (void *)mapping;
}

int timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd)
{
	int saved = errno;
	void *mapping = fd < 0 ? mmap(*address, size, protection, flags, fd, 0)
			       : map_unobserved(*address, size, protection, flags, fd);
	int result = 0;

	if (mapping == MAP_FAILED)
		result = -errno;
	else
		*address = mapping;
	errno = saved;
	return result;
}

void timecorr_sys_unmap(void *address, size_t size)
{
	int saved = errno;

	munmap(address, size);
	errno = saved;
}
