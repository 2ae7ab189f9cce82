/* The answers that all probes share. An errno has several causes, which more calls tell apart. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "os/linux/file.h"
#include "os/linux/sys.h"
#include "perf/perf.h"
#include "probe/probe.h"

/* The highest level that lets a thread count its own user space. */
#define USABLE_PARANOID 2

/* Setting this property makes Android apply its settings for profiling. */
#define UNHARDEN "adb shell setprop security.perf_harden 0"

int timecorr_answer(const struct answer *answer, bool present, const char *format, ...)
{
	va_list arguments;

	*answer->present = present;
	if (!answer->why)
		return 0;
	va_start(arguments, format);
	(void)vsnprintf(answer->why, answer->size, format, arguments);
	va_end(arguments);
	return 0;
}

/* The kernel refuses unknown flags before it checks permissions, so other errors are a filter's. */
static bool call_reaches_perf(void)
{
	return timecorr_sys_call(SYS_perf_event_open, 0, 0, -1, -1, -1) == -EINVAL;
}

static int read_setting(const char *path, int64_t *value)
{
	char text[24];
	const char *at = text;
	long result = timecorr_file_read(path, text, sizeof(text));

	if (result < 0)
		return (int)result;
	return timecorr_text_number(&at, value) ? 0 : -EBADMSG;
}

static int explain_denial(const struct answer *answer, int error)
{
	int64_t level = 0, other;
	int read_error = read_setting("/proc/sys/kernel/perf_event_paranoid", &level);
	bool reached = call_reaches_perf();

	if (error == -ENOSYS && read_error == -ENOENT &&
	    read_setting("/proc/sys/kernel/pid_max", &other) == 0)
		return answer_no(
			answer,
			"The kernel has no perf events; use one built with CONFIG_PERF_EVENTS.");
	if (!reached && timecorr_sys_is_filtered())
		return answer_no(answer, "A seccomp filter refuses perf_event_open; %s.",
				 remedy("allow the call, in Docker with --cap-add PERFMON and in "
					"systemd with SystemCallFilter=perf_event_open",
					"call from the app's main process or from adb shell"));
	if (!reached)
		return answer_no(answer, "An emulator or sandbox does not pass perf_event_open on "
					 "to the kernel; run the program outside it.");
	if (level > USABLE_PARANOID)
		return answer_no(
			answer,
			"kernel.perf_event_paranoid is %d, which refuses all perf events; %s.",
			(int)level,
			remedy("run sysctl kernel.perf_event_paranoid=2, or give the program "
			       "CAP_SYS_ADMIN",
			       "run " UNHARDEN));
	if (timecorr_on_android())
		return answer_no(
			answer, "Android denies perf events to this process; run the code from adb "
				"shell or under run-as, or before Android 11 run " UNHARDEN ".");
	if (read_error < 0)
		return answer_no(answer, "The kernel denies perf events, and its settings cannot "
					 "be read; set kernel.perf_event_paranoid to 2, and check "
					 "the policy of any security module.");
	return answer_no(answer,
			 "A security module such as SELinux denies perf events, which "
			 "kernel.perf_event_paranoid=%d allows; grant them in its policy.",
			 (int)level);
}

int timecorr_answer_shortage(const struct answer *answer, int error)
{
	switch (error) {
	case -EMFILE:
		return answer_no(answer,
				 "The process has no free file descriptor; close some, or raise "
				 "the limit with %s.",
				 remedy("ulimit -n", "setrlimit"));
	case -ENFILE:
		return answer_no(answer, "The system has no free file descriptor; %s.",
				 remedy("raise fs.file-max", "stop other apps"));
	case -ENOMEM:
		return answer_no(answer, "Memory or address space has run out; free some%s.",
				 remedy(", or raise ulimit -v or vm.max_map_count", ""));
	default:
		return error;
	}
}

int timecorr_answer_refusal(const struct answer *answer, int error)
{
	int open_error;

	if (timecorr_answer_shortage(answer, error) == 0)
		return 0;
	open_error = timecorr_event_try(ANY_CPU);
	if (error == -EPERM && open_error == 0)
		return answer_no(
			answer, "The locked memory for perf pages is used up, perhaps by %s.",
			remedy("perf record; raise kernel.perf_event_mlock_kb or ulimit -l",
			       "simpleperf; run adb shell setprop debug.perf_event_mlock_kb 8192, "
			       "then " UNHARDEN));
	if (error == -EACCES || error == -EPERM || error == -ENOSYS ||
	    (error == open_error && !call_reaches_perf()))
		return explain_denial(answer, error);
	return answer_no(answer,
			 "The kernel refuses the perf event with errno %d; see perf_event_open(2), "
			 "and use Linux 3.14 or later.",
			 -error);
}
