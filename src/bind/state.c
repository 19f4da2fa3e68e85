#include "bind/state.h"

#include "bind/float_guard.h"
#include "bind/interrupts.h"
#include "bind/resources.h"

#include <assert.h>

static const char *const class_names[CLASS_NONE] = {
    [CLASS_ARRAY] = "gpuops.array",     [CLASS_SCALAR] = "gpuops.scalar",
    [CLASS_COMPLEX] = "gpuops.complex", [CLASS_DTYPE] = "gpuops.dtype",
    [CLASS_NEWAXIS] = "gpuops.newaxis", [CLASS_LIST] = "gpuops.list",
    [CLASS_STREAM] = "gpuops.stream",   [CLASS_EVENT] = "gpuops.event",
    [CLASS_CAPTURE] = "gpuops.capture", [CLASS_RESOURCE] = "gpuops.resource",
    [CLASS_TEXTURE] = "gpuops.texture",
};

static int close_binding(lua_State *L) {
    Binding *binding = lua_touserdata(L, 1);
    if (binding->closed)
        return 0;
    binding->closed = true;
    /* An array made by a finalizer still points at its buffer, so none is recognized any more. */
    binding->metatables[CLASS_ARRAY] = binding;
    bind_close_interrupts(binding);
    bind_dispose_of_resources(binding);
    context_close(&binding->context);
    return 0;
}

/* A userdata's metatable is hidden, since a script that had it could forge or unmake objects. */
static void push_new_metatable(lua_State *L, Class object_class) {
    lua_newtable(L);
    lua_pushstring(L, class_names[object_class]);
    lua_setfield(L, -2, "__name");
    if (object_class != CLASS_LIST) {
        lua_pushstring(L, class_names[object_class]);
        lua_setfield(L, -2, "__metatable");
    }
}

/* Of the table on top of the stack. */
static void make_weak(lua_State *L, const char *mode) {
    lua_newtable(L);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
}

void bind_new_binding(lua_State *L) {
    Binding *binding = lua_newuserdatauv(L, sizeof *binding, SLOT_END - 1);
    *binding = (Binding){.closed = true};
    lua_newtable(L);
    lua_pushcfunction(L, close_binding);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    for (int object_class = 0; object_class < CLASS_NONE; object_class++) {
        push_new_metatable(L, object_class);
        binding->metatables[object_class] = lua_topointer(L, -1);
        lua_setiuservalue(L, -2, object_class + 1);
    }
    for (int slot = SLOT_DTYPES; slot < SLOT_END; slot++) {
        lua_newtable(L);
        if (slot == SLOT_SENTINEL || slot == SLOT_SUSPENDED)
            make_weak(L, slot == SLOT_SENTINEL ? "v" : "k");
        lua_setiuservalue(L, -2, slot);
    }
}

Context *bind_context(lua_State *L) {
    return binding_context(L, bind_binding(L));
}

Device *bind_current_device(lua_State *L) {
    Device *device = NULL;
    bind_check(L, context_device(bind_context(L), &device));
    return device;
}

Class bind_class_of(lua_State *L, int index) {
    const void *metatable = bind_metatable_of(L, index);
    const Binding *binding = bind_binding(L);
    Class object_class = CLASS_ARRAY;
    while (object_class < CLASS_NONE && binding->metatables[object_class] != metatable)
        object_class++;
    return object_class;
}

void bind_push_function(lua_State *L, const char *name, lua_CFunction function, int extra) {
    assert(extra >= 0 && extra <= lua_gettop(L));
    luaL_checkstack(L, GUARDED_FUNCTION_UPVALUE, NULL);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushstring(L, name);
    lua_pushcfunction(L, function);
    lua_rotate(L, -(extra + GUARDED_FUNCTION_UPVALUE), GUARDED_FUNCTION_UPVALUE);
    lua_pushcclosure(L, bind_call_guarded, extra + GUARDED_FUNCTION_UPVALUE);
}

void bind_set_functions(lua_State *L, int table, const luaL_Reg *functions) {
    table = lua_absindex(L, table);
    for (; functions->name; functions++) {
        bind_push_function(L, functions->name, functions->func, 0);
        lua_setfield(L, table, functions->name);
    }
}

void bind_set_metamethods(lua_State *L, Class object_class, const Metamethod *metamethods) {
    bind_push_metatable(L, object_class);
    for (; metamethods->event; metamethods++) {
        bind_push_function(L, metamethods->name, metamethods->function, 0);
        lua_setfield(L, -2, metamethods->event);
    }
    lua_pop(L, 1);
}

void bind_call(lua_State *L, Slot slot, const char *name, int arguments, int results) {
    bind_push_slot(L, slot);
    if (lua_getfield(L, -1, name) == LUA_TNIL)
        bind_raise(L, "the function '%s' is missing from gpuops", name);
    lua_remove(L, -2);
    lua_insert(L, -(arguments + 1));
    lua_call(L, arguments, results);
}

int bind_concatenate(lua_State *L) {
    lua_settop(L, 2);
    for (int index = 1; index <= 2; index++) {
        if (!lua_isstring(L, index) && bind_class_of(L, index) == CLASS_NONE)
            bind_raise(L, "cannot concatenate %s", bind_describe(L, index));
        luaL_tolstring(L, index, NULL);
    }
    lua_concat(L, 2);
    return 1;
}
