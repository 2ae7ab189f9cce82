/* What the process was started with. */
#include <stdlib.h>
#include <sys/auxv.h>

#include "os/os.h"

/* This is secure_getenv, which not every C library has. */
const char *timecorr_environment_read(const char *name)
{
	return getauxval(AT_SECURE) ? NULL : getenv(name);
}
