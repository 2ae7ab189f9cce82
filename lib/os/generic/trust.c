/* These systems are not asked about the counter, so only the CPU's own promise speaks for it. */
#include "os/os.h"

bool timecorr_clock_counter_traps(void)
{
	return false;
}

bool timecorr_cpuid_traps(void)
{
	return false;
}

enum trust timecorr_trust_read(const char *clocksource, bool invariant)
{
	(void)clocksource, (void)invariant;
	return TRUST_UNKNOWN;
}
