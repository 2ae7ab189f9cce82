/* The process: its environment, its children and its seccomp filter. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "os/linux/sys.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

/* This is secure_getenv, which not every C library has. */
const char *timecorr_environment_read(const char *name)
{
	return getauxval(AT_SECURE) ? NULL : getenv(name);
}

/* An emulator accepts any advice and ignores it, so success counts only if advice -1 is refused. */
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

/* part: thread */

/* A filter may refuse this prctl too. Only -EINVAL means a kernel or emulator without seccomp. */
bool timecorr_sys_is_filtered(void)
{
	long mode = timecorr_sys_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0);

	return mode != 0 && mode != -EINVAL;
}
