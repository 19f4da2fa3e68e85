/* a[key]: integers, ranges and newaxis give views; keys that hold arrays go to the Lua library. */
#include "array/view.h"
#include "bind/arrays.h"

#include <inttypes.h>
#include <string.h>

enum { KEY = 2, VALUE = 3 };

typedef struct {
    const Array *array;
    Layout layout;
    int axis;      /* the next one of `layout` */
    int base_axis; /* the same one in the array */
} Selection;

static _Noreturn void raise_index_zero(lua_State *L) {
    bind_raise(L, "there is no index 0: Lua counts from 1, and -1 is the last");
}

static int64_t next_extent(lua_State *L, const Selection *selection) {
    const Shape *shape = &selection->array->layout.shape;
    if (selection->base_axis == shape->ndim)
        bind_raise(L, "too many subscripts for shape %s%s", shape_text(shape).text,
                   shape->ndim == 1 ? " (a range is a list in the list: a[{ {first, last} }])"
                                    : "");
    return shape->extent[selection->base_axis];
}

/* As ipairs is, unlike a script. */
static bool caller_is_c(lua_State *L) {
    lua_Debug frame;
    return lua_getstack(L, 1, &frame) && lua_getinfo(L, "S", &frame) &&
           strcmp(frame.what, "C") == 0;
}

static void select_position(lua_State *L, Selection *selection, int64_t index) {
    int64_t extent = next_extent(L, selection);
    if (index == 0)
        raise_index_zero(L);
    if (index > extent || index < -extent)
        bind_raise(L, "index %" PRId64 " is out of range for axis %d of shape %s%s", index,
                   selection->base_axis + 1, shape_text(&selection->array->layout.shape).text,
                   index == extent + 1 && caller_is_c(L) ? "; use pairs, not ipairs, on an array"
                                                         : "");
    view_select(&selection->layout, selection->axis, index > 0 ? index - 1 : extent + index);
    selection->base_axis++;
}

static int64_t range_field(lua_State *L, int range, int field, const char *what, int64_t fallback) {
    lua_rawgeti(L, range, field);
    int64_t value = lua_isnil(L, -1) ? fallback : bind_check_integer(L, lua_gettop(L), what);
    lua_pop(L, 1);
    return value;
}

static void check_range_keys(lua_State *L, int range) {
    for (lua_pushnil(L); lua_next(L, range); lua_pop(L, 1))
        if (!lua_isinteger(L, -2) || lua_tointeger(L, -2) < 1 || lua_tointeger(L, -2) > 3)
            bind_raise(L, "a range is {first, last, step}; to pick by a list of indices, "
                          "make it an array");
}

/* An upper bound of 0 selects nothing, as in string.sub, so {1, k - 1} works from k = 1. */
static void select_range(lua_State *L, Selection *selection, int range) {
    int64_t extent = next_extent(L, selection);
    check_range_keys(L, range);
    int64_t step = range_field(L, range, 3, "a range's step", 1);
    if (step == 0)
        bind_raise(L, "a range's step cannot be 0");
    int64_t low = range_field(L, range, step > 0 ? 1 : 2, "a range's bound", 1);
    int64_t high = range_field(L, range, step > 0 ? 2 : 1, "a range's bound", -1);
    if (low == 0)
        raise_index_zero(L);
    if (low < 0)
        low = low < -extent ? 1 : extent + low + 1;
    high = high < 0 ? extent + high + 1 : high;
    high = high > extent ? extent : high;
    int64_t count = low > high ? 0 : (step > 0 ? high - low : low - high) / step + 1;
    int64_t first = count == 0 ? 0 : (step > 0 ? low : high) - 1;
    view_slice(&selection->layout, selection->axis++, first, count, step);
    selection->base_axis++;
}

static void select_subscript(lua_State *L, Selection *selection, int subscript) {
    int type = lua_type(L, subscript);
    if (type == LUA_TTABLE)
        select_range(L, selection, subscript);
    else if (type == LUA_TBOOLEAN)
        bind_raise(L, "a subscript cannot be a boolean; == compares identity, so use :eq or :ne "
                      "to make a mask");
    else if (bind_test_object(L, subscript, CLASS_NEWAXIS))
        bind_check(L, view_insert_axis(&selection->layout, selection->axis++));
    else
        select_position(L, selection, bind_check_integer(L, subscript, "a subscript"));
}

