/* A boot id as systems print it. */
#ifndef TIMECORR_OS_UUID_H
#define TIMECORR_OS_UUID_H

#include <stdint.h>
#include <string.h>

/* It takes the first 32 hexadecimal digits, of either case. */
static inline void parse_uuid(const char *text, uint8_t id[16])
{
	static const char digits[] = "0123456789abcdef0123456789ABCDEF";
	size_t count = 0;

	for (const char *at = text; *at && count < 32; at++) {
		const char *digit = strchr(digits, *at);

		if (digit) {
			id[count / 2] = (uint8_t)((count % 2 ? id[count / 2] << 4 : 0) |
						  (digit - digits) % 16);
			count++;
		}
	}
}

#endif
