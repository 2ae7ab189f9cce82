#include "host.h"

#include <string.h>

#define UNTOUCHED 12345

void check_explained(enum timecorr_feature feature, const char *cause)
{
	char why[TIMECORR_WHY_SIZE] = "";
	bool present = true;

	assert_int_equal(timecorr_probe(feature, &present, why, sizeof(why)), 0);
	CHECK(!present && strstr(why, cause), "nothing of %s in: %s", cause, why);
}

void check_perf_fails(int error, const char *cause)
{
	const enum timecorr_clock clock = TIMECORR_PERF;
	struct timecorr_tsc_conv conv = { .time_mult = UNTOUCHED };
	uint64_t value = UNTOUCHED;

	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), -error);
	assert_int_equal(timecorr_perf_clock(&value), -error);
	assert_int_equal(timecorr_tsc_conv_read(&conv, NULL), -error);
	assert_int_equal(timecorr_sync(&clock, &value, 1), -error);
	assert_int_equal(timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS,
					  timecorr_ticks(), clock, &value, &value),
			 -error);
	assert_int_equal(value, UNTOUCHED);
	assert_int_equal(conv.time_mult, UNTOUCHED);
	assert_int_equal(timecorr_now(clock), 0);
	check_explained(TIMECORR_FEATURE_PERF_CLOCK, cause);
}

void check_counting_fails(int error, const char *cause)
{
	uint64_t value = UNTOUCHED;

	assert_int_equal(timecorr_instructions(&value, &value), -error);
	assert_int_equal(value, UNTOUCHED);
	check_explained(TIMECORR_FEATURE_INSTRUCTIONS, cause);
}
