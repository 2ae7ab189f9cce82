/*
 * Turns a trace from lua-trace into Chrome's JSON format, on CLOCK_MONOTONIC as it ran then. It
 * reads no clock and needs no Lua, so it can run later and on another machine.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <timecorr.h>

#include "format.h"
#include "json.h"
#include "util.h"

#define LIMIT_MIB 1024

struct method {
	const char *module, *name, *signature, *source;
};

struct call {
	struct call *caller;
	uint32_t method;
	uint64_t begin_ns;
};

struct coroutine {
	struct call *top;
	uint64_t last_ns;
};

static const char *path;
static struct method *methods;
static struct coroutine *coroutines;
static size_t method_count, coroutine_count;

static void require(bool condition)
{
	if (!condition)
		errx(1, "%s is cut short or damaged", path);
}

static const char *cut_field(char **text, char separator)
{
	char *field = *text;

	*text += strcspn(field, "\t\n");
	require(**text == separator);
	*(*text)++ = '\0';
	return field;
}

static void read_methods(char *text, const char *end)
{
	while (text < end) {
		struct method *method;

		methods = make_room(methods, method_count, sizeof(*methods));
		method = &methods[method_count++];
		method->module = cut_field(&text, '\t');
		method->name = cut_field(&text, '\t');
		method->signature = cut_field(&text, '\t');
		method->source = cut_field(&text, '\n');
	}
}

/* Writes the innermost call as ending at the coroutine's last event, and returns its method. */
static uint32_t end_call(size_t number)
{
	struct coroutine *coroutine = &coroutines[number];
	struct call call = *coroutine->top;
	const struct method *method = &methods[call.method];

	printf(",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%zu,\"cat\":\"%s\",\"name\":\"%s\"", number + 1,
	       method->module, method->name);
	json_time(stdout, "ts", call.begin_ns);
	json_time(stdout, "dur", coroutine->last_ns - call.begin_ns);
	printf(",\"args\":{\"signature\":\"%s\",\"source\":\"%s\"}}", method->signature,
	       method->source);
	free(coroutine->top);
	coroutine->top = call.caller;
	return call.method;
}

static void replay(const struct event *event, uint64_t ns)
{
	static size_t running;
	struct coroutine *coroutine;
	struct call *call;

	if (event->kind == EVENT_SWITCH) {
		require(event->id <= coroutine_count);
		running = event->id;
		if (running == coroutine_count) {
			coroutines = make_room(coroutines, coroutine_count, sizeof(*coroutines));
			coroutines[coroutine_count++] = (struct coroutine){ 0 };
		}
		return;
	}
	require(event->kind < EVENT_SWITCH && event->id < method_count && coroutine_count > 0);
	coroutine = &coroutines[running];
	if (ns > coroutine->last_ns)
		coroutine->last_ns = ns;
	if (event->kind == EVENT_RETURN) {
		while (coroutine->top && end_call(running) != event->id)
			continue;
		return;
	}
	if (event->kind == EVENT_TAIL_CALL && coroutine->top)
		end_call(running);
	call = allocate(1, sizeof(*call));
	*call = (struct call){ coroutine->top, event->id, coroutine->last_ns };
	coroutine->top = call;
}

static void write_json(const struct header *header, const struct timecorr_timeline *timeline)
{
	const struct event *events = (const struct event *)(header + 1);
	size_t count = (size_t)header->event_count;
	uint64_t *times = allocate(count, sizeof(*times));
	uint64_t error_ns = 0;
	int result;

	for (size_t i = 0; i < count; i++)
		times[i] = events[i].stamp;
	result = timecorr_convert_array(timeline, (enum timecorr_clock)header->clock, times, count,
					TIMECORR_MONOTONIC, times, &error_ns);
	check(result, "cannot convert the stamps");

	printf("{\"otherData\":{\"error_ns\":%" PRIu64 ",\"estimated\":%s},\"traceEvents\":[\n"
	       "{\"ph\":\"M\",\"pid\":1,\"cat\":\"lua\",\"name\":\"process_name\","
	       "\"args\":{\"name\":\"Lua\"}}",
	       error_ns, result == TIMECORR_ESTIMATED ? "true" : "false");
	for (size_t i = 0; i < count; i++)
		replay(&events[i], times[i]);
	for (size_t i = 0; i < coroutine_count; i++)
		while (coroutines[i].top)
			end_call(i);
	printf("\n]}\n");
	free(times);
}

int main(int argc, char **argv)
{
	bool list_methods = argc == 3 && strcmp(argv[1], "--methods") == 0;
	struct timecorr_timeline *timeline;
	const struct header *header;
	char *data, *table, *saved;
	size_t size;
	int result;

	if (argc != 2 + list_methods || argv[argc - 1][0] == '-')
		errx(2, "usage: lua-convert [--methods] TRACE");
	path = argv[argc - 1];
	data = read_whole(path, LIMIT_MIB, &size);
	header = (const struct header *)data;
	if (size < sizeof(*header) || header->magic != TRACE_MAGIC)
		errx(1, "%s is not a finished trace from lua-trace", path);
	require(header->event_count <= (size - sizeof(*header)) / sizeof(struct event));
	table = data + sizeof(*header) + header->event_count * sizeof(struct event);
	require(header->table_bytes <= (size_t)(data + size - table));
	saved = table + header->table_bytes;

	result = timecorr_timeline_load(&timeline, saved, (size_t)(data + size - saved));
	require(result != -EBADMSG && result != -ENOMSG);
	check(result, "cannot load the timeline");
	if (list_methods) {
		fwrite(table, 1, (size_t)header->table_bytes, stdout);
	} else {
		read_methods(table, saved);
		write_json(header, timeline);
	}
	timecorr_timeline_free(timeline);
	free(data);
	close_output(stdout, "the output");
	return 0;
}
