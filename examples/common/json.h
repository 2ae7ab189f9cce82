/* Text and times for a trace in Chrome's JSON format. */
#ifndef JSON_H
#define JSON_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Writes any bytes as the inside of a JSON string: valid UTF-8 with no bare quote, tab or newline.
 * A byte that is not UTF-8 becomes U+FFFD.
 */
void json_text(FILE *out, const char *text, size_t length);

/* The format counts microseconds. Three decimals carry the nanoseconds. */
void json_time(FILE *out, const char *key, uint64_t ns);

#endif
