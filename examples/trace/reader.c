#include "reader.h"

#include <err.h>
#include <errno.h>
#include <string.h>

#include "json.h"
#include "util.h"

#define LIMIT_MIB 1024

static const char *trace_path;
static struct trace trace;

static void require(bool condition)
{
	if (!condition)
		errx(1, "%s is damaged", trace_path);
}

static char *read_text(const char **at, const char *end)
{
	size_t length = strnlen(*at, (size_t)(end - *at)), size;
	char *escaped;
	FILE *out = open_text(&escaped, &size);

	require(*at + length < end);
	json_text(out, *at, length);
	close_output(out, "a name");
	*at += length + 1;
	return escaped;
}

static struct named read_named(const char *at, const char *end)
{
	struct named named;

	require((size_t)(end - at) > sizeof(named.id));
	memcpy(&named.id, at, sizeof(named.id));
	at += sizeof(named.id);
	named.name = read_text(&at, end);
	return named;
}

static void read_method(const char *at, const char *end)
{
	struct method *method;

	trace.methods = make_room(trace.methods, trace.method_count, sizeof(*method));
	method = &trace.methods[trace.method_count++];
	method->module = read_text(&at, end);
	method->name = read_text(&at, end);
	method->signature = read_text(&at, end);
	method->source = read_text(&at, end);
}

static void read_timeline(const char *block, size_t size)
{
	int result = trace.timeline ? timecorr_timeline_append(trace.timeline, block, size)
				    : timecorr_timeline_load(&trace.timeline, block, size);

	/* The chunk is whole, so anything in it that is no block is damage. */
	require(result != -EBADMSG && result != -ENOMSG && result != TIMECORR_ESTIMATED);
	check(result, "cannot load the timeline");
}

static void read_events(const void *data, size_t size, bool with_usage)
{
	size_t each = sizeof(struct event) + (with_usage ? sizeof(struct usage) : 0);
	struct events chunk = { data, NULL, size / each };

	require(size % each == 0);
	if (with_usage)
		chunk.usage = (const struct usage *)(chunk.events + chunk.count);
	for (const struct event *event = chunk.events; event < chunk.events + chunk.count; event++)
		require(event->track < trace.track_count &&
			event->what / EVENT_KINDS < trace.method_count &&
			event->what % EVENT_KINDS <= EVENT_RETURN);
	trace.chunks = make_room(trace.chunks, trace.chunk_count, sizeof(chunk));
	trace.chunks[trace.chunk_count++] = chunk;
}

static void read_chunk(const struct chunk *chunk)
{
	const char *at = (const char *)(chunk + 1), *end = at + chunk->size;

	require(!trace.ended && (chunk->kind == CHUNK_PROCESS) == !trace.process.name);
	switch (chunk->kind) {
	case CHUNK_PROCESS:
		trace.process = read_named(at, end);
		break;
	case CHUNK_TRACK:
		trace.tracks = make_room(trace.tracks, trace.track_count, sizeof(*trace.tracks));
		trace.tracks[trace.track_count++] = read_named(at, end);
		break;
	case CHUNK_METHOD:
		read_method(at, end);
		break;
	case CHUNK_TIMELINE:
		read_timeline(at, chunk->size);
		break;
	case CHUNK_EVENTS:
	case CHUNK_USAGE_EVENTS:
		read_events(at, chunk->size, chunk->kind == CHUNK_USAGE_EVENTS);
		break;
	default:
		require(chunk->kind == CHUNK_END);
		trace.ended = true;
	}
}

const struct trace *trace_read(const char *path)
{
	size_t size;

	trace_path = path;
	trace.data = read_whole(path, LIMIT_MIB, &size);
	if (size < sizeof(struct chunk) || ((struct chunk *)trace.data)->magic != CHUNK_MAGIC)
		errx(1, "%s is not a trace from the Lua or JVM example", path);
	for (size_t at = 0; at + sizeof(struct chunk) <= size;) {
		const struct chunk *chunk = (const struct chunk *)(trace.data + at);

		require(chunk->magic == CHUNK_MAGIC && chunk->size == ~chunk->inverted_size);
		at += sizeof(*chunk);
		if (chunk->size > size - at)
			break;
		read_chunk(chunk);
		at += chunk->size + chunk_padding(chunk->size);
	}
	if (!trace.timeline)
		errx(1, "%s ends before its first timeline block", path);
	return &trace;
}
