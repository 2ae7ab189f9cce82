/* Small files of sysfs and procfs. Signal-safe. */
#ifndef TIMECORR_OS_FILE_H
#define TIMECORR_OS_FILE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

/* Reads up to size - 1 bytes and terminates them. Returns their number or a negative errno. */
long timecorr_file_read(const char *path, char *text, size_t size);

/* Whether an error says nothing of the file, and may pass. */
static inline bool is_shortage(long error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM;
}

#endif
