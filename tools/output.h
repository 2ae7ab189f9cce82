/* The file that `record` saves the live timeline to. Each call complains when it fails. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct output {
	const char *name;    /* as the user gave it */
	int stream;          /* a pipe or device, which can be written only once; else -1 */
	char path[PATH_MAX]; /* otherwise the file to replace, behind any links */
	mode_t mode;
};

/* Makes sure that a save would succeed, and changes nothing. */
bool output_prepare(struct output *output, const char *name);

/* A file holds either what it held before or the whole timeline, whatever happens meanwhile. */
bool output_save(const struct output *output);

#endif
