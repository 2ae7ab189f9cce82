/* Small files of sysfs and procfs. Signal-safe. */
#ifndef TIMECORR_OS_FILE_H
#define TIMECORR_OS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads up to size - 1 bytes and terminates them. Returns their number or a negative errno. */
long timecorr_file_read(const char *path, char *text, size_t size);

/* Parses a signed decimal number after any blanks and moves `*text` past it. */
bool timecorr_text_number(const char **text, int64_t *number);

/* Whether `word` is one of the blank-separated words of `text`. */
bool timecorr_text_has_word(const char *text, const char *word);

#endif
