/* Finds the whole blocks in files that may be damaged, and merges them. */
#include "load.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"

/* The preamble of a block, which is the same in every version of the format. */
#define MAGIC "TIMECORR"
#define SIZE_OFFSET 12
#define CHECKSUM_SIZE 4
#define PREAMBLE_SIZE 20
#define BLOCK_LIMIT (1 << 20)
/* timecorr_timeline_append() takes no more blocks, and the search of a file skips no more. */
#define STREAM_LIMIT (UINT64_C(1) << 32)

/* What a file held beside whole blocks. */
struct damage {
	uint64_t size, first_offset;
	int cause; /* an errno */
};

/* Where a block came from, and where it ends in the stream. */
struct origin {
	const char *path;
	uint64_t offset;
	size_t end;
};

/* The whole blocks of all files, since one append sorts them and many would move them about. */
struct stream {
	FILE *block_writer, *origin_writer;
	char *blocks, *origins;
	size_t size, origins_size;
	uint64_t gathered;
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
		return "over 4 GiB hold no timeline, and no more is searched";
	case EXDEV:
		return "the timeline is of another boot, tick source or time namespace than the "
		       "one before it, or has another clock by the same name, so the two cannot "
		       "be merged";
	default:
		return strerror(error);
	}
}

/* The size that a preamble at `at` claims for its block, or 0 if there is none. */
static size_t claimed_size(const unsigned char *at, const unsigned char *end)
{
	size_t size = 0;

	if (end - at < PREAMBLE_SIZE || memcmp(at, MAGIC, strlen(MAGIC)) != 0)
		return 0;
	for (int i = 3; i >= 0; i--)
		size = size << 8 | at[SIZE_OFFSET + i];
	return size >= PREAMBLE_SIZE && size <= BLOCK_LIMIT ? size : 0;
}

/* The distance from `at` to the next preamble, or else to `end`. */
static size_t gap_after(const unsigned char *at, const unsigned char *end)
{
	const unsigned char *next = at;

	do
		next = memchr(next + 1, MAGIC[0], (size_t)(end - next - 1));
	while (next && !claimed_size(next, end));
	return (size_t)((next ? next : end) - at);
}

/* Returns 0 or an errno, as the other functions here that return an int do. */
static int check_block(const unsigned char *block, size_t size)
{
	struct timecorr_timeline *timeline;
	int error = -timecorr_timeline_load(&timeline, block, size);

	if (!error)
		timecorr_timeline_free(timeline);
	return error;
}

static int gather(struct stream *stream, const unsigned char *block, size_t size,
		  struct origin origin)
{
	stream->gathered += size;
	origin.end = (size_t)stream->gathered;
	if (stream->gathered > STREAM_LIMIT)
		return EFBIG;
	if (fwrite(block, size, 1, stream->block_writer) != 1 ||
	    fwrite(&origin, sizeof(origin), 1, stream->origin_writer) != 1)
		return ENOMEM;
	return 0;
}

static void note_skipped(struct damage *damage, uint64_t offset, size_t size, int cause)
{
	if (!damage->size)
		damage->first_offset = offset;
	if (!damage->size || cause == EPROTONOSUPPORT)
		damage->cause = cause;
	damage->size += size;
}

static int search_file(struct stream *stream, FILE *file, const char *path, struct damage *damage)
{
	static unsigned char window[4 * BLOCK_LIMIT];
	const unsigned char *at = window, *end = window;
	uint64_t offset = 0, damaged_end = 0;

	for (size_t size; damage->size <= STREAM_LIMIT; at += size, offset += size) {
		size_t room = (size_t)(end - at);

		if (room < BLOCK_LIMIT + PREAMBLE_SIZE && !feof(file)) {
			at = memmove(window, at, room);
			room += fread(window + room, 1, sizeof(window) - room, file);
			end = at + room;
		}
		if (!offset && !room)
			damage->cause = ENODATA;
		if (!room || ferror(file))
			return ferror(file) ? errno : 0;

		/*
		 * Each preamble inside a damaged block could claim another megabyte to check. So
		 * there a block ends at the next preamble, and no byte is checked more than twice.
		 */
		size_t claimed = claimed_size(at, end), gap = gap_after(at, end);
		bool fits = claimed && claimed <= (offset < damaged_end ? gap : room);
		int error = check_block(at, size = fits ? claimed : gap);

		if (!error)
			error = gather(stream, at, size, (struct origin){ path, offset, 0 });
		if (error == ENOMEM || stream->gathered > STREAM_LIMIT)
			return error;
		/* By chance the next block can start with the bytes that a torn one lacks. */
		if (!error && gap < size && size - gap <= CHECKSUM_SIZE)
			size = gap;
		if (!error)
			continue;
		if (offset >= damaged_end)
			damaged_end = offset + claimed;
		/* The window may end inside a preamble. */
		size = gap == room && !feof(file) ? room - PREAMBLE_SIZE : gap;
		note_skipped(damage, offset, size, error);
	}
	damage->cause = E2BIG;
	return 0;
}

