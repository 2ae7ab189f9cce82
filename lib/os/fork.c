/* Telling a process from its parent, also after a raw clone that runs no fork handlers. */
#include <errno.h>

#include "os/os.h"
#include "os/process.h"

enum wiping {
	UNTRIED,
	BY_KERNEL,
	BY_HAND
};

struct unshared timecorr_unshared;

/* Inherited, so that a child's generation is above its ancestors'. */
static atomic_uint last_generation;
static atomic_uint wiping;

/* Without the kernel's help: whose data the page holds, and that process's generation. */
static atomic_int owner;
static atomic_uint owner_generation;

static bool kernel_wipes(void)
{
	unsigned known = atomic_load(&wiping);

	if (known == UNTRIED) {
		bool works = timecorr_process_wipe_at_fork(&timecorr_unshared,
							   sizeof(timecorr_unshared));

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

/* A stamp may come here, and memset would change vector registers. */
static void wipe_by_hand(void)
{
	for (size_t i = 0; i < sizeof(timecorr_unshared); i++)
		((volatile char *)&timecorr_unshared)[i] = 0;
	atomic_store(&owner_generation, 0);
	atomic_store(&owner, timecorr_process_id());
}

unsigned timecorr_find_fork_generation(void)
{
	int previous = 0;
	int pid;

	if (kernel_wipes())
		return claim_generation(&timecorr_unshared.generation);
	pid = timecorr_process_id();
	if (!atomic_compare_exchange_strong(&owner, &previous, pid) && previous != pid)
		wipe_by_hand();
	return claim_generation(&owner_generation);
}

void timecorr_process_watch_forks(void)
{
	static atomic_uint watching;
	int saved = errno;

	if (!kernel_wipes() && !atomic_exchange(&watching, 1) &&
	    timecorr_process_at_fork(wipe_by_hand) != 0)
		atomic_store(&watching, 0);
	errno = saved;
}
