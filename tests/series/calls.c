/* The contract of the four calls, and of blocks that carry added clocks, on the real machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "test.h"
#include "twin.h"

CHILD_TEST(a_bad_spec_is_refused_and_changes_nothing)
{
	static const struct timecorr_clock_spec bad[] = {
		{ .hz = 1 },
		{ .name = "two words", .hz = 1 },
		{ .name = "gpu/0", .hz = 1 },
		{ .name = "caf\xc3\xa9", .hz = 1 },
		{ .name = "gpu", .hz = 1, .band_ppb = 500000001 },
		{ .name = "gpu", .hz = 1, .reserved[3] = 1 },
		{ .name = "gpu", .hz = 1, .bits = 65 },
	};
	struct timecorr_clock_spec spec = { .hz = 1 };
	enum timecorr_clock clock = TIMECORR_TAI;

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_int_equal(timecorr_clock_add(&bad[i], &clock), -EINVAL);
	memset(spec.name, 'x', sizeof(spec.name));
	assert_int_equal(timecorr_clock_add(&spec, &clock), -EINVAL);
	spec.name[31] = 0;
	assert_int_equal(timecorr_clock_add(NULL, &clock), -EINVAL);
	assert_int_equal(timecorr_clock_add(&spec, NULL), -EINVAL);
	assert_int_equal(
		timecorr_clock_add(&(struct timecorr_clock_spec){ .name = "RealTime", .hz = 1 },
				   &clock),
		-EEXIST);
	assert_int_equal(clock, TIMECORR_TAI);
	errno = EDOM;
	assert_int_equal(timecorr_clock_add(&spec, &clock), 0);
	assert_int_equal(errno, EDOM);
	assert_int_equal(clock, TIMECORR_ADDED_FIRST);
}

CHILD_TEST(a_name_has_one_clock_and_a_process_sixteen_names)
{
	struct timecorr_clock_spec spec = { "Gpu-0.a_b", 19200000, 0, 2000, 0, { 0 } }, described;
	struct timecorr_clock_spec other = { "gpu-0.A_B\0junk", 19200000, 1, 2000, 0, { 0 } };
	enum timecorr_clock clock = TIMECORR_TAI, again = TIMECORR_TAI;

	assert_int_equal(timecorr_clock_add(&spec, &clock), 0);
	for (int i = 1; i < 16; i++)
		assert_int_equal(add_numbered("c", i), TIMECORR_ADDED_FIRST + i);
	assert_int_equal(timecorr_clock_add(&other, &again), 0);
	assert_int_equal(again, clock);
	other.hz = 0;
	other.band_ppb = spec.band_ppb = 3000;
	spec.step = 1;
	assert_int_equal(timecorr_clock_add(&other, &again), 0);
	assert_int_equal(again, clock);
	other.name[0] = 'x';
	assert_int_equal(timecorr_clock_add(&other, &again), -ENOSPC);
	assert_int_equal(timecorr_clock_describe(LIVE, clock, &described), 0);
	assert_memory_equal(&described, &spec, sizeof(spec));
}

CHILD_TEST(clocks_are_found_by_name_and_described)
{
	static const char *const names[] = { "realtime", "monotonic", "monotonic_raw", "ticks",
					     "gpu" };
	enum timecorr_clock gpu = add_twin("gpu", 0), clock = TIMECORR_TAI;
	const enum timecorr_clock clocks[] = { TIMECORR_REALTIME, TIMECORR_MONOTONIC,
					       TIMECORR_MONOTONIC_RAW, TIMECORR_TICKS, gpu };
	struct block block = save(LIVE);
	struct timecorr_timeline *loaded = load(block);
	struct timecorr_clock_spec spec;

	for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
		const struct timecorr_timeline *timeline = i % 2 ? loaded : LIVE;

		assert_int_equal(timecorr_clock_find(timeline, names[i / 2], &clock), 0);
		assert_int_equal(clock, clocks[i / 2]);
		assert_int_equal(timecorr_clock_describe(timeline, clock, &spec), 0);
		assert_string_equal(spec.name, names[i / 2]);
		assert_int_equal(spec.hz, i / 2 < 3 ? 1000000000 : timecorr_frequency());
		assert_int_equal(timecorr_clock_find(timeline, "gp", &clock), -TIMECORR_ENODATA);
		assert_int_equal(timecorr_clock_find(timeline, "gpu0", &clock), -TIMECORR_ENODATA);
		assert_int_equal(timecorr_clock_find(timeline, "", &clock), -TIMECORR_ENODATA);
		assert_int_equal(timecorr_clock_describe(timeline, gpu + 1, &spec),
				 -TIMECORR_ENODATA);
	}
	assert_int_equal(timecorr_clock_find(loaded, "perf", &clock), -TIMECORR_ENODATA);
	assert_int_equal(timecorr_clock_describe(loaded, TIMECORR_PERF, &spec), -TIMECORR_ENODATA);
	assert_int_equal(timecorr_clock_describe(loaded, TIMECORR_ADDED_FIRST - 1, &spec), -EINVAL);
	assert_int_equal(timecorr_clock_describe(NULL, gpu, &spec), -EINVAL);
	assert_int_equal(timecorr_clock_describe(loaded, gpu, NULL), -EINVAL);
	assert_int_equal(timecorr_clock_find(NULL, "gpu", &clock), -EINVAL);
	assert_int_equal(timecorr_clock_find(loaded, NULL, &clock), -EINVAL);
	assert_int_equal(timecorr_clock_find(loaded, "gpu", NULL), -EINVAL);
	timecorr_timeline_free(loaded);
	free(block.bytes);
}

static void expect_no_data(enum timecorr_clock from, enum timecorr_clock to)
{
	struct timecorr_cursor cursor;
	uint64_t value = 7;

	assert_int_equal(timecorr_convert(LIVE, from, 1, to, &value, NULL), -TIMECORR_ENODATA);
	assert_int_equal(timecorr_convert_array(LIVE, from, &value, 1, to, &value, NULL),
			 -TIMECORR_ENODATA);
	assert_int_equal(timecorr_cursor_init(&cursor, LIVE, from, to), -TIMECORR_ENODATA);
	assert_int_equal(value, 7);
}

CHILD_TEST(a_bad_sample_is_refused_and_a_clock_without_one_has_no_data)
{
	enum timecorr_clock clock = add_twin("gpu", 0);
	uint64_t now = timecorr_ticks(), value = 0, error_ns = 1;

	assert_int_equal(timecorr_clock_sample(clock, now + 1, 5, now), -EINVAL);
	assert_int_equal(timecorr_clock_sample(clock + 1, now, 5, now), -EINVAL);
	assert_int_equal(timecorr_clock_sample(TIMECORR_MONOTONIC, now, 5, now), -EINVAL);
	assert_int_equal(timecorr_clock_sample(TIMECORR_TICKS, now, 5, now), -EINVAL);
	expect_no_data(clock, TIMECORR_MONOTONIC);
	expect_no_data(TIMECORR_TICKS, clock);
	expect_no_data(clock, clock);
	assert_int_equal(timecorr_clock_sample(clock, now, 5, now), 0);
	expect_no_data(clock, clock + 1);
	assert_int_equal(timecorr_convert(LIVE, clock, 5, TIMECORR_TICKS, &value, NULL),
			 TIMECORR_ESTIMATED);
	assert_int_equal(value, now);
	assert_int_equal(timecorr_convert(LIVE, clock, 6, TIMECORR_TICKS, &value, NULL),
			 TIMECORR_ESTIMATED);
	assert_int_equal(timecorr_convert(LIVE, clock, 9, clock, &value, &error_ns), 0);
	assert_true(value == 9 && error_ns == 0);
	assert_int_equal(timecorr_convert(LIVE, clock, 9, TIMECORR_ADDED_LAST + 1, &value, NULL),
			 -EINVAL);
	assert_int_equal(timecorr_now(clock), 0);
	assert_int_equal(timecorr_sync(&clock, &value, 1), -EINVAL);
}

/* The kernel's own clock, added as if it were another machine's, has a truth to check against. */
CHILD_TEST(a_real_clock_converts_to_itself)
{
	struct timecorr_clock_spec spec = { .name = "peer", .hz = 1000000000 };
	uint64_t stamps[20], result = 0, error_ns = 0;
	enum timecorr_clock peer = TIMECORR_TAI;
	struct timecorr_info info;

	assert_int_equal(timecorr_timeline_info(LIVE, &info, sizeof(info)), 0);
	/* The portable back end has only a steered clock, and Windows' moves in steps of 100 ns. */
	spec.band_ppb = ON_LINUX || ON_WINDOWS ? 2000 : 1000000;
	spec.step = ON_WINDOWS ? 100 : info.resolution_ns;
	assert_int_equal(timecorr_clock_add(&spec, &peer), 0);
	for (size_t i = 0; i <= COUNT_OF(stamps); i++) {
		uint64_t before = timecorr_ticks_ordered(),
			 value = kernel_ns(TIMECORR_MONOTONIC_RAW);

		assert_int_equal(
			timecorr_clock_sample(peer, before, value, timecorr_ticks_ordered()), 0);
		sleep_ns(15000000);
		if (i < COUNT_OF(stamps))
			stamps[i] = kernel_ns(TIMECORR_MONOTONIC_RAW);
	}
	result = info.anchors;
	assert_int_equal(timecorr_timeline_info(LIVE, &info, sizeof(info)), 0);
	CHECK(info.anchors >= result + 2, "samples take anchors");
	for (size_t i = 0; i < 2 * COUNT_OF(stamps); i++) {
		uint64_t stamp = stamps[i / 2];

		assert_true(timecorr_convert(LIVE, i % 2 ? peer : TIMECORR_MONOTONIC_RAW, stamp,
					     i % 2 ? TIMECORR_MONOTONIC_RAW : peer, &result,
					     &error_ns) >= 0);
		assert_in_range(result, stamp - error_ns, stamp + error_ns);
	}
}

