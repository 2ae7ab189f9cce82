/* Copies the input to standard output with pieces replaced. Calls are false with a failure. */
#ifndef WRITER_H
#define WRITER_H

#include "common/slice.h"

/* The input is copied from here on. */
void writer_resume(const char *input);

/* Copies up to `input`, where a record starts. writer_drop_record() takes back what follows. */
bool writer_start_record(const char *input);
void writer_drop_record(void);

/* Copies the input up to `old`, and writes `new` in its place. */
bool writer_replace(struct slice old, struct slice new);

/*
 * The same for text that is made in place: the first call gives where to make it, or NULL, and the
 * second takes its end. The text may also take up spaces before it, from `*record` on.
 */
char *writer_open(struct slice old, size_t size, const char **record);
void writer_close(char *end);

/* Copies up to `input`, and writes all out. */
bool writer_flush(const char *input);

#endif
