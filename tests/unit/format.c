/* Saved timelines: the fixture that every release must read alike, and what damage does to it. */
#include "timeline/format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "math/crc.h"
#include "test.h"
#include "timeline/route.h"

#define HEADER_SIZE 216
#define ANCHOR_SIZE 136
#define FLAGS_OFFSET 128

static uint8_t block[HEADER_SIZE + (MOST_ANCHORS + 1) * ANCHOR_SIZE + 4];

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
	memcpy(block, fixture, sizeof(fixture));
	put_word(at, value);
	put_word(16, timecorr_crc32(block, 16));
	put_word(sizeof(fixture) - 4, timecorr_crc32(block, sizeof(fixture) - 4));
	return load_result(block, sizeof(block));
}

TEST(the_fixture_converts_as_it_did_when_it_was_saved)
{
	struct timecorr_timeline *timeline = NULL;
	struct timecorr_info info;

	/* Unaligned, and with more after it, as inside a trace. */
	memcpy(block + 1, fixture, sizeof(fixture));
	assert_int_equal(timecorr_timeline_load(&timeline, block + 1, sizeof(block) - 1), 0);
	for (size_t i = 0; i < COUNT_OF(conversions); i++) {
		const uint64_t *row = conversions[i];
		uint64_t result = 0, error_ns = 0;
		int status = timecorr_convert(timeline, (enum timecorr_clock)row[0], row[1],
					      (enum timecorr_clock)row[2], &result, &error_ns);

		CHECK(result == row[3] && error_ns == row[4] && status == (int)row[5],
		      "row %zu: %" PRIu64 " within %" PRIu64 ", status %d", i, result, error_ns,
		      status);
	}
	assert_int_equal(timecorr_timeline_info(timeline, &info, sizeof(info)), 0);
	assert_true(info.anchors == (sizeof(fixture) - HEADER_SIZE) / ANCHOR_SIZE &&
		    info.breaks == 4);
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

	assert_int_equal(timecorr_timeline_load(&timeline, fixture, sizeof(fixture)), 0);
	assert_int_equal(timecorr_timeline_save(timeline, &saved, &size), 0);
	assert_int_equal(size, sizeof(fixture));
	assert_memory_equal(saved, fixture, size);
	free(saved);
	timecorr_timeline_free(timeline);
}

TEST(every_truncation_and_every_flipped_bit_is_refused)
{
	for (size_t size = 1; size < sizeof(fixture); size++) {
		uint8_t *exact = malloc(size);

		CHECK(exact, "no memory");
		assert_int_equal(load_result(memcpy(exact, fixture, size), size), -EBADMSG);
		free(exact);
	}
	assert_int_equal(load_result(fixture, 0), -EBADMSG);
	memcpy(block, fixture, sizeof(fixture));
	for (size_t bit = 0; bit < 8 * sizeof(fixture); bit++) {
		block[bit / 8] ^= (uint8_t)(1 << bit % 8);
		assert_int_equal(load_result(block, sizeof(fixture)),
				 bit < 64 ? -ENOMSG : -EBADMSG);
		block[bit / 8] ^= (uint8_t)(1 << bit % 8);
	}
}

TEST(later_versions_and_excessive_sizes_have_errors_of_their_own)
{
	assert_int_equal(result_with(8, 1), 0);
	assert_int_equal(result_with(8, 3), -EPROTONOSUPPORT);
	assert_int_equal(result_with(8, 0), -EBADMSG);
	assert_int_equal(result_with(12, UINT32_MAX), -EFBIG);
	assert_int_equal(result_with(12, sizeof(block)), -EFBIG);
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

TEST(breaks_are_limited)
{
	for (size_t breaks = MOST_BREAKS; breaks <= MOST_BREAKS + 1; breaks++) {
		size_t size = timecorr_format_size(breaks + 1);

		memset(block, 0, size);
		memcpy(block, fixture, HEADER_SIZE);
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
	struct timecorr_route route = { &timeline, REAL, TAI, 0 };
	struct timecorr_line line;

	assert_int_equal(timecorr_timeline_reserve(&timeline, 2), 0);
	for (size_t i = 0; i < 2; i++) {
		struct timecorr_anchor anchor = { .flags = i * (BREAK_REAL | BREAK_TAI) };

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
		cmocka_unit_test(the_fixture_converts_as_it_did_when_it_was_saved),
		cmocka_unit_test(saving_a_loaded_timeline_gives_the_same_bytes),
		cmocka_unit_test(every_truncation_and_every_flipped_bit_is_refused),
		cmocka_unit_test(later_versions_and_excessive_sizes_have_errors_of_their_own),
		cmocka_unit_test(contents_that_cannot_be_are_refused),
		cmocka_unit_test(breaks_are_limited),
		cmocka_unit_test(
			skipped_values_share_a_bound_even_where_a_line_would_leave_64_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
