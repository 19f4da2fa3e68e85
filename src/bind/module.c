/* The entry points: opening the module, and a state that has it. */
#include "base/version.h"
#include "bind/float_guard.h"
#include "bind/resources.h"
#include "gpuops.h"

#include <lualib.h>

/* Its address is the registry's key for the module, once that is open. */
static const char opened_key = 0;

static int push_table(lua_State *L, Slot slot) {
    bind_push_slot(L, slot);
    return lua_gettop(L);
}

static int open_module(lua_State *L) {
    Binding *binding = bind_binding(L);
    binding->closed = false;
    bind_check(L, context_open(&binding->context));
    BindTables tables;
    tables.module = push_table(L, SLOT_MODULE);
    tables.operators = push_table(L, SLOT_OPERATORS);
    tables.core = push_table(L, SLOT_CORE);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushliteral(L, "gpuops " GPUOPS_VERSION);
    lua_setfield(L, tables.module, "_VERSION");

    static BindPart *const parts[] = {
        bind_open_dtypes,     bind_open_records,      bind_open_complex,    bind_open_make,
        bind_open_readback,   bind_open_views,        bind_open_copies,     bind_open_runtime,
        bind_open_operators,  bind_open_reductions,   bind_open_kernels,    bind_open_connect,
        bind_open_raw,        bind_open_files,        bind_open_csv,        bind_open_market,
        bind_open_pictures,   bind_open_streams,      bind_open_arrays,     bind_open_algebra,
        bind_open_core,       bind_open_indexing,     bind_open_primitives, bind_open_overflow,
        bind_open_warnings,   bind_open_index_checks, bind_open_compile,    bind_open_host_options,
        bind_open_interrupts, bind_open_traces,       bind_open_textures,   bind_open_library,
        bind_open_entry,      bind_open_comm,
    };
    bind_open_shapes(L);
    bind_define_resource(L, CLASS_RESOURCE);
    for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
        parts[part](L, &tables);
    lua_pushvalue(L, tables.module);
    return 1;
}

/* Opening either would change the host's globals or the methods of its strings. */
static void check_required_libraries(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_pushglobaltable(L);
    lua_pushliteral(L, "setmetatable");
    if (lua_rawget(L, -2) == LUA_TNIL || lua_getfield(L, -3, LUA_STRLIBNAME) == LUA_TNIL)
        luaL_error(L, "gpuops needs Lua's base and string libraries to be opened first");
    lua_pop(L, 4);
}

int luaopen_gpuops(lua_State *L) {
    luaL_checkversion(L);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &opened_key) != LUA_TNIL)
        return 1;
    lua_pop(L, 1);
    /* If the state is closing, nothing would close the binding. */
    if (lua_gc(L, LUA_GCISRUNNING) < 0)
        return luaL_error(L, "gpuops cannot be opened from a finalizer");
    check_required_libraries(L);
    bind_new_binding(L);
    lua_pushliteral(L, "gpuops");
    lua_pushcfunction(L, open_module);
    lua_pushcclosure(L, bind_call_guarded, GUARDED_FUNCTION_UPVALUE);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &opened_key);
    return 1;
}

static int open_libraries(lua_State *L) {
    luaL_openlibs(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_gpuops);
    lua_setfield(L, -2, "gpuops");
    luaL_requiref(L, "gpuops", luaopen_gpuops, true);
    /* Dead arrays are then found without a walk over the whole heap. */
    lua_gc(L, LUA_GCGEN, 0, 0);
    return 0;
}

lua_State *gpuops_newstate(void) {
    lua_State *L = luaL_newstate();
    if (!L)
        return NULL;
    lua_pushcfunction(L, open_libraries);
    if (lua_pcall(L, 0, 0, 0) == LUA_OK)
        return L;
    lua_close(L);
    return NULL;
}
