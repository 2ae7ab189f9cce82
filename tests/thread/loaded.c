/* Counts through the dynamic linker: the shared library, and a plugin with a static copy. */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "counting.h"

#define MOST_INSTRUCTIONS_A_READ 60

static int (*plugin_count)(uint64_t *count, uint64_t *missed_ns);
static pthread_barrier_t barrier;

static void *load_plugin(void)
{
	void *plugin = dlopen(PLUGIN, RTLD_NOW);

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

static void unload_under_a_thread(void *plugin)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	assert_int_equal(pthread_create(&thread, NULL, outlive_the_plugin, NULL), 0);
	count_in_plugin();
	pthread_barrier_wait(&barrier);
	assert_int_equal(dlclose(plugin), 0);
	CHECK(!dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD), "the plugin is still loaded");
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
}

CHILD_TEST(a_thread_exits_and_the_host_forks_after_dlclose)
{
	void *plugin = load_plugin();
	uint64_t count;

	if (plugin_count(&count, NULL) < 0)
		skip_for_want_of("perf", "the plugin cannot count");
	unload_under_a_thread(plugin);
	assert_int_equal(perf_descriptors(NULL), 0);
	assert_in_range(perf_pages(), 0, 2); /* the other thread's */
	in_child(do_nothing, NULL, 60);
}

CHILD_TEST(two_copies_count_side_by_side)
{
	need_counts();
	load_plugin();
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_exits_and_the_host_forks_after_dlclose),
		cmocka_unit_test(two_copies_count_side_by_side),
		cmocka_unit_test(a_user_read_is_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
