/* Android's pthread_atfork before API 23, which does not say whose the handlers are. */
#include <pthread.h>

extern __typeof__(pthread_atfork) __wrap_pthread_atfork;
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
		      void *library);

int __wrap_pthread_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
	return __register_atfork(prepare, parent, child, NULL);
}
