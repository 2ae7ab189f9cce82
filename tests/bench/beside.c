/* Starting a thread on another CPU, under Linux. */
#include <sched.h>

#include "bench.h"

pthread_t start_beside(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;
	cpu_set_t others;

	require(sched_getaffinity(0, sizeof(others), &others) == 0, "sched_getaffinity");
	if (CPU_COUNT(&others) > 1)
		CPU_CLR((size_t)sched_getcpu(), &others);
	require(pthread_attr_init(&attributes) == 0 &&
			pthread_attr_setaffinity_np(&attributes, sizeof(others), &others) == 0,
		"choosing a CPU");
	require(pthread_create(&thread, &attributes, body, argument) == 0, "pthread_create");
	pthread_attr_destroy(&attributes);
	return thread;
}
