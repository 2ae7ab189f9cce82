/* The calls that a tracer makes for each event, on this machine's real clocks. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <timecorr.h>
#include <unistd.h>

#include "bracket.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define NS_PER_S UINT64_C(1000000000)
#define STAMPS 2000
#define HAND_OVERS 10000000
/* A slow or loaded machine stops after this long, with fewer hand-overs. */
#define HAND_OVER_NS (2 * NS_PER_S)

CHILD_TEST(ns_to_ticks_is_the_least_that_is_enough)
{
	uint64_t seed = test_seed(), most_ns = timecorr_ticks_to_ns(UINT64_MAX);

	assert_int_equal(timecorr_ns_to_ticks(0), 0);
	for (int i = 0; i < 20000; i++) {
		uint64_t any = random_next(&seed) >> i % 64;
		uint64_t ns = i % 3 == 0   ? any
			      : i % 3 == 1 ? timecorr_ticks_to_ns(any)
					   : most_ns + any % 9 - 4;
		uint64_t ticks = timecorr_ns_to_ticks(ns);

		if (ns > most_ns)
			assert_int_equal(ticks, UINT64_MAX);
		else
			CHECK(timecorr_ticks_to_ns(ticks) >= ns &&
				      (ticks == 0 || timecorr_ticks_to_ns(ticks - 1) < ns),
			      "%" PRIu64 " ticks for %" PRIu64 " ns", ticks, ns);
	}
}

static struct stamp {
	uint64_t before, ticks, after;
} stamps[STAMPS];

static struct stamp take_stamp(void)
{
	struct stamp stamp = { .before = kernel_ns(TIMECORR_MONOTONIC) };

	/*
	 * The anchored read is unordered, so an ordered one on each side keeps it in the bracket.
	 */
	timecorr_ticks_ordered();
	stamp.ticks = timecorr_ticks_anchored();
	timecorr_ticks_ordered();
	stamp.after = kernel_ns(TIMECORR_MONOTONIC);
	return stamp;
}

CHILD_TEST(anchored_ticks_need_no_sync)
{
	uint64_t long_gaps = 0, tenths, ns, error_ns;
	struct timecorr_info info;

	for (size_t i = 0; i < STAMPS; i++) {
		stamps[i] = take_stamp();
		long_gaps +=
			i > 0 ? (stamps[i].after - stamps[i - 1].before) / (NS_PER_S / 100) : 0;
		sleep_ns(NS_PER_S / STAMPS / 2);
	}
	/* No anchor can be taken while a loaded machine keeps the thread from running. */
	tenths = (stamps[STAMPS - 1].before - stamps[0].after) / (NS_PER_S / 10);
	assert_int_equal(timecorr_timeline_info(LIVE, &info, sizeof(info)), 0);
	assert_in_range(info.anchors + long_gaps / 10, tenths * 9 / 10 + 1, UINT64_MAX);
	assert_in_range(info.anchors, 3, tenths * 11 / 10 + 5);
	for (size_t i = 0; i < STAMPS; i++) {
		assert_true(timecorr_convert(LIVE, TIMECORR_TICKS, stamps[i].ticks,
					     TIMECORR_MONOTONIC, &ns, &error_ns) >= 0);
		assert_in_range(outside(ns, stamps[i].before, stamps[i].after), 0, error_ns);
	}
}

static atomic_uint threads_started;

static void *convert_as_they_come(void *unused)
{
	uint64_t last = 0, ns, error_ns;
	struct timecorr_cursor cursor;

	pin_to_allowed_cpu(threads_started++);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, TIMECORR_TICKS, TIMECORR_MONOTONIC),
			 0);
	for (size_t i = 0; i < 20 * (size_t)STAMPS; i++) {
		struct stamp stamp = take_stamp();

		assert_in_range(timecorr_cursor_convert(&cursor, stamp.ticks, &ns, &error_ns), 0,
				TIMECORR_ESTIMATED);
		assert_in_range(outside(ns, stamp.before, stamp.after), 0, error_ns);
		assert_true(ns >= last);
		last = ns;
		if (i % 500 == 0)
			sleep_ns(i % 3000 * NS_PER_S / 1000000);
	}
	return unused;
}

