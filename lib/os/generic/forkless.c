/* For Windows and WASI, which have no fork and no signals. */
#include "os/os.h"

/* There is no child that could inherit anything. */
bool timecorr_process_wipe_at_fork(void *pages, size_t size)
{
	(void)pages, (void)size;
	return true;
}

int timecorr_process_id(void)
{
	return 1;
}

int timecorr_process_at_fork(void (*child)(void))
{
	(void)child;
	return 0;
}

/* part: timeline */

#include "os/lock.h"

void timecorr_signals_block(struct signals *previous)
{
	(void)previous;
}

void timecorr_signals_restore(const struct signals *previous)
{
	(void)previous;
}
