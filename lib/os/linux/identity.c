/* Which boot this is, and what the process was started with. */
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "os/linux/file.h"
#include "os/os.h"

void timecorr_boot_id_read(uint8_t id[16])
{
	static const char digits[] = "0123456789abcdef";
	char text[40];
	size_t count = 0;

	if (timecorr_file_read("/proc/sys/kernel/random/boot_id", text, sizeof(text)) < 0)
		return;
	for (const char *at = text; *at && count < 32; at++) {
		const char *digit = strchr(digits, *at);

		if (digit) {
			id[count / 2] =
				(uint8_t)((count % 2 ? id[count / 2] << 4 : 0) | (digit - digits));
			count++;
		}
	}
}

/* This is secure_getenv, which not every C library has. */
const char *timecorr_environment_read(const char *name)
{
	return getauxval(AT_SECURE) ? NULL : getenv(name);
}
