/* The system's clocks, whose numbers are not ours. */
#include <errno.h>
#include <time.h>

#include "math/wide.h"
#include "os/os.h"

#define NO_CLOCK ((clockid_t)-1)

#ifdef __APPLE__
/* These are mach_absolute_time() and mach_continuous_time(). CLOCK_MONOTONIC is slewed. */
#define MONOTONIC_ID CLOCK_UPTIME_RAW
#define BOOTTIME_ID CLOCK_MONOTONIC_RAW
#define MONOTONIC_IS_RAW true
#else
#define MONOTONIC_ID CLOCK_MONOTONIC
#define MONOTONIC_IS_RAW false
/* FreeBSD's is only another name for its uptime, which leaves out sleep. */
#if defined(CLOCK_BOOTTIME) && !defined(__FreeBSD__)
#define BOOTTIME_ID CLOCK_BOOTTIME
#else
#define BOOTTIME_ID NO_CLOCK
#endif
#endif

static inline clockid_t system_id(int clock)
{
	switch (clock) {
	case TIMECORR_REALTIME:
		return CLOCK_REALTIME;
	case TIMECORR_MONOTONIC:
	case TIMECORR_MONOTONIC_RAW:
		return MONOTONIC_ID;
	case TIMECORR_BOOTTIME:
		return BOOTTIME_ID;
#ifdef CLOCK_TAI
	case TIMECORR_TAI:
		return CLOCK_TAI;
#endif
#ifdef CLOCK_THREAD_CPUTIME_ID
	case THREAD_CLOCK:
		return CLOCK_THREAD_CPUTIME_ID;
#endif
	default:
		return NO_CLOCK;
	}
}

/* No struct here is initialised, because a compiler would do that with a vector register. */
RARE_PATH uint64_t timecorr_clock_again_ns(int clock)
{
	clockid_t id = system_id(clock);
	struct timespec now TIMECORR_UNFILLED;

	if (id == NO_CLOCK || clock_gettime(id, &now) != 0)
		return 0;
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

RARE_PATH uint64_t timecorr_clock_ns(int clock)
{
	int saved = errno;
	uint64_t ns = timecorr_clock_again_ns(clock);

	errno = saved;
	return ns;
}

/* A WebAssembly host may state 1 ns for a clock that counts microseconds, as node does. */
static unsigned step_ns_of(int clock)
{
	struct timespec stated = { 0 };
	uint64_t seen_ns = NS_PER_MS;

	for (int i = 0; i < 16; i++)
		for (uint64_t ns = timecorr_clock_again_ns(clock); ns % seen_ns != 0;)
			seen_ns /= 10;
	/* It cannot fail for the two clocks that every system has. */
	clock_getres(system_id(clock), &stated);
	return (unsigned)max_u64((uint64_t)stated.tv_nsec, seen_ns);
}

struct clock_traits timecorr_clock_traits(void)
{
	return (struct clock_traits){
		.same_as_monotonic = 1u << TIMECORR_MONOTONIC_RAW,
		.wall_slewed = MONOTONIC_IS_RAW,
		.raw_steered = !MONOTONIC_IS_RAW,
		.step_ns = step_ns_of(TIMECORR_MONOTONIC),
		.wall_step_ns = step_ns_of(TIMECORR_REALTIME),
	};
}