/*
 * Drains with the least room that is promised. How many blocks that takes depends on the machine,
 * because anchors whose bounds have changed come again.
 */
static struct block drain_all(uint64_t *position)
{
	struct block stream = { NULL, 0 };
	size_t room = 0;
	int result;

	do {
		size_t size = TIMECORR_DRAIN_SIZE;
		uint64_t before = *position;

		if (stream.size + size > room) {
			room = 2 * (stream.size + size);
			stream.bytes = realloc(stream.bytes, room);
			CHECK(stream.bytes, "realloc");
		}
		result = timecorr_timeline_drain(position, stream.bytes + stream.size, &size);
		CHECK(result >= 0 && *position > before, "no progress: %d", result);
		stream.size += size;
	} while (result == TIMECORR_MORE);
	return stream;
}

/* Loads the last block of a stream, and appends all the blocks one by one, backwards. */
static struct timecorr_timeline *load_backwards(struct block stream)
{
	/* No block is smaller than its header. */
	size_t *starts = calloc(stream.size / 40, sizeof(*starts)), blocks = 0;
	struct timecorr_timeline *timeline;

	CHECK(starts, "calloc");
	for (size_t at = 0; at < stream.size; starts[++blocks] = at)
		at += stream.bytes[at + 12] + 256u * stream.bytes[at + 13];
	timeline = load((struct block){ stream.bytes + starts[blocks - 1],
					stream.size - starts[blocks - 1] });
	for (size_t i = blocks; i-- > 0;)
		assert_int_equal(timecorr_timeline_append(timeline, stream.bytes + starts[i],
							  starts[i + 1] - starts[i]),
				 0);
	free(starts);
	return timeline;
}

