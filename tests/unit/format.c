/* Saved timelines: the fixtures that every release must read alike, and what damage does. */
#include "timeline/block/block.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "test.h"
#include "timeline/lookup/lookup.h"

/* Of versions 1 and 2. */
#define HEADER_SIZE 216
#define ANCHOR_SIZE 136
#define FLAGS_OFFSET 128

/* In version 3, where the header's record starts. */
#define RECORD_AT 38

static uint8_t block[MOST_BLOCK_SIZE + 1];

/* The one that a case works on. */
static struct fixture {
	const uint8_t *bytes;
	size_t size;
	const uint64_t (*rows)[6];
	size_t row_count;
} fixtures[] = {
	{ version_1, sizeof(version_1), version_1_rows, COUNT_OF(version_1_rows) },
	{ version_2, sizeof(version_2), version_2_rows, COUNT_OF(version_2_rows) },
	{ version_3, sizeof(version_3), version_3_rows, COUNT_OF(version_3_rows) },
}, *fixture;

static int use_fixture(void **state)
{
	fixture = *state;
	return 0;
}

#define ON_VERSION(version, test)                                                                  \
	{                                                                                          \
#test " " #version, test, use_fixture, NULL, &fixtures[(version)-1]                \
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

/* Loads the block, with checksums to match. */
static int result_sealed(size_t size)
{
	put_word(16, timecorr_crc32(block, 16));
	put_word(size - 4, timecorr_crc32(block, size - 4));
	return load_result(block, sizeof(block));
}

/* The fixture with one word changed. */
static int result_with(size_t at, uint64_t value)
{
	memcpy(block, fixture->bytes, fixture->size);
	put_word(at, value);
	return result_sealed(fixture->size);
}

static struct timecorr_timeline *loaded(const void *bytes, size_t size)
{
	struct timecorr_timeline *timeline = NULL;

	assert_int_equal(timecorr_timeline_load(&timeline, bytes, size), 0);
	return timeline;
}

/* Loads blocks of any version, and saves them into `out`. It returns the size. */
static size_t save_again(const uint8_t *bytes, size_t size, uint8_t *out)
{
	struct timecorr_timeline *timeline = loaded(bytes, size);
	void *saved = NULL;

	assert_int_equal(timecorr_timeline_save(timeline, &saved, &size), 0);
	memcpy(out, saved, size);
	timecorr_free(saved);
	timecorr_timeline_free(timeline);
	return size;
}

/*
 * The clock stepped back across these two values. Release 1.2 took the later instant, which is
 * extrapolated into the gap of the break. Two samples enclose the earlier one, so that now wins.
 */
static const uint64_t *superseded(const uint64_t *row)
{
	static const uint64_t rows[][6] = {
		{ 96, 1078746294, 4, 5000261227212, 249992464, 1 },
		{ 96, 1079740271, 7, 5000352995791, 250013711, 1 },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (memcmp(rows[i], row, 3 * sizeof(*row)) == 0)
			return rows[i];
	return row;
}

static void check_rows(const struct timecorr_timeline *timeline, const uint64_t (*rows)[6],
		       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint64_t *row = superseded(rows[i]);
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
	struct timecorr_timeline *timeline = loaded(stream_1_1, sizeof(stream_1_1));

	check_rows(timeline, stream_1_1_rows, COUNT_OF(stream_1_1_rows));
	assert_int_equal(timecorr_timeline_append(timeline, stream_1_1, sizeof(stream_1_1)), 0);
	check_rows(timeline, stream_1_1_rows, COUNT_OF(stream_1_1_rows));
	timecorr_timeline_free(timeline);
}

TEST(old_and_new_blocks_append_to_each_other)
{
	for (size_t kept = 0; kept < 2; kept++) {
		struct timecorr_timeline *timeline;
		size_t size = 0;

		for (size_t at = 0, i = 0, length; at < sizeof(stream_1_1); at += length, i++) {
			assert_int_equal(timecorr_block_size(stream_1_1 + at, SIZE_MAX, &length),
					 0);
			memcpy(block + size, stream_1_1 + at, length);
			size += i % 2 == kept ? length
					      : save_again(stream_1_1 + at, length, block + size);
		}
		assert_int_equal(block[8], kept ? 3 : 1);
		timeline = loaded(block, size);
		check_rows(timeline, stream_1_1_rows, COUNT_OF(stream_1_1_rows));
		timecorr_timeline_free(timeline);
	}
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

TEST(saving_a_loaded_timeline_drops_nothing)
{
	size_t size = save_again(fixture->bytes, fixture->size, block);
	struct timecorr_timeline *old = loaded(fixture->bytes, fixture->size);
	struct timecorr_timeline *again = loaded(block, size);

	assert_true(block[8] == 3 && size < fixture->size / 3);
	check_rows(again, fixture->rows, fixture->row_count);
	assert_memory_equal(&again->info, &old->info, sizeof(old->info));
	assert_true(again->count == old->count && again->added_count == old->added_count);
	for (size_t i = 0; i < old->count; i++)
		assert_memory_equal(entry_at(again, i), entry_at(old, i),
				    offsetof(struct entry, drained_error));
	for (size_t i = 0; i < old->added_count; i++)
		assert_int_equal(again->added[i]->count, old->added[i]->count);
	assert_int_equal(save_again(block, size, block + size), size);
	assert_memory_equal(block, block + size, size);
	timecorr_timeline_free(old);
	timecorr_timeline_free(again);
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
	assert_int_equal(result_with(8, 4), -EPROTONOSUPPORT);
	assert_int_equal(result_with(8, 0), -EBADMSG);
	assert_int_equal(result_with(12, UINT32_MAX), -EFBIG);
	assert_int_equal(result_with(12, 1 << 20), -EFBIG);
	assert_int_equal(result_with(12, 3), -EBADMSG);
	assert_int_equal(result_with(20, UINT32_MAX), -EFBIG);
	assert_true(result_with(20, MOST_ANCHORS) < 0);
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
	assert_int_equal(result_with(clock + 48, 500000001), -EBADMSG);
	assert_int_equal(result_with(clock + 96, samples - 1), -EBADMSG);
	assert_int_equal(result_with(clock + 96, UINT32_MAX), -EBADMSG);
	assert_int_equal(result_with(sample + 29, 2 << 24), -EBADMSG);
}

TEST(breaks_are_limited)
{
	for (size_t breaks = MOST_BREAKS; breaks <= MOST_BREAKS + 1; breaks++) {
		size_t size = HEADER_SIZE + (breaks + 1) * ANCHOR_SIZE + 4;

		memset(block, 0, size);
		memcpy(block, fixture->bytes, HEADER_SIZE);
		put_word(20, breaks + 1);
		for (size_t i = 1; i <= breaks; i++)
			put_word(HEADER_SIZE + i * ANCHOR_SIZE + FLAGS_OFFSET, BREAK_REAL);
		put_word(12, size);
		assert_int_equal(result_sealed(size), breaks > MOST_BREAKS ? -EFBIG : 0);
	}
}

TEST(time_that_an_old_block_marks_as_uncovered_stays_so)
{
	const size_t end = 4, flags_at = HEADER_SIZE + end * ANCHOR_SIZE + FLAGS_OFFSET;
	struct timecorr_timeline *whole = loaded(fixture->bytes, fixture->size), *timeline;
	uint64_t ticks = anchor_at(whole, end)->value[TICKS] - 1000000, ns[2], error_ns[2];

	assert_int_equal(result_with(flags_at, fixture->bytes[flags_at] | 0x103), 0);
	timeline = loaded(block, save_again(block, fixture->size, block));
	for (int filled = 0; filled < 2; filled++) {
		for (size_t i = 0; i < 2; i++)
			assert_int_equal(timecorr_convert(i ? timeline : whole, TIMECORR_TICKS,
							  ticks, TIMECORR_MONOTONIC, &ns[i],
							  &error_ns[i]),
					 i && !filled);
		assert_true(ns[0] == ns[1] && error_ns[0] == error_ns[1]);
		assert_int_equal(timecorr_timeline_append(timeline, fixture->bytes, fixture->size),
				 0);
	}
	timecorr_timeline_free(timeline);
	timecorr_timeline_free(whole);
}

/* The fixture of version 3 with one more field in its header, after all the others. */
static int result_with_field(int number)
{
	const uint8_t *in = fixture->bytes + RECORD_AT, *fields;
	uint8_t *out = block + RECORD_AT;
	uint64_t present = 0;

	memcpy(block, fixture->bytes, RECORD_AT);
	for (int shift = 0; shift == 0 || in[-1] & 0x80; shift += 7)
		present |= (uint64_t)(*in++ & 0x7f) << shift;
	fields = in;
	for (int left = __builtin_popcountll(present); left > 0; in++)
		left -= *in < 0x80;
	for (present |= UINT64_C(1) << number; present > 0; present >>= 7)
		*out++ = (uint8_t)(present > 0x7f ? present | 0x80 : present);
	while (fields < in)
		*out++ = *fields++;
	*out++ = 0x85;
	*out++ = 0x01;
	while (in < fixture->bytes + fixture->size)
		*out++ = *in++;
	put_word(12, (size_t)(out - block));
	return result_sealed((size_t)(out - block));
}

TEST(a_later_release_can_add_fields_and_flags)
{
	struct timecorr_timeline *timeline;

	assert_int_equal(result_with_field(31), -EPROTONOSUPPORT);
	assert_int_equal(result_with_field(32), 0);
	assert_int_equal(result_with_field(63), 0);
	timeline = loaded(block, sizeof(block));
	check_rows(timeline, fixture->rows, fixture->row_count);
	timecorr_timeline_free(timeline);
	/* The flags are the first field. These make it a number of 0x40 or more. */
	memcpy(block, fixture->bytes, fixture->size);
	assert_true(block[RECORD_AT + 1] < 0x80 && block[RECORD_AT + 2] < 0x80);
	block[RECORD_AT + 2] |= 0x80;
	assert_int_equal(result_sealed(fixture->size), -EPROTONOSUPPORT);
}

/* A timeline in which no forecast is of any use, with the longest names. */
static void fill_with_noise(struct timecorr_timeline *timeline, struct series **added,
			    size_t clocks)
{
	uint64_t seed = test_seed(), rise = UINT64_MAX / MOST_ANCHORS;
	struct anchor anchor = { 0 };

	*timeline = (struct timecorr_timeline){
		.info = { 1, 2, 3, 0x80000001, random_next(&seed), random_next(&seed),
			  random_next(&seed), random_next(&seed), .breaks = random_next(&seed) },
		.time_namespace = { random_next(&seed), random_next(&seed), true },
		.has_perf = true,
		.has_forgotten = true,
		.added = added,
		.added_count = clocks,
	};
	assert_int_equal(timecorr_timeline_reserve(timeline, MOST_ANCHORS), 0);
	while (timeline->count < MOST_ANCHORS) {
		struct entry *entry;

		for (int column = 0; column < COLUMNS; column++) {
			anchor.value[column] += random_between(&seed, NS_PER_S, rise);
			anchor.error[column] = column == TICKS ? 0 : random_next(&seed) >> 1;
			timeline->forgotten_low[column] = random_next(&seed) >> 1;
			timeline->forgotten_high[column] = random_next(&seed) | UINT64_C(1) << 63;
		}
		anchor.flags = random_next(&seed) & (7 | ANCHOR_SPARSE);
		entry = timecorr_timeline_push(timeline, &anchor);
		for (int curve = RAW; timeline->count > 1 && curve < CURVES; curve++)
			entry->interpolation_error[curve] = random_next(&seed) | UINT64_C(1) << 63;
		entry->settled = true;
	}
	for (size_t i = 0; i < clocks; i++) {
		struct series *series = added[i] =
			calloc(1, series_size(MOST_SAVED_SAMPLES / clocks));

		CHECK(series, "no memory");
		series->spec = (struct timecorr_clock_spec){ .hz = random_next(&seed),
							     .step = random_next(&seed),
							     .band_ppb = 500000000 };
		memset(series->spec.name, 'a' + (int)i, sizeof(series->spec.name) - 1);
		series->dropped = (struct dropped){ random_next(&seed),
						    { random_next(&seed), random_next(&seed) },
						    { random_next(&seed), random_next(&seed) },
						    UINT64_MAX };
		for (; series->count < MOST_SAVED_SAMPLES / clocks; series->count++)
			series->samples[series->count] = (struct sample){
				.at = { random_next(&seed), random_next(&seed) },
				.half_ticks = random_next(&seed),
				.raw_ns = random_next(&seed),
				.revision = ++timeline->revision,
				.broke = true,
				.run_start = (uint32_t)series->count,
			};
	}
}

static void read_back(struct contents *contents, size_t size)
{
	timecorr_block_seal(block, size);
	assert_int_equal(timecorr_block_read(contents, block, size), 0);
}

TEST(noise_is_saved_without_loss_in_a_mebibyte_and_drained_in_the_least_room)
{
	enum {
		CLOCKS = 16
	};
	struct series *added[CLOCKS], *scratch = malloc(series_size(MOST_SAVED_SAMPLES));
	struct timecorr_timeline timeline;
	static struct contents read;
	size_t samples = 0, size;
	int result = TIMECORR_MORE;

	fill_with_noise(&timeline, added, CLOCKS);
	size = timecorr_format_write(&timeline, CLOCKS, block, scratch);
	assert_in_range(size, 500000, MOST_BLOCK_SIZE);
	read_back(&read, size);
	assert_memory_equal(&read.timeline.info, &timeline.info, sizeof(timeline.info));
	assert_memory_equal(&read.timeline.time_namespace, &timeline.time_namespace, 17);
	assert_memory_equal(read.timeline.forgotten_low, timeline.forgotten_low, 8 * COLUMNS);
	assert_memory_equal(read.timeline.forgotten_high, timeline.forgotten_high, 8 * COLUMNS);
	for (size_t i = 0; i < MOST_ANCHORS; i++)
		assert_memory_equal(entry_at(&read.timeline, i), entry_at(&timeline, i),
				    offsetof(struct entry, revision));
	for (uint64_t position = 0, before = 0; result == TIMECORR_MORE; before = position) {
		const struct sample *sample;

		size = TIMECORR_DRAIN_SIZE;
		result = timecorr_drain_write(&timeline, &position, block, &size);
		assert_true(result >= 0 && position > before && size <= TIMECORR_DRAIN_SIZE);
		read_back(&read, size);
		sample = read.samples;
		for (size_t i = 0; i < read.clock_count; i++) {
			size_t next = samples % added[i]->count,
			       count = (size_t)read.clocks[i].count;

			assert_memory_equal(&read.clocks[i].spec, &added[i]->spec,
					    sizeof(added[i]->spec));
			for (size_t k = next > 0; k < count; k++, samples++)
				assert_memory_equal(&sample[k],
						    &added[i]->samples[samples % added[i]->count],
						    offsetof(struct sample, revision));
			sample += count;
		}
	}
	assert_int_equal(samples, MOST_SAVED_SAMPLES);
	for (size_t i = 0; i < CLOCKS; i++)
		free(added[i]);
	free(scratch);
	timecorr_contents_release(&read);
	timecorr_timeline_release(&timeline);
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
	line = timecorr_line_find(&route, 0, 2000 * NS_PER_S);
	assert_true(line_holds(&line, 4500 * NS_PER_S));
	assert_int_equal(timecorr_line_find(&route, 0, 4500 * NS_PER_S).error_ns, line.error_ns);
	timecorr_timeline_release(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_of_release_1_1_converts_as_it_did),
		cmocka_unit_test(old_and_new_blocks_append_to_each_other),
		ON_VERSION(1, the_fixture_converts_as_it_did_when_it_was_saved),
		ON_VERSION(2, the_fixture_converts_as_it_did_when_it_was_saved),
		ON_VERSION(3, the_fixture_converts_as_it_did_when_it_was_saved),
		ON_VERSION(1, saving_a_loaded_timeline_drops_nothing),
		ON_VERSION(2, saving_a_loaded_timeline_drops_nothing),
		ON_VERSION(1, every_truncation_and_every_flipped_bit_is_refused),
		ON_VERSION(2, every_truncation_and_every_flipped_bit_is_refused),
		ON_VERSION(3, every_truncation_and_every_flipped_bit_is_refused),
		ON_VERSION(1, later_versions_and_excessive_sizes_have_errors_of_their_own),
		ON_VERSION(2, later_versions_and_excessive_sizes_have_errors_of_their_own),
		ON_VERSION(3, later_versions_and_excessive_sizes_have_errors_of_their_own),
		ON_VERSION(1, contents_that_cannot_be_are_refused),
		ON_VERSION(2, contents_that_cannot_be_are_refused),
		ON_VERSION(2, added_clocks_that_cannot_be_are_refused),
		ON_VERSION(1, breaks_are_limited),
		ON_VERSION(1, time_that_an_old_block_marks_as_uncovered_stays_so),
		ON_VERSION(3, a_later_release_can_add_fields_and_flags),
		cmocka_unit_test(
			noise_is_saved_without_loss_in_a_mebibyte_and_drained_in_the_least_room),
		cmocka_unit_test(
			skipped_values_share_a_bound_even_where_a_line_would_leave_64_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
