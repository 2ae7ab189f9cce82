#include <timecorr.h>

#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *timecorr_version(void)
{
	return VERSION(TIMECORR_VERSION_MAJOR, TIMECORR_VERSION_MINOR, TIMECORR_VERSION_PATCH);
}
