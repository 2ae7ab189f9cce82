/* This stands in for the rest of the folder on a system without perf. */
#include <errno.h>

#include "perf/perf.h"

/* Without perf nothing is ever held open. */
void timecorr_thread_release(void); /* NOLINT(readability-redundant-declaration) */
void timecorr_thread_release(void)
{
}

uint64_t timecorr_thread_time(void)
{
	return timecorr_clock_ns(THREAD_CLOCK);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the public signature */
int timecorr_instructions(uint64_t *count, uint64_t *missed_ns)
{
	(void)missed_ns;
	return count ? -ENOSYS : -EINVAL;
}
