/* Which boot this is, and what the process was started with. */
#include <stdlib.h>
#include <sys/auxv.h>

#include "os/linux/file.h"
#include "os/os.h"
#include "os/uuid.h"

void timecorr_boot_id_read(uint8_t id[16])
{
	char text[40];

	if (timecorr_file_read("/proc/sys/kernel/random/boot_id", text, sizeof(text)) >= 0)
		parse_uuid(text, id);
}

/* This is secure_getenv, which not every C library has. */
const char *timecorr_environment_read(const char *name)
{
	return getauxval(AT_SECURE) ? NULL : getenv(name);
}
