/* These systems let no program switch the counter or CPUID off. */
#include "os/os.h"

bool timecorr_clock_counter_traps(void)
{
	return false;
}

bool timecorr_cpuid_traps(void)
{
	return false;
}
