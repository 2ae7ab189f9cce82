/* Added clocks among real threads, forks and signal handlers, and what they cost in memory. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "test.h"
#include "twin.h"

#define THREADS 3
#define SHARED_ROOM (2 << 20)

static enum timecorr_clock twin;
static uint64_t start;
static atomic_bool stop;
static atomic_uint breaks;

/*
 * The twin's value is a tick read of its own, so threads' brackets overlap and come out of order.
 */
static int sample_now(void)
{
	uint64_t before = timecorr_ticks_ordered(), value = timecorr_ticks_ordered() - start;

	return timecorr_clock_sample(twin, before, value, timecorr_ticks_ordered());
}

static void check_value(const struct timecorr_timeline *timeline, uint64_t value)
{
	uint64_t ticks = 0, error_ns = 0;

	assert_int_equal(timecorr_convert(timeline, twin, value, TIMECORR_TICKS, &ticks, &error_ns),
			 0);
	error_ns = timecorr_ns_to_ticks(error_ns);
	assert_in_range(start + value, ticks - error_ns, ticks + error_ns);
}

/* Returns a value that has a sample on each side, well apart even for a slow counter. */
static uint64_t value_between_samples(void)
{
	uint64_t value;

	assert_int_equal(sample_now(), 0);
	sleep_ns(100000);
	value = timecorr_ticks_ordered() - start;
	sleep_ns(100000);
	assert_int_equal(sample_now(), 0);
	return value;
}

static uint64_t start_twin(void)
{
	twin = add_twin("twin", 2000);
	start = timecorr_ticks_ordered();
	sample_twin(twin, start, 0, 1);
	return value_between_samples();
}

static void *keep_sampling(void *index)
{
	pin_to_allowed_cpu((unsigned)(uintptr_t)index);
	while (!atomic_load(&stop))
		atomic_fetch_add(&breaks, sample_now() != 0);
	return NULL;
}

static void check_inherited(const void *value)
{
	check_value(LIVE, *(const uint64_t *)value);
	assert_int_equal(add_twin("twin", 2000), twin);
	check_value(LIVE, value_between_samples());
}

