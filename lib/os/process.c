#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "os/sys.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

enum wiping {
	UNTRIED,
	BY_KERNEL,
	BY_HAND
};

struct timecorr_unshared timecorr_unshared;

/* Inherited, so that a child's epoch is above its ancestors'. */
static atomic_uint last_epoch;
static atomic_uint wiping;

/* Without the kernel's help: whose data the page holds, and that process's epoch. */
static atomic_int owner;
static atomic_uint owner_epoch;

static long advise(int advice)
{
	return timecorr_sys_call(SYS_madvise, (long)&timecorr_unshared, sizeof(timecorr_unshared),
				 advice, 0, 0);
}

/* Emulators accept any advice and ignore it, so nonsense must be refused first. */
static bool kernel_wipes(void)
{
	unsigned known = atomic_load(&wiping);

	if (known == UNTRIED) {
		bool works = timecorr_sys_page_size() <= sizeof(timecorr_unshared) &&
			     advise(-1) == -EINVAL && advise(MADV_WIPEONFORK) == 0;

		atomic_compare_exchange_strong(&wiping, &known, works ? BY_KERNEL : BY_HAND);
	}
	return atomic_load(&wiping) == BY_KERNEL;
}

static unsigned claim_epoch(atomic_uint *epoch)
{
	unsigned held = atomic_load(epoch);
	unsigned fresh;

	if (held != 0)
		return held;
	fresh = atomic_fetch_add(&last_epoch, 1) + 1;
	return atomic_compare_exchange_strong(epoch, &held, fresh) ? fresh : held;
}

static int own_pid(void)
{
	return (int)timecorr_sys_call(SYS_getpid, 0, 0, 0, 0, 0);
}

static void wipe_by_hand(void)
{
	memset(&timecorr_unshared, 0, sizeof(timecorr_unshared));
	atomic_store(&owner_epoch, 0);
	atomic_store(&owner, own_pid());
}

unsigned timecorr_process_find_epoch(void)
{
	int previous = 0;
	int pid;

	if (kernel_wipes())
		return claim_epoch(&timecorr_unshared.epoch);
	pid = own_pid();
	if (!atomic_compare_exchange_strong(&owner, &previous, pid) && previous != pid)
		wipe_by_hand();
	return claim_epoch(&owner_epoch);
}

void timecorr_process_watch_forks(void)
{
	static atomic_uint watching;
	int saved = errno;

	if (!kernel_wipes() && !atomic_exchange(&watching, 1) &&
	    pthread_atfork(NULL, NULL, wipe_by_hand) != 0)
		atomic_store(&watching, 0);
	errno = saved;
}
