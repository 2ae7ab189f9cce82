/*
 * The kernel charges perf pages to an allowance that all of a user's processes share, and the rest
 * to the process's RLIMIT_MEMLOCK. A default `perf record` takes the whole allowance, so whatever
 * others hold must fit in its own limit, which is most likely the same as ours.
 */
#include "thread/thread.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "os/linux/sys.h"

#define LIMIT_SHARE_PERCENT 25
/* One thread may always count instructions. This is also the cap if the limit cannot be read. */
#define LEAST_CAP_PAGES 2

/* A child inherits no page, so the count has its process's generation in the bits above it. */
#define COUNT_BITS 20
#define COUNT_MASK ((1u << COUNT_BITS) - 1)
static atomic_uint tagged_count;

static unsigned own_count(unsigned tagged)
{
	return (tagged & ~COUNT_MASK) == timecorr_fork_generation() << COUNT_BITS
		       ? tagged & COUNT_MASK
		       : 0;
}

unsigned timecorr_thread_pages_held(void)
{
	return own_count(atomic_load(&tagged_count));
}

static bool reserve_page(void)
{
	unsigned tagged = atomic_load(&tagged_count), tag = timecorr_fork_generation()
							    << COUNT_BITS;
	uint64_t limits[2] = { 0 }, cap;

	timecorr_sys_call(SYS_prlimit64, 0, RLIMIT_MEMLOCK, 0, (long)limits, 0);
	cap = min_u64(limits[0] / timecorr_sys_page_size() * LIMIT_SHARE_PERCENT / 100, COUNT_MASK);
	while (own_count(tagged) < max_u64(cap, LEAST_CAP_PAGES))
		if (atomic_compare_exchange_weak(&tagged_count, &tagged,
						 tag + own_count(tagged) + 1))
			return true;
	return false;
}

static int keep_page(int result, const void *mapping, mapped_page **page)
{
	if (result == 0)
		*page = mapping;
	else
		atomic_fetch_sub(&tagged_count, 1);
	return result;
}

int timecorr_thread_page_map(int fd, mapped_page **page)
{
	void *mapping = NULL;
	int result;

	if (!reserve_page())
		return -EPERM;
	result = timecorr_sys_map(&mapping, timecorr_sys_page_size(), PROT_READ, MAP_SHARED, fd);
	return keep_page(result, mapping, page);
}

int timecorr_thread_page_map_dummy(bool disabled, mapped_page **page)
{
	struct perf_event_mmap_page *mapping = NULL;
	int result;

	if (!reserve_page())
		return -EPERM;
	result = timecorr_page_map(disabled, &mapping);
	return keep_page(result, mapping, page);
}

void timecorr_thread_page_unmap(mapped_page **page)
{
	if (!*page)
		return;
	timecorr_event_unmap((struct perf_event_mmap_page *)*page, 0);
	*page = NULL;
	atomic_fetch_sub(&tagged_count, 1);
}
