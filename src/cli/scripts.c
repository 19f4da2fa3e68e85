#include "cli/scripts.h"

#include "base/embedded.h"

#include <lauxlib.h>

/* Keys of the registry. */
#define ENVIRONMENT "gpuops.command.environment"
#define LOADED "gpuops.command.loaded"

static void add_sources(lua_State *L, const EmbeddedFile *file) {
    for (; file->name; file++) {
        lua_pushlstring(L, file->text, file->length);
        lua_setfield(L, -2, file->name);
    }
}

/* Pushes the module "cli.sources": the text of each Lua file in the command, by its path. */
static void push_sources(lua_State *L, int loaded) {
    if (!luaL_getsubtable(L, loaded, "cli.sources")) {
        add_sources(L, embedded_lua_files);
        add_sources(L, embedded_command_files);
    }
}

static int require_script(lua_State *L) {
    const char *module = luaL_checkstring(L, 1);
    lua_getfield(L, LUA_REGISTRYINDEX, LOADED);
    int loaded = lua_gettop(L);
    push_sources(L, loaded);
    if (lua_getfield(L, loaded, module) != LUA_TNIL)
        return 1;
    const char *chunk_name = lua_pushfstring(L, "@%s.lua", luaL_gsub(L, module, ".", "/"));
    lua_getfield(L, loaded + 1, chunk_name + 1);
    size_t length = 0;
    const char *text = luaL_checklstring(L, -1, &length);
    if (luaL_loadbuffer(L, text, length, chunk_name) != LUA_OK)
        return lua_error(L);
    lua_getfield(L, LUA_REGISTRYINDEX, ENVIRONMENT);
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, loaded, module);
    return 1;
}

static int call_script(lua_State *L) {
    lua_pushcfunction(L, require_script);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_call(L, 1, 1);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

void scripts_push(lua_State *L, const char *module) {
    lua_pushstring(L, module);
    lua_pushcclosure(L, call_script, 1);
}

void scripts_open(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LOADED);
    lua_getglobal(L, "gpuops");
    lua_setfield(L, -2, "gpuops");
    luaL_getsubtable(L, LUA_REGISTRYINDEX, ENVIRONMENT);
    lua_pushglobaltable(L);
    for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, -5)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
    lua_pushcfunction(L, require_script);
    lua_setfield(L, -3, "require");
    lua_pop(L, 3);
}
