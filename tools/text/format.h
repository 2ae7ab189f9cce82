/* Numbers and input as text, without the cost of printf. */
#ifndef FORMAT_H
#define FORMAT_H

#include <stdint.h>

#include "span.h"

/* These three write at most FORMAT_SIZE bytes and no terminator, and return their end. */
#define FORMAT_SIZE 30
char *format_integer(char *out, uint64_t value);
char *format_seconds(char *out, uint64_t ns);
char *format_iso(char *out, uint64_t ns);

/* Input for a message: quoted, shortened and safe to print. It lasts to the end of the block. */
#define QUOTED_SIZE 64
#define QUOTED(span) format_quoted((char[QUOTED_SIZE]){ 0 }, span)
const char *format_quoted(char out[QUOTED_SIZE], struct span text);

#endif
