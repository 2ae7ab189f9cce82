#include "probe/probe.h"

#include <errno.h>
#include <timecorr.h>

static int (*const probes[])(const struct answer *answer) = {
	[TIMECORR_FEATURE_COUNTER] = timecorr_probe_counter,
	[TIMECORR_FEATURE_PERF_CLOCK] = timecorr_probe_perf_clock,
	[TIMECORR_FEATURE_KERNEL_TSC_CONV] = timecorr_probe_kernel_conv,
	[TIMECORR_FEATURE_HW_COUNTERS] = timecorr_probe_hw_counters,
	[TIMECORR_FEATURE_INSTRUCTIONS] = timecorr_probe_instructions,
	[TIMECORR_FEATURE_USER_PMU_READ] = timecorr_probe_user_read,
	[TIMECORR_FEATURE_PMU] = timecorr_probe_pmu,
	[TIMECORR_FEATURE_TRACEPOINTS] = timecorr_probe_tracepoints,
	[TIMECORR_FEATURE_NATIVE_ABI] = timecorr_probe_native_abi,
	[TIMECORR_FEATURE_EMULATOR] = timecorr_probe_emulator,
};

int timecorr_probe(enum timecorr_feature feature, bool *present, char *why, size_t size)
{
	/* Some C libraries refuse a size above INT_MAX. */
	struct answer answer = { .size = size < UINT16_MAX ? size : UINT16_MAX };
	int saved = errno;
	int result;

	if ((unsigned)feature >= sizeof(probes) / sizeof(*probes) || !present || (why && size == 0))
		return -EINVAL;
	answer.present = present;
	answer.why = why;
	result = probes[feature](&answer);
	errno = saved;
	return result;
}
