/* Telling a process from its parent, also after a raw clone that runs no fork handlers. */
#include <errno.h>

#include "clock/clock.h"

enum wiping {
	UNTRIED,
	BY_KERNEL,
	BY_HAND
};

struct unshared timecorr_unshared;

/* Inherited, so that a child's generation is above its ancestors'. */
static atomic_uint last_generation;
static atomic_uint wiping;

/* Without the kernel's help: whose lock the page holds, and that process's generation. */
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

/* Other threads of the child may be reading the view by now, so that is left to run out. */
static void adopt_page(void)
{
	atomic_store(&timecorr_unshared.lock, 0);
	atomic_store(&owner_generation, 0);
	atomic_store(&owner, timecorr_process_id());
}

static void wipe_by_hand(void)
{
	memset(&timecorr_unshared, 0, sizeof(timecorr_unshared));
	adopt_page();
}

unsigned timecorr_find_fork_generation(bool by_process_id)
{
	if (kernel_wipes())
		return claim_generation(&timecorr_unshared.generation);
	if (by_process_id) {
		int previous = 0, pid = timecorr_process_id();

		if (!atomic_compare_exchange_strong(&owner, &previous, pid) && previous != pid)
			adopt_page();
	}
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
