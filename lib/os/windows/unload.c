/* Windows says when the process is exiting. Other DLLs may then still call this one. */
#include "os/unload.h"

#include <windows.h>

typedef BOOLEAN NTAPI exit_query(void);

extern IMAGE_DOS_HEADER __ImageBase; /* NOLINT: the linker's name for this module */

void timecorr_unload_watch(void)
{
}

/* A program's own exit handlers run before Windows knows of the exit. */
bool timecorr_unloading(void)
{
	FARPROC found = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
	exit_query *exiting = (exit_query *)(void (*)(void))found;

	return GetModuleHandleW(NULL) != (HMODULE)&__ImageBase && exiting && !exiting();
}
