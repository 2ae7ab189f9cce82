#include "thread/thread.h"

#include <errno.h>

#include "os/linux/sys.h"

int timecorr_owner_set(struct owner *owner)
{
	int libc_id = libc_id_of(pthread_self());

	if (libc_id == 0)
		return -ESRCH;
	atomic_store(&owner->libc_id, libc_id);
	atomic_store(&owner->handle, (uintptr_t)pthread_self());
	atomic_store(&owner->kernel_id, timecorr_owner_kernel_id());
	return 0;
}

/* If gettid is refused: the kernel's number for a CPU clock is the inverted id above three bits. */
int timecorr_owner_kernel_id(void)
{
	long id = timecorr_sys_call(SYS_gettid, 0, 0, 0, 0, 0);
	clockid_t clock;

	if (id > 0)
		return (int)id;
	return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~clock >> 3 : 0;
}

/* The lock makes this call too, so a sandbox need allow no other. */
bool timecorr_owner_has_ended(int kernel_id)
{
	return timecorr_sys_call(SYS_sched_getscheduler, kernel_id, 0, 0, 0, 0) == -ESRCH;
}
