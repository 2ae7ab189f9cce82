/* Listing a directory without allocating. Signal-safe. */
#ifndef TIMECORR_OS_DIRECTORY_H
#define TIMECORR_OS_DIRECTORY_H

/*
 * Calls `visit` for each name that does not start with a dot, until one call returns other than 0.
 * Returns that result, 0 after the last name, or a negative errno.
 */
int timecorr_directory_each(const char *path, int (*visit)(const char *name, void *context),
			    void *context);

#endif
