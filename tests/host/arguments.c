/* Bad arguments get an errno, with the outputs and errno itself untouched. */
#include "host.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#define FILL 0xa5

/* Every output of every call, so that one comparison covers them all. */
static struct {
	uint64_t value, other, values[4];
	struct timecorr_tsc_conv conv;
	struct timecorr_info info;
	struct timecorr_cursor cursor;
	struct timecorr_timeline *timeline;
	void *block;
	size_t size;
	char bytes[TIMECORR_WHY_SIZE];
	bool present;
} out;

static const int unknown_clocks[] = { INT_MIN, -1, 2, 3, 5, 12, 63, 66, 256 + 1, INT_MAX };
static const struct timecorr_tsc_conv valid_conv = { .time_shift = 10, .time_mult = 500 };

static bool untouched_from(const void *start, size_t size)
{
	const unsigned char *bytes = start;

	return size == 0 || (bytes[0] == FILL && memcmp(bytes, bytes + 1, size - 1) == 0);
}

#define REFUSED(code, call)                                                                        \
	do {                                                                                       \
		memset(&out, FILL, sizeof(out));                                                   \
		errno = EDOM;                                                                      \
		CHECK((call) == -(code), "not " #code);                                            \
		CHECK(errno == EDOM && untouched_from(&out, sizeof(out)), "%s wrote", #call);      \
	} while (0)

TEST(init_refuses_unknown_and_opposite_flags)
{
	for (unsigned flag = TIMECORR_INIT_COUNTER << 1; flag != 0; flag <<= 1)
		REFUSED(EINVAL, timecorr_init(flag | TIMECORR_INIT_PERF));
	REFUSED(EINVAL, timecorr_init(TIMECORR_INIT_SYSTEM | TIMECORR_INIT_COUNTER));
}

TEST(unknown_clocks_are_refused_everywhere)
{
	const struct timecorr_timeline *self = timecorr_timeline_self();
	const uint64_t values[2] = { 1, 2 };

	check_clocks(); /* which fills the inline view */
	for (size_t i = 0; i < COUNT_OF(unknown_clocks); i++) {
		enum timecorr_clock bad = (enum timecorr_clock)unknown_clocks[i];
		enum timecorr_clock good = TIMECORR_MONOTONIC, pair[] = { good, bad };

		if (!read_kernel_clock((int)bad, &(uint64_t){ 0 })) {
			assert_int_equal(timecorr_now(bad), 0);
			assert_int_equal((timecorr_now)(bad), 0);
			assert_int_equal(timecorr_now_ordered(bad), 0);
		}
		REFUSED(EINVAL, timecorr_cursor_init(&out.cursor, self, bad, good));
		REFUSED(EINVAL, timecorr_cursor_init(&out.cursor, self, good, bad));
		REFUSED(EINVAL, timecorr_sync(pair, out.values, 2));
		REFUSED(EINVAL, timecorr_convert(self, bad, 1, good, &out.value, &out.other));
		REFUSED(EINVAL, timecorr_convert(self, good, 1, bad, &out.value, &out.other));
		REFUSED(EINVAL, timecorr_convert(self, bad, 1, bad, &out.value, &out.other));
		REFUSED(EINVAL,
			timecorr_convert_array(self, bad, values, 2, good, out.values, &out.other));
		REFUSED(EINVAL, timecorr_convert_array(self, good, NULL, 0, bad, NULL, &out.other));
	}
}

TEST(conversions_refuse_null_and_overlap)
{
	const struct timecorr_timeline *self = timecorr_timeline_self();
	const enum timecorr_clock from = TIMECORR_TICKS, to = TIMECORR_MONOTONIC;
	uint64_t *values = out.values;

	REFUSED(EINVAL, timecorr_sync(NULL, values, 1));
	REFUSED(EINVAL, timecorr_sync(&to, NULL, 1));
	REFUSED(EINVAL, timecorr_convert(NULL, from, 1, to, &out.value, &out.other));
	REFUSED(EINVAL, timecorr_convert(self, from, 1, to, NULL, &out.other));
	REFUSED(EINVAL, timecorr_convert_array(NULL, from, values, 1, to, values, &out.other));
	REFUSED(EINVAL, timecorr_convert_array(self, from, NULL, 1, to, values, &out.other));
	REFUSED(EINVAL, timecorr_convert_array(self, from, values, 1, to, NULL, &out.other));
	REFUSED(EINVAL, timecorr_convert_array(self, from, values, 2, to, values + 1, &out.other));
	REFUSED(EINVAL, timecorr_convert_array(self, from, values + 1, 2, to, values, &out.other));
	assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	assert_int_equal(timecorr_convert_array(self, from, NULL, 0, to, NULL, NULL), 0);
}

TEST(timeline_calls_refuse_null_and_short_sizes)
{
	const struct timecorr_timeline *self = timecorr_timeline_self();
	size_t size;
	void *block;

	REFUSED(EINVAL, timecorr_timeline_info(NULL, &out.info, sizeof(out.info)));
	REFUSED(EINVAL, timecorr_timeline_info(self, NULL, sizeof(out.info)));
	for (size_t small = 0; small < 112; small++)
		REFUSED(EINVAL, timecorr_timeline_info(self, &out.info, small));
	REFUSED(EINVAL, timecorr_timeline_save(NULL, &out.block, &out.size));
	REFUSED(EINVAL, timecorr_timeline_save(self, NULL, &out.size));
	REFUSED(EINVAL, timecorr_timeline_save(self, &out.block, NULL));
	assert_int_equal(timecorr_timeline_save(self, &block, &size), 0);
	REFUSED(EINVAL, timecorr_timeline_load(NULL, block, size));
	REFUSED(EINVAL, timecorr_timeline_load(&out.timeline, NULL, size));
	REFUSED(EBADMSG, timecorr_timeline_load(&out.timeline, block, size - 1));
	REFUSED(ENOMSG, timecorr_timeline_load(&out.timeline, out.bytes, sizeof(out.bytes)));
	for (size_t tiny = 0; tiny < 16; tiny++) {
		CHECK(timecorr_timeline_load(&out.timeline, block, tiny) < 0, "%zu bytes", tiny);
		assert_true(untouched_from(&out, sizeof(out)));
	}
	free(block);
}

TEST(cursors_refuse_null_and_one_that_was_never_set_up)
{
	const struct timecorr_timeline *self = timecorr_timeline_self();
	const enum timecorr_clock from = TIMECORR_TICKS, to = TIMECORR_MONOTONIC;
	struct timecorr_cursor cursor = { 0 };
	uint64_t ticks = timecorr_ticks();

	REFUSED(EINVAL, timecorr_cursor_init(NULL, self, from, to));
	REFUSED(EINVAL, timecorr_cursor_init(&out.cursor, NULL, from, to));
	REFUSED(EINVAL, timecorr_cursor_convert(&cursor, ticks, &out.value, &out.other));
	assert_int_equal(timecorr_cursor_init(&cursor, self, from, to), 0);
	assert_true(timecorr_cursor_convert(&cursor, ticks, &out.value, NULL) >= 0);
	REFUSED(EINVAL, timecorr_cursor_convert(NULL, ticks, &out.value, &out.other));
	REFUSED(EINVAL, timecorr_cursor_convert(&cursor, ticks, NULL, &out.other));
	REFUSED(EINVAL, (timecorr_cursor_convert)(&cursor, ticks, NULL, &out.other));
}

TEST(streams_refuse_null_too_little_room_and_no_block)
{
	struct timecorr_timeline *self = (struct timecorr_timeline *)timecorr_timeline_self(),
				 *loaded;
	char block[TIMECORR_DRAIN_SIZE];
	size_t size = 60;
	uint64_t position = 0;

	REFUSED(EINVAL, timecorr_timeline_drain(NULL, out.bytes, &out.size));
	REFUSED(EINVAL, timecorr_timeline_drain(&out.value, NULL, &out.size));
	REFUSED(EINVAL, timecorr_timeline_drain(&out.value, out.bytes, NULL));
	REFUSED(ENOSPC, timecorr_timeline_drain(&position, out.bytes, &size));
	assert_true(position == 0 && size == 60);
	size = sizeof(block);
	assert_true(timecorr_timeline_drain(&position, block, &size) >= 0);
	assert_int_equal(timecorr_timeline_load(&loaded, block, size), 0);
	REFUSED(EINVAL, timecorr_timeline_append(NULL, block, size));
	REFUSED(EINVAL, timecorr_timeline_append(self, block, size));
	REFUSED(EINVAL, timecorr_timeline_append(loaded, NULL, size));
	REFUSED(ENOMSG, timecorr_timeline_append(loaded, out.bytes, sizeof(out.bytes)));
	REFUSED(EBADMSG, timecorr_timeline_append(loaded, block, size - 1));
	assert_int_equal(timecorr_timeline_append(loaded, block, 0), 0);
	timecorr_timeline_free(loaded);
}

TEST(freeing_null_or_the_live_timeline_does_nothing)
{
	timecorr_free(NULL);
	timecorr_timeline_free(NULL);
	timecorr_timeline_free((struct timecorr_timeline *)timecorr_timeline_self());
	check_clocks();
}

TEST(perf_calls_refuse_null_and_useless_pages)
{
	struct perf_event_mmap_page page = { 0 };

	REFUSED(EINVAL, timecorr_perf_clock(NULL));
	REFUSED(EINVAL, timecorr_instructions(NULL, &out.other));
	REFUSED(EINVAL, timecorr_tsc_conv_read(NULL, NULL));
	REFUSED(EINVAL, timecorr_tsc_conv_read(NULL, &page));
	if (!ON_LINUX) {
		REFUSED(ENOSYS, timecorr_tsc_conv_read(&out.conv, &page));
		return;
	}
	REFUSED(EOPNOTSUPP, timecorr_tsc_conv_read(&out.conv, &page));
	page.lock = 1;
	REFUSED(EAGAIN, timecorr_tsc_conv_read(&out.conv, &page));
}

TEST(formulas_and_records_refuse_null_invalid_and_tiny)
{
	const struct timecorr_tsc_conv invalid[] = { { 0 }, { .time_shift = 64, .time_mult = 1 } };
	char record[56];
	size_t size = sizeof(record);

	assert_int_equal(timecorr_tsc_to_perf(NULL, 1000), 0);
	assert_int_equal(timecorr_perf_to_tsc(NULL, 1000), 0);
	for (size_t i = 0; i < COUNT_OF(invalid); i++) {
		assert_int_equal(timecorr_tsc_to_perf(&invalid[i], 1000), 0);
		assert_int_equal(timecorr_perf_to_tsc(&invalid[i], 1000), 0);
		REFUSED(EINVAL, timecorr_tsc_conv_encode(&invalid[i], out.bytes, &out.size));
	}
	REFUSED(EINVAL, timecorr_tsc_conv_encode(NULL, out.bytes, &out.size));
	REFUSED(EINVAL, timecorr_tsc_conv_encode(&valid_conv, NULL, &out.size));
	REFUSED(EINVAL, timecorr_tsc_conv_encode(&valid_conv, out.bytes, NULL));
	assert_int_equal(timecorr_tsc_conv_encode(&valid_conv, record, &size), 0);
	REFUSED(EINVAL, timecorr_tsc_conv_decode(NULL, record, size));
	REFUSED(EINVAL, timecorr_tsc_conv_decode(&out.conv, NULL, size));
	for (size_t tiny = 0; tiny < 32; tiny++) {
		size = tiny;
		REFUSED(ENOSPC, timecorr_tsc_conv_encode(&valid_conv, out.bytes, &size));
		assert_int_equal(size, tiny);
		REFUSED(EBADMSG, timecorr_tsc_conv_decode(&out.conv, record, tiny));
	}
}

TEST(probe_refuses_unknown_features_and_keeps_to_its_buffer)
{
	const int unknown[] = { INT_MIN, -1, TIMECORR_FEATURE_EMULATOR + 1, INT_MAX };
	const enum timecorr_feature known = TIMECORR_FEATURE_COUNTER;

	for (size_t i = 0; i < COUNT_OF(unknown); i++)
		REFUSED(EINVAL, timecorr_probe((enum timecorr_feature)unknown[i], &out.present,
					       out.bytes, sizeof(out.bytes)));
	REFUSED(EINVAL, timecorr_probe(known, NULL, out.bytes, sizeof(out.bytes)));
	REFUSED(EINVAL, timecorr_probe(known, &out.present, out.bytes, 0));
	assert_int_equal(timecorr_probe(known, &out.present, NULL, 0), 0);
	for (size_t size = 1; size < 8; size++) {
		assert_int_equal(timecorr_probe(known, &out.present, out.bytes, size), 0);
		assert_int_equal(strlen(out.bytes), size - 1);
		assert_true(untouched_from(out.bytes + size, sizeof(out.bytes) - size));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(init_refuses_unknown_and_opposite_flags),
		cmocka_unit_test(unknown_clocks_are_refused_everywhere),
		cmocka_unit_test(conversions_refuse_null_and_overlap),
		cmocka_unit_test(timeline_calls_refuse_null_and_short_sizes),
		cmocka_unit_test(cursors_refuse_null_and_one_that_was_never_set_up),
		cmocka_unit_test(streams_refuse_null_too_little_room_and_no_block),
		cmocka_unit_test(freeing_null_or_the_live_timeline_does_nothing),
		cmocka_unit_test(perf_calls_refuse_null_and_useless_pages),
		cmocka_unit_test(formulas_and_records_refuse_null_invalid_and_tiny),
		cmocka_unit_test(probe_refuses_unknown_features_and_keeps_to_its_buffer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
