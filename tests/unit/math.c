/* Wide arithmetic, the line fit, the counter's step and the vector path. */
#include <inttypes.h>

#include "arch/vector.h"
#include "bignum.h"
#include "clock/clock.h"
#include "test.h"
#include "timeline/block/block.h"

static uint64_t any_magnitude(uint64_t *seed)
{
	uint64_t bits = random_next(seed) % 64;

	return random_next(seed) % 4 ? random_next(seed) >> bits
				     : (UINT64_MAX >> bits) + random_next(seed) % 3;
}

TEST(muldiv_is_exact_or_saturated)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 50000; i++) {
		uint64_t a = any_magnitude(&seed), b = any_magnitude(&seed);
		uint64_t divisor = max_u64(any_magnitude(&seed) >> 16, 1),
			 large = any_magnitude(&seed) | 1;

		CHECK(timecorr_muldiv(a, b, divisor) == exact_muldiv(a, b, divisor),
		      "%" PRIu64 " * %" PRIu64 " / %" PRIu64, a, b, divisor);
		assert_int_equal(timecorr_muldiv(a, large, large), a);
	}
	assert_int_equal(timecorr_muldiv(0, 0, 0), UINT64_MAX);
}

/* A first guess at a digit of the quotient is furthest off where the halves are at their limits. */
TEST(long_division_leaves_less_than_the_divisor)
{
	static const uint64_t halves[] = { 1, 2, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff };
	const size_t count = COUNT_OF(halves), pairs = count * count;

	for (size_t i = 0; i < pairs * pairs; i++) {
		uint64_t divisor = halves[i % count] << 32 | halves[i / count % count];
		uint64_t a = halves[i / pairs % count] << 32 | halves[i / pairs / count];
		struct wide whole = multiply_wide(a, divisor - 1);
		struct wide part = multiply_wide(timecorr_muldiv(a, divisor - 1, divisor), divisor);

		CHECK(whole.high - part.high == (whole.low < part.low) &&
			      whole.low - part.low < divisor,
		      "%" PRIx64 " by %" PRIx64, a, divisor);
	}
}

TEST(a_scale_is_at_most_one_below_the_exact_ratio)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 50000; i++) {
		uint64_t rise = any_magnitude(&seed), run = max_u64(any_magnitude(&seed) >> 16, 1);
		uint64_t value = any_magnitude(&seed), exact = exact_muldiv(value, rise, run);

		if (exact != UINT64_MAX)
			assert_in_range(
				exact - scale_apply(timecorr_scale_of(rise, run), value).high, 0,
				1);
	}
}

TEST(the_checksum_is_the_standard_one)
{
	assert_int_equal(timecorr_crc32((const uint8_t *)"123456789", 9), 0xcbf43926);
}

static bool fit_with(size_t first_wrong, size_t wrong_count, int64_t by, struct fit *fit)
{
	struct point points[FIT_MOST_POINTS];

	for (size_t i = 0; i < FIT_MOST_POINTS; i++) {
		int64_t ns = 20000 * (int64_t)i, noise = (int64_t)(i * 7 % 5) * POINT_PARTS / 4;
		int64_t ticks = ns * 5 / 2 + (i - first_wrong < wrong_count ? by : 0);

		points[i] = (struct point){ ns * POINT_PARTS, ticks * POINT_PARTS + noise };
	}
	return timecorr_fit_line(points, FIT_MOST_POINTS, fit);
}

TEST(wild_points_and_jumps_do_not_move_the_fit)
{
	struct fit fit;

	for (size_t at = 0; at < FIT_MOST_POINTS; at++) {
		assert_true(fit_with(at, 2, 300, &fit));
		CHECK(distance_u64(fit.hz, 2500000000) < 5000 && fit.error_hz < 5000, "wild at %zu",
		      at);
		/* A move to a CPU whose counter is 1.6 s behind gives the true rate, or owns up. */
		if (fit_with(at, FIT_MOST_POINTS - at, -4000000000, &fit) &&
		    fit.error_hz < NS_PER_S)
			CHECK(distance_u64(fit.hz, 2500000000) < 10000, "jump at %zu", at);
	}
}

#define STEP_OF(...)                                                                               \
	timecorr_granularity((uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }) / 4)

TEST(the_step_is_not_the_cost_of_a_read)
{
	assert_int_equal(STEP_OF(74, 25, 49, 24, 73, 90000), 25);
	assert_int_equal(STEP_OF(0, 0, 42, 0, 41, 83), 42);
	assert_int_equal(STEP_OF(36, 38, 44, 40), 2);
	assert_int_equal(STEP_OF(31, 33, 32, 57), 1);
	assert_int_equal(STEP_OF(0, 0, 1, 0), 1);
	assert_int_equal(STEP_OF(0, 0, 4000000), 4000000);
	assert_int_equal(STEP_OF(0, 0, 0), 0);
}

static struct line any_line(uint64_t *seed)
{
	uint64_t first = any_magnitude(seed);

	return (struct line){
		.first = first,
		.last = first + (uint32_t)any_magnitude(seed),
		.start = { any_magnitude(seed), any_magnitude(seed) },
		.scale = { (uint32_t)any_magnitude(seed), any_magnitude(seed) },
	};
}

TEST(the_vector_path_equals_the_scalar_one_and_stays_on_its_line)
{
	enum {
		COUNT = 24,
		INSIDE = 16
	};
	uint64_t seed = test_seed();

	for (int round = 0; round < 5000; round++) {
		const uint64_t strays[] = { UINT64_MAX, UINT64_C(1) << 32, UINT64_C(1) << 63 };
		struct line line = any_line(&seed);
		uint64_t width = line.last - line.first;
		_Alignas(32) uint64_t values[COUNT], results[COUNT] = { 0 };
		size_t done;

		for (size_t i = 0; i < COUNT; i++)
			values[i] = line.first + (i % 3 ? random_between(&seed, 0, width) : width);
		values[INSIDE + round % 2] =
			line.first + (round % 4 < 3 ? strays[round % 4] : width + UINT64_C(1));
		done = timecorr_arch_convert(&line, values, COUNT, results, round % 5 == 0);
		if (done == 0 && round == 0)
			skip_for_want_of("vector", "this CPU or backend has no vector path");
		assert_int_equal(done, INSIDE);
		for (size_t i = 0; i < COUNT; i++) {
			struct wide sum = scale_apply(line.scale, values[i] - line.first);

			sum.high += line.start.high + (sum.low + line.start.low < sum.low);
			assert_int_equal(results[i], i < INSIDE ? sum.high : 0);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(muldiv_is_exact_or_saturated),
		cmocka_unit_test(long_division_leaves_less_than_the_divisor),
		cmocka_unit_test(a_scale_is_at_most_one_below_the_exact_ratio),
		cmocka_unit_test(the_checksum_is_the_standard_one),
		cmocka_unit_test(wild_points_and_jumps_do_not_move_the_fit),
		cmocka_unit_test(the_step_is_not_the_cost_of_a_read),
		cmocka_unit_test(the_vector_path_equals_the_scalar_one_and_stays_on_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