static void tell_of_damage(const char *path, const struct damage *damage, bool is_fatal)
{
	if (is_fatal)
		complain("%s: %s", path, explain_load(damage->cause));
	else if (damage->cause)
		complain("warning: %s: skipped %" PRIu64 " byte%s, from byte %" PRIu64 " on: %s",
			 path, damage->size, damage->size == 1 ? "" : "s", damage->first_offset,
			 explain_load(damage->cause));
}

/* Merges the first `count` blocks. After an error there is no timeline. */
static int merge_blocks(const struct stream *stream, const struct origin *origins, size_t count,
			struct timecorr_timeline **timeline)
{
	size_t first_size = origins[0].end;
	int error = -timecorr_timeline_load(timeline, stream->blocks, first_size);

	if (error || count == 1)
		return error;
	error = -timecorr_timeline_append(*timeline, stream->blocks + first_size,
					  origins[count - 1].end - first_size);
	if (error)
		timecorr_timeline_free(*timeline);
	return error;
}

static struct timecorr_timeline *merge_all(const struct stream *stream)
{
	const struct origin *origins = (const void *)stream->origins;
	size_t good = 0, bad = stream->origins_size / sizeof(*origins);
	struct timecorr_timeline *timeline;
	int error = merge_blocks(stream, origins, bad, &timeline);

	if (!error)
		return timeline;
	/* The library does not say which block it refused, so the message needs a bisection. */
	while (bad - good > 1) {
		size_t middle = good + (bad - good) / 2;

		if (merge_blocks(stream, origins, middle, &timeline)) {
			bad = middle;
		} else {
			good = middle;
			timecorr_timeline_free(timeline);
		}
	}
	complain("%s, byte %" PRIu64 ": %s", origins[good].path, origins[good].offset,
		 explain_load(error));
	return NULL;
}

static bool search_files(struct stream *stream, char *const *paths, size_t count,
			 struct damage *damages)
{
	for (size_t i = 0; i < count; i++) {
		FILE *file = fopen(paths[i], "rb");
		int error = file ? search_file(stream, file, paths[i], &damages[i]) : errno;

		if (file)
			fclose(file);
		if (!error && (fflush(stream->block_writer) || fflush(stream->origin_writer)))
			error = ENOMEM;
		if (error) {
			complain("%s: %s", paths[i], explain_load(error));
			return false;
		}
	}
	for (size_t i = 0; i < count; i++)
		tell_of_damage(paths[i], &damages[i], !stream->gathered);
	return stream->gathered;
}

struct timecorr_timeline *load_timelines(char *const *paths, size_t count)
{
	struct damage *damages = calloc(count, sizeof(*damages));
	struct timecorr_timeline *timeline = NULL;
	struct stream stream = { 0 };

	stream.block_writer = open_memstream(&stream.blocks, &stream.size);
	stream.origin_writer = open_memstream(&stream.origins, &stream.origins_size);
	if (!damages || !stream.block_writer || !stream.origin_writer) {
		complain("out of memory");
		exit(EXIT_FAILURE);
	}
	if (search_files(&stream, paths, count, damages))
		timeline = merge_all(&stream);
	fclose(stream.block_writer);
	fclose(stream.origin_writer);
	free(stream.blocks);
	free(stream.origins);
	free(damages);
	return timeline;
}
