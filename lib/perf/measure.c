/* Measuring the perf clock: by the kernel's formula where that is published, or by correlation. */
#include <errno.h>

#include "os/linux/sys.h"
#include "os/lock.h"
#include "os/unload.h"
#include "perf/perf.h"

/*
 * The first perf event on a machine waits some 10 ms for an RCU grace period. One that stays open
 * spares every later renewal that wait. A child inherits no perf page, so the page's address has
 * its process's generation in the bits below a page.
 */
#define GENERATION_MASK ((uintptr_t)0xfff)
static atomic_uintptr_t kept_page;

static struct perf_event_mmap_page *own_page(uintptr_t tagged)
{
	bool own = tagged != 0 && ((tagged ^ timecorr_fork_generation()) & GENERATION_MASK) == 0;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): one word, so that one swap changes both */
	return (struct perf_event_mmap_page *)(own ? tagged & ~GENERATION_MASK : 0);
}

static void keep_an_event_open(void)
{
	uintptr_t held = atomic_load(&kept_page),
		  tag = timecorr_fork_generation() & GENERATION_MASK;
	struct perf_event_mmap_page *page;

	if (!own_page(held) && timecorr_page_map(false, &page) == 0 &&
	    !atomic_compare_exchange_strong(&kept_page, &held, (uintptr_t)page | tag))
		timecorr_event_unmap(page, 0);
}

void timecorr_perf_close(void)
{
	struct perf_event_mmap_page *page = own_page(atomic_exchange(&kept_page, 0));

	if (page)
		timecorr_event_unmap(page, 0);
}

/* -EOPNOTSUPP without a system call after the first, as a kernel never starts to publish. */
static int fetch_page(struct timecorr_tsc_conv *conv)
{
	static atomic_uint unpublished;
	int result = atomic_load(&unpublished) ? -EOPNOTSUPP : timecorr_page_fetch(conv);

	if (result == -EOPNOTSUPP)
		atomic_store(&unpublished, 1);
	return result;
}

/*
 * Without a stable counter, x86 rebuilds each CPU's perf clock at its timer ticks and clamps it
 * between them, so it strays by up to a jiffy however well it is correlated. A page proves it
 * stable.
 */
static uint64_t perf_jitter(const char *driver, struct timecorr_tsc_conv *conv)
{
	bool unstable =
		driver && timecorr_trust_read(driver, true) == TRUST_NONE && fetch_page(conv) < 0;

	return unstable ? timecorr_clock_jiffy_ns() : 0;
}

int timecorr_perf_measure(bool on_counter, const char *driver, struct timecorr_tsc_conv *conv,
			  struct correlation *correlation)
{
	struct signals signals;
	int result;

	/* A handler that forked would leave its child to read perf pages that it has not got. */
	timecorr_signals_block(&signals);
	keep_an_event_open();
	result = on_counter ? fetch_page(conv) : -EOPNOTSUPP;
	if (result == 0) {
		result = 1;
	} else if (result == -EOPNOTSUPP) {
		uint64_t jitter_ns = perf_jitter(driver, conv);

		result = timecorr_correlate(correlation);
		correlation->error_ns += jitter_ns;
	}
	timecorr_signals_restore(&signals);
	return result;
}

/* No thread reads the kept page, so it may be unmapped at exit as well as at an unload. */
RUN_LAST(timecorr_perf_close)
