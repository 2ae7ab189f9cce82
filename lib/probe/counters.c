/* Whether hardware counters work, found by opening events and seeing them count. */
#include <errno.h>

#include "os/linux/sys.h"
#include "probe/probe.h"
#include "thread/thread.h"

/* In this time the kernel's multiplexing gives a waiting event its turn on a counter. */
#define MULTIPLEX_WAIT_NS (50 * NS_PER_MS)

/* Returns -EBUSY if the event never gets a counter, and -ENODATA if its count stays at zero. */
static int try_counting(uint64_t config)
{
	struct events events;
	struct reading reading;
	int result = timecorr_events_open(&events, config);

	while (result == 0) {
		result = timecorr_events_read(&events, &reading);
		if (result < 0 || reading.count != 0)
			break;
		if (reading.dead || reading.stopped)
			result = -ENODATA;
		else if (reading.enabled_ns > MULTIPLEX_WAIT_NS)
			result = -EBUSY;
	}
	timecorr_events_close(&events);
	return result;
}

static const char *pmu_fault(int error)
{
	switch (error) {
	case -ENOENT:
	case -ENODEV:
		return remedy(
			"The kernel has no PMU to count with, as in most virtual machines; enable "
			"the hypervisor's virtual PMU, or run on bare metal.",
			"The kernel has no PMU to count with, as in an emulator; run on a device.");
	case -EINVAL:
	case -EOPNOTSUPP:
		return PMU_MAY_COUNT_KERNEL
			       ? remedy("The PMU cannot count user space apart from the kernel; "
					"use a CPU with Sscofpmf, and run sysctl "
					"kernel.perf_user_access=1.",
					"The PMU cannot count user space apart from the kernel; "
					"use a CPU with Sscofpmf.")
			       : "The PMU cannot count user space apart from the kernel, as on "
				 "older 32-bit Arm cores; use a CPU that can.";
	case -EBUSY:
		return remedy(
			"Other users hold all the PMU's counters; stop the other profiler, or free "
			"one with sysctl kernel.nmi_watchdog=0.",
			"Other users hold all the PMU's counters; stop simpleperf or Perfetto.");
	case -ENODATA:
		return "The counter opens but stays at zero; have the hypervisor or the secure "
		       "firmware allow counting.";
	case -EIO:
		return "The kernel puts the event in its error state; stop whatever holds the PMU "
		       "for itself.";
	default:
		return NULL;
	}
}

/* A seccomp filter can return any errno, so the PMU is blamed only if a software event opens. */
static int explain_counting(const struct answer *answer, int error)
{
	const char *fault = pmu_fault(error);
	int open_error = fault ? timecorr_event_try(ANY_CPU) : error;

	if (open_error < 0)
		return timecorr_answer_refusal(answer, open_error);
	if (error == -ENOENT && try_counting(PERF_COUNT_HW_CPU_CYCLES) == 0)
		fault = "The PMU counts cycles but not instructions; use a CPU that counts both, "
			"or give QEMU -icount.";
	return answer_no(answer, "%s", fault);
}

int timecorr_probe_hw_counters(const struct answer *answer)
{
	int result = try_counting(PERF_COUNT_HW_CPU_CYCLES);

	if (result == 0)
		return answer_yes(answer, "A hardware event opens and counts cycles.");
	if (try_counting(PERF_COUNT_HW_INSTRUCTIONS) == 0)
		return answer_yes(answer, "A hardware event opens and counts instructions.");
	return explain_counting(answer, result);
}

/* Uses the thread's own counter if it is open, since the PMU may have no room for a second. */
static int with_thread_counter(const struct answer *answer,
			       int (*attempt)(const struct answer *, struct thread_counter *))
{
	struct thread *thread = timecorr_thread_find();
	struct thread_counter own = { 0 };
	int result;

	/* The thread's next count must agree with this answer, and not with an old refusal. */
	if (thread)
		thread->counter.refusal = 0;
	result = attempt(answer, thread && thread->counter.started ? &thread->counter : &own);
	timecorr_thread_counter_close(&own);
	return result;
}

static int try_instructions(const struct answer *answer, struct thread_counter *counter)
{
	struct total total;
	int result = timecorr_thread_counter_read(counter, &total);

	if (result < 0)
		return explain_counting(answer, result);
	if (counter->events.may_be_partial)
		return answer_yes(
			answer,
			"Instructions are counted for each thread, but on one core type only: if "
			"the machine has several, the count is partial, so check missed_ns.");
	return answer_yes(answer, "Instructions are counted for each thread%s%s.",
			  counter->events.count > 1 ? ", summed over core types" : "",
			  total.missed_ns != 0 ? ", but not all the time, so check missed_ns" : "");
}

static int try_user_read(const struct answer *answer, struct thread_counter *counter)
{
	struct total total;
	int result = timecorr_thread_counter_read(counter, &total);
	uint64_t give_up_ns = result == 0 ? total.missed_ns + MULTIPLEX_WAIT_NS : 0;

	while (result == 0 && counter->page && !counter->in_outage &&
	       total.missed_ns < give_up_ns) {
		uint64_t missed_ns = total.missed_ns;

		if (timecorr_thread_counter_read_page(counter, &total))
			return answer_yes(
				answer, "The counter is read in user space, with no system call.");
		result = timecorr_thread_counter_read(counter, &total);
		if (total.missed_ns == missed_ns &&
		    !timecorr_thread_counter_read_page(counter, &total))
			break; /* The event is running, and still cannot be read. */
	}
	if (result < 0)
		return explain_counting(answer, result);
	if (counter->events.user_read == USER_READ_MIXED_CORES)
		return answer_no(answer,
				 "Counts take a system call, because a user-space read can fault "
				 "as a thread moves between core types, or to a CPU with no PMU; "
				 "count longer regions.");
	if (counter->events.user_read == USER_READ_UNKNOWN_CORES)
		return answer_no(answer,
				 "Counts take a system call, because without sysfs the core types "
				 "are unknown; %s.",
				 remedy("mount /sys", "count longer regions"));
	if (counter->events.user_read == USER_READ_SAFE && counter->page_error < 0)
		return timecorr_answer_refusal(answer, counter->page_error);
	if (counter->in_outage || counter->page_is_stale)
		return answer_no(answer,
				 "The program has disabled this thread's counter or closed its "
				 "descriptor; call timecorr_release() to start afresh.");
	if (counter->page && total.missed_ns >= give_up_ns)
		return explain_counting(answer, -EBUSY);
	return answer_no(answer,
			 "Counts take a system call, because user space has no safe access to the "
			 "counter; %s.",
			 remedy(PMU_USER_REMEDY, "count longer regions"));
}

int timecorr_probe_instructions(const struct answer *answer)
{
	return with_thread_counter(answer, try_instructions);
}

int timecorr_probe_user_read(const struct answer *answer)
{
	return with_thread_counter(answer, try_user_read);
}
