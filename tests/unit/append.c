/* Appending, with blocks that are made to measure: its work, its memory, and what it refuses. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "test.h"
#include "timeline/block/block.h"

#define PERIOD_NS (100 * NS_PER_MS)
#define START_NS (100 * NS_PER_S)
#define MOST_BLOCKS 4000
#define SAMPLES_PER_PERIOD 2

/* The linker sends these calls here. Every loop of an append makes one of them. */
static uint64_t work;
static void (*before_next_cover)(void);

extern __typeof__(memmove) __real_memmove, __wrap_memmove;
extern __typeof__(timecorr_cover) __real_timecorr_cover, __wrap_timecorr_cover;
extern __typeof__(timecorr_crc32) __real_timecorr_crc32, __wrap_timecorr_crc32;
extern __typeof__(timecorr_series_push) __real_timecorr_series_push, __wrap_timecorr_series_push;
extern __typeof__(timecorr_timeline_search) __real_timecorr_timeline_search,
	__wrap_timecorr_timeline_search;

static void count(uint64_t units)
{
	__atomic_fetch_add(&work, units, __ATOMIC_RELAXED);
}

/* A unit of work takes some 50 ns, in which about this many bytes move or are checked. */
void *__wrap_memmove(void *to, const void *from, size_t size)
{
	count(size / 512);
	return __real_memmove(to, from, size);
}

uint32_t __wrap_timecorr_crc32(const uint8_t *bytes, size_t size)
{
	count(size / 16);
	return __real_timecorr_crc32(bytes, size);
}

void __wrap_timecorr_cover(const struct known *known, const struct anchor *a, struct entry *entry,
			   struct entry *next)
{
	if (before_next_cover)
		before_next_cover();
	count(1);
	__real_timecorr_cover(known, a, entry, next);
}

bool __wrap_timecorr_series_push(struct limits *limits, struct series *series, struct sample sample)
{
	count(1);
	return __real_timecorr_series_push(limits, series, sample);
}

size_t __wrap_timecorr_timeline_search(const struct timecorr_timeline *timeline, size_t low,
				       size_t high, int column, uint64_t value)
{
	count(1);
	return __real_timecorr_timeline_search(timeline, low, high, column, value);
}

/* A block of a machine whose clocks all keep perfect time. */
struct recipe {
	uint64_t start_ns, periods, period_ns;
	uint64_t hz, wall_ns, namespace_ns, clock_hz;
	uint64_t flags; /* of its anchors */
	uint32_t info_flags;
	uint8_t boot; /* 0 if unknown */
};

static uint8_t bytes[4 << 20];
static size_t starts[MOST_BLOCKS + 1], blocks;

static void add_block(struct recipe recipe)
{
	uint64_t hz = recipe.hz ? recipe.hz : NS_PER_S;
	uint64_t period_ns = recipe.period_ns ? recipe.period_ns : PERIOD_NS;
	size_t samples = (size_t)recipe.periods * SAMPLES_PER_PERIOD + 1, size;
	struct series *series = calloc(1, series_size(samples));
	struct timecorr_timeline timeline = {
		.info = { .tick_source = TIMECORR_SOURCE_RDTSC,
			  .flags = recipe.info_flags,
			  .frequency_hz = hz,
			  .boot_id = { recipe.boot } },
		.time_namespace = { recipe.namespace_ns, recipe.namespace_ns, true },
		.added = &series,
	};

	CHECK(series && blocks < MOST_BLOCKS && starts[blocks] + MOST_BLOCK_SIZE < sizeof(bytes),
	      "no room");
	assert_int_equal(timecorr_timeline_reserve(&timeline, samples), 0);
	series->spec = (struct timecorr_clock_spec){
		.name = "gpu", .hz = NS_PER_S + recipe.clock_hz, .step = 1, .band_ppb = 2000
	};
	for (; series->count < samples; series->count++) {
		uint64_t ns =
			START_NS + recipe.start_ns + series->count * period_ns / SAMPLES_PER_PERIOD;
		uint64_t ticks = timecorr_muldiv(ns, hz, NS_PER_S), wall_ns = ns + recipe.wall_ns;
		struct anchor anchor = { { ticks, ns, ns, 0, ns, wall_ns, wall_ns },
					 { 0, 20, 20 },
					 recipe.flags };

		series->samples[series->count] = (struct sample){ .at = { ticks, ns + 12345 },
								  .half_ticks = 50,
								  .raw_ns = ns };
		if (series->count % SAMPLES_PER_PERIOD == 0)
			timecorr_timeline_push(&timeline, &anchor);
	}
	size = timecorr_format_write(&timeline, 1, bytes + starts[blocks], NULL);
	timecorr_block_seal(bytes + starts[blocks], size);
	starts[blocks + 1] = starts[blocks] + size;
	blocks++;
	timecorr_timeline_release(&timeline);
	free(series);
}

