/* The primitives that move elements, for the Lua library: gathers, shifts and joins. */
#include "bind/arrays.h"
#include "graph/deferral.h"
#include "ops/concatenate.h"
#include "ops/gather.h"

/* (source, indices, axis, mode, along) */
static int core_gather(lua_State *L) {
    static const char *const modes[] = {"checked", "clip", "wrap", NULL};
    lua_settop(L, 5);
    const Array *source = bind_check_array(L, 1, NULL);
    const Array *indices = bind_check_array(L, 2, source->device);
    int axis = bind_check_axis(L, 3, source->layout.shape.ndim);
    GatherMode mode = (GatherMode)(GATHER_CHECKED + luaL_checkoption(L, 4, NULL, modes));
    bool along = lua_toboolean(L, 5);
    Array *result = bind_new_array(L);
    BIND_RUN(L, array_gather(bind_context(L), source, axis, indices, along, mode, result));
    return 1;
}

/* (source, axis, before, length, mode), where the mode may also be a list of two constants. */
static int core_shift(lua_State *L) {
    enum { SOURCE = 1, AXIS, BEFORE, LENGTH, MODE };
    static const char *const modes[] = {"edge", "wrap", "reflect", "symmetric", NULL};
    lua_settop(L, MODE);
    const Array *source = bind_check_array(L, SOURCE, NULL);
    Shift shift = {bind_check_axis(L, AXIS, source->layout.shape.ndim),
                   bind_check_integer(L, BEFORE, "the shift"),
                   bind_check_integer(L, LENGTH, "the length")};
    bool has_constants = lua_istable(L, MODE);
    GatherMode mode = GATHER_EDGE;
    if (!has_constants)
        mode = (GatherMode)(GATHER_EDGE + luaL_checkoption(L, MODE, NULL, modes));
    const void *constants[2] = {0};
    for (int side = 0; side < 2 && has_constants; side++) {
        void *element = bind_push_scratch(L, source->dtype->itemsize);
        lua_rawgeti(L, MODE, side + 1);
        if (!bind_cast_element(L, lua_gettop(L), source->dtype, element))
            bind_raise(L, "expected a scalar, got %s", bind_describe(L, lua_gettop(L)));
        constants[side] = element;
    }
    Array *shifted = bind_new_array(L);
    BIND_RUN(L, array_shift(bind_context(L), source, shift, mode, shifted));
    if (!has_constants)
        return 1;
    int64_t extent = source->layout.shape.extent[shift.axis];
    Array *result = bind_new_array(L);
    BIND_RUN(L, array_mask_border(bind_context(L), shifted, shift, extent, constants, result));
    bind_drop_intermediate(L);
    return 1;
}

/* (pieces, axis), for a list of arrays that the script cannot reach. */
static int core_concatenate(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    lua_Unsigned count = lua_rawlen(L, 1);
    luaL_argcheck(L, count > 0 && count <= INT32_MAX, 1, "expected some arrays");
    const Array **pieces = bind_push_scratch(L, count * sizeof(const Array *));
    for (int k = 0; k < (int)count; k++) {
        lua_rawgeti(L, 1, k + 1);
        pieces[k] = bind_test_array(L, lua_gettop(L));
        luaL_argcheck(L, pieces[k] != NULL, 1, "expected only arrays");
        lua_pop(L, 1);
    }
    int axis = bind_check_axis(L, 2, pieces[0]->layout.shape.ndim);
    Array *result = bind_new_array(L);
    BIND_RUN(L, array_concatenate(bind_context(L), pieces, (int)count, axis, result));
    return 1;
}

/* Whether the array is pending, and only a few operations on much smaller arrays. */
static int core_is_expansion(lua_State *L) {
    const Array *array = bind_check_array(L, 1, NULL);
    lua_pushboolean(L, array_is_pending(array) && defer_is_expansion(array->buffer->value));
    return 1;
}

void bind_open_indexing(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"gather", core_gather},
        {"shift", core_shift},
        {"join", core_concatenate},
        {"is_expansion", core_is_expansion},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
}
