/*
 * Lets the suites run without a PMU, and so on several CPUs and under the sanitizers: the kernel's
 * task clock stands in for the hardware event. Descriptors, pages and prctl are all real.
 */
#include <linux/perf_event.h>

#include "os/directory.h"
#include "os/sys.h"

extern __typeof__(timecorr_sys_perf_open) __wrap_timecorr_sys_perf_open,
	__real_timecorr_sys_perf_open;
extern __typeof__(timecorr_directory_each) __wrap_timecorr_directory_each;

int __wrap_timecorr_sys_perf_open(struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_TASK_CLOCK;
	}
	return __real_timecorr_sys_perf_open(attr);
}

/* One task clock serves all core types. */
int __wrap_timecorr_directory_each(const char *path, int (*visit)(const char *name, void *context),
				   void *context)
{
	(void)path;
	(void)visit;
	(void)context;
	return 0;
}
