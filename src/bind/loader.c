/* Runs the embedded Lua library, in an environment that scripts cannot disturb. */
#include "base/embedded.h"
#include "bind/state.h"

#include <lualib.h>
#include <string.h>

#define ENVIRONMENT lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE)
#define LOADED lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE + 1)

/* Replaces the table on top of the stack by a shallow copy. */
static void copy_table(lua_State *L) {
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, -3); lua_rawset(L, -4)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
    lua_remove(L, -2);
}

/* A host may have left libraries out. We open for ourselves those that reach nothing outside the
 * state, and do without the others. */
static void push_environment(lua_State *L) {
    static const luaL_Reg libraries[] = {
        {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8}, {LUA_COLIBNAME, luaopen_coroutine},
        {LUA_STRLIBNAME, NULL},          {LUA_IOLIBNAME, NULL},
        {LUA_OSLIBNAME, NULL},
    };
    lua_pushglobaltable(L);
    copy_table(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    for (size_t k = 0; k < sizeof libraries / sizeof *libraries; k++) {
        if (lua_getfield(L, -1, libraries[k].name) == LUA_TTABLE) {
            copy_table(L);
        } else if (libraries[k].func) {
            lua_pop(L, 1);
            lua_pushcfunction(L, libraries[k].func);
            lua_call(L, 0, 1);
        }
        lua_setfield(L, -3, libraries[k].name);
    }
    lua_pop(L, 1);
}

static const EmbeddedFile *find_module(lua_State *L, const char *name) {
    const char *path = lua_pushfstring(L, "%s.lua", luaL_gsub(L, name, ".", "/"));
    const EmbeddedFile *file = embedded_lua_files;
    while (file->name && strcmp(file->name, path) != 0)
        file++;
    if (!file->name)
        bind_raise(L, "the library has no module '%s'", name);
    lua_pop(L, 2);
    return file;
}

static int require_embedded(lua_State *L) {
    const char *name = bind_check_string(L, 1, "a module's name");
    if (lua_getfield(L, LOADED, name) != LUA_TNIL)
        return 1;
    const EmbeddedFile *file = find_module(L, name);
    const char *chunk = lua_pushfstring(L, LIBRARY_CHUNK_PREFIX "%s", file->name);
    if (luaL_loadbufferx(L, file->text, file->length, chunk, "t") != LUA_OK)
        return lua_error(L);
    lua_pushvalue(L, ENVIRONMENT);
    lua_setupvalue(L, -2, 1);
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    if (lua_isnil(L, -1))
        lua_pushboolean(L, true);
    lua_pushvalue(L, -1);
    lua_setfield(L, LOADED, name);
    return 1;
}

void bind_open_library(lua_State *L, const BindTables *tables) {
    push_environment(L);
    lua_pushvalue(L, -1);
    lua_newtable(L);
    lua_pushvalue(L, tables->module);
    lua_setfield(L, -2, "gpuops");
    lua_pushvalue(L, tables->core);
    lua_setfield(L, -2, "gpuops.core");
    bind_push_function(L, "require", require_embedded, 2);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "require");
    lua_pushliteral(L, "gpuops.init");
    lua_call(L, 1, 0);
    lua_pop(L, 1);
}
