/* A plugin with the library inside: built once on the shared library, and once on a static copy. */
#include "plugin.h"

#include <stdlib.h>

/* As a preloaded tracer does, before main(). */
__attribute__((constructor)) static void start_early(void)
{
	if (getenv("PLUGIN_STARTS_EARLY"))
		timecorr_thread_time();
}

static uint64_t inline_ticks(void)
{
	return timecorr_ticks_ordered();
}

static uint64_t inline_now(enum timecorr_clock clock)
{
	return timecorr_now(clock);
}

const struct plugin plugin = {
	.ticks = inline_ticks,
	.now = inline_now,
	.init = timecorr_init,
	.release = timecorr_release,
	.perf_clock = timecorr_perf_clock,
	.instructions = timecorr_instructions,
	.clock_add = timecorr_clock_add,
	.clock_find = timecorr_clock_find,
	.thread_time = timecorr_thread_time,
	.self = timecorr_timeline_self,
	.convert = timecorr_convert,
};