static bool is_ellipsis(lua_State *L, int subscript) {
    return lua_type(L, subscript) == LUA_TSTRING && strcmp(lua_tostring(L, subscript), "...") == 0;
}

/* Passes over all the axes that the subscripts from `first` to `last` will not need. */
static void select_ellipsis(lua_State *L, Selection *selection, lua_Integer first,
                            lua_Integer last) {
    int64_t spare = selection->array->layout.shape.ndim - selection->base_axis;
    for (lua_Integer position = first; position <= last; position++) {
        if (lua_rawgeti(L, KEY, position) == LUA_TNIL)
            bind_raise(L, "subscript %lld is nil; {} selects a whole axis", position);
        if (is_ellipsis(L, -1))
            bind_raise(L, "only one subscript may be \"...\"");
        spare -= !bind_test_object(L, lua_gettop(L), CLASS_NEWAXIS);
        lua_pop(L, 1);
    }
    selection->axis += spare > 0 ? (int)spare : 0;
    selection->base_axis += spare > 0 ? (int)spare : 0;
}

/* Counts by the largest key, so that a nil among the subscripts is noticed. */
static lua_Integer count_subscripts(lua_State *L, bool *has_array) {
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, KEY); lua_pop(L, 1)) {
        lua_Integer position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (position < 1)
            bind_raise(L, "subscripts must be a list, with no other keys");
        count = position > count ? position : count;
        *has_array |= bind_test_array(L, lua_gettop(L)) != NULL;
    }
    return count;
}

/* Returns false when the key holds an array, leaving it as a list. */
static bool select_by_key(lua_State *L, const Array *array, Selection *selection) {
    *selection = (Selection){.array = array, .layout = array->layout};
    if (bind_test_array(L, KEY)) {
        lua_createtable(L, 1, 0);
        lua_pushvalue(L, KEY);
        lua_rawseti(L, -2, 1);
        lua_replace(L, KEY);
        return false;
    }
    if (!lua_istable(L, KEY)) {
        select_subscript(L, selection, KEY);
        return true;
    }
    bool has_array = false;
    lua_Integer count = count_subscripts(L, &has_array);
    for (lua_Integer position = 1; !has_array && position <= count; position++) {
        lua_rawgeti(L, KEY, position);
        if (is_ellipsis(L, -1))
            select_ellipsis(L, selection, position + 1, count);
        else
            select_subscript(L, selection, lua_gettop(L));
        lua_pop(L, 1);
    }
    return !has_array;
}

static void push_dependent_element(lua_State *L, const Array *array, const Layout *layout) {
    bind_push_view(L, array, layout);
    bind_call(L, SLOT_CORE, "copy", 1, 1); /* which a later write to the array will not change */
    bind_call(L, SLOT_CORE, "element", 1, 1);
}

int bind_read_subscripts(lua_State *L) {
    lua_settop(L, KEY);
    const Array *array = bind_check_array(L, 1, NULL);
    Selection selection;
    if (!select_by_key(L, array, &selection))
        bind_call(L, SLOT_CORE, "select", 2, 1);
    else if (selection.layout.shape.ndim > 0)
        bind_push_view(L, array, &selection.layout);
    else if (array_is_dependent(array))
        push_dependent_element(L, array, &selection.layout);
    else
        bind_push_element_at(L, array, selection.layout.offset);
    return 1;
}

int bind_write_subscripts(lua_State *L) {
    lua_settop(L, VALUE);
    const Array *array = bind_check_target(L, 1);
    Selection selection;
    if (!select_by_key(L, array, &selection)) {
        bind_call(L, SLOT_CORE, "store_selected", 3, 0);
        return 0;
    }
    Array *target = bind_push_view(L, array, &selection.layout);
    if (bind_context(L)->traces.visible_count > 0) {
        /* The public function is the one with a rule. */
        lua_pushvalue(L, -1);
        lua_pushvalue(L, VALUE);
        bind_call(L, SLOT_CORE, "assign", 2, 0);
    } else {
        bind_assign(L, target, VALUE);
    }
    array_release(target);
    return 0;
}
