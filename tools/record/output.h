/* The file that `record` saves the live timeline to. Each call complains when it fails. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct output {
	const char *name; /* as the user gave it */
	int stream; /* a pipe, a device or an inherited descriptor, written only once; else -1 */

	/* Otherwise the file to replace, behind any links, and what the new one inherits. */
	char path[PATH_MAX];
	mode_t mode;
	uid_t owner;
	gid_t group;

	int file;          /* the file that has replaced it, or -1 */
	uint64_t position; /* how much of the live timeline that file holds */
	bool has_warned;
};

/* Makes sure that a save would succeed, and changes nothing. */
bool output_prepare(struct output *output, const char *name);

/*
 * Brings a file up to date: at first by replacing it, and then by appending blocks. A failure is
 * only a warning, since the next call makes up for it.
 */
void output_update(struct output *output);

/*
 * Saves the whole timeline as the first block, and keeps a long stream after it. If that fails, a
 * file holds what it held before.
 */
bool output_finish(struct output *output);

#endif
