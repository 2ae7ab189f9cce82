/* Saved timelines: the fixtures that every release must read alike, and what damage does. */
#include "timeline/block/block.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "test.h"
#include "timeline/lookup/lookup.h"

#define HEADER_SIZE 216
#define ANCHOR_SIZE 136
#define FLAGS_OFFSET 128

static uint8_t block[HEADER_SIZE + (MOST_ANCHORS + 1) * ANCHOR_SIZE + 4];

/* The one that a case works on. */
static const struct fixture {
	const uint8_t *bytes;
	size_t size;
	const uint64_t (*rows)[6];
	size_t row_count;
} fixtures[] = {
	{ version_1, sizeof(version_1), version_1_rows, COUNT_OF(version_1_rows) },
	{ version_2, sizeof(version_2), version_2_rows, COUNT_OF(version_2_rows) },
}, *fixture;

static int use_fixture(void **state)
{
	fixture = *state;
	return 0;
}

#define ON_VERSION(version, test)                                                                  \
	{                                                                                          \
#test " " #version, test, use_fixture, NULL, (void *)&fixtures[(version)-1]        \
	}

static int load_result(const uint8_t *bytes, size_t size)
{
	struct timecorr_timeline *timeline = NULL;
	int result = timecorr_timeline_load(&timeline, bytes, size);

	assert_true((timeline != NULL) == (result == 0));
	timecorr_timeline_free(timeline);
	return result;
}

static void put_word(size_t at, uint64_t value)
{
	for (size_t i = 0; i < 4; i++)
		block[at + i] = (uint8_t)(value >> 8 * i);
}

/* The fixture with one word changed, and checksums to match. */
static int result_with(size_t at, uint64_t value)
{
	memcpy(block, fixture->bytes, fixture->size);
	put_word(at, value);
	put_word(16, timecorr_crc32(block, 16));
	put_word(fixture->size - 4, timecorr_crc32(block, fixture->size - 4));
	return load_result(block, sizeof(block));
}

static void check_rows(const struct timecorr_timeline *timeline, const uint64_t (*rows)[6],
		       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint64_t *row = rows[i];
		uint64_t result = 0, error_ns = 0;
		int status = timecorr_convert(timeline, (enum timecorr_clock)row[0], row[1],
					      (enum timecorr_clock)row[2], &result, &error_ns);

		CHECK(result == row[3] && error_ns == row[4] && status == (int)row[5],
		      "row %zu: %" PRIu64 " within %" PRIu64 ", status %d", i, result, error_ns,
		      status);
	}
}

/* It has drained blocks and a saved one. */
TEST(a_stream_of_release_1_1_converts_as_it_did)
{
	struct timecorr_timeline *timeline = NULL;

	assert_int_equal(timecorr_timeline_load(&timeline, stream_1_1, sizeof(stream_1_1)), 0);
	assert_int_equal(timecorr_timeline_append(timeline, stream_1_1, sizeof(stream_1_1)), 0);
	check_rows(timeline, stream_1_1_rows, COUNT_OF(stream_1_1_rows));
	timecorr_timeline_free(timeline);
}

TEST(the_fixture_converts_as_it_did_when_it_was_saved)
{
	struct timecorr_timeline *timeline = NULL;
	struct timecorr_info info;

	/* Unaligned, and with more after it, as inside a trace. */
	memcpy(block + 1, fixture->bytes, fixture->size);
	assert_int_equal(timecorr_timeline_load(&timeline, block + 1, sizeof(block) - 1), 0);
	check_rows(timeline, fixture->rows, fixture->row_count);
	assert_int_equal(timecorr_timeline_info(timeline, &info, sizeof(info)), 0);
	assert_true(info.anchors == fixture->bytes[20] && info.breaks == 4);
	assert_true(info.clock_count == 7 && info.clocks[6] == TIMECORR_PERF &&
		    info.boot_id[15] == 0xff);
	assert_in_range(info.frequency_hz, 2445390000, 2445410000);
	timecorr_timeline_free(timeline);
}

TEST(saving_a_loaded_timeline_gives_the_same_bytes)
{
	struct timecorr_timeline *timeline = NULL;
	void *saved = NULL;
	size_t size = 0;

	assert_int_equal(timecorr_timeline_load(&timeline, fixture->bytes, fixture->size), 0);
	assert_int_equal(timecorr_timeline_save(timeline, &saved, &size), 0);
	assert_int_equal(size, fixture->size);
	assert_memory_equal(saved, fixture->bytes, size);
	free(saved);
	timecorr_timeline_free(timeline);
}

TEST(every_truncation_and_every_flipped_bit_is_refused)
{
	for (size_t size = 1; size < fixture->size; size++) {
		uint8_t *exact = malloc(size);

		CHECK(exact, "no memory");
		assert_int_equal(load_result(memcpy(exact, fixture->bytes, size), size), -EBADMSG);
		free(exact);
	}
	assert_int_equal(load_result(fixture->bytes, 0), -EBADMSG);
	memcpy(block, fixture->bytes, fixture->size);
	for (size_t bit = 0; bit < 8 * fixture->size; bit++) {
		block[bit / 8] ^= (uint8_t)(1 << bit % 8);
		assert_int_equal(load_result(block, fixture->size), bit < 64 ? -ENOMSG : -EBADMSG);
		block[bit / 8] ^= (uint8_t)(1 << bit % 8);
	}
}

