/* Small numbers for Lua's functions and coroutines, and the method table that explains them. */
#ifndef METHODS_H
#define METHODS_H

#include <stdint.h>

#include <lua.h>

void methods_start(lua_State *lua);

/* The method that a hook was called for. It joins the table at first sight. */
uint32_t method_id(lua_State *lua, lua_Debug *frame);

uint32_t coroutine_id(lua_State *lua);

/* The table's text, which the caller frees. */
char *methods_finish(size_t *size);

#endif
