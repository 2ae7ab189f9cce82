/* The parts of test.h that call the system, for Linux. */
#include "test.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "filter.h"

/* cmocka would catch these, and run the remaining cases a second time in the child. */
static void leave_cmocka(void)
{
	static const int caught[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS };

	for (size_t i = 0; i < COUNT_OF(caught); i++)
		(void)signal(caught[i], SIG_DFL);
}

int status_of_child(void (*body)(const void *argument), const void *argument, unsigned seconds)
{
	int status = 0;
	pid_t child;

	(void)fflush(NULL);
	child = fork();
	CHECK(child >= 0, "fork: %s", strerror(errno));
	if (child == 0) {
		leave_cmocka();
		alarm(seconds);
		run_as_child(body, argument);
	}
	while (waitpid(child, &status, 0) < 0)
		CHECK(errno == EINTR, "waitpid: %s", strerror(errno));
	CHECK(WIFEXITED(status), "the child ended with: %s", strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status);
}

void filter_call(long number, uint32_t action)
{
	if (!install_filter(number, action))
		skip_for_want_of("seccomp", strerror(errno));
}

uint64_t set_limit(uint8_t resource, uint64_t value)
{
	struct rlimit limit;
	rlim_t previous;

	assert_int_equal(getrlimit(resource, &limit), 0);
	previous = limit.rlim_cur;
	limit.rlim_cur = (rlim_t)value;
	assert_int_equal(setrlimit(resource, &limit), 0);
	return previous;
}

void pin_to_allowed_cpu(unsigned index)
{
	cpu_set_t set;
	size_t cpu = 0;

	assert_int_equal(sched_getaffinity(0, sizeof(set), &set), 0);
	index %= (unsigned)CPU_COUNT(&set);
	while (!CPU_ISSET(cpu, &set) || index-- > 0)
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	assert_int_equal(sched_setaffinity(0, sizeof(set), &set), 0);
}

bool read_kernel_clock(int clock, uint64_t *ns)
{
	struct timespec now;

	if (clock_gettime(LINUX_CLOCK(clock), &now) != 0)
		return false;
	*ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	return true;
}

void sleep_ns(uint64_t ns)
{
	struct timespec left = { (time_t)(ns / 1000000000), (long)(ns % 1000000000) };

	while (nanosleep(&left, &left) != 0 && errno == EINTR)
		continue;
}
