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
#define CHECKSUM_OFFSET 16
#define PREAMBLE_SIZE 20
#define BLOCK_LIMIT (1 << 20)
/* timecorr_timeline_append() takes no more, so it is pointless to gather more. */
#define STREAM_LIMIT (UINT64_C(1) << 32)

/* The part of a file that is being searched. */
struct window {
	uint64_t offset; /* of `bytes` in the file */
	size_t size;
	unsigned char bytes[4 * BLOCK_LIMIT];
};

/* What a file held beside whole blocks. */
struct damage {
	uint64_t size, first_offset;
	int cause;
	bool has_block;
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

static uint32_t little_endian(const unsigned char *at)
{
	return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static bool is_sound(const unsigned char preamble[PREAMBLE_SIZE])
{
	uint32_t size = little_endian(preamble + SIZE_OFFSET), crc = UINT32_MAX;

	if (size < PREAMBLE_SIZE || size > BLOCK_LIMIT)
		return false;
	for (size_t i = 0; i < CHECKSUM_OFFSET; i += 4) {
		crc ^= little_endian(preamble + i);
		for (int bit = 0; bit < 32; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc == little_endian(preamble + CHECKSUM_OFFSET);
}

/* The first sound preamble that lies wholly from `at` to `end`, or NULL. */
static const unsigned char *find_preamble(const unsigned char *at, const unsigned char *end)
{
	for (; end - at >= PREAMBLE_SIZE; at++) {
		at = memchr(at, MAGIC[0], (size_t)(end - at) - PREAMBLE_SIZE + 1);
		if (!at || (memcmp(at, MAGIC, strlen(MAGIC)) == 0 && is_sound(at)))
			return at;
	}
	return NULL;
}

/* Returns the next sound preamble from `*offset` on, with all that the file has of its block. */
static const unsigned char *next_preamble(struct window *window, FILE *file, uint64_t *offset)
{
	for (;;) {
		const unsigned char *at = window->bytes + (*offset - window->offset);
		const unsigned char *end = window->bytes + window->size;
		const unsigned char *found = find_preamble(at, end);

		at = found ? found : end - at > PREAMBLE_SIZE ? end - PREAMBLE_SIZE : at;
		*offset = window->offset + (uint64_t)(at - window->bytes);
		if (end - at >= BLOCK_LIMIT || feof(file) || ferror(file))
			return found;
		window->offset = *offset;
		window->size = (size_t)(end - at);
		memmove(window->bytes, at, window->size);
		window->size += fread(window->bytes + window->size, 1,
				      sizeof(window->bytes) - window->size, file);
	}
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

static void note_skipped(struct damage *damage, uint64_t start, uint64_t end)
{
	if (!damage->size)
		damage->first_offset = start;
	damage->size += end - start;
}

static int search_file(struct stream *stream, FILE *file, const char *path, struct damage *damage)
{
	static struct window window;
	uint64_t offset = 0, whole_end = 0, damaged_end = 0;

	window.offset = window.size = 0;
	for (const unsigned char *block; (block = next_preamble(&window, file, &offset));) {
		size_t size = little_endian(block + SIZE_OFFSET);
		size_t left = (size_t)(window.bytes + window.size - block);
		int error = EBADMSG;

		/*
		 * Each preamble inside a damaged block could claim another megabyte to check. So
		 * there a block that holds a further preamble counts as torn, and no byte is
		 * checked more than twice.
		 */
		if (size <= left &&
		    (offset >= damaged_end || !find_preamble(block + 1, block + size))) {
			error = check_block(block, size);
			if (error && offset >= damaged_end)
				damaged_end = offset + size;
		}
		if (error == ENOMEM)
			return error;
		if (error) {
			damage->cause = damage->cause == EPROTONOSUPPORT ? EPROTONOSUPPORT : error;
			offset++;
			continue;
		}
		error = gather(stream, block, size, (struct origin){ path, offset, 0 });
		if (error)
			return error;
		note_skipped(damage, whole_end, offset);
		damage->has_block = true;
		whole_end = offset += size;
	}
	note_skipped(damage, whole_end, window.offset + window.size);
	/* A file with no sound preamble may yet have begun as a timeline. */
	if (!damage->cause && !damage->has_block && !window.offset && window.size)
		damage->cause = check_block(window.bytes, window.size);
	if (!damage->cause && !damage->has_block)
		damage->cause = damage->size ? ENOMSG : ENODATA;
	return ferror(file) ? errno : 0;
}

static void tell_of_damage(const char *path, const struct damage *damage, bool is_fatal)
{
	if (is_fatal)
		complain("%s: %s", path, explain_load(damage->cause));
	else if (damage->size || damage->cause)
		complain("warning: %s: skipped %" PRIu64 " byte%s, from byte %" PRIu64 " on: %s",
			 path, damage->size, damage->size == 1 ? "" : "s", damage->first_offset,
			 damage->cause ? explain_load(damage->cause) : "no whole block is there");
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
