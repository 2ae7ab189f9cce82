#include "thread/thread.h"

#include <errno.h>
#include <pthread.h>

#include "os/linux/sys.h"

/* The id lies no further into a pthread_t's struct than this. glibc's is at byte 720 on x86-64. */
#define DESCRIPTOR_BYTES 1024

/* The kernel's number for a thread's CPU clock holds the inverted id above three bits of type. */
static int libc_thread_id(void)
{
	clockid_t clock;

	return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~clock >> 3 : 0;
}

/*
 * Asking for the id on every read would cost two calls, so its place is looked up. glibc, musl and
 * bionic all keep it after a pointer, in the struct that a pthread_t points to. An earlier word can
 * equal one thread's id by chance, so each search starts where the last one ended.
 */
static const volatile int *find_id_word(int id)
{
	static atomic_uint last_offset;

	for (unsigned offset = atomic_load(&last_offset); offset < DESCRIPTOR_BYTES;
	     offset += sizeof(void *)) {
		const volatile int *word = (const int *)((uintptr_t)pthread_self() + offset);

		if (*word == id) {
			atomic_store(&last_offset, offset);
			return word;
		}
	}
	return NULL;
}

int timecorr_owner_set(struct owner *owner)
{
	int id = libc_thread_id();
	const volatile int *id_word = id > 0 ? find_id_word(id) : NULL;

	if (!id_word)
		return -ESRCH;
	atomic_store(&owner->id_word, id_word);
	owner->id = id;
	atomic_store(&owner->pointer, pmu_thread());
	atomic_store(&owner->kernel_id, timecorr_owner_kernel_id());
	return 0;
}

int timecorr_owner_kernel_id(void)
{
	long id = timecorr_sys_call(SYS_gettid, 0, 0, 0, 0, 0);

	return id > 0 ? (int)id : libc_thread_id();
}

/* The lock makes this call too, so a sandbox need allow no other. */
bool timecorr_owner_has_ended(int kernel_id)
{
	return timecorr_sys_call(SYS_sched_getscheduler, kernel_id, 0, 0, 0, 0) == -ESRCH;
}
