/* The calling thread: keeping handlers and cancellation from it, and giving up its CPU. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "math/wide.h"
#include "os/generic/generic.h"
#include "os/lock.h"

/* struct signals holds the mask, and in its last word the type of cancellation. */
#define CANCEL_WORD (SIGNALS_SIZE / sizeof(long) - 1)

_Static_assert(sizeof(sigset_t) <= CANCEL_WORD * sizeof(long), "the mask must fit");

/* Without -pthread, FreeBSD's pthread_sigmask() does nothing. Its other call is per thread too. */
#ifdef __FreeBSD__
#define mask_signals sigprocmask
#else
#define mask_signals pthread_sigmask
#endif

#ifdef __NetBSD__
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Here the calls that set cancellation take a lock, whose holder a handler may have interrupted. A
 * bare system call is no cancellation point.
 */
static int swap_cancel_type(int type)
{
	return type;
}

static void sleep_uncancelled(const struct timespec *time)
{
	syscall(SYS___nanosleep50, time, NULL);
}
#else
static int swap_cancel_type(int type)
{
	pthread_setcanceltype(type, &type);
	return type;
}

static void sleep_uncancelled(const struct timespec *time)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	nanosleep(time, NULL);
	pthread_setcancelstate(state, &state);
}
#endif

/*
 * Blocking a signal that an instruction raises would kill a host that handles it. Cancellation is
 * asynchronous in any handler that interrupts a cancellation point, and would strand a lock.
 */
void timecorr_signals_block(struct signals *previous)
{
	static const int synchronous[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked, mask;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(synchronous) / sizeof(*synchronous); i++)
		sigdelset(&blocked, synchronous[i]);
	mask_signals(SIG_BLOCK, &blocked, &mask);
	previous->words[CANCEL_WORD] = (unsigned long)swap_cancel_type(PTHREAD_CANCEL_DEFERRED);
	memcpy(previous->words, &mask, sizeof(mask));
}

void timecorr_signals_restore(const struct signals *previous)
{
	sigset_t mask;

	memcpy(&mask, previous->words, sizeof(mask));
	swap_cancel_type((int)previous->words[CANCEL_WORD]);
	mask_signals(SIG_SETMASK, &mask, NULL);
}

/* A pthread_t is the address of a struct, so its lowest bits say nothing. */
unsigned timecorr_own_thread(void)
{
	return (unsigned)((uintptr_t)pthread_self() >> 3) | 1;
}

bool timecorr_thread_has_ended(unsigned thread)
{
	(void)thread;
	return false;
}

void timecorr_yield(void)
{
	sched_yield();
}

/* No handler may jump out while cancellation is switched off. */
void timecorr_nap(void)
{
	struct signals signals;
	int saved = errno;

	timecorr_signals_block(&signals);
	sleep_uncancelled(&(struct timespec){ .tv_nsec = NS_PER_MS });
	timecorr_signals_restore(&signals);
	errno = saved;
}
