/* The library's values in words. Values from a later version are "unknown". */
#ifndef NAMES_H
#define NAMES_H

#include <timecorr.h>

#include "stamp/stamp.h"

const char *clock_name(enum timecorr_clock clock);
/* Takes any letter case, '-' for '_', the prefix CLOCK_, and the names in ftrace's trace_clock. */
bool clock_by_name(const char *name, enum timecorr_clock *clock);
/* Such a name stands for ticks, but only in a timeline whose ticks come from that counter. */
bool names_tsc(const char *name);
/* This is ftrace's name for a clock that no timeline holds. */
bool names_local(const char *name);

/* A clock of one timeline, which may be an added one. */
struct clock {
	enum timecorr_clock id;
	enum timecorr_clock like; /* the built-in clock whose stamps look like its own */
	char name[32];
};

struct clock built_in_clock(enum timecorr_clock id);
/* Returns false unless the timeline has an added clock of that number. */
bool added_clock(const struct timecorr_timeline *timeline, enum timecorr_clock id,
		 struct clock *clock);

/* Returns false if the name is neither of a built-in clock nor of one that the timeline adds. */
bool find_clock(const struct timecorr_timeline *timeline, const char *name, struct clock *clock);

/* Whether the timeline's clock may differ from the kernel's own of that name. */
bool is_moved_by_namespace(const struct timecorr_timeline *timeline, const struct clock *clock);

/* No machine stays up for 31 years, so a later time counts from 1970. */
#define LATEST_UPTIME_NS UINT64_C(1000000000000000000)

#define LOCAL_IS_NO_CLOCK                                                                          \
	"ftrace's default clock, 'local', is not the perf clock, and no timeline holds it; trace " \
	"after 'echo perf >/sys/kernel/tracing/trace_clock' or with 'trace-cmd record -C perf', "  \
	"and give --from perf"

const char *backend_name(uint32_t backend);
const char *tick_source_name(uint32_t source);
const char *frequency_origin_name(uint32_t origin);

/* Prints the lines on the counter that `probe` and `show` share. */
void print_counter(const struct timecorr_info *info);

/* Whether reading this clock here and now could get the process killed. */
bool is_dangerous(enum timecorr_clock clock);

/* Why a clock could not be read, with the remedy if it is the perf clock, in static storage. */
const char *explain_clock_error(enum timecorr_clock clock, int error);

#endif
