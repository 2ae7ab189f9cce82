/* The kernel's clocks, whose numbers are ours. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <time.h>

#include "math/wide.h"
#include "os/linux/sys.h"

static atomic_uint avoid_vdso;

/* The vDSO reads the counter too, so if that faults the clocks take real system calls. */
bool timecorr_clock_counter_traps(void)
{
	int mode = PR_TSC_ENABLE;

	timecorr_sys_call(SYS_prctl, PR_GET_TSC, (long)&mode, 0, 0, 0);
	if (mode == PR_TSC_ENABLE)
		return false;
	atomic_store_explicit(&avoid_vdso, 1, memory_order_relaxed);
	return true;
}

/* The arrays have the kernel's layouts, which struct timespec has only in some C libraries. */
NOINLINE static uint64_t read_by_system_call(int clock)
{
#ifdef SYS_clock_gettime64
	int64_t wide[2] TIMECORR_UNFILLED;

	if (timecorr_sys_call(SYS_clock_gettime64, clock, (long)wide, 0, 0, 0) == 0)
		return (uint64_t)wide[0] * NS_PER_S + (uint64_t)wide[1];
#endif
#ifdef SYS_clock_gettime
	long native[4] TIMECORR_UNFILLED;

	if (timecorr_sys_call(SYS_clock_gettime, clock, (long)native, 0, 0, 0) == 0)
		return (uint64_t)native[0] * NS_PER_S + (uint64_t)native[1];
#endif
	return 0;
}

/* No struct here is initialised, because a compiler would do that with a vector register. */
RARE_PATH uint64_t timecorr_clock_again_ns(int clock)
{
	struct timespec now TIMECORR_UNFILLED;

	if (clock_gettime(clock, &now) != 0)
		return 0;
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

RARE_PATH uint64_t timecorr_clock_ns(int clock)
{
	int saved = errno;
	uint64_t ns = atomic_load_explicit(&avoid_vdso, memory_order_relaxed)
			      ? read_by_system_call(clock)
			      : timecorr_clock_again_ns(clock);

	if (ns == 0)
		errno = saved;
	return ns;
}

clock_reader timecorr_clock_reader(void)
{
	return clock_gettime;
}

struct clock_traits timecorr_clock_traits(void)
{
	return (struct clock_traits){ 0 };
}

/* part: perf */

uint64_t timecorr_clock_jiffy_ns(void)
{
	struct timespec period = { 0, 10 * NS_PER_MS }; /* the longest that a kernel uses */
	int saved = errno;

	clock_getres(CLOCK_MONOTONIC_COARSE, &period);
	errno = saved;
	return (uint64_t)period.tv_nsec;
}
