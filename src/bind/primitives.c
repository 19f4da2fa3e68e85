/* What the Lua library needs to implement a primitive, and what a spec needs to check that every
 * public function is made of them. */
#include "bind/state.h"

#include <string.h>

enum { ID = BIND_FIRST_EXTRA_UPVALUE, IMPLEMENTATION };

static int call_implementation(lua_State *L) {
    Context *context = bind_context(L);
    bool was_inside = context->in_implementation;
    lua_pushvalue(L, lua_upvalueindex(IMPLEMENTATION));
    lua_insert(L, 1);
    context_count_call(context, (PrimitiveId)lua_tointeger(L, lua_upvalueindex(ID)));
    context->in_implementation = true;
    int outcome = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    context->in_implementation = was_inside;
    return outcome == LUA_OK ? lua_gettop(L) : lua_error(L);
}

/* (name, fn [, label]) gives a function that runs fn as that primitive. Its rule for gradients, if
 * it has one, is found under the label. */
static int core_primitive(lua_State *L) {
    const char *name = bind_check_string(L, 1, "the name");
    luaL_checktype(L, 2, LUA_TFUNCTION);
    int id = 0;
    while (id < PRIMITIVE_COUNT && strcmp(primitives[id].name, name) != 0)
        id++;
    if (id == PRIMITIVE_COUNT)
        bind_raise(L, "there is no primitive named %s", name);
    const char *label = luaL_optstring(L, 3, "primitive");
    lua_pushinteger(L, id);
    lua_pushvalue(L, 2);
    bind_push_function(L, label, call_implementation, 2);
    return 1;
}

/* A table of how often each primitive has been called, by name. */
static int core_primitive_calls(lua_State *L) {
    lua_createtable(L, 0, PRIMITIVE_COUNT);
    for (int id = 0; id < PRIMITIVE_COUNT; id++) {
        lua_pushinteger(L, bind_context(L)->primitive_calls[id]);
        lua_setfield(L, -2, primitives[id].name);
    }
    return 1;
}

/* The name of a device's family of skeletons, how many processors it has, and the bytes of the
 * cache that they share. */
static int core_hardware(lua_State *L) {
    const Limits *limits = &bind_check_device(L, 1)->limits;
    if (!bind_context(L)->in_implementation)
        bind_raise(L, "only the implementation of a primitive may ask about the hardware");
    lua_pushstring(L, limits->skeletons == SKELETONS_SIMT ? "simt" : "vector");
    lua_pushinteger(L, limits->processors);
    lua_pushinteger(L, (lua_Integer)limits->cache_bytes);
    return 3;
}

/* An implementation that reads an array more than once reads this, which no finalizer can write. */
static int core_snapshot(lua_State *L) {
    const Array *array = bind_check_array(L, 1, NULL);
    Array *snapshot = bind_new_array(L);
    BIND_RUN(L, array_snapshot(bind_context(L), array, snapshot));
    return 1;
}

/* (device, bytes) raises the error that allocating them would, if they could never fit. */
static int core_check_size(lua_State *L) {
    int64_t bytes = bind_check_integer(L, 2, "the size");
    bind_check(L, memory_check_size(bind_context(L), bind_check_device(L, 1), (size_t)bytes));
    return 0;
}

void bind_open_primitives(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"primitive", core_primitive},   {"primitive_calls", core_primitive_calls},
        {"hardware", core_hardware},     {"snapshot", core_snapshot},
        {"check_size", core_check_size}, {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
}
