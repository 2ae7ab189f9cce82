/* Telling a process from its parent, also after a raw clone that runs no fork handlers. */
#include "os/linux/process.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "os/linux/sys.h"

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

enum wiping {
	UNTRIED,
	BY_KERNEL,
	BY_HAND
};

struct timecorr_unshared timecorr_unshared;

/* Inherited, so that a child's generation is above its ancestors'. */
static atomic_uint last_generation;
static atomic_uint wiping;

/* Without the kernel's help: whose data the page holds, and that process's generation. */
static atomic_int owner;
static atomic_uint owner_generation;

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

static unsigned claim_generation(atomic_uint *generation)
{
	unsigned held = atomic_load(generation);
	unsigned fresh;

	if (held != 0)
		return held;
	fresh = atomic_fetch_add(&last_generation, 1) + 1;
	return atomic_compare_exchange_strong(generation, &held, fresh) ? fresh : held;
}

static int own_pid(void)
{
	return (int)timecorr_sys_call(SYS_getpid, 0, 0, 0, 0, 0);
}

/* A stamp may come here, and memset would change vector registers. */
static void wipe_by_hand(void)
{
	for (size_t i = 0; i < sizeof(timecorr_unshared); i++)
		((volatile char *)&timecorr_unshared)[i] = 0;
	atomic_store(&owner_generation, 0);
	atomic_store(&owner, own_pid());
}

unsigned timecorr_find_fork_generation(void)
{
	int previous = 0;
	int pid;

	if (kernel_wipes())
		return claim_generation(&timecorr_unshared.generation);
	pid = own_pid();
	if (!atomic_compare_exchange_strong(&owner, &previous, pid) && previous != pid)
		wipe_by_hand();
	return claim_generation(&owner_generation);
}

#if defined(__ANDROID_API__) && __ANDROID_API__ < 23
/* These levels' pthread_atfork does not name its library, so the handler would outlive a plugin. */
extern char own_library __asm__("__dso_handle") __attribute__((visibility("hidden")));
extern int register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
			   void *library) __asm__("__register_atfork") __attribute__((weak));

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

void timecorr_process_watch_forks(void)
{
	static atomic_uint watching;
	int saved = errno;

	if (!kernel_wipes() && !atomic_exchange(&watching, 1) &&
	    timecorr_process_at_fork(wipe_by_hand) != 0)
		atomic_store(&watching, 0);
	errno = saved;
}
