/* Checks of plain arguments: options, integers, shapes and axes. */
#include "backend/devices.h"
#include "bind/arrays.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

const char *const bind_no_options[] = {NULL};

const char *bind_describe(lua_State *L, int index) {
    static const char *const classes[CLASS_NONE] = {
        [CLASS_ARRAY] = "an array",           [CLASS_SCALAR] = "a typed scalar",
        [CLASS_COMPLEX] = "a complex number", [CLASS_DTYPE] = "a dtype",
        [CLASS_NEWAXIS] = "newaxis",          [CLASS_LIST] = "a table",
        [CLASS_STREAM] = "a stream",          [CLASS_EVENT] = "an event",
        [CLASS_CAPTURE] = "a capture",        [CLASS_RESOURCE] = "a userdata",
        [CLASS_TEXTURE] = "a texture",
    };
    static const char *const types[LUA_NUMTYPES] = {
        [LUA_TNIL] = "nil",
        [LUA_TBOOLEAN] = "a boolean",
        [LUA_TLIGHTUSERDATA] = "a userdata",
        [LUA_TNUMBER] = "a number",
        [LUA_TSTRING] = "a string",
        [LUA_TTABLE] = "a table",
        [LUA_TFUNCTION] = "a function",
        [LUA_TUSERDATA] = "a userdata",
        [LUA_TTHREAD] = "a coroutine",
    };
    if (lua_isnone(L, index))
        return "nothing";
    Class found = bind_class_of(L, index);
    return found == CLASS_NONE ? types[lua_type(L, index)] : classes[found];
}

bool bind_is_options(lua_State *L, int index) {
    assert(index > 0);
    if (!lua_istable(L, index) || bind_class_of(L, index) == CLASS_LIST)
        return false;
    /* Starting after the last item skips the bulk of a long list. */
    lua_Integer length = (lua_Integer)lua_rawlen(L, index);
    bool empty = length == 0;
    if (empty)
        lua_pushnil(L);
    else
        lua_pushinteger(L, length);
    for (; lua_next(L, index); empty = false) {
        lua_pop(L, 1);
        if (lua_type(L, -1) == LUA_TSTRING) {
            lua_pop(L, 1);
            return true;
        }
    }
    return empty;
}

const char *bind_describe_key(lua_State *L, int index) {
    if (!lua_isstring(L, index))
        return bind_describe(L, index);
    lua_pushvalue(L, index);
    return lua_tostring(L, -1);
}

static _Noreturn void raise_unknown_option(lua_State *L, int key, const char *const *names) {
    const char *text = bind_describe_key(L, key);
    if (!names[0])
        bind_raise(L, "unknown option '%s'; it takes no options", text);
    lua_pushstring(L, names[0]);
    while (*++names) {
        lua_pushfstring(L, ", %s", *names);
        lua_concat(L, 2);
    }
    bind_raise(L, "unknown option '%s'; the options are %s", text, lua_tostring(L, -1));
}

/* Pops a table of options, and puts each value in its place from `first` on. */
static void spread_options(lua_State *L, int first, const char *const *names) {
    int table = lua_gettop(L), key = table + 1;
    lua_pushnil(L);
    while (lua_next(L, table)) {
        const char *name = lua_type(L, key) == LUA_TSTRING ? lua_tostring(L, key) : "";
        int position = 0;
        while (names[position] && strcmp(names[position], name) != 0)
            position++;
        if (!names[position])
            raise_unknown_option(L, key, names);
        if (!lua_isnil(L, first + position))
            bind_raise(L, "'%s' is given both by position and by name", name);
        lua_replace(L, first + position);
    }
    lua_pop(L, 1);
}

/* Catches zeros{2, 3, dtype = "int8"}, whose option would go unseen. */
static void refuse_options_in_list(lua_State *L, int index, const char *const *names) {
    if (!lua_istable(L, index) || lua_rawlen(L, index) == 0 || !bind_is_options(L, index))
        return;
    for (; *names; names++, lua_pop(L, 1)) {
        lua_pushstring(L, *names);
        bool is_given = lua_rawget(L, index) != LUA_TNIL;
        bool is_from_pack =
            strcmp(*names, "n") == 0 && (lua_Unsigned)lua_tointeger(L, -1) == lua_rawlen(L, index);
        if (is_given && !is_from_pack)
            bind_raise(L, "the option '%s' is inside a list: options go last, in their own table",
                       *names);
    }
}

void bind_options(lua_State *L, int required, int positional, const char *const *names) {
    int given = lua_gettop(L), count = 0;
    if (given < required)
        bind_raise(L, "expected %d argument%s, got %d", required, required == 1 ? "" : "s", given);
    while (names[count])
        count++;
    assert(positional <= count);
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    while (given > required && lua_isnil(L, given))
        given--;
    for (int index = 1; index <= given && count > 0; index++)
        refuse_options_in_list(L, index, names);
    bool has_table = given > required && bind_is_options(L, given);
    int most = required + positional;
    if (given - has_table > most)
        bind_raise(L, "expected at most %d argument%s%s, got %d", most, most == 1 ? "" : "s",
                   count ? " before the options" : "", given - has_table);
    lua_settop(L, required + count + has_table);
    if (has_table) {
        lua_rotate(L, given, -1);
        spread_options(L, required + 1, names);
    }
}

