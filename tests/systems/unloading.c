/* The end of a DLL that has a static copy of the library. */
#include "test.h"

#include <malloc.h>
#include <windows.h>

#include "plugin.h"

static void call_plugin(HMODULE plugin, const char *name)
{
	FARPROC function = GetProcAddress(plugin, name);

	CHECK(plugin && function, "error %lu", GetLastError());
	((void (*)(void))function)();
}

static void exit_with_the_lock_held(const void *unused)
{
	(void)unused;
	call_plugin(LoadLibraryA(PLUGIN), "plugin_leave_the_lock_held");
	ExitProcess(0);
}

/* Windows has ended the lock's holder by then. */
TEST(a_save_from_a_dlls_exit_works)
{
	HANDLE saved = CreateEventA(NULL, FALSE, FALSE, SAVED_EVENT);

	in_child(exit_with_the_lock_held, NULL, 60);
	assert_int_equal(WaitForSingleObject(saved, 0), WAIT_OBJECT_0);
}

/* The plugin shares this program's C runtime. */
static size_t heap_bytes(void)
{
	_HEAPINFO entry = { 0 };
	size_t bytes = 0;

	while (_heapwalk(&entry) == _HEAPOK)
		bytes += entry._useflag == _USEDENTRY ? entry._size : 0;
	return bytes;
}

TEST(an_added_clock_is_freed_after_the_dlls_own_destructors)
{
	HANDLE found = CreateEventA(NULL, FALSE, FALSE, FOUND_EVENT);
	HMODULE plugin = LoadLibraryA(PLUGIN);
	size_t before = heap_bytes();

	call_plugin(plugin, "plugin_add_a_clock");
	assert_in_range(heap_bytes(), before + 500000, SIZE_MAX);
	assert_true(FreeLibrary(plugin));
	assert_int_equal(WaitForSingleObject(found, 0), WAIT_OBJECT_0);
	assert_in_range(heap_bytes(), 0, before + 10000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_save_from_a_dlls_exit_works),
		cmocka_unit_test(an_added_clock_is_freed_after_the_dlls_own_destructors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
