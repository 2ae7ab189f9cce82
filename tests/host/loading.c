/*
 * The library behind dlopen, as a dependency or as a static copy inside a plugin. This program has
 * a static copy of its own, so every case has at least two in the process.
 */
#include "host.h"

#include <dlfcn.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugin.h"

#define RELOADS 30
#define SIGNALS 2000
/* More threads than the library has static records for. */
#define POOL 30

static void *open_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	CHECK(library, "%s", dlerror());
	return library;
}

static const struct plugin *calls_of(void *library)
{
	const struct plugin *calls = dlsym(library, "plugin");

	CHECK(calls, "%s", dlerror());
	return calls;
}

static bool is_loaded(const char *path)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);

	return library && dlclose(library) == 0;
}

static void check_conversions_agree(const struct plugin *other, enum timecorr_clock clock)
{
	uint64_t ticks = other->ticks(), ours, our_error, theirs, their_error;

	assert_true(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks, clock, &ours,
				     &our_error) >= 0);
	assert_true(other->convert(other->self(), TIMECORR_TICKS, ticks, clock, &theirs,
				   &their_error) >= 0);
	assert_in_range(our_error + their_error, 0, SECOND);
	assert_in_range(theirs, ours - our_error - their_error, ours + our_error + their_error);
}

static void check_agrees(const struct plugin *other)
{
	uint64_t before, theirs;

	assert_ptr_not_equal(other->self(), timecorr_timeline_self());
	assert_int_equal(other->init(0) | timecorr_init(0), 0);
	before = timecorr_ticks_ordered();
	theirs = other->ticks();
	assert_in_range(theirs, before, timecorr_ticks_ordered());
	for (size_t i = 0; i < SYSTEM_CLOCKS; i++) {
		before = timecorr_now(system_clocks[i]);
		theirs = other->now(system_clocks[i]);
		assert_in_range(theirs, before - NOW_SLACK_NS,
				timecorr_now(system_clocks[i]) + NOW_SLACK_NS);
		check_conversions_agree(other, system_clocks[i]);
	}
	if (perf_allowed())
		check_conversions_agree(other, TIMECORR_PERF);
}

static const struct plugin *shared, *private;

static void check_all_copies(void)
{
	check_agrees(shared);
	check_agrees(private);
	check_everything();
}

CHILD_TEST(three_copies_agree_also_in_a_child)
{
	private = calls_of(open_library(STATIC_PLUGIN));
	shared = calls_of(open_library(SHARED_PLUGIN));
	assert_ptr_not_equal(shared->self(), private->self());
	check_all_copies();
	private->release();
	check_all_copies();
	in_child_of(fork, check_all_copies);
}

/* Whichever is loaded first and globally, a plugin's copy must be wholly its own or the other. */
CHILD_TEST(a_static_copy_works_beside_a_global_shared_one)
{
#ifdef SANITIZED
	skip_for_want_of("plain-build", "ASan objects to two definitions of one global");
#endif
	CHECK(dlopen(SHARED_LIBRARY, RTLD_NOW | RTLD_GLOBAL), "%s", dlerror());
	check_agrees(calls_of(open_library(STATIC_PLUGIN)));
}

static pthread_barrier_t barrier;

