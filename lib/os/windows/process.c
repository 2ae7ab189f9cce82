/* The process. Windows has no documented boot id. */
#include "os/generic/generic.h"

#include <stdlib.h>
#include <windows.h>

char **timecorr_environment(void)
{
	return _environ;
}

/* part: timeline */

void timecorr_boot_read(struct boot *boot)
{
	(void)boot;
}
