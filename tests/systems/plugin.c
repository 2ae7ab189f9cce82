/* A DLL with a static copy of the library, which saves its timeline as the process exits. */
#include <stdatomic.h>
#include <stdlib.h>
#include <timecorr.h>
#include <windows.h>

#include "plugin.h"
#include "timeline/live/live.h"

__declspec(dllexport) void plugin_leave_the_lock_held(void);
__declspec(dllexport) void plugin_add_a_clock(void);
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *exiting);

static atomic_bool locked;

/* A thread that converts is here for a part of its time. */
static DWORD WINAPI hold_the_lock(void *unused)
{
	struct hold hold;

	(void)unused;
	timecorr_live_open(&hold);
	locked = true;
	Sleep(INFINITE);
	return 0;
}

void plugin_leave_the_lock_held(void)
{
	CloseHandle(CreateThread(NULL, 0, hold_the_lock, NULL, 0, NULL));
	while (!locked)
		Sleep(1);
}

void plugin_add_a_clock(void)
{
	struct timecorr_clock_spec spec = { .name = "device", .hz = 1000000 };

	if (timecorr_clock_add(&spec, &(enum timecorr_clock){ 0 }) != 0)
		abort();
}

static void look_for_the_clock(void)
{
	if (timecorr_clock_find(timecorr_timeline_self(), "device", &(enum timecorr_clock){ 0 }) ==
	    0)
		SetEvent(OpenEventA(EVENT_MODIFY_STATE, FALSE, FOUND_EVENT));
}

/* As a C++ object with a destructor does. */
__attribute__((constructor)) static void construct(void)
{
	(void)atexit(look_for_the_clock);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *exiting)
{
	void *block;

	(void)self;
	if (reason == DLL_PROCESS_DETACH && exiting && locked &&
	    timecorr_timeline_save(timecorr_timeline_self(), &block, &(size_t){ 0 }) == 0)
		SetEvent(OpenEventA(EVENT_MODIFY_STATE, FALSE, SAVED_EVENT));
	return TRUE;
}
