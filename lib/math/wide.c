#include "math/wide.h"

/*
 * One step of long division in base 2^32, by a divisor whose top bit is set. Its upper half alone
 * gives a digit that is at most 2 too large, and its lower half corrects that.
 */
static uint64_t next_digit(uint64_t *remainder, uint32_t brought_down, uint64_t divisor)
{
	uint64_t upper = divisor >> 32, digit = *remainder / upper, left = *remainder % upper;

	while (left <= UINT32_MAX && digit * (uint32_t)divisor > (left << 32 | brought_down)) {
		digit--;
		left += upper;
	}
	*remainder = (*remainder << 32 | brought_down) - digit * divisor;
	return digit;
}

/*
 * Needs dividend.high < divisor, so that the quotient fits. A compiler's own 128-bit division would
 * need its runtime library, which clang-cl does not link and MinGW keeps in another DLL.
 */
static uint64_t divide_wide(struct wide dividend, uint64_t divisor)
{
	int shift = leading_zeros(divisor);
	uint64_t remainder = dividend.high << shift | dividend.low >> 1 >> (63 - shift);
	uint64_t low = dividend.low << shift, first;

	if (dividend.high == 0)
		return dividend.low / divisor;
	first = next_digit(&remainder, (uint32_t)(low >> 32), divisor << shift);
	return first << 32 | next_digit(&remainder, (uint32_t)low, divisor << shift);
}

uint64_t timecorr_muldiv(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	struct wide product = multiply_wide(value, numerator);

	return product.high < denominator ? divide_wide(product, denominator) : UINT64_MAX;
}

struct scale timecorr_scale_of(uint64_t numerator, uint64_t denominator)
{
	if (denominator == 0)
		return (struct scale){ 0, 0 };
	return (struct scale){
		numerator / denominator,
		divide_wide((struct wide){ numerator % denominator, 0 }, denominator),
	};
}