TEST(later_versions_and_excessive_sizes_have_errors_of_their_own)
{
	assert_int_equal(result_with(8, fixture->bytes[8]), 0);
	assert_int_equal(result_with(8, 3), -EPROTONOSUPPORT);
	assert_int_equal(result_with(8, 0), -EBADMSG);
	assert_int_equal(result_with(12, UINT32_MAX), -EFBIG);
	assert_int_equal(result_with(12, fixture->bytes[8] == 1 ? sizeof(block) : 1 << 20), -EFBIG);
	assert_int_equal(result_with(12, 3), -EBADMSG);
	assert_int_equal(result_with(20, UINT32_MAX), -EFBIG);
	assert_int_equal(result_with(20, MOST_ANCHORS), -EBADMSG);
	assert_int_equal(result_with(20, 0), -EBADMSG);
}

TEST(contents_that_cannot_be_are_refused)
{
	assert_int_equal(result_with(40, 0), -EBADMSG);
	assert_int_equal(result_with(96, 4), -EBADMSG);
	assert_int_equal(result_with(HEADER_SIZE + FLAGS_OFFSET, BREAK_REAL), -EBADMSG);
	assert_int_equal(result_with(HEADER_SIZE + ANCHOR_SIZE + FLAGS_OFFSET, 0x200), -EBADMSG);
	for (size_t column = 0; column < COLUMNS; column++)
		assert_int_equal(result_with(HEADER_SIZE + 8 * column + 4, UINT32_MAX), -EBADMSG);
}

TEST(added_clocks_that_cannot_be_are_refused)
{
	size_t clock = HEADER_SIZE + (size_t)fixture->bytes[20] * ANCHOR_SIZE, sample = clock + 100;
	uint32_t samples = fixture->bytes[clock + 96];

	assert_int_equal(result_with(8, 1), -EBADMSG);
	assert_int_equal(result_with(100, 2), 0);
	assert_int_equal(result_with(100, 1), -EBADMSG);
	assert_int_equal(result_with(100, 3), -EBADMSG);
	assert_int_equal(result_with(100, 2 | 4 << 16), -EPROTONOSUPPORT);
	assert_int_equal(result_with(clock, 0), -EBADMSG);
	assert_int_equal(result_with(clock, 'a' | ' ' << 8), -EBADMSG);
	assert_int_equal(result_with(clock, 't' | 'a' << 8 | 'i' << 16), -EBADMSG);
	assert_int_equal(result_with(clock + 32, 0), -EBADMSG);
	assert_int_equal(result_with(clock + 48, 500000001), -EBADMSG);
	assert_int_equal(result_with(clock + 96, samples - 1), -EBADMSG);
	assert_int_equal(result_with(clock + 96, UINT32_MAX), -EBADMSG);
	assert_int_equal(result_with(sample + 29, 2 << 24), -EBADMSG);
}

TEST(breaks_are_limited)
{
	for (size_t breaks = MOST_BREAKS; breaks <= MOST_BREAKS + 1; breaks++) {
		size_t size = timecorr_format_size(breaks + 1);

		memset(block, 0, size);
		memcpy(block, fixture->bytes, HEADER_SIZE);
		put_word(20, breaks + 1);
		for (size_t i = 1; i <= breaks; i++)
			put_word(HEADER_SIZE + i * ANCHOR_SIZE + FLAGS_OFFSET, BREAK_REAL);
		timecorr_format_seal(block, size);
		assert_int_equal(load_result(block, size), breaks > MOST_BREAKS ? -EFBIG : 0);
	}
}

/* A block may hold clocks that no machine has. Arrays and cursors still need one bound a line. */
TEST(skipped_values_share_a_bound_even_where_a_line_would_leave_64_bits)
{
	static const uint64_t seconds[2][COLUMNS] = {
		{ [TICKS] = 1, [RAW] = 1, [MONO] = 1, [BOOT] = 1, [REAL] = 1, [TAI] = 1 },
		{ [TICKS] = 2, [RAW] = 2, [MONO] = 999, [BOOT] = 999, [REAL] = 5000, [TAI] = 2 },
	};
	struct timecorr_timeline timeline = { .info.frequency_hz = NS_PER_S };
	struct route route = { &timeline, REAL, TAI, 0 };
	struct line line;

	assert_int_equal(timecorr_timeline_reserve(&timeline, 2), 0);
	for (size_t i = 0; i < 2; i++) {
		struct anchor anchor = { .flags = i * (BREAK_REAL | BREAK_TAI) };

		for (int column = 0; column < COLUMNS; column++)
			anchor.value[column] = seconds[i][column] * NS_PER_S;
		timecorr_timeline_push(&timeline, &anchor)->settled = true;
	}
	line = timecorr_line_find(&route, 2000 * NS_PER_S);
	assert_true(line_holds(&line, 4500 * NS_PER_S));
	assert_int_equal(timecorr_line_find(&route, 4500 * NS_PER_S).error_ns, line.error_ns);
	timecorr_timeline_release(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_of_release_1_1_converts_as_it_did),
		ON_VERSION(1, the_fixture_converts_as_it_did_when_it_was_saved),
		ON_VERSION(2, the_fixture_converts_as_it_did_when_it_was_saved),
		ON_VERSION(1, saving_a_loaded_timeline_gives_the_same_bytes),
		ON_VERSION(2, saving_a_loaded_timeline_gives_the_same_bytes),
		ON_VERSION(1, every_truncation_and_every_flipped_bit_is_refused),
		ON_VERSION(2, every_truncation_and_every_flipped_bit_is_refused),
		ON_VERSION(1, later_versions_and_excessive_sizes_have_errors_of_their_own),
		ON_VERSION(2, later_versions_and_excessive_sizes_have_errors_of_their_own),
		ON_VERSION(1, contents_that_cannot_be_are_refused),
		ON_VERSION(2, contents_that_cannot_be_are_refused),
		ON_VERSION(2, added_clocks_that_cannot_be_are_refused),
		ON_VERSION(1, breaks_are_limited),
		cmocka_unit_test(
			skipped_values_share_a_bound_even_where_a_line_would_leave_64_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
