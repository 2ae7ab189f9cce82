#ifndef PLUGIN_H
#define PLUGIN_H

#include <timecorr.h>

/* The calls of whichever copy of the library a plugin was linked with. */
struct plugin {
	uint64_t (*ticks)(void);
	uint64_t (*now)(enum timecorr_clock clock);
	__typeof__(timecorr_init) *init;
	__typeof__(timecorr_release) *release;
	__typeof__(timecorr_perf_clock) *perf_clock;
	__typeof__(timecorr_instructions) *instructions;
	__typeof__(timecorr_clock_add) *clock_add;
	__typeof__(timecorr_clock_find) *clock_find;
	__typeof__(timecorr_thread_time) *thread_time;
	__typeof__(timecorr_timeline_self) *self;
	__typeof__(timecorr_convert) *convert;
};

extern const struct plugin plugin;

#endif
