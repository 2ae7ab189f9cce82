/* The process's tick source and its frequency, chosen once. Signal-safe. */
#ifndef TIMECORR_CLOCK_SOURCE_H
#define TIMECORR_CLOCK_SOURCE_H

#include <timecorr.h>

/* Why ticks are what they are. The first three mean the counter. */
enum timecorr_verdict {
	VERDICT_TRUSTED,    /* the kernel trusts it */
	VERDICT_INVARIANT,  /* sysfs cannot be read, and the CPU promises one rate */
	VERDICT_FORCED,     /* the program or TIMECORR_SOURCE overrode distrust */
	VERDICT_DECLINED,   /* the program or TIMECORR_SOURCE chose the system clock */
	VERDICT_ABSENT,     /* this backend or CPU has no instruction that is safe to run */
	VERDICT_TRAPS,      /* prctl(PR_SET_TSC) has switched it off */
	VERDICT_DISTRUSTED, /* the kernel uses another clocksource */
	VERDICT_UNPROVEN,   /* sysfs cannot be read, and the CPU promises nothing */
	VERDICT_ERRATIC     /* it keeps no believable rate against the raw clock */
};

struct timecorr_source {
	enum timecorr_verdict verdict;
	enum timecorr_backend backend;
	enum timecorr_tick_source instruction;
	enum timecorr_frequency_origin origin;
	const char *clocksource; /* the kernel's name for the counter */
	bool drives_clocks;      /* the system clocks are computed from these very ticks */
	uint64_t hz, stated_hz, error_ppb, resolution_ns;
};

/* Chooses at the first call. */
struct timecorr_source timecorr_source(void);

#endif
