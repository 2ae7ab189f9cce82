/* Schoolbook arithmetic on 16-bit digits, which shares nothing with the library's. */
#ifndef BIGNUM_H
#define BIGNUM_H

#include <stdint.h>

#define BIGNUM_DIGITS 8

/* floor(a * b / divisor), or UINT64_MAX if that is larger. The divisor is 1 to 2^48 - 1. */
static inline uint64_t exact_muldiv(uint64_t a, uint64_t b, uint64_t divisor)
{
	uint64_t digits[BIGNUM_DIGITS] = { 0 }, carry = 0, quotient = 0;

	for (int i = 0; i < BIGNUM_DIGITS / 2; i++)
		for (int k = 0; k < BIGNUM_DIGITS / 2; k++)
			digits[i + k] += (a >> 16 * i & 0xffff) * (b >> 16 * k & 0xffff);
	for (int i = 0; i < BIGNUM_DIGITS; i++) {
		carry += digits[i];
		digits[i] = carry & 0xffff;
		carry >>= 16;
	}
	for (int i = BIGNUM_DIGITS; i-- > 0;) {
		if (quotient >> 48)
			return UINT64_MAX;
		carry = carry << 16 | digits[i];
		quotient = quotient << 16 | carry / divisor;
		carry %= divisor;
	}
	return quotient;
}

#endif
