/* Threads, for the lock. */
#include "os/generic/generic.h"
#include "os/lock.h"

#include <windows.h>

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
