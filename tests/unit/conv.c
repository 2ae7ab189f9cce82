/* The kernel's formula, its page and PERF_RECORD_TIME_CONV. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <timecorr.h>

#include "bignum.h"
#include "test.h"

static const struct timecorr_tsc_conv x86 = { 31, 826282496, (uint64_t)INT64_C(-9809827620),
					      .error_ns = 0 };
static const struct timecorr_tsc_conv arm64 = {
	21, 33554432,     (uint64_t)INT64_C(-1234567), UINT64_C(1) << 40, (UINT64_C(1) << 57) - 1,
	1,  .error_ns = 0
};

TEST(both_directions_equal_big_integer_arithmetic)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 20000; i++) {
		struct timecorr_tsc_conv conv = { random_between(&seed, 0, 32),
						  random_between(&seed, 1, UINT32_MAX >> i % 32),
						  random_next(&seed), .error_ns = 0 };
		uint64_t value = i % 2 ? random_next(&seed) >> i / 2 % 64
				       : (UINT64_MAX >> i / 2 % 64) + random_between(&seed, 0, 2);
		uint64_t unit = UINT64_C(1) << conv.time_shift;
		uint64_t ns = exact_muldiv(value, conv.time_mult, unit);
		uint64_t ticks = exact_muldiv(value, unit, conv.time_mult);

		if (ns != UINT64_MAX)
			assert_int_equal(timecorr_tsc_to_perf(&conv, value), conv.time_zero + ns);
		if (ticks != UINT64_MAX)
			assert_int_equal(timecorr_perf_to_tsc(&conv, conv.time_zero + value),
					 ticks);
	}
}

TEST(a_negative_time_zero_subtracts)
{
	assert_int_equal(timecorr_tsc_to_perf(&x86, UINT64_C(1) << 36),
			 826282496 * UINT64_C(32) - 9809827620);
	assert_int_equal(timecorr_perf_to_tsc(&x86, 826282496 * UINT64_C(32) - 9809827620),
			 UINT64_C(1) << 36);
}

TEST(a_short_counter_converts_either_side_of_its_base)
{
	uint64_t base = timecorr_tsc_to_perf(&arm64, arm64.time_cycles);
	struct timecorr_tsc_conv wrapping = arm64;

	assert_int_equal(base, 16 * arm64.time_cycles - 1234567);
	assert_int_equal(timecorr_tsc_to_perf(&arm64, arm64.time_cycles + 10), base + 160);
	assert_int_equal(timecorr_tsc_to_perf(&arm64, arm64.time_cycles - 10), base - 160);
	wrapping.time_cycles = wrapping.time_mask - 2;
	assert_int_equal(timecorr_tsc_to_perf(&wrapping, 7) -
				 timecorr_tsc_to_perf(&wrapping, wrapping.time_cycles),
			 160);
}

TEST(invalid_fields_are_refused_everywhere)
{
	static const struct timecorr_tsc_conv bad[] = {
		{ .time_shift = 31 },
		{ .time_shift = 33, .time_mult = 1 },
		{ .time_shift = 64, .time_mult = 1 },
		{ .time_mult = UINT64_C(1) << 32 },
		{ .time_mult = 1, .cap_user_time_short = 1 },
		{ .time_mult = 1, .time_mask = 6, .cap_user_time_short = 1 },
	};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		struct timecorr_tsc_conv read = x86;
		uint8_t record[56];
		size_t size = sizeof(record);

		assert_int_equal(timecorr_tsc_to_perf(&bad[i], 5), 0);
		assert_int_equal(timecorr_perf_to_tsc(&bad[i], 5), 0);
		assert_int_equal(timecorr_tsc_conv_encode(&bad[i], record, &size), -EINVAL);
		assert_int_equal(timecorr_tsc_conv_encode(&x86, record, &size), 0);
		memcpy(record + 8, &bad[i], 40);
		record[49] = (uint8_t)bad[i].cap_user_time_short;
		assert_int_equal(timecorr_tsc_conv_decode(&read, record, size), -EBADMSG);
		assert_memory_equal(&read, &x86, sizeof(read));
	}
}

TEST(a_record_takes_the_longest_form_that_fits_and_loses_nothing)
{
	for (size_t room = 0; room <= 60; room++) {
		for (int is_short = 0; is_short < 2; is_short++) {
			const struct timecorr_tsc_conv *conv = is_short ? &arm64 : &x86;
			size_t size = room, expected = room >= 56                ? 56
						       : room >= 32 && !is_short ? 32
										 : 0;
			struct timecorr_tsc_conv read;
			uint8_t record[64];

			memset(record, 0xee, sizeof(record));
			assert_int_equal(timecorr_tsc_conv_encode(conv, record + 1, &size),
					 expected ? 0 : -ENOSPC);
			assert_int_equal(size, expected ? expected : room);
			assert_int_equal(record[1 + expected], 0xee);
			if (expected == 0)
				continue;
			assert_int_equal(timecorr_tsc_conv_decode(&read, record + 1, size - 1),
					 -EBADMSG);
			assert_int_equal(timecorr_tsc_conv_decode(&read, record + 1, 63), 0);
			assert_memory_equal(&read, conv, sizeof(read));
		}
	}
}

TEST(other_records_are_told_apart)
{
	struct {
		struct perf_event_header header;
		uint64_t shift, mult, zero, cycles, mask;
		uint8_t has_zero, is_short, padding[14];
	} record = { { 79, 0, 56 }, 21, 33554432, 5, 6, 7, 1, 1, { 0 } };
	static const int sizes[][2] = { { 0, -EBADMSG }, { 24, -EBADMSG }, { 40, -EBADMSG },
					{ 52, 0 },       { 64, 0 },        { 72, -EBADMSG } };
	struct timecorr_tsc_conv read;

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		record.header.size = (uint16_t)sizes[i][0];
		assert_int_equal(timecorr_tsc_conv_decode(&read, &record, sizeof(record)),
				 sizes[i][1]);
	}
	assert_true(read.time_zero == 5 && read.time_cycles == 6 && read.time_mask == 7);
	record.header.size = 56;
	record.has_zero = 0;
	assert_int_equal(timecorr_tsc_conv_decode(&read, &record, sizeof(record)), -EOPNOTSUPP);
	record.header.type = PERF_RECORD_COMM;
	assert_int_equal(timecorr_tsc_conv_decode(&read, &record, sizeof(record)), -EBADMSG);
}

TEST(a_page_is_believed_only_when_it_says_so_and_is_unlocked)
{
	static struct perf_event_mmap_page page = {
		.time_shift = 31, .time_mult = 9, .time_zero = 4, .time_cycles = 3, .time_mask = 255
	};
	struct timecorr_tsc_conv read = { 0 };

	page.cap_bit0_is_deprecated = 1;
	assert_int_equal(timecorr_tsc_conv_read(&read, &page), -EOPNOTSUPP);
	page.cap_user_time_zero = 1;
	page.lock = 1;
	assert_int_equal(timecorr_tsc_conv_read(&read, &page), -EAGAIN);
	assert_int_equal(read.time_mult, 0);
	page.lock = 2;
	assert_int_equal(timecorr_tsc_conv_read(&read, &page), 0);
	assert_true(read.time_mult == 9 && read.time_zero == 4 && read.time_mask == 0);
	page.cap_user_time_short = 1;
	assert_int_equal(timecorr_tsc_conv_read(&read, &page), 0);
	assert_true(read.cap_user_time_short && read.time_cycles == 3 && read.time_mask == 255);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_directions_equal_big_integer_arithmetic),
		cmocka_unit_test(a_negative_time_zero_subtracts),
		cmocka_unit_test(a_short_counter_converts_either_side_of_its_base),
		cmocka_unit_test(invalid_fields_are_refused_everywhere),
		cmocka_unit_test(a_record_takes_the_longest_form_that_fits_and_loses_nothing),
		cmocka_unit_test(other_records_are_told_apart),
		cmocka_unit_test(a_page_is_believed_only_when_it_says_so_and_is_unlocked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
