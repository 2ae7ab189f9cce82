/* A page that the kernel zeroes at fork, and fork handlers that go when their code is unloaded. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "os/linux/sys.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

/* Emulators accept any advice and ignore it, so nonsense must be refused first. */
bool timecorr_process_wipe_at_fork(void *pages, size_t size)
{
	return timecorr_sys_page_size() <= TIMECORR_LARGEST_PAGE &&
	       timecorr_sys_call(SYS_madvise, (long)pages, (long)size, -1, 0, 0) == -EINVAL &&
	       timecorr_sys_call(SYS_madvise, (long)pages, (long)size, MADV_WIPEONFORK, 0, 0) == 0;
}

int timecorr_process_id(void)
{
	return (int)timecorr_sys_call(SYS_getpid, 0, 0, 0, 0, 0);
}

#if defined(__ANDROID_API__) && __ANDROID_API__ < 23
/* These levels' pthread_atfork does not name its library, so the handler would outlive a plugin. */
extern char own_library LINKER_NAME("__dso_handle") HIDDEN;
extern int register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
			   void *library) LINKER_NAME("__register_atfork") WEAK;

int timecorr_process_at_fork(void (*child)(void))
{
	return register_atfork ? register_atfork(NULL, NULL, child, &own_library) : 0;
}
#else
int timecorr_process_at_fork(void (*child)(void))
{
	return pthread_atfork(NULL, NULL, child);
}
#endif
