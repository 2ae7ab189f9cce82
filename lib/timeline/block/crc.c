#include "timeline/block/block.h"

/* The checksum is linear, so a byte's remainder is the sum of those of its bits. */
#define REMAINDER(byte)                                                                            \
	(((byte) >> 0 & 1) * 0x77073096u ^ ((byte) >> 1 & 1) * 0xee0e612cu ^                       \
	 ((byte) >> 2 & 1) * 0x076dc419u ^ ((byte) >> 3 & 1) * 0x0edb8832u ^                       \
	 ((byte) >> 4 & 1) * 0x1db71064u ^ ((byte) >> 5 & 1) * 0x3b6e20c8u ^                       \
	 ((byte) >> 6 & 1) * 0x76dc4190u ^ ((byte) >> 7 & 1) * 0xedb88320u)
#define FOUR(n) REMAINDER(n), REMAINDER((n) + 1), REMAINDER((n) + 2), REMAINDER((n) + 3)
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)

uint32_t timecorr_crc32(const uint8_t *bytes, size_t size)
{
	static const uint32_t table[256] = { SIXTY_FOUR(0u), SIXTY_FOUR(64u), SIXTY_FOUR(128u),
					     SIXTY_FOUR(192u) };
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
	return ~crc;
}
