#include "math/wide.h"

/* Needs dividend.high < divisor, so that the quotient fits. */
static uint64_t divide_wide(struct timecorr_wide dividend, uint64_t divisor)
{
	if (dividend.high == 0)
		return dividend.low / divisor;
#ifdef __SIZEOF_INT128__
	return __extension__(uint64_t)(((unsigned __int128)dividend.high << 64 | dividend.low) /
				       divisor);
#else
	/* Quotient bits enter `low` as the dividend's leave it. */
	for (int i = 0; i < 64; i++) {
		uint64_t carry = dividend.high >> 63;

		dividend.high = dividend.high << 1 | dividend.low >> 63;
		dividend.low <<= 1;
		if (carry || dividend.high >= divisor) {
			dividend.high -= divisor;
			dividend.low |= 1;
		}
	}
	return dividend.low;
#endif
}

uint64_t timecorr_muldiv(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	struct timecorr_wide product = multiply_wide(value, numerator);

	return product.high < denominator ? divide_wide(product, denominator) : UINT64_MAX;
}

struct timecorr_scale timecorr_scale_of(uint64_t numerator, uint64_t denominator)
{
	if (denominator == 0)
		return (struct timecorr_scale){ 0, 0 };
	return (struct timecorr_scale){
		numerator / denominator,
		divide_wide((struct timecorr_wide){ numerator % denominator, 0 }, denominator),
	};
}
