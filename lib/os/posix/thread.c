/* The calling thread: keeping handlers and cancellation from it, and giving up its CPU. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "math/wide.h"
#include "os/generic/generic.h"

/* struct timecorr_signals holds the mask, and in its last word the type of cancellation. */
#define CANCEL_WORD (SIGNALS_SIZE / sizeof(long) - 1)

_Static_assert(sizeof(sigset_t) <= CANCEL_WORD * sizeof(long), "the mask must fit");

/*
 * Blocking a signal that an instruction raises would kill a host that handles it. Cancellation is
 * asynchronous in any handler that interrupts a cancellation point, and would strand a lock.
 */
void timecorr_signals_block(struct timecorr_signals *previous)
{
	static const int synchronous[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked, mask;
	int type;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(synchronous) / sizeof(*synchronous); i++)
		sigdelset(&blocked, synchronous[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &mask);
	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
	memcpy(previous->words, &mask, sizeof(mask));
	previous->words[CANCEL_WORD] = (unsigned long)type;
}

void timecorr_signals_restore(const struct timecorr_signals *previous)
{
	sigset_t mask;
	int type;

	memcpy(&mask, previous->words, sizeof(mask));
	pthread_setcanceltype((int)previous->words[CANCEL_WORD], &type);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* A pthread_t is the address of a struct, so its lowest bits say nothing. */
unsigned timecorr_own_thread(void)
{
	return (unsigned)((uintptr_t)pthread_self() >> 3) | 1;
}

void timecorr_yield(void)
{
	sched_yield();
}

/* nanosleep() is a cancellation point. No handler may jump out while that is switched off. */
void timecorr_nap(void)
{
	struct timecorr_signals signals;
	int saved = errno, state;

	timecorr_signals_block(&signals);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	pthread_setcancelstate(state, &state);
	timecorr_signals_restore(&signals);
	errno = saved;
}
