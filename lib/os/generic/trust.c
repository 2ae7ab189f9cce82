/* These systems never make the CPU's instructions fault, and give no verdict on its counter. */
#include "os/os.h"

bool timecorr_clock_counter_traps(void)
{
	return false;
}

bool timecorr_cpuid_traps(void)
{
	return false;
}

enum timecorr_trust timecorr_trust_read(const char *clocksource, bool invariant)
{
	(void)clocksource, (void)invariant;
	return TRUST_UNKNOWN;
}
