/* 128-bit products and saturating sums, with the same results on every architecture. */
#ifndef TIMECORR_MATH_WIDE_H
#define TIMECORR_MATH_WIDE_H

#include <timecorr.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

struct wide {
	uint64_t high, low;
};

/* A ratio as whole + fraction / 2^64. */
struct scale {
	uint64_t whole, fraction;
};

/* Both ends belong to it. */
struct range {
	uint64_t first, last;
};

/* The numbers from the power of two at or below `n` to just short of the next. 0 stands alone. */
static inline struct range octave_of(uint64_t n)
{
	uint64_t power = n ? UINT64_C(1) << (63 - leading_zeros(n)) : 0;

	return (struct range){ power, 2 * power - (n != 0) };
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t distance_u64(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static inline uint64_t add_capped(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* add_capped() of three to five terms. */
#define SUM(...) SUM_OF_5(__VA_ARGS__, 0, 0, 0)
#define SUM_OF_5(a, b, c, d, e, ...) add_capped(add_capped(add_capped(add_capped(a, b), c), d), e)

static inline uint64_t subtract_capped(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
	for (uint64_t rest; b != 0; a = b, b = rest)
		rest = a % b;
	return a;
}

static inline struct wide multiply_wide(uint64_t a, uint64_t b)
{
	return (struct wide){ timecorr_multiply_high(a, b, 0), a * b };
}

/* floor(value * numerator / denominator); UINT64_MAX if that is larger or the denominator is 0. */
uint64_t timecorr_muldiv(uint64_t value, uint64_t numerator, uint64_t denominator);

/* Rounds down. A denominator of 0 gives the ratio 0. */
struct scale timecorr_scale_of(uint64_t numerator, uint64_t denominator);

/* value * scale as whole (`high`, modulo 2^64) and fraction (`low`). */
static inline struct wide scale_apply(struct scale scale, uint64_t value)
{
	struct wide product = multiply_wide(value, scale.fraction);

	product.high += value * scale.whole;
	return product;
}

#endif
