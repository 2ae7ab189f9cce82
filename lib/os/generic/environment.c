/* First use must not wait for a stopped thread, and getenv() takes a lock on these systems. */
#include <string.h>

#include "os/generic/generic.h"

const char *timecorr_environment_read(const char *name)
{
	size_t length = strlen(name);

	for (char **entry = timecorr_environment(); entry && *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}