/* A Lua number with an integer value, or a typed integer scalar. */
static bool test_integer(lua_State *L, int index, int64_t *integer) {
    if (lua_type(L, index) == LUA_TNUMBER) {
        int exact = 0;
        *integer = lua_tointegerx(L, index, &exact);
        return exact;
    }
    const Dtype *dtype = NULL;
    const void *element = bind_test_scalar(L, index, &dtype);
    if (!element || !dtype_is_integer(dtype))
        return false;
    *integer = number_load(dtype, element).integer;
    return dtype->kind == KIND_SIGNED || *integer >= 0;
}

int64_t bind_check_integer(lua_State *L, int index, const char *what) {
    int64_t integer = 0;
    if (test_integer(L, index, &integer))
        return integer;
    if (lua_type(L, index) == LUA_TNUMBER)
        bind_raise(L, "%s must be an integer, not %.14g", what, lua_tonumber(L, index));
    bind_raise(L, "%s must be an integer, not %s", what, bind_describe(L, index));
}

const char *bind_check_string(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING)
        bind_raise(L, "%s must be a string, not %s", what, bind_describe(L, index));
    size_t length = 0;
    const char *string = lua_tolstring(L, index, &length);
    if (strlen(string) != length)
        bind_raise(L, "%s must not hold a zero byte", what);
    return string;
}

bool bind_opt_boolean(lua_State *L, int index, const char *what, bool fallback) {
    if (lua_isnoneornil(L, index))
        return fallback;
    if (!lua_isboolean(L, index))
        bind_raise(L, "%s must be true or false, not %s", what, bind_describe(L, index));
    return lua_toboolean(L, index);
}

int bind_check_integers(lua_State *L, int index, const char *what, int64_t *integers) {
    if (!lua_istable(L, index)) {
        integers[0] = bind_check_integer(L, index, what);
        return 1;
    }
    lua_Unsigned count = lua_rawlen(L, index);
    if (count > MAX_DIMS)
        bind_raise(L, "an array has at most %d axes, not %llu", MAX_DIMS, count);
    if (count == 0) {
        lua_pushnil(L);
        if (lua_next(L, index))
            bind_raise(L, "expected a list of integers, got a table with other keys");
    }
    for (int position = 0; position < (int)count; position++) {
        lua_rawgeti(L, index, position + 1);
        integers[position] = bind_check_integer(L, lua_gettop(L), what);
        lua_pop(L, 1);
    }
    return (int)count;
}

void bind_check_shape(lua_State *L, int index, Shape *shape) {
    if (!lua_istable(L, index) && lua_type(L, index) != LUA_TNUMBER &&
        bind_class_of(L, index) != CLASS_SCALAR)
        bind_raise(L, "a shape must be an integer or a list of them, not %s",
                   bind_describe(L, index));
    shape->ndim = bind_check_integers(L, index, "each extent of a shape", shape->extent);
}

static int resolve_axis(lua_State *L, int64_t axis, int ndim) {
    if (axis == 0)
        bind_raise(L, "there is no axis 0: axes count from 1, and -1 is the last");
    if (axis > ndim || axis < -ndim)
        bind_raise(L, "axis %" PRId64 " is out of range for a %d-d array", axis, ndim);
    return (int)(axis > 0 ? axis - 1 : ndim + axis);
}

int bind_check_axis(lua_State *L, int index, int ndim) {
    return resolve_axis(L, bind_check_integer(L, index, "an axis"), ndim);
}

int bind_check_axis_list(lua_State *L, int index, int ndim, int *axes) {
    int64_t given[MAX_DIMS];
    int count = bind_check_integers(L, index, "an axis", given);
    AxisSet seen = 0;
    for (int position = 0; position < count; position++) {
        int axis = axes[position] = resolve_axis(L, given[position], ndim);
        if (seen >> axis & 1)
            bind_raise(L, "axis %d is repeated", axis + 1);
        seen |= 1U << axis;
    }
    return count;
}

AxisSet bind_check_axes(lua_State *L, int index, int ndim) {
    if (lua_isnoneornil(L, index))
        return (1U << ndim) - 1;
    int axes[MAX_DIMS];
    AxisSet set = 0;
    for (int count = bind_check_axis_list(L, index, ndim, axes); count > 0; count--)
        set |= 1U << axes[count - 1];
    return set;
}

Device *bind_check_device(lua_State *L, int index) {
    Device *device = NULL;
    bind_check(L, device_open(bind_check_string(L, index, "a device"), &device));
    return device;
}

Device *bind_opt_device(lua_State *L, int index) {
    return lua_isnoneornil(L, index) ? NULL : bind_check_device(L, index);
}