static struct timecorr_timeline *load_block(size_t i)
{
	struct timecorr_timeline *timeline = NULL;

	assert_int_equal(
		timecorr_timeline_load(&timeline, bytes + starts[i], starts[i + 1] - starts[i]), 0);
	return timeline;
}

static int append_blocks(struct timecorr_timeline *timeline, size_t first, size_t end)
{
	return timecorr_timeline_append(timeline, bytes + starts[first],
					starts[end] - starts[first]);
}

/* The gpu's value at a time converts back to that, surely and within a microsecond. */
static bool converts_well(const struct timecorr_timeline *timeline, uint64_t ns)
{
	uint64_t result = 0, error_ns = 0;

	return timecorr_convert(timeline, (enum timecorr_clock)TIMECORR_ADDED_FIRST,
				START_NS + ns + 12345, TIMECORR_MONOTONIC, &result,
				&error_ns) == 0 &&
	       distance_u64(result, START_NS + ns) <= error_ns && error_ns < NS_PER_US;
}

enum order {
	ONE_CALL,
	OLDEST_FIRST,
	NEWEST_FIRST,
	SHUFFLED,
	ORDERS
};

enum writers {
	ONE_STREAM,
	NO_BOOT_ID, /* so the clocks of each block are compared with its neighbours' */
	PROCESSES_AT_ONCE,
	IDLE_PARENT, /* each child's first interval starts at the parent's last anchor */
	WRITERS
};

static void write_blocks(enum writers writers, size_t number)
{
	blocks = 0;
	for (uint64_t i = 0; i < number; i++) {
		struct recipe recipes[WRITERS] = {
			[ONE_STREAM] = { i * NS_PER_S, 10, .boot = 1 },
			[NO_BOOT_ID] = { i * NS_PER_S, 10, .boot = 0 },
			[PROCESSES_AT_ONCE] = { i * 99730, 20, .boot = 1 },
			[IDLE_PARENT] = { 0, 1, (i + 1) * 5 * NS_PER_MS, .boot = 1 },
		};

		add_block(recipes[writers]);
	}
}

static struct timecorr_timeline *append_all(enum order order)
{
	struct timecorr_timeline *timeline = load_block(order == NEWEST_FIRST ? blocks - 1 : 0);

	if (order == ONE_CALL)
		assert_int_equal(append_blocks(timeline, 0, blocks), 0);
	for (size_t i = 0; order != ONE_CALL && i < blocks; i++) {
		size_t next = order == OLDEST_FIRST   ? i
			      : order == NEWEST_FIRST ? blocks - 1 - i
						      : i * 7919 % blocks;

		assert_int_equal(append_blocks(timeline, next, next + 1), 0);
	}
	return timeline;
}

TEST(ten_times_the_blocks_are_ten_times_the_work_in_any_order)
{
	for (enum writers writers = 0; writers < WRITERS; writers++) {
		uint64_t works[2][ORDERS];

		for (size_t many = 0; many < 2; many++) {
			write_blocks(writers, (size_t)(writers == IDLE_PARENT ? 300 : 100) *
						      (many ? 10 : 1));
			for (enum order order = 0; order < ORDERS; order++) {
				struct timecorr_timeline *timeline;

				work = 0;
				timeline = append_all(order);
				assert_true(converts_well(timeline, 777777777) ||
					    writers == IDLE_PARENT);
				timecorr_timeline_free(timeline);
				works[many][order] = work;
			}
		}
		for (enum order order = 0; order < ORDERS; order++) {
			printf("writers %d, order %d: %" PRIu64 " and %" PRIu64 "\n", writers,
			       order, works[0][order], works[1][order]);
			/* An anchor still moves 4 bytes for each process that ran beside it. */
			assert_in_range(works[1][order], 5 * works[0][order],
					(writers == PROCESSES_AT_ONCE ? 20 : 13) * works[0][order]);
		}
	}
}

