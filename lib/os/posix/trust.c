/* A BSD names the counter that drives its clocks. macOS never uses another than the CPU's. */
#include "os/os.h"

#if defined(__FreeBSD__) || defined(__NetBSD__)
#include <errno.h>
#include <string.h>
#include <sys/types.h>

#include <sys/sysctl.h>

/* NetBSD allocates to look a name up, so only first use does. Racing threads find the same. */
static bool read_timecounter(char *name, size_t size)
{
	static atomic_int known[3];
	int saved = errno, path[3] = { known[0], known[1], known[2] };
	bool found = (path[0] && path[1] && path[2]) ||
		     sysctlnametomib("kern.timecounter.hardware", path, &(size_t){ 3 }) == 0;

	for (int i = 0; found && i < 3; i++)
		known[i] = path[i];
	found = found && sysctl(path, 3, name, &size, NULL, 0) == 0;
	errno = saved;
	return found;
}

/* FreeBSD calls a fast TSC "TSC-low". Either kernel may use one that changes its rate. */
enum trust timecorr_trust_read(const char *clocksource, bool invariant)
{
	char name[64] = "";

	if (strcmp(clocksource, "tsc") != 0 || !read_timecounter(name, sizeof(name) - 1))
		return TRUST_UNKNOWN;
	if (strncmp(name, "TSC", 3) != 0)
		return TRUST_NONE;
	return invariant ? TRUST_DRIVES_CLOCKS : TRUST_UNKNOWN;
}
#else
enum trust timecorr_trust_read(const char *clocksource, bool invariant)
{
	(void)clocksource, (void)invariant;
	return TRUST_UNKNOWN;
}
#endif