CHILD_TEST(cursors_on_three_threads_keep_their_bounds_and_their_order)
{
	pthread_t threads[3];

	for (size_t i = 0; i < COUNT_OF(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, convert_as_they_come, NULL), 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
}

CHILD_TEST(a_cursor_equals_convert_on_a_loaded_timeline)
{
	struct timecorr_timeline *loaded = NULL;
	struct timecorr_cursor cursor;
	uint64_t seed = test_seed();
	void *block = NULL;
	size_t size = 0;

	for (size_t i = 0; i < 20; i++) {
		stamps[i] = take_stamp();
		sleep_ns(NS_PER_S / 1000);
		timecorr_sync(NULL, NULL, 0);
	}
	assert_int_equal(timecorr_timeline_save(LIVE, &block, &size), 0);
	assert_int_equal(timecorr_timeline_load(&loaded, block, size), 0);
	assert_int_equal(timecorr_cursor_init(&cursor, loaded, TIMECORR_TICKS, TIMECORR_REALTIME),
			 0);
	for (size_t i = 0; i < 100000; i++) {
		uint64_t value = stamps[i / 50 % 20].ticks +
				 (random_next(&seed) >> (i % 50 < 45 ? 50 : i % 64));
		uint64_t ns[2], error_ns[2];

		assert_int_equal(timecorr_cursor_convert(&cursor, value, &ns[0], &error_ns[0]),
				 timecorr_convert(loaded, TIMECORR_TICKS, value, TIMECORR_REALTIME,
						  &ns[1], &error_ns[1]));
		assert_int_equal(ns[0], ns[1]);
		assert_int_equal(error_ns[0], error_ns[1]);
	}
	timecorr_timeline_free(loaded);
	free(block);
}

/* The low half of a result is enough to compare two that lie under two seconds apart. */
static struct {
	_Alignas(64) atomic_uint result;
} shown[2];
static atomic_uint reversals, hand_overs;
static bool emulated;

/* Each thread reads after it has seen the other's latest result. They pause now and then. */
static void *hand_over(void *own_seed)
{
	uint64_t start = kernel_ns(TIMECORR_MONOTONIC), seed = *(const uint64_t *)own_seed,
		 now = start;
	unsigned self = threads_started++, seen_before = 0, count = 0;

	pin_to_allowed_cpu(self);
	while (hand_overs < HAND_OVERS && now - start < HAND_OVER_NS) {
		uint64_t before = now;
		unsigned seen = atomic_load_explicit(&shown[1 - self].result, memory_order_acquire);
		unsigned back;

		/* QEMU reads the host's counter with no fence, so a system call orders it. */
		if (emulated)
			getpid();
		now = timecorr_now_ordered(TIMECORR_MONOTONIC);
		back = seen - (unsigned)now;
		if (seen != 0 && back != 0 && back < NS_PER_S / 10 && now - before < NS_PER_S)
			reversals++;
		if (seen != seen_before && ++count % 1024 == 0)
			hand_overs += 1024;
		seen_before = seen;
		atomic_store_explicit(&shown[self].result, (unsigned)now, memory_order_release);
		/* Both pause together in each 8 ms, so reads change between direct and dense. */
		if ((now >> 20) % 8 == 0)
			sleep_ns(random_between(&seed, 1, 100000));
	}
	hand_overs += count % 1024;
	return NULL;
}

CHILD_TEST(ordered_results_never_reverse_between_threads)
{
	uint64_t seeds[] = { test_seed(), ~test_seed() };
	pthread_t other;

	timecorr_probe(TIMECORR_FEATURE_EMULATOR, &emulated, NULL, 0);
	assert_int_equal(pthread_create(&other, NULL, hand_over, &seeds[0]), 0);
	hand_over(&seeds[1]);
	pthread_join(other, NULL);
	print_message("%u hand-overs\n", hand_overs);
	assert_int_equal(reversals, 0);
	assert_true(hand_overs > 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ns_to_ticks_is_the_least_that_is_enough),
		cmocka_unit_test(anchored_ticks_need_no_sync),
		cmocka_unit_test(cursors_on_three_threads_keep_their_bounds_and_their_order),
		cmocka_unit_test(a_cursor_equals_convert_on_a_loaded_timeline),
		cmocka_unit_test(ordered_results_never_reverse_between_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
