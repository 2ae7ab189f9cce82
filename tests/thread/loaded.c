/* Counts through the dynamic linker: the shared library, and a plugin with a static copy. */
#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counting.h"

#define MOST_INSTRUCTIONS_A_READ 97

static int (*plugin_count)(uint64_t *count, uint64_t *missed_ns);
static pthread_barrier_t barrier;

static void *load_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	CHECK(plugin, "%s", dlerror());
	*(void **)&plugin_count = dlsym(plugin, "plugin_count");
	return plugin;
}

static void count_in_plugin(void)
{
	uint64_t first, second;

	CHECK(plugin_count(&first, NULL) >= 0 && plugin_count(&second, NULL) >= 0, "no count");
	CHECK(first < second, "%" PRIu64 " after %" PRIu64, second, first);
}

static void *outlive_the_plugin(void *unused)
{
	count_in_plugin();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return unused;
}

static void do_nothing(const void *unused)
{
	(void)unused;
}

static void unload_under_a_thread(void *plugin, const char *path)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	assert_int_equal(pthread_create(&thread, NULL, outlive_the_plugin, NULL), 0);
	count_in_plugin();
	pthread_barrier_wait(&barrier);
	assert_int_equal(dlclose(plugin), 0);
	CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD), "the plugin is still loaded");
	assert_int_equal(perf_descriptors(NULL) + perf_pages(), 0);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
}

static void unload_and_fork(const void *path)
{
	void *plugin = load_plugin(path);
	uint64_t count;

	if (plugin_count(&count, NULL) < 0)
		skip_for_want_of("perf", "the plugin cannot count");
	unload_under_a_thread(plugin, path);
	in_child(do_nothing, NULL, 60);
}

TEST(a_thread_exits_and_the_host_forks_after_dlclose)
{
	in_child(unload_and_fork, PLUGIN, 300);
#ifdef OLD_ANDROID_PLUGIN
	in_child(unload_and_fork, OLD_ANDROID_PLUGIN, 300);
#endif
}

CHILD_TEST(two_copies_count_side_by_side)
{
	need_counts();
	load_plugin(PLUGIN);
	expect_loops_counted();
	count_in_plugin();
	expect_loops_counted();
	timecorr_release();
	count_in_plugin();
}

/* From one read to the next: the arguments, the call through the PLT and all of the library. */
CHILD_TEST(a_user_read_is_short)
{
	uint64_t least = UINT64_MAX;

	if (!expected("EXPECT_USER_READ"))
		skip_for_want_of("user-read", "it takes the arm64 guest with user access");
	for (int i = 0; i < 10; i++) {
		uint64_t first, second, missed_ns;

		timecorr_instructions(&first, &missed_ns);
		timecorr_instructions(&second, &missed_ns);
		least = second - first < least ? second - first : least;
	}
	printf("a user read takes %" PRIu64 " instructions\n", least);
	assert_in_range(least, 1, MOST_INSTRUCTIONS_A_READ);
}

#ifndef PROT_BTI
#define PROT_BTI 0x10
#endif

/* The dynamic linker would do this itself, if Debian 12's start files were marked too. */
static int guard_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (int i = 0; strstr(object->dlpi_name, "libtimecorr.so") && i < object->dlpi_phnum;
	     i++) {
		const ElfW(Phdr) *code = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + code->p_vaddr;
		uintptr_t skew = start % (uintptr_t)getpagesize();

		if (code->p_type == PT_LOAD && code->p_flags & PF_X)
			assert_int_equal(mprotect((void *)(start - skew), code->p_memsz + skew,
						  PROT_READ | PROT_EXEC | PROT_BTI),
					 0);
	}
	return 0;
}

static void *use_thread_clocks(void *unused)
{
	expect_loops_counted();
	assert_true(timecorr_thread_time() > 0);
	return unused;
}

static void exit_with(int signal)
{
	_exit(signal);
}

static void jump_past_a_landing_pad(const void *unused)
{
	(void)unused;
	(void)signal(SIGILL, exit_with);
	((void (*)(void))((uintptr_t)dlsym(RTLD_DEFAULT, "timecorr_version") + 4))();
}

/* The probe, thread exit and fork all reach the library through pointers. */
CHILD_TEST(every_indirect_branch_has_a_landing_pad)
{
	bool present;

	if (!expected("EXPECT_BTI"))
		skip_for_want_of("bti", "it takes the arm64 guest");
	dl_iterate_phdr(guard_library, NULL);
	assert_int_equal(status_of_child(jump_past_a_landing_pad, NULL, 60), SIGILL);
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	for (int feature = 0; feature <= TIMECORR_FEATURE_EMULATOR; feature++)
		timecorr_probe((enum timecorr_feature)feature, &present, NULL, 0);
	use_thread_clocks(NULL);
	run_thread(use_thread_clocks, NULL);
	in_child(do_nothing, NULL, 60);
	timecorr_release();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_exits_and_the_host_forks_after_dlclose),
		cmocka_unit_test(two_copies_count_side_by_side),
		cmocka_unit_test(a_user_read_is_short),
		cmocka_unit_test(every_indirect_branch_has_a_landing_pad),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