CHILD_TEST(sixteen_full_clocks_save_under_a_mebibyte_and_drain_whole_in_small_blocks)
{
	enum {
		SAMPLES = 1200
	};
	uint64_t start = timecorr_ticks(), position = 0, value = timecorr_frequency() / 20;
	struct timecorr_timeline *saved, *streamed;
	struct block block, stream;
	uint8_t too_small[2000];
	size_t size = sizeof(too_small);

	for (int i = 0; i < 16; i++) {
		sample_twin(add_numbered("c", i), start, 0, SAMPLES);
		for (int k = 0; k < 260; k++)
			timecorr_sync(NULL, NULL, 0);
	}
	assert_int_equal(timecorr_timeline_drain(&position, too_small, &size), -ENOSPC);
	assert_true(position == 0 && size == sizeof(too_small));
	block = save(LIVE);
	saved = load(block);
	CHECK(check_twin(saved, "c15", start, value) > check_twin(LIVE, "c15", start, value),
	      "the save was not thinned");
	stream = drain_all(&position);
	streamed = load_backwards(stream);
	assert_int_equal(timecorr_timeline_append(streamed, stream.bytes, stream.size), 0);
	for (uint64_t i = 0; i < 2 * (SAMPLES - 1); i++) {
		const char *name = i % 2 ? "c0" : "c15";
		uint64_t middle = i / 2 * (timecorr_frequency() / 10) + value;

		assert_int_equal(check_twin(streamed, name, start, middle),
				 check_twin(LIVE, name, start, middle));
	}
	timecorr_timeline_free(saved);
	timecorr_timeline_free(streamed);
	free(block.bytes);
	free(stream.bytes);
}

CHILD_TEST(a_sample_that_has_been_drained_does_not_come_again)
{
	enum timecorr_clock busy = add_twin("busy", 2000), idle = add_twin("idle", 2000);
	uint64_t start = timecorr_ticks(), position = 0, period = timecorr_frequency() / 10, ticks;
	struct timecorr_timeline *later;
	struct block stream;

	sample_twin(busy, start, 0, 300);
	sample_twin(idle, start, 0, 300);
	free(drain_all(&position).bytes);
	sample_twin(busy, start, 300, 302);
	stream = drain_all(&position);
	later = load_backwards(stream);
	/* Only the last of them does, which the new ones join on to. */
	check_twin(later, "busy", start, 299 * period + 1);
	assert_int_equal(
		timecorr_convert(later, busy, 299 * period - 1, TIMECORR_TICKS, &ticks, NULL),
		TIMECORR_ESTIMATED);
	assert_int_equal(timecorr_convert(later, idle, period, TIMECORR_TICKS, &ticks, NULL),
			 -TIMECORR_ENODATA);
	timecorr_timeline_free(later);
	free(stream.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bad_spec_is_refused_and_changes_nothing),
		cmocka_unit_test(a_name_has_one_clock_and_a_process_sixteen_names),
		cmocka_unit_test(clocks_are_found_by_name_and_described),
		cmocka_unit_test(a_bad_sample_is_refused_and_a_clock_without_one_has_no_data),
		cmocka_unit_test(a_real_clock_converts_to_itself),
		cmocka_unit_test(
			sixteen_full_clocks_save_under_a_mebibyte_and_drain_whole_in_small_blocks),
		cmocka_unit_test(a_sample_that_has_been_drained_does_not_come_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
