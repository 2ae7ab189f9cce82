/* The process and its threads. Windows has no fork, no signals and no documented boot id. */
#include "os/generic/generic.h"

#include <stdlib.h>
#include <windows.h>

/* There is no child that could inherit anything. */
bool timecorr_process_wipe_at_fork(void *pages, size_t size)
{
	(void)pages, (void)size;
	return true;
}

int timecorr_process_id(void)
{
	return (int)GetCurrentProcessId();
}

int timecorr_process_at_fork(void (*child)(void))
{
	(void)child;
	return 0;
}

void timecorr_signals_block(struct signals *previous)
{
	(void)previous;
}

void timecorr_signals_restore(const struct signals *previous)
{
	(void)previous;
}

unsigned timecorr_own_thread(void)
{
	return GetCurrentThreadId();
}

/* The id of a thread that is gone is invalid, or by now that of another process's thread. */
bool timecorr_thread_has_ended(unsigned thread)
{
	DWORD saved = GetLastError();
	HANDLE handle = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread);
	bool ended = !handle && GetLastError() == ERROR_INVALID_PARAMETER;

	if (handle) {
		ended = WaitForSingleObject(handle, 0) == WAIT_OBJECT_0 ||
			GetProcessIdOfThread(handle) != GetCurrentProcessId();
		CloseHandle(handle);
	}
	SetLastError(saved);
	return ended;
}

void timecorr_yield(void)
{
	SwitchToThread();
}

void timecorr_nap(void)
{
	Sleep(1);
}

char **timecorr_environment(void)
{
	return _environ;
}

void timecorr_boot_read(struct boot *boot)
{
	(void)boot;
}
