#include "methods.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>

#include "json.h"
#include "util.h"

/*
 * A Lua table from a closure, a coroutine or a method's line to its number. Its keys are weak, so
 * it keeps nothing alive and is not fooled when an address is used again.
 */
static int ids;
static uint32_t method_count, coroutine_count;

static FILE *table;
static char *table_text;
static size_t table_size;

static FILE *open_text(char **text, size_t *size)
{
	FILE *out = open_memstream(text, size);

	if (!out)
		err(1, "cannot keep the method table");
	return out;
}

void methods_start(lua_State *lua)
{
	lua_newtable(lua);
	lua_newtable(lua);
	lua_pushliteral(lua, "k");
	lua_setfield(lua, -2, "__mode");
	lua_setmetatable(lua, -2);
	ids = luaL_ref(lua, LUA_REGISTRYINDEX);
	table = open_text(&table_text, &table_size);
}

/* These two take their key from the top of the stack, and leave it there. */
static bool find_id(lua_State *lua, uint32_t *id)
{
	int found;

	lua_rawgeti(lua, LUA_REGISTRYINDEX, ids);
	lua_pushvalue(lua, -2);
	lua_rawget(lua, -2);
	*id = (uint32_t)lua_tointegerx(lua, -1, &found);
	lua_pop(lua, 2);
	return found;
}

static void set_id(lua_State *lua, uint32_t id)
{
	lua_rawgeti(lua, LUA_REGISTRYINDEX, ids);
	lua_pushvalue(lua, -2);
	lua_pushinteger(lua, id);
	lua_rawset(lua, -3);
	lua_pop(lua, 1);
}

static void write_text(FILE *out, const char *text)
{
	json_text(out, text, strlen(text));
}

/* The function is on top of the stack. */
static void write_line(FILE *out, lua_State *lua, const lua_Debug *frame)
{
	bool in_file = frame->source[0] == '@';
	const char *source = in_file ? frame->source + 1 : frame->short_src;
	const char *slash = in_file ? strrchr(source, '/') : NULL;
	const char *module = slash ? slash + 1 : source;
	const char *dot = in_file ? strrchr(module, '.') : NULL;
	const char *unnamed = strcmp(frame->what, "main") == 0 ? "(main chunk)" : "(anonymous)";

	json_text(out, module, dot ? (size_t)(dot - module) : strlen(module));
	fputs("\t", out);
	write_text(out, frame->name ? frame->name : unnamed);
	fputs("\t(", out);
	for (int i = 1; i <= frame->nparams; i++) {
		const char *parameter = lua_getlocal(lua, NULL, i);

		write_text(out, parameter ? parameter : "?");
		fputs(i < frame->nparams || frame->isvararg ? ", " : "", out);
	}
	fputs(frame->isvararg ? "...)\t" : ")\t", out);
	write_text(out, source);
	if (frame->linedefined > 0)
		fprintf(out, ":%d", frame->linedefined);
	fputs("\n", out);
}

/* Closures of one function have the same line, and so share a number. */
static uint32_t describe(lua_State *lua, lua_Debug *frame)
{
	char *line;
	size_t size;
	uint32_t id;
	FILE *out = open_text(&line, &size);

	lua_getinfo(lua, "nSu", frame);
	write_line(out, lua, frame);
	close_output(out, "the method table");
	lua_pushlstring(lua, line, size);
	if (!find_id(lua, &id)) {
		id = method_count++;
		set_id(lua, id);
		fputs(line, table);
	}
	lua_pop(lua, 1);
	free(line);
	return id;
}

uint32_t method_id(lua_State *lua, lua_Debug *frame)
{
	uint32_t id;

	lua_getinfo(lua, "f", frame);
	if (!find_id(lua, &id)) {
		id = describe(lua, frame);
		set_id(lua, id);
	}
	lua_pop(lua, 1);
	return id;
}

uint32_t coroutine_id(lua_State *lua)
{
	uint32_t id;

	lua_pushthread(lua);
	if (!find_id(lua, &id)) {
		id = coroutine_count++;
		set_id(lua, id);
	}
	lua_pop(lua, 1);
	return id;
}

char *methods_finish(size_t *size)
{
	close_output(table, "the method table");
	*size = table_size;
	return table_text;
}
