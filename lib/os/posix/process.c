/* The process, its children and its environment. */
#include <pthread.h>
#include <unistd.h>

#include "os/generic/generic.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron()) /* a shared library cannot link to the variable */
#else
/* FreeBSD defines it in the program, so a shared library links only with a weak reference. */
extern char **environ WEAK; /* NOLINT(readability-redundant-declaration) */
#endif

/* It knows of a set-user-ID program that has since made its ids equal. Not every system has it. */
extern int issetugid(void) WEAK; /* NOLINT(readability-redundant-declaration) */

bool timecorr_process_wipe_at_fork(void *pages, size_t size)
{
	(void)pages, (void)size;
	return false;
}

int timecorr_process_id(void)
{
	return getpid();
}

int timecorr_process_at_fork(void (*child)(void))
{
	return pthread_atfork(NULL, NULL, child);
}

char **timecorr_environment(void)
{
	if (issetugid && issetugid())
		return NULL;
	return getuid() == geteuid() && getgid() == getegid() ? environ : NULL;
}
