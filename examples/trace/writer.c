/* The integration: stamp with anchored ticks, and drain the timeline beside the events. */
#include "writer.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <timecorr.h>

#include "util.h"

#define BUFFER_EVENTS 4096
#define FLUSH_PERIOD_NS 100000000

struct trace_buffer {
	struct trace_buffer *next;
	size_t written, flushing; /* marks in `events`, under the lock */
	atomic_size_t count;      /* only the owner changes it */
	bool counting;
	struct event events[BUFFER_EVENTS];
	struct usage usage[];
};

struct piece {
	const void *data;
	size_t size;
};

static const char *trace_path;
static bool with_usage;
static _Atomic uint64_t flush_due;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all that follows */
static FILE *out;                                        /* NULL after the end or a failure */
static struct trace_buffer *buffers;
static uint32_t track_count, method_count;
static uint64_t timeline_position;

static struct piece text(const char *string)
{
	return (struct piece){ string, strlen(string) + 1 };
}

static void write_chunk(enum chunk_kind kind, const struct piece *pieces, size_t count)
{
	uint32_t size = 0;

	if (!out)
		return;
	for (size_t i = 0; i < count; i++)
		size += (uint32_t)pieces[i].size;
	fwrite(&(struct chunk){ CHUNK_MAGIC, kind, size, ~size }, sizeof(struct chunk), 1, out);
	for (size_t i = 0; i < count; i++)
		fwrite(pieces[i].data, 1, pieces[i].size, out);
	fwrite(&(uint64_t){ 0 }, 1, chunk_padding(size), out);
}

static void write_timeline(void)
{
	char block[TIMECORR_DRAIN_SIZE];
	int result;

	do {
		size_t size = sizeof(block);

		/* After -EAGAIN nothing is lost: the next drain starts from the same position. */
		result = timecorr_timeline_drain(&timeline_position, block, &size);
		if (result >= 0)
			write_chunk(CHUNK_TIMELINE, &(struct piece){ block, size }, 1);
	} while (result == TIMECORR_MORE);
}

static void write_events(struct trace_buffer *buffer)
{
	size_t first = buffer->written, count = buffer->flushing - first;
	struct piece pieces[2] = { { buffer->events + first, count * sizeof(struct event) } };

	if (with_usage)
		pieces[1] = (struct piece){ buffer->usage + first, count * sizeof(struct usage) };
	if (count > 0)
		write_chunk(with_usage ? CHUNK_USAGE_EVENTS : CHUNK_EVENTS, pieces,
			    1u + with_usage);
	buffer->written = buffer->flushing;
}

/* A trace that cannot be written ends there, and the program goes on. */
static void push_to_file(void)
{
	if (out && (fflush(out) != 0 || ferror(out))) {
		warn("cannot write %s", trace_path);
		fclose(out);
		out = NULL;
	}
}

/*
 * The timeline is drained after the events were stamped, and is written before them. So wherever
 * the file is cut, each event in it lies between two anchors.
 */
static void flush(void)
{
	flush_due = timecorr_ticks() + timecorr_ns_to_ticks(FLUSH_PERIOD_NS);
	for (struct trace_buffer *buffer = buffers; buffer; buffer = buffer->next)
		buffer->flushing = atomic_load_explicit(&buffer->count, memory_order_acquire);
	write_timeline();
	for (struct trace_buffer *buffer = buffers; buffer; buffer = buffer->next)
		write_events(buffer);
	push_to_file();
}

bool trace_open(const char *path, const char *process_name, unsigned flags)
{
	uint32_t pid = (uint32_t)getpid();

	trace_path = path;
	out = fopen(path, "wbe");
	if (!out) {
		warn("cannot write %s", path);
		return false;
	}
	with_usage = flags & TRACE_USAGE;
	if (flags & TRACE_PERF)
		timecorr_init(TIMECORR_INIT_PERF);
	write_chunk(CHUNK_PROCESS, (struct piece[]){ { &pid, sizeof(pid) }, text(process_name) },
		    2);
	flush();
	return out != NULL;
}

uint32_t trace_track(uint32_t thread_id, const char *name)
{
	uint32_t number;

	pthread_mutex_lock(&lock);
	write_chunk(CHUNK_TRACK, (struct piece[]){ { &thread_id, sizeof(thread_id) }, text(name) },
		    2);
	number = track_count++;
	pthread_mutex_unlock(&lock);
	return number;
}

uint32_t trace_method(const char *module, const char *name, const char *signature,
		      const char *source)
{
	uint32_t number;

	pthread_mutex_lock(&lock);
	write_chunk(CHUNK_METHOD,
		    (struct piece[]){ text(module), text(name), text(signature), text(source) }, 4);
	number = method_count++;
	pthread_mutex_unlock(&lock);
	return number;
}

struct trace_buffer *trace_buffer_new(void)
{
	size_t usage_size = with_usage ? BUFFER_EVENTS * sizeof(struct usage) : 0;
	struct trace_buffer *buffer = allocate(1, sizeof(*buffer) + usage_size);
	uint64_t count;

	/* A thread's first call of each opens a perf event, which should be in no method's span. */
	if (with_usage) {
		timecorr_thread_time();
		buffer->counting = timecorr_instructions(&count, NULL) >= 0;
	}
	pthread_mutex_lock(&lock);
	buffer->next = buffers;
	buffers = buffer;
	pthread_mutex_unlock(&lock);
	return buffer;
}

void trace_buffer_free(struct trace_buffer *buffer)
{
	struct trace_buffer **link = &buffers;

	pthread_mutex_lock(&lock);
	flush();
	while (*link != buffer)
		link = &(*link)->next;
	*link = buffer->next;
	pthread_mutex_unlock(&lock);
	free(buffer);
}

void trace_event(struct trace_buffer *buffer, uint32_t track, enum event_kind kind, uint32_t method)
{
	size_t at = atomic_load_explicit(&buffer->count, memory_order_relaxed);
	uint64_t ticks = timecorr_ticks_anchored();

	buffer->events[at] = (struct event){ ticks, track, method * EVENT_KINDS + kind };
	if (with_usage) {
		struct usage *usage = &buffer->usage[at];

		*usage = (struct usage){ timecorr_thread_time(), 0, NOT_COUNTED };
		if (buffer->counting)
			timecorr_instructions(&usage->instructions, &usage->missed_ns);
	}
	atomic_store_explicit(&buffer->count, at + 1, memory_order_release);

	if (at + 1 == BUFFER_EVENTS ||
	    ticks >= atomic_load_explicit(&flush_due, memory_order_relaxed)) {
		pthread_mutex_lock(&lock);
		flush();
		buffer->count = buffer->written = 0;
		pthread_mutex_unlock(&lock);
	}
}

bool trace_close(void)
{
	bool written;

	pthread_mutex_lock(&lock);
	flush();
	write_chunk(CHUNK_END, NULL, 0);
	push_to_file();
	written = out != NULL;
	if (out && fclose(out) != 0) {
		warn("cannot write %s", trace_path);
		written = false;
	}
	out = NULL;
	pthread_mutex_unlock(&lock);
	return written;
}
