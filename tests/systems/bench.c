/* The cost of a read on Windows, through the DLL. */
#include "../bench/bench.h"

/* Here the choice of a CPU is left to the scheduler. */
pthread_t start_beside(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	require(pthread_create(&thread, NULL, body, argument) == 0, "pthread_create");
	return thread;
}

int main(void)
{
	bench_reads();
	return 0;
}
