#ifndef TIMECORR_MATH_CRC_H
#define TIMECORR_MATH_CRC_H

#include <stddef.h>
#include <stdint.h>

/* The CRC-32 of zlib, PNG and Ethernet. */
uint32_t timecorr_crc32(const uint8_t *bytes, size_t size);

#endif
