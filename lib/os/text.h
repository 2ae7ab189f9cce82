/* Parsing what the kernel writes. Signal-safe. */
#ifndef TIMECORR_OS_TEXT_H
#define TIMECORR_OS_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* Parses a signed decimal number after any blanks and moves `*text` past it. */
bool timecorr_text_number(const char **text, int64_t *number);

/* Whether `word` is one of the blank-separated words of `text`. */
bool timecorr_text_has_word(const char *text, const char *word);

#endif