TEST(a_viewer_that_converts_after_each_block_never_waits_for_a_backlog)
{
	struct timecorr_timeline *timeline;

	write_blocks(ONE_STREAM, 500);
	timeline = load_block(0);
	for (size_t i = 1; i < blocks; i++) {
		work = 0;
		assert_int_equal(append_blocks(timeline, i, i + 1), 0);
		assert_false(timeline->unmerged);
		assert_in_range(work, 1, 200);
		assert_true(converts_well(timeline, i * NS_PER_S + 1));
	}
	timecorr_timeline_free(timeline);
}

static void *convert_everywhere(void *timeline)
{
	for (uint64_t i = 0; i < blocks; i++)
		if (!converts_well(timeline, i * NS_PER_S + 1))
			return NULL;
	return timeline;
}

TEST(threads_may_all_be_first_to_read_after_appends_out_of_order)
{
	struct timecorr_timeline *timeline;
	pthread_t threads[4];

	write_blocks(ONE_STREAM, 500);
	timeline = append_all(NEWEST_FIRST);
	assert_true(timeline->unmerged);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, convert_everywhere, timeline),
				 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		void *result = NULL;

		pthread_join(threads[i], &result);
		assert_ptr_equal(result, timeline);
	}
	timecorr_timeline_free(timeline);
}

static struct timecorr_timeline *merging;

static void use_half_merged(const void *argument)
{
	struct timecorr_clock_spec spec;
	struct timecorr_cursor cursor;
	struct timecorr_info info;
	enum timecorr_clock clock;
	uint64_t value = START_NS;
	sigset_t none;
	size_t size;
	void *data;

	(void)argument;
	/* The thread that merges has signals blocked, so no alarm would end a hang. */
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	assert_int_equal(
		timecorr_convert(merging, TIMECORR_TICKS, value, TIMECORR_TAI, &value, NULL), -EIO);
	assert_int_equal(timecorr_convert_array(merging, (enum timecorr_clock)TIMECORR_ADDED_FIRST,
						&value, 1, TIMECORR_TAI, &value, NULL),
			 -EIO);
	assert_int_equal(timecorr_cursor_init(&cursor, merging, TIMECORR_TICKS, TIMECORR_TAI), 0);
	assert_int_equal(timecorr_cursor_convert(&cursor, value, &value, NULL), -EIO);
	assert_int_equal(timecorr_clock_find(merging, "gpu", &clock), -EIO);
	assert_int_equal(timecorr_clock_describe(merging, TIMECORR_TAI, &spec), -EIO);
	assert_int_equal(timecorr_timeline_info(merging, &info, sizeof(info)), -EIO);
	assert_int_equal(timecorr_timeline_save(merging, &data, &size), -EIO);
	assert_int_equal(append_blocks(merging, 0, 1), -EIO);
	timecorr_timeline_free(merging);
}

static void fork_now(void)
{
	before_next_cover = NULL;
	in_child(use_half_merged, NULL, 60);
}

static void use_whole(const void *argument)
{
	(void)argument;
	assert_ptr_equal(convert_everywhere(merging), merging);
}

static void append_and_use(const void *argument)
{
	merging->merge_lock = 1; /* as if the fork had come just before the lock was released */
	merging->debt = UINT64_MAX;
	assert_int_equal(append_blocks(merging, 0, 1), 0);
	assert_true(merging->unmerged);
	use_whole(argument);
}

TEST(only_a_child_that_is_forked_within_a_merge_is_refused_and_none_hangs)
{
	write_blocks(ONE_STREAM, 500);
	merging = append_all(NEWEST_FIRST);
	assert_true(merging->unmerged);
	in_child(use_whole, NULL, 60);
	before_next_cover = fork_now;
	use_whole(NULL);
	assert_null(before_next_cover);
	in_child(use_whole, NULL, 60);
	in_child(append_and_use, NULL, 60);
	timecorr_timeline_free(merging);
}

/* A conversion asks which clocks the timeline has before it finishes the merging. */
TEST(a_clock_that_only_a_waiting_block_has_converts_at_once)
{
	struct timecorr_timeline *timeline;
	uint64_t result;

	blocks = 0;
	for (uint64_t i = 0; i < 4; i++)
		add_block((struct recipe){ (3 - i) * 100 * NS_PER_S, i < 3 ? 900 : 1,
					   .info_flags = i < 3 ? INFO_LACKS(TAI) : 0, .boot = 1 });
	timeline = load_block(0);
	assert_int_equal(append_blocks(timeline, 1, 3), 0);
	assert_int_equal(append_blocks(timeline, 3, 4), 0);
	assert_true(timeline->unmerged);
	assert_int_equal(timecorr_convert(timeline, TIMECORR_TICKS, START_NS + 1, TIMECORR_TAI,
					  &result, NULL),
			 0);
	timecorr_timeline_free(timeline);
}

