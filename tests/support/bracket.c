#include "bracket.h"

#include <errno.h>
#include <inttypes.h>

#include "test.h"

const enum timecorr_clock system_clocks[SYSTEM_CLOCKS] = {
	TIMECORR_TAI,           TIMECORR_BOOTTIME,  TIMECORR_REALTIME,
	TIMECORR_MONOTONIC_RAW, TIMECORR_MONOTONIC,
};

static uint64_t ns_or_zero(enum timecorr_clock clock)
{
	uint64_t ns = 0;

	CHECK(read_kernel_clock((int)clock, &ns) || clock == TIMECORR_TAI ||
		      (ON_WASI && clock == TIMECORR_BOOTTIME),
	      "clock %d", clock);
	return ns;
}

bool has_clock(enum timecorr_clock clock)
{
	return ns_or_zero(clock) != 0;
}

int missing_clocks(void)
{
	return !has_clock(TIMECORR_TAI) + !has_clock(TIMECORR_BOOTTIME);
}

struct bracket take_bracket(void)
{
	struct bracket bracket;

	for (int i = 0; i < SYSTEM_CLOCKS; i++)
		bracket.before[i] = ns_or_zero(system_clocks[i]);
	bracket.ticks = timecorr_ticks_ordered();
	for (int i = SYSTEM_CLOCKS; i-- > 0;)
		bracket.after[i] = ns_or_zero(system_clocks[i]);
	return bracket;
}

uint64_t outside(uint64_t value, uint64_t before, uint64_t after)
{
	if (value < before)
		return before - value;
	return value > after ? value - after : 0;
}

#ifdef WITH_TIMELINE

/* Fails unless the result is within its bound of the range from `low` to `high`. */
static uint64_t check(const struct timecorr_timeline *timeline, enum timecorr_clock from,
		      uint64_t value, enum timecorr_clock to, uint64_t low, uint64_t high,
		      bool *estimated)
{
	uint64_t result = 0, error_ns = 0, off;
	int status = timecorr_convert(timeline, from, value, to, &result, &error_ns);

	CHECK(status >= 0, "clock %d to %d: %d", from, to, status);
	off = outside(result, low, high);
	off = to == TIMECORR_TICKS ? timecorr_ticks_to_ns(off) : off;
	CHECK(off <= error_ns, "clock %d to %d: %" PRIu64 " ns outside, with a bound of %" PRIu64,
	      from, to, off, error_ns);
	*estimated |= status == TIMECORR_ESTIMATED;
	return error_ns;
}

uint64_t check_bracket(const struct timecorr_timeline *timeline, const struct bracket *bracket,
		       bool *estimated)
{
	uint64_t largest = 0, ticks = bracket->ticks;
	bool reverse_estimated = false;

	*estimated = false;
	for (int i = 0; i < SYSTEM_CLOCKS; i++) {
		enum timecorr_clock clock = system_clocks[i];
		uint64_t before = bracket->before[i], after = bracket->after[i];
		uint64_t error_ns;

		if (before == 0) {
			assert_int_equal(timecorr_convert(timeline, TIMECORR_TICKS, ticks, clock,
							  &after, NULL),
					 -TIMECORR_ENODATA);
			continue;
		}
		error_ns = check(timeline, TIMECORR_TICKS, ticks, clock, before, after, estimated);
		largest = error_ns > largest ? error_ns : largest;
		check(timeline, clock, before, TIMECORR_TICKS, 0, ticks, &reverse_estimated);
		check(timeline, clock, after, TIMECORR_TICKS, ticks, UINT64_MAX,
		      &reverse_estimated);
	}
	return largest;
}

#endif
