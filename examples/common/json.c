#include "json.h"

#include <inttypes.h>
#include <stdbool.h>

/* The length of the multi-byte character at `bytes`, or 0 if it is not well formed. */
static size_t character_length(const unsigned char *bytes, size_t left)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & 0x7fU >> length;
	bool surrogate;

	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	surrogate = code >= 0xd800 && code <= 0xdfff;
	return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void json_text(FILE *out, const char *text, size_t length)
{
	const unsigned char *bytes = (const unsigned char *)text;

	for (size_t at = 0; at < length;) {
		unsigned char byte = bytes[at];
		size_t size = byte < 0x80 ? 1 : character_length(bytes + at, length - at);

		if (size == 0)
			fputs("\\ufffd", out);
		else if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else if (byte < ' ' || byte == 0x7f)
			fprintf(out, "\\u%04x", byte);
		else
			fwrite(bytes + at, 1, size, out);
		at += size ? size : 1;
	}
}

void json_time(FILE *out, const char *key, uint64_t ns)
{
	fprintf(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}
