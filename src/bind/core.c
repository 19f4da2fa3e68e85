/* gpuops.core: what the Lua library may use of the binding, beyond the public module. */
#include "array/view.h"
#include "bind/arrays.h"

static int finish_exported(lua_State *L, int status, lua_KContext context) {
    (void)status;
    (void)context;
    return lua_gettop(L);
}

/* Keeps a frame of ours between the script and the library, whatever tail calls either makes. */
static int call_exported(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, finish_exported);
    return lua_gettop(L);
}

static int core_export(lua_State *L) {
    const char *name = bind_check_string(L, 1, "the name");
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_settop(L, 2);
    bind_push_function(L, name, call_exported, 1);
    return 1;
}

/* Its upvalue is string.format. */
static int core_raise(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    bind_raise(L, "%s", lua_tostring(L, -1));
}

static int return_is(lua_State *L, Class object_class) {
    lua_pushboolean(L, bind_test_object(L, 1, object_class) != NULL);
    return 1;
}

static int core_is_array(lua_State *L) {
    return return_is(L, CLASS_ARRAY);
}

static int core_is_scalar(lua_State *L) {
    return return_is(L, CLASS_SCALAR);
}

static int core_is_complex(lua_State *L) {
    return return_is(L, CLASS_COMPLEX);
}

static int core_is_dtype(lua_State *L) {
    return return_is(L, CLASS_DTYPE);
}

static int core_describe(lua_State *L) {
    lua_pushstring(L, bind_describe(L, 1));
    return 1;
}

static int check_count(lua_State *L, int index, const char *what, int most) {
    int64_t count = bind_check_integer(L, index, what);
    if (count < 0 || count > most)
        bind_raise(L, "%s must be from 0 to %d", what, most);
    return (int)count;
}

static int core_options(lua_State *L) {
    enum { MOST = 32 };
    const char *names[MOST + 1] = {NULL};
    luaL_checktype(L, 3, LUA_TTABLE);
    int count = 0;
    for (; count < MOST && lua_rawgeti(L, 3, count + 1) == LUA_TSTRING; count++) {
        names[count] = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, count < MOST);
    int required = check_count(L, 1, "the required count", MOST);
    int positional = check_count(L, 2, "the positional count", count);
    /* Only the arguments may stay on the stack, so an upvalue keeps the names alive. */
    lua_copy(L, 3, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
    lua_rotate(L, 1, -3);
    lua_pop(L, 3);
    bind_options(L, required, positional, names);
    return required + count;
}

static int core_integer(lua_State *L) {
    lua_pushinteger(L, bind_check_integer(L, 1, bind_check_string(L, 2, "the name")));
    return 1;
}

static int core_axis(lua_State *L) {
    lua_pushinteger(L, bind_check_axis(L, 1, check_count(L, 2, "ndim", MAX_DIMS)) + 1);
    return 1;
}

static int core_axes(lua_State *L) {
    AxisSet set = bind_check_axes(L, 1, check_count(L, 2, "ndim", MAX_DIMS));
    int64_t axes[MAX_DIMS];
    int count = 0;
    for (int axis = 0; axis < MAX_DIMS; axis++)
        if (set >> axis & 1)
            axes[count++] = axis + 1;
    bind_push_integers(L, axes, count);
    return 1;
}

static int core_shape(lua_State *L) {
    Shape shape;
    bind_check_shape(L, 1, &shape);
    bind_push_integers(L, shape.extent, shape.ndim);
    return 1;
}

static int core_as_strided(lua_State *L) {
    lua_settop(L, 5);
    const Array *base = bind_check_array(L, 1, NULL);
    Layout layout;
    bind_check_shape(L, 2, &layout.shape);
    if (bind_check_integers(L, 3, "a stride", layout.strides) != layout.shape.ndim)
        bind_raise(L, "shape %s needs one stride an axis", shape_text(&layout.shape).text);
    layout.offset = bind_check_integer(L, 4, "the offset");
    bind_check(L, view_check_reach(&layout, base->dtype->itemsize));
    layout.offset += base->layout.offset;
    bind_push_view_as(L, base, base->dtype, &layout, bind_opt_boolean(L, 5, "readonly", false));
    return 1;
}

static int core_is_contiguous(lua_State *L) {
    lua_settop(L, 1);
    lua_pushboolean(L, array_is_contiguous(bind_check_array(L, 1, NULL)));
    return 1;
}

static int core_is_pending(lua_State *L) {
    lua_settop(L, 1);
    lua_pushboolean(L, array_is_pending(bind_check_array(L, 1, NULL)));
    return 1;
}

static int core_offset(lua_State *L) {
    lua_settop(L, 1);
    lua_pushinteger(L, bind_check_array(L, 1, NULL)->layout.offset);
    return 1;
}

void bind_open_core(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"export", core_export},
        {"is_array", core_is_array},
        {"is_scalar", core_is_scalar},
        {"is_complex", core_is_complex},
        {"is_dtype", core_is_dtype},
        {"describe", core_describe},
        {"integer", core_integer},
        {"axis", core_axis},
        {"axes", core_axes},
        {"shape", core_shape},
        {"as_strided", core_as_strided},
        {"is_contiguous", core_is_contiguous},
        {"offset", core_offset},
        {"is_pending", core_is_pending},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
    lua_pushnil(L);
    bind_push_function(L, "options", core_options, 1);
    lua_setfield(L, tables->core, "options");
    lua_pushliteral(L, "");
    lua_getfield(L, -1, "format");
    bind_push_function(L, "gpuops", core_raise, 1);
    lua_setfield(L, tables->core, "raise");
    lua_pop(L, 1);
    lua_pushvalue(L, tables->module);
    lua_setfield(L, tables->core, "gpu");
}
