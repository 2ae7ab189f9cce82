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

void timecorr_boot_id_read(uint8_t id[16])
{
	char text[40] = "";

	if (read_sysctl("kern.bootsessionuuid", text, sizeof(text) - 1))
		parse_uuid(text, id);
}
#elif defined(__FreeBSD__)
void timecorr_boot_id_read(uint8_t id[16])
{
	uint8_t found[16];

	if (read_sysctl("kern.boot_id", found, sizeof(found)))
		memcpy(id, found, sizeof(found));
}
#else
void timecorr_boot_id_read(uint8_t id[16]) /* NOLINT(readability-non-const-parameter) */
{
	(void)id;
}
#endif
