/* The line of the input that is being converted, and the messages that name it. */
#ifndef PLACE_H
#define PLACE_H

#include <stdint.h>

#include "slice.h"

struct place {
	const char *name;
	uint64_t line; /* 0 for an argument */
};

/* Prints a warning at once. */
__attribute__((format(printf, 2, 3))) void warn_at(struct place place, const char *format, ...);

/* Keeps an error for report_at_end(), so that it can follow the lines before it. Returns false. */
__attribute__((format(printf, 2, 3))) bool fail_at(struct place place, const char *format, ...);
bool has_failed(void);

/* Prints the error, if there is one. */
void report_at_end(void);

/* Input for a message: quoted, shortened and safe to print. It lasts to the end of the block. */
#define QUOTED_SIZE 64
#define QUOTED(text) quote((char[QUOTED_SIZE]){ 0 }, text)
const char *quote(char out[QUOTED_SIZE], struct slice text);

#endif