TEST(no_byte_is_checked_more_than_twice_whatever_the_data_claims)
{
	static const size_t spacings[] = { PREAMBLE_SIZE, 1000, 100000 };
	const size_t size = (size_t)2 * MOST_BLOCK_SIZE;
	struct timecorr_timeline *timeline;

	write_blocks(ONE_STREAM, 1);
	timeline = load_block(0);
	for (size_t i = 0; i < COUNT_OF(spacings); i++) {
		uint8_t *data = bytes + starts[1];

		memset(data, 'T', size);
		timecorr_block_seal(data, 200000);
		for (size_t at = spacings[i]; at + PREAMBLE_SIZE < size; at += spacings[i])
			memcpy(data + at, data, PREAMBLE_SIZE);
		memcpy(data + size, bytes, starts[1]);
		work = 0;
		assert_int_equal(timecorr_timeline_append(timeline, data, size + starts[1]),
				 TIMECORR_ESTIMATED);
		/* A preamble's own checksum counts too, each time that a search passes it. */
		assert_in_range(work, size / 32, 2 * size / 16 + 3 * size / spacings[i]);
	}
	timecorr_timeline_free(timeline);
}

/* An anchor can take as little as one byte, and 200 times that in memory. */
TEST(small_blocks_cannot_claim_endless_memory)
{
	struct timecorr_timeline *timeline;

	write_blocks(ONE_STREAM, 2);
	timeline = load_block(0);
	timeline->count += ((size_t)1 << 25) - 21;
	timeline->order = realloc(timeline->order, timeline->count * sizeof(*timeline->order));
	CHECK(timeline->order, "no memory");
	timeline->order[timeline->count - 1] = 0;
	assert_int_equal(append_blocks(timeline, 1, 2), -EFBIG);
	timecorr_timeline_free(timeline);
}

/* The answer of appending the blocks to each other, which must be the same in every order. */
static int result_of_merging(const struct recipe *recipes, size_t number)
{
	int results[3][2][2];

	blocks = 0;
	for (size_t i = 0; i < number; i++)
		add_block(recipes[i]);
	for (size_t first = 0; first < number; first++)
		for (size_t way = 0; way < 4; way++) {
			struct timecorr_timeline *timeline = load_block(first);
			int *result = &results[first][way / 2][way % 2];

			*result = way == 0 ? append_blocks(timeline, 0, number) : 0;
			for (size_t i = 0; way > 0 && *result == 0 && i < number; i++) {
				size_t next = way == 1 ? i : (first + number - i + way) % number;

				*result = append_blocks(timeline, next, next + 1);
			}
			assert_int_equal(*result, results[0][0][0]);
			timecorr_timeline_free(timeline);
		}
	return results[0][0][0];
}

#define MERGING(...)                                                                               \
	result_of_merging((struct recipe[]){ __VA_ARGS__ },                                        \
			  sizeof((struct recipe[]){ __VA_ARGS__ }) / sizeof(struct recipe))

