#include "twin.h"

#include <stdio.h>

#include "test.h"

enum timecorr_clock add_twin(const char *name, uint64_t band_ppb)
{
	struct timecorr_clock_spec spec = { .hz = timecorr_frequency(), .band_ppb = band_ppb };
	enum timecorr_clock clock = TIMECORR_TICKS;

	(void)snprintf(spec.name, sizeof(spec.name), "%s", name);
	assert_int_equal(timecorr_clock_add(&spec, &clock), 0);
	return clock;
}

enum timecorr_clock add_numbered(const char *prefix, int number)
{
	char name[32];

	(void)snprintf(name, sizeof(name), "%s%d", prefix, number);
	return add_twin(name, 2000);
}

void sample_twin(enum timecorr_clock clock, uint64_t start, uint64_t first, uint64_t end)
{
	for (uint64_t i = first; i < end; i++) {
		uint64_t value = i * (timecorr_frequency() / 10);

		assert_int_equal(
			timecorr_clock_sample(clock, start + value, value, start + value + 2), 0);
	}
}

uint64_t check_twin(const struct timecorr_timeline *timeline, const char *name, uint64_t start,
		    uint64_t value)
{
	enum timecorr_clock clock = TIMECORR_TICKS;
	uint64_t ticks = 0, error_ns = 0;

	assert_int_equal(timecorr_clock_find(timeline, name, &clock), 0);
	assert_int_equal(
		timecorr_convert(timeline, clock, value, TIMECORR_TICKS, &ticks, &error_ns), 0);
	assert_in_range(ticks, start + value, start + value + 2);
	return error_ns;
}

struct block save(const struct timecorr_timeline *timeline)
{
	void *bytes = NULL;
	size_t size = 0;

	CHECK(timecorr_timeline_save(timeline, &bytes, &size) == 0 && size < 1 << 20, "save");
	return (struct block){ bytes, size };
}

struct timecorr_timeline *load(struct block block)
{
	struct timecorr_timeline *timeline = NULL;

	CHECK(timecorr_timeline_load(&timeline, block.bytes, block.size) == 0, "load");
	return timeline;
}
