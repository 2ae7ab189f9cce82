/*
 * Reading, listing and parsing the small files of sysfs and procfs. Any denial is -EACCES, and is
 * repeated for that path with no system call. Signal-safe.
 */
#ifndef TIMECORR_OS_FILE_H
#define TIMECORR_OS_FILE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads up to size - 1 bytes and terminates them. Returns their number or a negative errno. */
long timecorr_file_read(const char *path, char *text, size_t size);

/* Whether `word` is one of the blank-separated words of `text`. */
bool timecorr_text_has_word(const char *text, const char *word);

/* part: perf or timeline */

/* Parses a signed decimal number after any blanks and moves `*text` past it. */
bool timecorr_text_number(const char **text, int64_t *number);

/* The same for a line of /proc/self/timens_offsets: a clock's name, seconds and ns. */
bool timecorr_text_offset(const char **text, uint64_t *offset_ns);

/* part: thread */

/*
 * Calls `visit` for each name that does not start with a dot, until one call returns other than 0.
 * Returns that result, 0 after the last name, or a negative errno.
 */
int timecorr_directory_each(const char *path, int (*visit)(const char *name, void *context),
			    void *context);

/* Whether the process lacked a descriptor or memory, so that a later try may work. */
static inline bool is_shortage(long error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM;
}

/* part: clock */

#endif
