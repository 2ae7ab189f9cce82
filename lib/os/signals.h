/* Keeping the calling thread's signal handlers out of a short stretch of code. Signal-safe. */
#ifndef TIMECORR_OS_SIGNALS_H
#define TIMECORR_OS_SIGNALS_H

#include <signal.h>

/* The kernel's layout, which sigset_t follows only under some C libraries. */
struct timecorr_signals {
	unsigned long words[_NSIG / 8 / sizeof(long)];
};

/* Blocks all but those that an instruction raises. */
void timecorr_signals_block(struct timecorr_signals *previous);
void timecorr_signals_restore(const struct timecorr_signals *previous);

#endif
