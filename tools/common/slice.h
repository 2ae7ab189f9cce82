/* Pieces of the input. They may hold any byte, NUL included, so none is a C string. */
#ifndef SLICE_H
#define SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct slice {
	const char *start, *end;
};

static inline size_t slice_length(struct slice slice)
{
	return (size_t)(slice.end - slice.start);
}

static inline struct slice slice_of(const char *text)
{
	return (struct slice){ text, text + strlen(text) };
}

static inline bool slice_equals(struct slice slice, const char *text)
{
	return slice_length(slice) == strlen(text) && memcmp(slice.start, text, strlen(text)) == 0;
}

/* The first `byte` from `start` on, or else `end`. */
static inline const char *find_byte(const char *start, const char *end, char byte)
{
	const char *found = memchr(start, byte, (size_t)(end - start));

	return found ? found : end;
}

static inline const char *find_line_end(const char *at, const char *end)
{
	return find_byte(at, find_byte(at, end, '\n'), '\r');
}

/* The start of the line after that of `at`, or NULL if there is none. */
static inline const char *next_line(const char *at, const char *end)
{
	while (at < end && *at != '\n' && *at != '\r')
		at++;
	return at == end ? NULL : at + 1 + (end - at > 1 && at[0] == '\r' && at[1] == '\n');
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static inline const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && is_blank(*at))
		at++;
	return at;
}

static inline const char *skip_digits(const char *at, const char *end)
{
	while (at < end && is_digit(*at))
		at++;
	return at;
}

static inline struct slice trim(struct slice text)
{
	text.start = skip_blanks(text.start, text.end);
	while (text.end > text.start && is_blank(text.end[-1]))
		text.end--;
	return text;
}

#endif
