/* Runs a Lua script and records its calls with raw ticks. lua-convert reads the result. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <lauxlib.h>
#include <lualib.h>
#include <timecorr.h>

#include "format.h"
#include "methods.h"
#include "util.h"

#define BUFFER_EVENTS 4096
#define ANCHORS_PER_SECOND 10

#ifdef STAMP_WITH_CLOCK_GETTIME /* the benchmark's comparison */
#define STAMP_CLOCK TIMECORR_MONOTONIC
#define STAMPS_PER_SECOND 1000000000
static uint64_t read_stamp(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * STAMPS_PER_SECOND + (uint64_t)now.tv_nsec;
}
#else
#define STAMP_CLOCK TIMECORR_TICKS
#define STAMPS_PER_SECOND timecorr_frequency()
#define read_stamp timecorr_ticks
#endif

static const char *path = "lua.trace";
static FILE *out;
static struct header header = { .clock = STAMP_CLOCK };
static struct event buffer[BUFFER_EVENTS];
static size_t buffered;
static uint64_t anchor_due;
static lua_State *running;

static void flush(void)
{
	fwrite(buffer, sizeof(*buffer), buffered, out);
	header.event_count += buffered;
	buffered = 0;
}

static void record(uint64_t stamp, enum event_kind kind, uint32_t id)
{
	buffer[buffered++] = (struct event){ stamp, kind, id };
	if (buffered == BUFFER_EVENTS)
		flush();
}

static void hook(lua_State *lua, lua_Debug *frame)
{
	static const enum event_kind kinds[] = {
		[LUA_HOOKCALL] = EVENT_CALL,
		[LUA_HOOKTAILCALL] = EVENT_TAIL_CALL,
		[LUA_HOOKRET] = EVENT_RETURN,
	};
	uint64_t stamp = read_stamp();

	if (lua != running) {
		running = lua;
		record(stamp, EVENT_SWITCH, coroutine_id(lua));
	}
	record(stamp, kinds[frame->event], method_id(lua, frame));
	if (stamp >= anchor_due) {
		check(timecorr_sync(NULL, NULL, 0), "cannot take an anchor");
		anchor_due = stamp + STAMPS_PER_SECOND / ANCHORS_PER_SECOND;
	}
}

/* Runs at exit, because a script may end with os.exit(). */
static void finish(void)
{
	size_t table_size, timeline_size;
	char *table = methods_finish(&table_size);
	void *timeline;

	check(timecorr_timeline_save(timecorr_timeline_self(), &timeline, &timeline_size),
	      "cannot save the timeline");
	flush();
	fwrite(table, 1, table_size, out);
	fwrite(timeline, 1, timeline_size, out);
	free(table);
	free(timeline);

	header.magic = TRACE_MAGIC;
	header.table_bytes = table_size;
	if (ferror(out) || fseek(out, 0, SEEK_SET) != 0 ||
	    fwrite(&header, sizeof(header), 1, out) != 1 || fclose(out) != 0) {
		warn("cannot write %s", path);
		fflush(stdout);
		_exit(1);
	}
}

static void start(lua_State *lua)
{
	out = fopen(path, "wbe");
	if (!out)
		err(1, "cannot write %s", path);
	fwrite(&header, sizeof(header), 1, out);
	methods_start(lua);
	check(timecorr_init(0), "cannot start the clocks");
	atexit(finish);
	lua_sethook(lua, hook, LUA_MASKCALL | LUA_MASKRET, 0);
}

/* A script finds its arguments both in `arg` and in `...`. */
static void push_arguments(lua_State *lua, char **script, int count)
{
	if (!lua_checkstack(lua, count + 2))
		errx(1, "too many arguments");
	lua_newtable(lua);
	for (int i = 0; i <= count; i++) {
		lua_pushstring(lua, script[i]);
		lua_rawseti(lua, -2, i);
	}
	lua_setglobal(lua, "arg");
	for (int i = 1; i <= count; i++)
		lua_pushstring(lua, script[i]);
}

int main(int argc, char **argv)
{
	int script = argc > 2 && strcmp(argv[1], "-o") == 0 ? 3 : 1;
	lua_State *lua;
	int status;

	if (script >= argc || argv[script][0] == '-')
		errx(2, "usage: lua-trace [-o TRACE] SCRIPT [ARGUMENT...]");
	if (script > 1)
		path = argv[2];
	if (same_file(path, argv[script]))
		errx(1, "the trace would overwrite %s", argv[script]);
	lua = luaL_newstate();
	if (!lua)
		errx(1, "out of memory");
	luaL_openlibs(lua);
	status = luaL_loadfile(lua, argv[script]);
	if (status == LUA_OK) {
		push_arguments(lua, argv + script, argc - script - 1);
		start(lua);
		status = lua_pcall(lua, argc - script - 1, 0, 0);
	}
	if (status != LUA_OK)
		warnx("%s", lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "the script failed");
	lua_close(lua);
	return status != LUA_OK;
}