CHILD_TEST(a_child_inherits_every_sample_while_other_threads_sample)
{
	uint64_t value = start_twin(), began = kernel_ns(TIMECORR_MONOTONIC);
	pthread_t threads[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		assert_int_equal(pthread_create(&threads[i], NULL, keep_sampling, (void *)i), 0);
	for (int i = 0; i < 200 && kernel_ns(TIMECORR_MONOTONIC) - began < 2000000000; i++) {
		in_child(check_inherited, &value, 60);
		check_value(LIVE, value);
		value = value_between_samples();
	}
	atomic_store(&stop, true);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(atomic_load(&breaks), 0);
}

CHILD_TEST(samples_may_come_in_any_order)
{
	enum {
		SAMPLES = 500
	};
	enum timecorr_clock shuffled = add_twin("shuffled", 2000);
	uint64_t period = timecorr_frequency() / 10;

	start = timecorr_ticks();
	sample_twin(add_twin("ordered", 2000), start, 0, SAMPLES);
	for (uint64_t i = 0; i < 2 * SAMPLES; i++)
		sample_twin(shuffled, start, i * 313 % SAMPLES, i * 313 % SAMPLES + 1);
	for (uint64_t value = period / 2; value < (SAMPLES - 1) * period; value += period)
		assert_int_equal(check_twin(LIVE, "shuffled", start, value),
				 check_twin(LIVE, "ordered", start, value));
}

static struct {
	uint64_t position;
	size_t size;
	uint8_t bytes[SHARED_ROOM];
} * stream;

static int drain_once(void)
{
	size_t size = TIMECORR_DRAIN_SIZE;
	int result = stream->size + size > SHARED_ROOM
			     ? -ENOSPC
			     : timecorr_timeline_drain(&stream->position,
						       stream->bytes + stream->size, &size);

	stream->size += result >= 0 ? size : 0;
	return result;
}

static void map_stream(void)
{
	stream = mmap(NULL, sizeof(*stream), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	CHECK(stream != MAP_FAILED, "mmap");
}

static void drain_all(void)
{
	int result;

	while ((result = drain_once()) == TIMECORR_MORE)
		continue;
	assert_int_equal(result, 0);
}

static void drain_in_handler(int signal)
{
	(void)signal;
	if (drain_once() >= 0 && atomic_fetch_add(&breaks, 1) == 50)
		atomic_store(&stop, true);
}

CHILD_TEST(a_handler_drains_while_its_thread_samples)
{
	struct itimerval timer = { { 0, 5000 }, { 0, 5000 } };
	struct timecorr_timeline *loaded;
	uint64_t value = start_twin();

	map_stream();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = drain_in_handler }, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
	while (!atomic_load(&stop))
		assert_int_equal(sample_now(), 0);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	drain_all();
	loaded = load((struct block){ stream->bytes, stream->size });
	assert_int_equal(timecorr_timeline_append(loaded, stream->bytes, stream->size), 0);
	check_value(loaded, value);
	timecorr_timeline_free(loaded);
}

/* What one process adds to the stream. */
struct writer {
	const char *prefix;
	int clocks;
	uint64_t band_ppb, first, end;
};

static void write_stream(const void *argument)
{
	const struct writer *writer = argument;

	for (int i = 0; i < writer->clocks; i++)
		sample_twin(add_numbered(writer->prefix, i), start, 0, 3);
	sample_twin(add_twin(writer->first ? "SHARED" : "shared", writer->band_ppb), start,
		    writer->first, writer->end);
	stream->position = stream->size = 0;
	drain_all();
}

static int append_from(struct timecorr_timeline *timeline, struct writer writer)
{
	struct block before = save(timeline), after;
	int result;

	in_child(write_stream, &writer, 60);
	result = timecorr_timeline_append(timeline, stream->bytes, stream->size);
	after = save(timeline);
	CHECK(result == 0 || (after.size == before.size &&
			      memcmp(after.bytes, before.bytes, after.size) == 0),
	      "an error changed the timeline");
	free(before.bytes);
	free(after.bytes);
	return result;
}

CHILD_TEST(blocks_of_several_processes_join_by_name)
{
	uint64_t period = timecorr_frequency() / 10;
	struct block block = save(LIVE);
	struct timecorr_timeline *merged = load(block), *again;
	enum timecorr_clock clock = TIMECORR_TAI;

	start = timecorr_ticks();
	map_stream();
	assert_int_equal(append_from(merged, (struct writer){ "a", 15, 2000, 1000, 2000 }), 0);
	assert_int_equal(append_from(merged, (struct writer){ "c", 15, 2001, 0, 1001 }), 0);
	assert_int_equal(append_from(merged, (struct writer){ "d", 2, 2000, 2000, 2001 }), -EFBIG);
	assert_int_equal(timecorr_clock_find(merged, "d0", &clock), -ENODATA);
	assert_int_equal(append_from(merged, (struct writer){ "e", 1, 2000, 0, 1 }), 0);
	free(block.bytes);
	block = save(merged);
	again = load(block);
	for (int i = 0; i < 2; i++) {
		const struct timecorr_timeline *timeline = i ? again : merged;

		assert_int_equal(timecorr_clock_find(timeline, "shared", &clock), 0);
		assert_int_equal(clock, TIMECORR_ADDED_FIRST + 15);
		assert_int_equal(timecorr_clock_find(timeline, "e0", &clock), 0);
		assert_int_equal(clock, TIMECORR_ADDED_LAST);
		check_twin(timeline, "c14", start, period / 2);
		for (uint64_t value = period / 2; value < 1999 * period; value += period)
			check_twin(timeline, "shared", start, value);
	}
	timecorr_timeline_free(merged);
	timecorr_timeline_free(again);
	free(block.bytes);
}

/* The linker sends the library's allocations here. */
static size_t allocated;
static int until_failure = -1;

extern __typeof__(malloc) __real_malloc, __wrap_malloc;
extern __typeof__(calloc) __real_calloc, __wrap_calloc;
extern __typeof__(realloc) __real_realloc, __wrap_realloc;

static bool grants(size_t size)
{
	allocated += size;
	return until_failure < 0 || until_failure-- > 0;
}

void *__wrap_malloc(size_t size)
{
	return grants(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
	return grants(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
	return grants(size) ? __real_realloc(old, size) : NULL;
}

CHILD_TEST(a_lack_of_memory_changes_nothing)
{
	struct timecorr_clock_spec spec = { .name = "twin", .hz = timecorr_frequency() };
	struct block plain = save(LIVE), block;
	struct timecorr_timeline *merged = load(plain);
	int failures = 0, result;

	until_failure = 0;
	assert_int_equal(timecorr_clock_add(&spec, &twin), -ENOMEM);
	assert_int_equal(timecorr_clock_find(LIVE, "twin", &twin), -ENODATA);
	start = timecorr_ticks();
	sample_twin(add_twin("twin", 0), start, 0, 10);
	sample_twin(add_twin("other", 0), start, 0, 10);
	until_failure = 0;
	assert_int_equal(timecorr_clock_add(&spec, &twin), 0);
	for (int i = 0; i < 2; i++) {
		until_failure = i;
		assert_int_equal(timecorr_timeline_save(LIVE, &(void *){ NULL }, &(size_t){ 0 }),
				 -ENOMEM);
	}
	block = save(LIVE);
	do {
		assert_int_equal(timecorr_clock_find(merged, "twin", &twin), -ENODATA);
		until_failure = failures++;
		result = timecorr_timeline_append(merged, block.bytes, block.size);
	} while (result == -ENOMEM);
	until_failure = -1;
	assert_true(result == 0 && failures > 5);
	check_twin(merged, "other", start, 1000);
	timecorr_timeline_free(merged);
	free(plain.bytes);
	free(block.bytes);
}

CHILD_TEST(a_million_samples_stay_within_the_stated_cap)
{
	size_t before = allocated;

	twin = add_twin("twin", 2000);
	assert_in_range(allocated - before, 1, 705 * 1024);
	before = allocated;
	start = timecorr_ticks();
	sample_twin(twin, start, 0, CONVERSIONS);
	assert_int_equal(allocated, before);
	check_twin(LIVE, "twin", start, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_inherits_every_sample_while_other_threads_sample),
		cmocka_unit_test(samples_may_come_in_any_order),
		cmocka_unit_test(a_handler_drains_while_its_thread_samples),
		cmocka_unit_test(blocks_of_several_processes_join_by_name),
		cmocka_unit_test(a_lack_of_memory_changes_nothing),
		cmocka_unit_test(a_million_samples_stay_within_the_stated_cap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
