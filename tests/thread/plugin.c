/* A plugin with a static copy of the library. */
#include <timecorr.h>

int plugin_count(uint64_t *count, uint64_t *missed_ns);

int plugin_count(uint64_t *count, uint64_t *missed_ns)
{
	return timecorr_instructions(count, missed_ns);
}
