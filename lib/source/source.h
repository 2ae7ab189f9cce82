/* The process's tick source and its frequency, chosen once. Signal-safe. */
#ifndef TIMECORR_SOURCE_SOURCE_H
#define TIMECORR_SOURCE_SOURCE_H

#include "source/bracket.h"

/* Why ticks are what they are. The first three mean the counter. */
enum timecorr_verdict {
	VERDICT_TRUSTED,    /* the kernel trusts it */
	VERDICT_INVARIANT,  /* sysfs cannot be read, and the CPU promises one rate */
	VERDICT_FORCED,     /* the program or TIMECORR_SOURCE overrode distrust */
	VERDICT_DECLINED,   /* the program or TIMECORR_SOURCE chose the system clock */
	VERDICT_ABSENT,     /* this backend or CPU has no instruction that is safe to run */
	VERDICT_TRAPS,      /* prctl(PR_SET_TSC) has switched it off */
	VERDICT_DISTRUSTED, /* the kernel prefers another clocksource for a reason */
	VERDICT_UNPROVEN,   /* sysfs cannot be read, and the CPU promises nothing */
	VERDICT_ERRATIC     /* it keeps no believable rate against the raw clock */
};

struct timecorr_source {
	enum timecorr_verdict verdict;
	enum timecorr_backend backend;
	enum timecorr_tick_source instruction;
	enum timecorr_frequency_origin origin;
	enum timecorr_trust trust; /* at the time of the choice */
	bool invariant, drives_perf_clock;
	struct timecorr_clock_traits traits;

	const char *clocksource; /* the kernel's name for the counter */
	uint64_t hz, stated_hz, error_ppb, resolution_ns;
	struct timecorr_scale ns_per_tick;
	struct timecorr_anchor first_anchors[2]; /* either side of the calibration */
	unsigned generation;                     /* of the process that took them */
	unsigned refused; /* a bit for each column whose clock the kernel refuses to read */
};

/* Chooses at the first call, as TIMECORR_SOURCE says. */
const struct timecorr_source *timecorr_source(void);

/* As timecorr_init() for its source flags. */
int timecorr_source_request(unsigned flags);

/* The kernel's trust as last seen. It never rises again. */
enum timecorr_trust timecorr_source_trust(const struct timecorr_source *source);

/* Asks the kernel again. */
void timecorr_source_recheck(const struct timecorr_source *source);

/* Asks again after a sign of trouble, but not more than ten times a second. */
void timecorr_source_suspect(const struct timecorr_source *source, uint64_t raw_ns);

static inline bool uses_counter(const struct timecorr_source *source)
{
	return source->instruction != TIMECORR_SOURCE_SYSTEM;
}

/* Whether the counter is no longer fit to tell the time, at some trust and at the present one. */
static inline bool is_lost(const struct timecorr_source *source, enum timecorr_trust trust)
{
	return uses_counter(source) && source->verdict != VERDICT_FORCED && trust == TRUST_NONE;
}

static inline bool counter_lost(const struct timecorr_source *source)
{
	return is_lost(source, timecorr_source_trust(source));
}

/* Makes an anchor of readings that may be some time old, with the kernel's trust as it was then. */
void timecorr_source_resolve(const struct timecorr_source *source,
			     const struct timecorr_bracket *bracket, enum timecorr_trust trust,
			     struct timecorr_anchor *anchor);

/* Takes an anchor on the source's ticks, without the perf clock. */
void timecorr_source_anchor(const struct timecorr_source *source, struct timecorr_anchor *anchor);

#endif
