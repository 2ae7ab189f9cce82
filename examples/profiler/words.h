/* The workload: it counts the words of a text and sorts them. */
#ifndef WORDS_H
#define WORDS_H

#include <stddef.h>
#include <stdint.h>

#include "profile.h"

/* A run of ASCII letters, digits, underscores and non-ASCII bytes. */
struct word {
	const char *text;
	uint32_t length;
	uint32_t count;
};

struct ranking {
	struct word *words; /* commonest first, then in byte order; the caller frees it */
	size_t distinct, total;
};

struct ranking words_rank(const char *text, size_t size);

/* The functions that it traces. */
#define FUNCTION_COUNT 6
extern const struct function *const functions[FUNCTION_COUNT];

#endif
