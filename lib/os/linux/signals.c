/*
 * Not by pthread_sigmask, which leaves open the signal that cancels a thread. Cancellation is
 * asynchronous in any handler that interrupts a cancellation point, and would strand a lock.
 */
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "os/linux/sys.h"
#include "os/lock.h"

#define WORD_BITS (sizeof(long) * CHAR_BIT)
/* The kernel's mask has this size, which sigset_t follows only under some C libraries. */
#define MASK_SIZE (_NSIG / 8)

/* Blocking a signal that an instruction raises would kill a host that handles it. */
void timecorr_signals_block(struct signals *previous)
{
	static const unsigned synchronous[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	struct signals blocked;

	memset(&blocked, 0xff, sizeof(blocked));
	for (size_t i = 0; i < sizeof(synchronous) / sizeof(*synchronous); i++) {
		unsigned bit = synchronous[i] - 1;

		blocked.words[bit / WORD_BITS] &= ~(1ul << bit % WORD_BITS);
	}
	*previous = (struct signals){ 0 };
	timecorr_sys_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&blocked, (long)previous, MASK_SIZE,
			  0);
}

void timecorr_signals_restore(const struct signals *previous)
{
	timecorr_sys_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)previous, 0, MASK_SIZE, 0);
}
