/* The way into gpuops.comm. Its transports are a library of their own, since they link MPI. */
#include "base/lock.h"
#include "bind/state.h"
#include "gpuops.h"

#include <dlfcn.h>
#include <link.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRANSPORTS "libgpuops-comm.so"

/* Its address is the registry's key for the function that opens the module. */
static const char opener_key = 0;

/* Pushes the folder of the program or library that holds this code. */
static const char *push_own_folder(lua_State *L) {
    Dl_info symbol;
    struct link_map *object = NULL;
    char path[PATH_MAX];
    dladdr1(&opener_key, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    if (!realpath(object && object->l_name[0] ? object->l_name : "/proc/self/exe", path))
        return lua_pushliteral(L, "/");
    return lua_pushlstring(L, path, (size_t)(strrchr(path, '/') - path));
}

static lua_CFunction load_transports(lua_State *L) {
    const char *folder = push_own_folder(L);
    const char *path = lua_pushfstring(L, "%s/" TRANSPORTS, folder);
    if (access(path, F_OK) != 0)
        path = lua_pushfstring(L, "%s/../lib/" TRANSPORTS, folder);
    fork_defer();
    void *library = dlopen(access(path, F_OK) == 0 ? path : TRANSPORTS, RTLD_NOW | RTLD_LOCAL);
    fork_allow();
    void *opener = library ? dlsym(library, "gpuops_open_transports") : NULL;
    if (!opener)
        bind_raise(L,
                   "%s; " TRANSPORTS " is built where MPI is installed (libopenmpi-dev), and is "
                   "looked for in %s, in ../lib from there, and on the loader's path",
                   dlerror(), folder);
    return (lua_CFunction)opener;
}

static int core_open_transports(lua_State *L) {
    lua_pushcfunction(L, load_transports(L));
    lua_pushvalue(L, 1);
    lua_call(L, 1, 2);
    return 2;
}

/* (array) gives its address and its stream. Unlike gpuops_to_array, this leaves it free to fuse. */
static int core_locate(lua_State *L) {
    lua_settop(L, 1);
    const Array *array = bind_check_array(L, 1, NULL);
    Stream *stream = NULL;
    char *address = NULL;
    BIND_RUN(L, array_locate(bind_context(L), array, &stream, &address));
    lua_pushinteger(L, (lua_Integer)(uintptr_t)address);
    lua_pushinteger(L, (lua_Integer)(uintptr_t)stream->handle);
    return 2;
}

static int open_comm(lua_State *L) {
    bind_call(L, SLOT_CORE, "open_comm", 0, 1);
    return 1;
}

int luaopen_gpuops_comm(lua_State *L) {
    luaL_requiref(L, "gpuops", luaopen_gpuops, false);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &opener_key);
    lua_call(L, 0, 1);
    return 1;
}

void bind_open_comm(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"open_transports", core_open_transports}, {"locate", core_locate}, {NULL, NULL}};
    bind_set_functions(L, tables->core, functions);
    bind_push_function(L, "gpuops.comm", open_comm, 0);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &opener_key);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_gpuops_comm);
    lua_setfield(L, -2, "gpuops.comm");
    lua_pop(L, 1);
}
