#include "load.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/cli.h"

/* A block starts with MAGIC, and has its own size at SIZE_OFFSET. None is larger than the limit. */
#define MAGIC "TIMECORR"
#define SIZE_OFFSET 12
#define PREAMBLE_SIZE 20
#define BLOCK_LIMIT (1 << 20)

static const char *explain_load(int error)
{
	switch (error) {
	case ENOMSG:
		return "not a timeline; 'timecorr record' makes one";
	case EBADMSG:
		return "the timeline is cut short or damaged";
	case EPROTONOSUPPORT:
		return "the timeline has a later format; read it with a newer timecorr";
	case EFBIG:
		return "the timeline is past the format's limits";
	case EXDEV:
		return "the timeline is of another boot, tick source or time namespace than the "
		       "one before it, so the two cannot be merged";
	default:
		return strerror(error);
	}
}

/* Reads as much as the next block says it has. The library judges whether it is sound. */
static size_t read_block(FILE *file, unsigned char block[BLOCK_LIMIT])
{
	size_t have = fread(block, 1, PREAMBLE_SIZE, file), size = 0;

	if (have < PREAMBLE_SIZE || memcmp(block, MAGIC, strlen(MAGIC)) != 0)
		return have;
	for (int i = 3; i >= 0; i--)
		size = size << 8 | block[SIZE_OFFSET + i];
	if (size > BLOCK_LIMIT)
		size = BLOCK_LIMIT;
	return have + (size > have ? fread(block + have, 1, size - have, file) : 0);
}

static bool load_blocks(struct timecorr_timeline **timeline, FILE *file, const char *path)
{
	static unsigned char block[BLOCK_LIMIT];
	uint64_t offset = 0;

	for (size_t size; (size = read_block(file, block)) && !ferror(file); offset += size) {
		int status = *timeline ? timecorr_timeline_append(*timeline, block, size)
				       : timecorr_timeline_load(timeline, block, size);

		if (status == 0)
			continue;
		if (!offset) {
			complain("%s: %s", path, explain_load(status < 0 ? -status : EBADMSG));
			return false;
		}
		/* The writer may have been killed, or a trace may follow its timeline. */
		if (status == TIMECORR_ESTIMATED || status == -ENOMSG) {
			complain("warning: %s: what follows byte %" PRIu64
				 " is %s, and is left out",
				 path, offset, status < 0 ? "no timeline" : "cut short");
			return true;
		}
		complain("%s, byte %" PRIu64 ": %s; 'head -c %" PRIu64 "' keeps the part before",
			 path, offset, explain_load(-status), offset);
		return false;
	}
	if (offset && !ferror(file))
		return true;
	complain("%s: %s", path, ferror(file) ? strerror(errno) : "the file is empty");
	return false;
}

struct timecorr_timeline *load_timelines(char *const *paths, size_t count)
{
	struct timecorr_timeline *timeline = NULL;

	for (size_t i = 0; i < count; i++) {
		FILE *file = fopen(paths[i], "rb");
		bool loaded = file && load_blocks(&timeline, file, paths[i]);

		if (file)
			fclose(file);
		else
			complain("%s: %s", paths[i], strerror(errno));
		if (!loaded) {
			timecorr_timeline_free(timeline);
			return NULL;
		}
	}
	return timeline;
}
