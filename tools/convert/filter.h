/* Copies text to standard output with its stamps converted. Both are false with a failure. */
#ifndef FILTER_H
#define FILTER_H

#include "text/finder.h"

/* At a line that it cannot convert, it has written those before. */
bool filter_file(struct finder *finder, int fd, const char *name);

/* Converts one stamp, or several with commas between them, and writes them as one line. */
bool filter_value(struct finder *finder, const char *value);

#endif