static void *count_and_outlive(void *calls)
{
	((const struct plugin *)calls)->instructions(&(uint64_t){ 0 }, NULL);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

/* Neither a thread's exit nor a fork may then call into what was unloaded. */
static void unload_under_a_thread(const char *path)
{
	void *library = open_library(path);
	const struct plugin *calls = calls_of(library);
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	thread = start_thread(count_and_outlive, (void *)calls);
	check_agrees(calls);
	pthread_barrier_wait(&barrier);
	assert_int_equal(dlclose(library), 0);
#ifdef __GLIBC__ /* musl unloads nothing */
	assert_false(is_loaded(path));
#endif
	pthread_barrier_wait(&barrier);
	join_thread(thread);
	in_child_of(fork, check_clocks);
}

CHILD_TEST(the_shared_library_stays_after_dlclose)
{
	unload_under_a_thread(SHARED_PLUGIN);
	assert_true(is_loaded(SHARED_LIBRARY));
}

CHILD_TEST(a_static_copy_may_be_unloaded)
{
	unload_under_a_thread(STATIC_PLUGIN);
}

static const struct plugin *_Atomic loaded;
static const struct timecorr_clock_spec device = { .name = "device", .hz = 1000000 };
static enum timecorr_clock device_clock;

static void *work_for_each_plugin(void *unused)
{
	for (pthread_barrier_wait(&barrier); loaded; pthread_barrier_wait(&barrier)) {
		loaded->thread_time();
		loaded->instructions(&(uint64_t){ 0 }, NULL);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void start_pool(pthread_t threads[POOL])
{
	pthread_barrier_init(&barrier, NULL, POOL + 1);
	for (int i = 0; i < POOL; i++)
		threads[i] = start_thread(work_for_each_plugin, NULL);
}

static void use_in_pool(void *library)
{
	loaded = calls_of(library);
	loaded->perf_clock(&(uint64_t){ 0 });
	assert_int_equal(loaded->clock_add(&device, &device_clock), 0);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
}

static void reload(void)
{
	void *library = open_library(STATIC_PLUGIN);

	use_in_pool(library);
	assert_int_equal(dlclose(library), 0);
}

CHILD_TEST(reloading_a_copy_leaks_nothing)
{
	pthread_t threads[POOL];
	struct census before;

#ifdef __GLIBC__
	/* An added clock is then a mapping of its own, which the census sees. */
	mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
	start_pool(threads);
	reload();
	before = take_census();
	for (int i = 0; i < RELOADS; i++)
		reload();
	check_nothing_leaked(&before);
	loaded = NULL;
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < POOL; i++)
		join_thread(threads[i]);
}

static long pages_in_use;

/* A stream is flushed after every destructor. */
static ssize_t end_by_what_is_left(void *cookie, const char *text, size_t size)
{
	(void)cookie, (void)text, (void)size;
	_exit(take_census().perf_mappings < pages_in_use ||
	      loaded->clock_find(loaded->self(), device.name, &device_clock) < 0);
}

/* The pool's threads could be reading their pages. */
static void exit_and_expect_nothing_taken(const void *path)
{
	FILE *last =
		fopencookie(NULL, "w", (cookie_io_functions_t){ .write = end_by_what_is_left });
	pthread_t threads[POOL];

	CHECK(last && fputc('.', last) == '.', "no stream");
	start_pool(threads);
	use_in_pool(open_library(path));
	/* The exiting thread's own page and the perf clock's may go. */
	pages_in_use = take_census().perf_mappings - 2;
	exit(1);
}

static void need_pages(const void *unused)
{
	(void)unused;
	need_perf();
	timecorr_init(TIMECORR_INIT_PERF);
	timecorr_thread_time();
	if (take_census().perf_mappings < 2)
		skip_for_want_of("counter", "thread time holds no page");
}

static void exit_with_preloaded(const void *path)
{
#ifdef SANITIZED
	skip_for_want_of("plain-build", "a sanitizer's runtime must be loaded first");
#endif
	setenv("PLUGIN_STARTS_EARLY", "yes", 1);
	setenv("LD_PRELOAD", path, 1);
	execl("/proc/self/exe", "loading", path, (char *)NULL);
	_exit(1);
}

TEST(exit_is_not_taken_for_an_unload)
{
	in_child(need_pages, NULL, HANG_SECONDS);
	in_child(exit_and_expect_nothing_taken, STATIC_PLUGIN, HANG_SECONDS);
}

TEST(nor_after_a_first_call_from_before_main)
{
	in_child(need_pages, NULL, HANG_SECONDS);
	in_child(exit_with_preloaded, STATIC_PLUGIN, HANG_SECONDS);
	in_child(exit_with_preloaded, SHARED_PLUGIN, HANG_SECONDS);
}

static atomic_uint signals, faults;

static void read_in_handler(int number __attribute__((unused)))
{
	static _Atomic uint64_t latest;
	uint64_t ns = shared->now(TIMECORR_MONOTONIC);

	faults += ns < atomic_exchange(&latest, ns);
	signals++;
}

/* On a new thread, where thread-local storage in the library would have to be allocated. */
static void *load_in_a_storm(void *unused)
{
	timer_t storm = start_storm();

	while (signals < SIGNALS) {
		void *volatile block = malloc(signals * 100 + 1);

		dlclose(open_library(PLAIN_PLUGIN));
		free(block);
	}
	stop_storm(storm);
	return unused;
}

CHILD_TEST(signals_may_land_in_dlopen_and_malloc)
{
	shared = calls_of(open_library(SHARED_PLUGIN));
	handle_signal(SIGPROF, read_in_handler, SA_RESTART);
	join_thread(start_thread(load_in_a_storm, NULL));
	assert_int_equal(faults, 0);
	check_agrees(shared);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(three_copies_agree_also_in_a_child),
		cmocka_unit_test(a_static_copy_works_beside_a_global_shared_one),
		cmocka_unit_test(the_shared_library_stays_after_dlclose),
		cmocka_unit_test(a_static_copy_may_be_unloaded),
		cmocka_unit_test(reloading_a_copy_leaks_nothing),
		cmocka_unit_test(exit_is_not_taken_for_an_unload),
		cmocka_unit_test(nor_after_a_first_call_from_before_main),
		cmocka_unit_test(signals_may_land_in_dlopen_and_malloc),
	};

	if (argc > 1)
		exit_and_expect_nothing_taken(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
