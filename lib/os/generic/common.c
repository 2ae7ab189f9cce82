/* The parts of os.h that are the same on every system but Linux. */
#include <string.h>

#include "os/generic/generic.h"

/* These systems let no program switch the counter or CPUID off. */
bool timecorr_clock_counter_traps(void)
{
	return false;
}

bool timecorr_cpuid_traps(void)
{
	return false;
}

clock_reader timecorr_clock_reader(void)
{
	return NULL;
}

/* First use must not wait for a stopped thread, and getenv() takes a lock on these systems. */
const char *timecorr_environment_read(const char *name)
{
	size_t length = strlen(name);

	for (char **entry = timecorr_environment(); entry && *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}
