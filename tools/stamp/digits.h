/* Numbers and dates as text, without the cost of printf. */
#ifndef DIGITS_H
#define DIGITS_H

#include <stdint.h>

#define NS_PER_S 1000000000
#define S_PER_DAY 86400

/* These write at most FORMAT_SIZE bytes and no terminator, and return their end. */
#define FORMAT_SIZE 30
char *format_integer(char *out, uint64_t value);
char *format_seconds(char *out, uint64_t ns);
char *format_iso(char *out, uint64_t ns);
/* Writes `before` and then exactly `count` digits, which is at most nine. */
char *format_field(char *out, char before, uint64_t value, unsigned count);

/* The day on which a month begins. January is 1. */
uint32_t days_since_1970(uint32_t year, uint32_t month);

#endif
