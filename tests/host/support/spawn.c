#include "host.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STORM_PERIOD_NS 100000
#define MOST_THREADS 64
#define STACK_SIZE (512 * 1024)

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int result;

	pthread_attr_init(&attributes);
#ifndef SANITIZED
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
#endif
	result = pthread_create(&thread, &attributes, body, argument);
	CHECK(result == 0, "%s", strerror(result));
	pthread_attr_destroy(&attributes);
	return thread;
}

void *join_thread(pthread_t thread)
{
	void *result = NULL;

	assert_int_equal(pthread_join(thread, &result), 0);
	return result;
}

void on_threads(size_t count, void *(*body)(void *))
{
	pthread_t threads[MOST_THREADS];

	CHECK(count <= MOST_THREADS, "%zu threads", count);
	for (uintptr_t i = 0; i < count; i++)
		threads[i] = start_thread(body, (void *)i);
	for (size_t i = 0; i < count; i++)
		join_thread(threads[i]);
}

pid_t raw_clone(void)
{
#ifdef SANITIZED /* their own locks and threads need the fork handlers */
	return fork();
#else
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
#endif
}

void in_child_of(pid_t (*make)(void), void (*body)(void))
{
	pid_t child = make();
	int status = 0;

	CHECK(child >= 0, "%s", strerror(errno));
	if (child == 0) {
		alarm(HANG_SECONDS);
		body();
		_exit(0);
	}
	while (waitpid(child, &status, 0) < 0)
		CHECK(errno == EINTR, "%s", strerror(errno));
	CHECK(status == 0, "the child's status is %#x", (unsigned)status);
}

void handle_signal(int number, void (*handler)(int), int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	CHECK(sigaction(number, &action, NULL) == 0, "%s", strerror(errno));
}

timer_t start_storm(void)
{
	struct itimerspec periodic = { .it_interval.tv_nsec = STORM_PERIOD_NS,
				       .it_value.tv_nsec = STORM_PERIOD_NS };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF };
	timer_t timer;

	event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
		      timer_settime(timer, 0, &periodic, NULL) == 0,
	      "%s", strerror(errno));
	return timer;
}

void stop_storm(timer_t timer)
{
	assert_int_equal(timer_delete(timer), 0);
}
