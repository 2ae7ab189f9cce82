#include "thread/thread.h"

#include <errno.h>

#include "os/linux/sys.h"

#define PMU_TYPE_SHIFT 32
#define ARM_INST_RETIRED 0x08
#define ARM_CPU_CYCLES 0x11
/* The kernel takes many more instructions than this to read an event than to give its id. */
#define KERNEL_READ_INSTRUCTIONS 100

static int event_id(int fd, uint64_t *id)
{
	return (int)timecorr_sys_call(SYS_ioctl, fd, (long)PERF_EVENT_IOC_ID, (long)id, 0, 0);
}

static bool is_ours(const struct event *event)
{
	uint64_t id = ~event->id; /* another kind of file may succeed and write nothing */

	return event_id(event->fd, &id) == 0 && id == event->id;
}

/* A daemon that has closed its standard streams expects its next files to take their numbers. */
static int off_standard_streams(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = timecorr_sys_duplicate(fd, STDERR_FILENO + 1);
	timecorr_sys_close(fd);
	return moved;
}

static int add_event(struct events *events, uint32_t type, uint64_t config, int cpu)
{
	struct perf_event_attr attr = timecorr_event_attr(type, config);
	struct event *event = &events->each[events->count];
	int result;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (events->user_read == USER_READ_SAFE)
		attr.config1 = PMU_USER_CONFIG1;
	event->fd = off_standard_streams(timecorr_sys_perf_open(&attr, cpu));
	if (event->fd < 0)
		return event->fd;
	result = event_id(event->fd, &event->id);
	if (result < 0)
		timecorr_sys_close(event->fd);
	else
		events->count++;
	return result;
}

static bool lacks_event(int error)
{
	return error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP;
}

/* A core type that lacks the event is left out, and time on it shows as missed. */
static int add_core(struct events *events, struct core core, uint64_t config)
{
	int result = add_event(events, PERF_TYPE_HARDWARE,
			       (uint64_t)core.type << PMU_TYPE_SHIFT | config, ANY_CPU);

	/* Before Linux 6.6 an Arm PMU can be chosen only with an event number of its own. */
	if (lacks_event(result) && core.arm_events)
		result = add_event(events, core.type,
				   config == PERF_COUNT_HW_INSTRUCTIONS ? ARM_INST_RETIRED
									: ARM_CPU_CYCLES,
				   ANY_CPU);
	return lacks_event(result) ? 0 : result;
}

/*
 * The kernel gives an event for one CPU to that CPU's PMU, so this covers all core types without
 * naming them. Only a CPU number that the machine cannot have is EINVAL; an offline CPU is not.
 */
static int add_each_cpu(struct events *events, uint64_t config)
{
	int result = timecorr_event_try(MOST_EVENTS_A_THREAD);

	if (result != -EINVAL)
		return result; /* 0: there are too many CPUs, so the caller opens a single event */
	for (int cpu = 0; cpu < MOST_EVENTS_A_THREAD; cpu++) {
		result = add_event(events, PERF_TYPE_HARDWARE, config, cpu);
		if (result == -EINVAL)
			break;
		if (result < 0 && !lacks_event(result))
			return result;
	}
	return 0;
}

struct event_values {
	uint64_t count, enabled_ns, running_ns;
};

static int read_values(int fd, struct event_values *values)
{
	long length = timecorr_sys_read(fd, values, sizeof(*values));

	if (length < 0)
		return (int)length;
	return length == (long)sizeof(*values) ? 0 : -EIO;
}

/* Reading in the order of opening can only underestimate, so no false miss is reported. */
static int measure_head_start(struct events *events)
{
	struct event_values values = { 0 };
	uint64_t running_ns = 0;

	for (unsigned i = 0; i < events->count; i++) {
		int result = read_values(events->each[i].fd, &values);

		if (result < 0)
			return result;
		running_ns += values.running_ns;
	}
	events->head_start_ns = subtract_capped(running_ns, values.enabled_ns);
	return 0;
}

/*
 * Some PMUs accept exclude_kernel and ignore it. Two calls that are alike in user space, of which
 * one does much more in the kernel, show that. The least of a few tries leaves out interrupts.
 */
