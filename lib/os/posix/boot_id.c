/* Which boot this is, on the systems that say. */
#include "os/os.h"

#if defined(__APPLE__) || defined(__FreeBSD__)
#include <errno.h>
#include <string.h>
#include <sys/types.h>

#include <sys/sysctl.h>

static bool read_sysctl(const char *name, void *value, size_t size)
{
	int saved = errno;
	bool found = sysctlbyname(name, value, &size, NULL, 0) == 0;

	errno = saved;
	return found;
}
#endif

#if defined(__APPLE__)
#include "os/uuid.h"

void timecorr_boot_read(struct boot *boot)
{
	char text[40] = "";

	if (read_sysctl("kern.bootsessionuuid", text, sizeof(text) - 1))
		parse_uuid(text, boot->id);
}
#elif defined(__FreeBSD__)
void timecorr_boot_read(struct boot *boot)
{
	uint8_t found[16];

	if (read_sysctl("kern.boot_id", found, sizeof(found)))
		memcpy(boot->id, found, sizeof(found));
}
#else
void timecorr_boot_read(struct boot *boot)
{
	(void)boot;
}
#endif
