#include "math/crc.h"

#define REFLECTED_POLYNOMIAL 0xedb88320u

/* The table is made at each call: that takes microseconds, and leaves nothing to share. */
uint32_t timecorr_crc32(const uint8_t *bytes, size_t size)
{
	uint32_t table[256], crc = UINT32_MAX;

	for (uint32_t byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] =
				table[byte] >> 1 ^ (table[byte] & 1 ? REFLECTED_POLYNOMIAL : 0);
	}
	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
	return ~crc;
}
