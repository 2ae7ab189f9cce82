/* Merges the timelines in files that may be damaged, or hold other data too. */
#include "load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/cli.h"

/* Every block starts with this, in every version of the format. */
#define MAGIC "TIMECORR"
/* What cannot be mapped, such as a pipe, is read into memory. This is over a week's stream. */
#define PIPE_LIMIT ((size_t)256 << 20)

struct file_data {
	char *bytes;
	size_t size;
	bool is_mapped;
};

static const char *explain_load(int error)
{
	switch (error) {
	case ENODATA:
		return "the file is empty";
	case ENOMSG:
		return "not a timeline, such as 'timecorr record' makes";
	case EBADMSG:
		return "the timeline is cut short or damaged";
	case EPROTONOSUPPORT:
		return "the timeline has a later format; read it with a newer timecorr";
	case EFBIG:
		return "the timeline is past the format's limits";
	case E2BIG:
		return "over 256 MiB; a larger timeline must be a regular file";
	case EXDEV:
		return "the timeline is of another boot, tick source, frequency or time namespace "
		       "than one before it, so the two cannot be merged";
	default:
		return strerror(error);
	}
}

/* Returns 0 or an errno. */
static int read_data(FILE *file, struct file_data *data)
{
	struct stat status;

	if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
	    (uint64_t)status.st_size <= SIZE_MAX) {
		size_t size = (size_t)status.st_size;
		void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);

		if (bytes != MAP_FAILED) {
			*data = (struct file_data){ bytes, size, true };
			return 0;
		}
	}
	for (size_t room = PIPE_LIMIT >> 12; !feof(file); room *= 2) {
		char *bytes = room <= PIPE_LIMIT ? realloc(data->bytes, room + 1) : NULL;

		if (!bytes)
			return room <= PIPE_LIMIT ? ENOMEM : E2BIG;
		data->bytes = bytes;
		data->size += fread(bytes + data->size, 1, room + 1 - data->size, file);
		if (ferror(file))
			return errno;
	}
	return 0;
}

/*
 * An append needs a timeline, so this loads the first whole block. Each try ends at the next place
 * where a block may start, which keeps the work linear.
 */
static int load_first(struct timecorr_timeline **timeline, const char *data, size_t size)
{
	int result = -ENOMSG;

	for (const char *at = data, *end = data + size, *next; at < end; at = next) {
		int tried;

		next = memmem(at + 1, (size_t)(end - at - 1), MAGIC, strlen(MAGIC));
		next = next ? next : end;
		tried = timecorr_timeline_load(timeline, at, (size_t)(next - at));
		if (tried == 0 || tried == -ENOMEM)
			return tried;
		result = result == -ENOMSG ? tried : result;
	}
	/* A block may itself hold those letters, as in the name of a clock. */
	return timecorr_timeline_load(timeline, data, size) == 0 ? 0 : result;
}

/* Returns as timecorr_timeline_append() does, or a negative errno of the file. */
static int merge_file(struct timecorr_timeline **timeline, const char *path)
{
	FILE *file = fopen(path, "rb");
	struct file_data data = { 0 };
	int result = file ? -read_data(file, &data) : -errno;

	if (result == 0 && data.size == 0)
		result = -ENODATA;
	if (result == 0 && !*timeline)
		result = load_first(timeline, data.bytes, data.size);
	if (result == 0)
		result = timecorr_timeline_append(*timeline, data.bytes, data.size);
	if (data.is_mapped)
		munmap(data.bytes, data.size);
	else
		free(data.bytes);
	if (file)
		fclose(file);
	return result;
}

static bool found_no_block(int result)
{
	return result == -ENODATA || result == -ENOMSG || result == -EBADMSG ||
	       result == -EPROTONOSUPPORT;
}

/* A file without a block is an error only if no other has one. */
static void tell_of_damage(const char *path, int result, bool is_fatal)
{
	if (is_fatal)
		complain("%s: %s", path, explain_load(-result));
	else if (result < 0)
		complain("warning: %s: skipped the file: %s", path, explain_load(-result));
	else if (result == TIMECORR_ESTIMATED)
		complain("warning: %s: skipped a part that is cut short or damaged, of a later "
			 "format, or no timeline",
			 path);
}

struct timecorr_timeline *load_timelines(char *const *paths, size_t count)
{
	struct timecorr_timeline *timeline = NULL;
	int *results = calloc(count, sizeof(*results));

	if (!results) {
		complain("out of memory");
		exit(EXIT_FAILURE);
	}
	for (size_t i = 0; i < count; i++) {
		results[i] = merge_file(&timeline, paths[i]);
		if (results[i] < 0 && !found_no_block(results[i])) {
			tell_of_damage(paths[i], results[i], true);
			timecorr_timeline_free(timeline);
			free(results);
			return NULL;
		}
	}
	for (size_t i = 0; i < count; i++)
		tell_of_damage(paths[i], results[i], !timeline);
	free(results);
	return timeline;
}