static int check_kernel_excluded(int fd)
{
	uint64_t least[2] = { UINT64_MAX, UINT64_MAX };

	for (int i = 0; i < 6; i++) {
		struct event_values before, between, after;
		int result = read_values(fd, &before);

		if (result == 0)
			result = i % 2 ? read_values(fd, &between) : event_id(fd, &between.count);
		if (result == 0)
			result = read_values(fd, &after);
		if (result != 0)
			return result;
		least[i % 2] = min_u64(least[i % 2], after.count - before.count);
	}
	return subtract_capped(least[1], least[0]) > KERNEL_READ_INSTRUCTIONS ? -EOPNOTSUPP : 0;
}

/* A thread that migrates after it has read the page may read a counter that its core lacks. */
static enum user_read judge_user_read(const struct cores *cores)
{
	if (!pmu_read_is_safe())
		return USER_READ_UNSUPPORTED;
	if (cores->count > 1 || cores->uneven)
		return USER_READ_MIXED_CORES;
	return cores->known ? USER_READ_SAFE : USER_READ_UNKNOWN_CORES;
}

int timecorr_events_open(struct events *events, uint64_t config)
{
	struct cores cores;
	int result = timecorr_cores_find(&cores);
	/* An event that names no PMU goes to a fixed one, even if that has no CPU online. */
	bool by_name = cores.known && (cores.count > 1 || cores.offline);

	*events = (struct events){ .user_read = judge_user_read(&cores) };
	for (unsigned i = 0; by_name && i < cores.count && result == 0; i++)
		result = add_core(events, cores.each[i], config);
	if (result == 0 && !cores.known)
		result = add_each_cpu(events, config);
	if (result == 0 && events->count == 0) {
		events->may_be_partial = !cores.known || cores.count > 1;
		result = add_event(events, PERF_TYPE_HARDWARE, config, ANY_CPU);
	}
	if (PMU_MAY_COUNT_KERNEL && config == PERF_COUNT_HW_INSTRUCTIONS)
		for (unsigned i = 0; i < events->count && result == 0; i++)
			result = check_kernel_excluded(events->each[i].fd);
	if (result == 0 && events->count > 1)
		result = measure_head_start(events);
	if (result < 0) {
		timecorr_events_close(events);
		events->count = 0;
	}
	return result;
}

/* An enabled event's time or count moves between any two reads. */
static int check_stopped(const struct events *events, unsigned count,
			 const struct event_values *before, bool *stopped)
{
	*stopped = true;
	for (unsigned i = 0; i < count && *stopped; i++) {
		struct event_values again;
		int result = read_values(events->each[i].fd, &again);

		if (result < 0)
			return result;
		*stopped =
			again.enabled_ns == before[i].enabled_ns && again.count == before[i].count;
	}
	return 0;
}

/*
 * The thread is counted while any one event runs. The last event opened is read first, so that its
 * enabled time lies within the others': the time between the reads is never taken for a miss.
 */
int timecorr_events_read(const struct events *events, struct reading *reading)
{
	struct event_values values[MOST_EVENTS_A_THREAD];
	unsigned count = events->count;
	uint64_t running_ns = 0;

	if (count == 0)
		return -EBADF;
	reading->count = 0;
	for (unsigned i = count; i-- > 0;) {
		int result = is_ours(&events->each[i]) ? read_values(events->each[i].fd, &values[i])
						       : -EBADF;

		if (result < 0)
			return result;
		reading->count += values[i].count;
		running_ns += values[i].running_ns;
	}
	reading->enabled_ns = values[count - 1].enabled_ns;
	reading->missed_ns =
		subtract_capped(reading->enabled_ns + events->head_start_ns, running_ns);
	reading->dead = reading->count == 0 && running_ns != 0;
	return check_stopped(events, count, values, &reading->stopped);
}

void timecorr_events_close(const struct events *events)
{
	for (unsigned i = 0; i < events->count; i++)
		if (is_ours(&events->each[i]))
			timecorr_sys_close(events->each[i].fd);
}
