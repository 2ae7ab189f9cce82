/* The event sources that sysfs and tracefs list. */
#include <errno.h>
#include <stdio.h>

#include "os/linux/file.h"
#include "probe/probe.h"
#include "thread/thread.h"

#define SCHED_SWITCH "/events/sched/sched_switch/id"

static int stop_at_first(const char *name, void *context)
{
	(void)name, (void)context;
	return 1;
}

static int answer_if_it_has_events(const char *pmu, void *answer)
{
	char path[PMU_PATH_SIZE];
	int result = timecorr_pmu_path(path, pmu, "events")
			     ? timecorr_directory_each(path, stop_at_first, NULL)
			     : 0;

	if (result > 0)
		answer_yes(answer, "sysfs lists events of the PMU \"%.64s\".", pmu);
	return result == -ENOENT ? 0 : result;
}

int timecorr_probe_pmu(const struct answer *answer)
{
	struct answer copy = *answer;
	int result = timecorr_directory_each(PMU_DIRECTORY, answer_if_it_has_events, &copy);

	if (result > 0)
		return 0;
	if (result == -ENOENT || result == -EACCES)
		return answer_no(answer, PMU_DIRECTORY " cannot be read; %s.",
				 remedy("mount /sys, on a kernel built with CONFIG_PERF_EVENTS",
					"apps may not read it, so ask from adb shell"));
	if (result < 0)
		return timecorr_answer_shortage(answer, result);
	return answer_no(answer, "No PMU lists events in sysfs; %s.",
			 remedy("enable the hypervisor's virtual PMU, or load the PMU's driver",
				"run on a device and not in an emulator"));
}

int timecorr_probe_tracepoints(const struct answer *answer)
{
	static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	const char *denied = NULL;
	char path[64], id[16];

	for (size_t i = 0; i < sizeof(mounts) / sizeof(*mounts); i++) {
		long result;

		(void)snprintf(path, sizeof(path), "%s" SCHED_SWITCH, mounts[i]);
		result = timecorr_file_read(path, id, sizeof(id));
		if (result >= 0)
			return answer_yes(answer, "tracefs at %s offers sched_switch.", mounts[i]);
		if (result == -EACCES)
			denied = denied ? denied : mounts[i];
		else if (result != -ENOENT && result != -ENOTDIR)
			return timecorr_answer_shortage(answer, (int)result);
	}
	if (timecorr_on_android())
		return answer_no(answer, "This process cannot read sched_switch in tracefs; record "
					 "tracepoints with Perfetto, or from adb shell.");
	if (denied)
		return answer_no(answer,
				 "This user may not read %s; run as root, or mount tracefs on %s "
				 "with -o mode=755 and make its events readable.",
				 denied, mounts[0]);
	return answer_no(answer,
			 "No tracefs with sched_switch is mounted; run mount -t tracefs nodev %s, "
			 "on a kernel built with CONFIG_EVENT_TRACING.",
			 mounts[0]);
}
