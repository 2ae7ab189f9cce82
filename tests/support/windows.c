/* The parts of test.h that call the system, for Windows. It has no filters and no limits. */
#include "test.h"

#include <stdlib.h>
#include <timecorr.h>
#include <windows.h>

#define CHILD_VARIABLE "TEST_CHILD"
#define NS_PER_S UINT64_C(1000000000)

/* Each process may load the program at another address. */
static uintptr_t program_start(void)
{
	return (uintptr_t)GetModuleHandleA(NULL);
}

/*
 * A child finds the offsets of its body and its argument in the environment, and never gets to
 * main.
 */
__attribute__((constructor)) static void run_if_child(void)
{
	char *offsets = getenv(CHILD_VARIABLE);
	uintptr_t body, argument;

	if (!offsets)
		return;
	body = strtoull(offsets, &offsets, 16);
	argument = strtoull(offsets, NULL, 16);
	run_as_child((void (*)(const void *))(program_start() + body),
		     argument ? (const void *)(program_start() + argument) : NULL);
}

int status_of_child(void (*body)(const void *argument), const void *argument, unsigned seconds)
{
	STARTUPINFOA startup = { .cb = sizeof(startup) };
	char offsets[40], path[MAX_PATH];
	PROCESS_INFORMATION child;
	DWORD status = 1;
	bool ended;

	(void)fflush(NULL);
	(void)snprintf(offsets, sizeof(offsets), "%llx %llx", (uintptr_t)body - program_start(),
		       argument ? (uintptr_t)argument - program_start() : 0);
	SetEnvironmentVariableA(CHILD_VARIABLE, offsets);
	GetModuleFileNameA(NULL, path, sizeof(path));
	/* A crash must end the child, and not start a debugger. */
	SetErrorMode(SEM_NOGPFAULTERRORBOX);
	CHECK(CreateProcessA(path, NULL, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child),
	      "error %lu", GetLastError());
	ended = WaitForSingleObject(child.hProcess, seconds * 1000) == WAIT_OBJECT_0;
	if (!ended)
		TerminateProcess(child.hProcess, 1);
	GetExitCodeProcess(child.hProcess, &status);
	CloseHandle(child.hThread);
	CloseHandle(child.hProcess);
	CHECK(ended && status < 256, "the child hung, or crashed with %#lx", status);
	return (int)status;
}

void pin_to_allowed_cpu(unsigned index)
{
	DWORD_PTR allowed = 0, present;

	assert_true(GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present));
	for (index %= (unsigned)__builtin_popcountll(allowed); index > 0; index--)
		allowed &= allowed - 1;
	assert_true(SetThreadAffinityMask(GetCurrentThread(), allowed & -allowed));
}

bool read_kernel_clock(int clock, uint64_t *ns)
{
	LARGE_INTEGER count, hz;
	FILETIME now;

	if (clock == TIMECORR_TAI)
		return false;
	if (clock == TIMECORR_REALTIME) {
		GetSystemTimePreciseAsFileTime(&now);
		*ns = (((uint64_t)now.dwHighDateTime << 32) + now.dwLowDateTime) * 100 -
		      UINT64_C(11644473600) * NS_PER_S;
		return true;
	}
	QueryPerformanceCounter(&count);
	QueryPerformanceFrequency(&hz);
	*ns = (uint64_t)((__int128)count.QuadPart * NS_PER_S / hz.QuadPart);
	return true;
}

/* Sleep() takes whole milliseconds, and this takes steps of 100 ns, negative for an interval. */
__declspec(dllimport) LONG NTAPI NtDelayExecution(BOOLEAN alertable, const LARGE_INTEGER *time);

void sleep_ns(uint64_t ns)
{
	NtDelayExecution(FALSE, &(LARGE_INTEGER){ .QuadPart = -(LONGLONG)((ns + 99) / 100) });
}
