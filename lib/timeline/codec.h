/* The fields of a saved block. One description of a layout serves both reading and writing. */
#ifndef TIMECORR_TIMELINE_CODEC_H
#define TIMECORR_TIMELINE_CODEC_H

#include <stdint.h>
#include <string.h>

struct timecorr_codec {
	const uint8_t *in;
	uint8_t *out; /* NULL while reading */
	size_t at;
};

/* It turns a number in this machine's order into a little-endian one, and back. */
static inline uint64_t little_endian(uint64_t value)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? value : __builtin_bswap64(value);
}

static inline uint64_t codec_number(struct timecorr_codec *codec, size_t bytes, uint64_t written)
{
	uint64_t little = codec->out ? little_endian(written) : 0;

	if (codec->out)
		memcpy(codec->out + codec->at, &little, bytes);
	else if (codec->in)
		memcpy(&little, codec->in + codec->at, bytes);
	codec->at += bytes;
	return codec->out ? written : little_endian(little);
}

static inline void codec_word(struct timecorr_codec *codec, uint32_t *value)
{
	*value = (uint32_t)codec_number(codec, sizeof(*value), *value);
}

static inline void codec_longs(struct timecorr_codec *codec, uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = codec_number(codec, sizeof(*values), values[i]);
}

#endif
