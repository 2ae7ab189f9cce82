/* WebAssembly, whose clocks are those of posix/. A module is never unloaded. */
#include <sched.h>
#include <unistd.h>

#include "os/generic/generic.h"

char **timecorr_environment(void)
{
	return environ;
}

/* part: timeline */

#include "os/lock.h"
#include "os/unload.h"

unsigned timecorr_own_thread(void)
{
	static _Thread_local char own;

	return (unsigned)(uintptr_t)&own;
}

bool timecorr_thread_has_ended(unsigned thread)
{
	(void)thread;
	return false;
}

void timecorr_yield(void)
{
	sched_yield();
}

void timecorr_nap(void)
{
	sched_yield();
}

void timecorr_unload_watch(void)
{
}

bool timecorr_unloading(void)
{
	return false;
}