TEST(what_is_refused_does_not_depend_on_the_order)
{
	const uint64_t second = NS_PER_S, hour = 3600 * NS_PER_S;

	/* Frequencies as two processes measure them, and as two kinds of process are given them. */
	assert_int_equal(MERGING({ 0, 10, .boot = 1 }, { 0, 10, .hz = 1000000100, .boot = 1 }), 0);
	assert_int_equal(MERGING({ 0, 10, .boot = 1 }, { hour, 10, .hz = 24000000, .boot = 1 }),
			 -EXDEV);
	/* A block without a boot id is no bridge between two boots. */
	assert_int_equal(MERGING({ 0, 10, .boot = 1 }, { second, 10, .boot = 0 }), 0);
	assert_int_equal(MERGING({ 0, 10, .boot = 1 }, { second, 10, .boot = 0 },
				 { 2 * second, 10, .boot = 2 }),
			 -EXDEV);
	assert_int_equal(MERGING({ 0, 10, .boot = 1 }, { hour, 10, .namespace_ns = 1, .boot = 1 }),
			 -EXDEV);
	/* Two boots without ids, whose wall clocks differ at a time that both saw. */
	assert_int_equal(MERGING({ 0, 30, .boot = 0 }, { second + 5000, 30, .wall_ns = hour }),
			 -EXDEV);
	assert_int_equal(MERGING({ 0, 10, .boot = 0 }, { second, 50, .boot = 0 },
				 { 3 * second + 5000, 5, .wall_ns = hour }),
			 -EXDEV);
	assert_int_equal(MERGING({ 0, 10, .boot = 0 }, { hour, 10, .wall_ns = hour }), 0);
	/* The same on Windows, where one boot's block lies within the other's. */
	assert_int_equal(
		MERGING({ 0, 50, .flags = ANCHOR_WALL_SLEWED },
			{ second + 5000, 5, .wall_ns = hour, .flags = ANCHOR_WALL_SLEWED }),
		-EXDEV);
	assert_int_equal(MERGING({ 0, 50, .flags = ANCHOR_WALL_SLEWED },
				 { second + 5000, 5, .flags = ANCHOR_WALL_SLEWED }),
			 0);
}

/* The second block lies before the timeline, and leaves a debt for which the next three wait. */
TEST(a_block_of_another_boot_is_told_from_blocks_that_wait)
{
	const uint64_t second = NS_PER_S, hour = 3600 * NS_PER_S;
	const struct recipe strangers[] = {
		{ 11 * second + 5000, 1, .wall_ns = hour },  /* within the first that waits */
		{ 19 * second + 5000, 20, .wall_ns = hour }, /* over the start of the second */
		{ 25 * second + 5000, 90, .wall_ns = hour }, /* all around the third */
	};
	struct timecorr_timeline *timeline;

	blocks = 0;
	add_block((struct recipe){ 100 * second, 2000, .boot = 0 });
	add_block((struct recipe){ 0, 10, .boot = 0 });
	for (uint64_t i = 1; i <= 3; i++)
		add_block((struct recipe){ i * 10 * second, 20, .boot = 0 });
	timeline = load_block(0);
	for (size_t i = 1; i < blocks; i++)
		assert_int_equal(append_blocks(timeline, i, i + 1), 0);
	for (size_t i = 0; i < COUNT_OF(strangers); i++) {
		add_block(strangers[i]);
		assert_int_equal(append_blocks(timeline, blocks - 1, blocks), -EXDEV);
		assert_true(timeline->unmerged);
	}
	assert_true(converts_well(timeline, 31 * second));
	timecorr_timeline_free(timeline);
}

TEST(one_name_with_different_hints_merges)
{
	struct timecorr_clock_spec specs[2];

	blocks = 0;
	add_block((struct recipe){ 0, 10, .boot = 1 });
	add_block((struct recipe){ NS_PER_S, 10, .clock_hz = 64, .boot = 1 });
	for (size_t first = 0; first < 2; first++) {
		struct timecorr_timeline *timeline = load_block(first);

		assert_int_equal(append_blocks(timeline, 0, 2), 0);
		assert_true(converts_well(timeline, NS_PER_S / 3) &&
			    converts_well(timeline, 5 * NS_PER_S / 3));
		assert_int_equal(timecorr_clock_describe(timeline,
							 (enum timecorr_clock)TIMECORR_ADDED_FIRST,
							 &specs[first]),
				 0);
		timecorr_timeline_free(timeline);
	}
	assert_memory_equal(&specs[0], &specs[1], sizeof(specs[0]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_times_the_blocks_are_ten_times_the_work_in_any_order),
		cmocka_unit_test(a_viewer_that_converts_after_each_block_never_waits_for_a_backlog),
		cmocka_unit_test(threads_may_all_be_first_to_read_after_appends_out_of_order),
		cmocka_unit_test(
			only_a_child_that_is_forked_within_a_merge_is_refused_and_none_hangs),
		cmocka_unit_test(a_clock_that_only_a_waiting_block_has_converts_at_once),
		cmocka_unit_test(no_byte_is_checked_more_than_twice_whatever_the_data_claims),
		cmocka_unit_test(small_blocks_cannot_claim_endless_memory),
		cmocka_unit_test(what_is_refused_does_not_depend_on_the_order),
		cmocka_unit_test(a_block_of_another_boot_is_told_from_blocks_that_wait),
		cmocka_unit_test(one_name_with_different_hints_merges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
