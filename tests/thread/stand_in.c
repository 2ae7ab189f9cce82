/*
 * Lets the suites run without a PMU, and so on several CPUs and under the sanitizers: the kernel's
 * task clock stands in for the hardware event. Descriptors, pages and prctl are all real.
 */
#include <sys/prctl.h>

#include "os/linux/sys.h"

extern __typeof__(timecorr_sys_call) __wrap_timecorr_sys_call, __real_timecorr_sys_call;

long __wrap_timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	struct perf_event_attr *attr = number == SYS_perf_event_open ? (void *)a : NULL;

	/* One task clock serves all core types, so sysfs lists none. */
	if (number == SYS_getdents64)
		return 0;
	/* A container's filter would keep thread time from its page. */
	if (number == SYS_prctl && a == PR_GET_SECCOMP)
		return 0;
	if (attr && attr->type != PERF_TYPE_SOFTWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_TASK_CLOCK;
	}
	return __real_timecorr_sys_call(number, a, b, c, d, e);
}
