/* The array object: its lifetime, attributes and metamethods. Typed scalars share the last two. */
#include "bind/pacing.h"
#include "bind/records.h"

#include <assert.h>

Array *bind_test_array(lua_State *L, int index) {
    return bind_test_object(L, index, CLASS_ARRAY);
}

bool bind_test_weak(lua_State *L, int index, Kind *kind) {
    Number number;
    const Array *array = bind_test_array(L, index);
    if (array ? !array->is_weak : !bind_test_number(L, index, &number))
        return false;
    *kind = array ? array->dtype->kind : number.kind;
    return true;
}

Array *bind_new_array(lua_State *L) {
    return binding_new_array(L, bind_binding(L));
}

Array *bind_check_array_as(lua_State *L, int index, Device *device, const Dtype *dtype) {
    assert(index > 0);
    Array *array = bind_test_array(L, index);
    if (array) {
        bind_check(L, array_check(array));
        return array;
    }
    array = bind_push_from_list(L, index, device, dtype);
    lua_replace(L, index);
    return array;
}

Array *bind_check_array(lua_State *L, int index, Device *device) {
    return bind_check_array_as(L, index, device, NULL);
}

Array *bind_check_target(lua_State *L, int index) {
    Array *array = bind_test_array(L, index);
    if (!array)
        bind_raise(L, "only an array can be written, not %s", bind_describe(L, index));
    bind_check(L, array_check(array));
    if (array->readonly)
        bind_raise(L, "the array is a read-only view; write to a :copy() of it");
    return array;
}

/* Takes an array unchecked, as __gc may. Closing the state has released everything already. */
static int collect(lua_State *L) {
    if (!bind_binding(L)->closed)
        array_release(lua_touserdata(L, 1));
    return 0;
}

/* Serves as free and __close. */
static int release(lua_State *L) {
    Array *array = bind_test_array(L, 1);
    if (array)
        array_release(array);
    else if (!bind_binding(L)->closed && !bind_test_object(L, 1, CLASS_SCALAR))
        bind_raise(L, "expected an array, got %s", bind_describe(L, 1));
    return 0;
}

typedef enum {
    ATTRIBUTE_SHAPE,
    ATTRIBUTE_STRIDES,
    ATTRIBUTE_NDIM,
    ATTRIBUTE_SIZE,
    ATTRIBUTE_DTYPE,
    ATTRIBUTE_ITEMSIZE,
    ATTRIBUTE_NBYTES,
    ATTRIBUTE_DEVICE,
    ATTRIBUTE_LD,
    ATTRIBUTE_T,
    ATTRIBUTE_H,
    ATTRIBUTE_MT,
    ATTRIBUTES,
} Attribute;

static const char *const attribute_names[ATTRIBUTES] = {
    "shape",  "strides", "ndim", "size", "dtype", "itemsize",
    "nbytes", "device",  "ld",   "T",    "H",     "mT",
};

/* The first argument. A typed scalar is described in `stand_in`, with no buffer or device. */
static const Array *check_self(lua_State *L, Array *stand_in) {
    const Array *array = bind_test_array(L, 1);
    if (array) {
        bind_check(L, array_check(array));
        return array;
    }
    *stand_in = (Array){0};
    if (!bind_test_scalar(L, 1, &stand_in->dtype))
        bind_raise(L, "expected an array, got %s", bind_describe(L, 1));
    return stand_in;
}

static int64_t leading_dimension(const Array *array) {
    const Layout *layout = &array->layout;
    if (layout->shape.ndim < 2)
        return shape_size(&layout->shape);
    return layout->strides[layout->shape.ndim - 2] / (int64_t)array->dtype->itemsize;
}

static void push_transposed(lua_State *L, const Array *array) {
    if (array->device)
        bind_push_reversed(L, array);
    else
        lua_pushvalue(L, 1);
}

static void push_matrices_transposed(lua_State *L, const Array *array) {
    Layout layout = array->layout;
    int last = layout.shape.ndim - 1;
    if (last < 1)
        bind_raise(L, "mT needs a matrix or a stack of them, not shape %s",
                   shape_text(&layout.shape).text);
    for (int k = 0; k < 2; k++) {
        layout.shape.extent[last - k] = array->layout.shape.extent[last - 1 + k];
        layout.strides[last - k] = array->layout.strides[last - 1 + k];
    }
    bind_push_view(L, array, &layout);
}

static int64_t integer_attribute(const Array *array, Attribute attribute) {
    switch (attribute) {
    case ATTRIBUTE_NDIM:
        return array->layout.shape.ndim;
    case ATTRIBUTE_SIZE:
        return shape_size(&array->layout.shape);
    case ATTRIBUTE_ITEMSIZE:
        return (int64_t)array->dtype->itemsize;
    case ATTRIBUTE_NBYTES:
        return (int64_t)array_bytes(array);
    default:
        return leading_dimension(array);
    }
}

static void push_attribute(lua_State *L, Attribute attribute) {
    Array stand_in;
    const Array *array = check_self(L, &stand_in);
    const Layout *layout = &array->layout;
    if (attribute == ATTRIBUTE_SHAPE)
        bind_push_integers(L, layout->shape.extent, layout->shape.ndim);
    else if (attribute == ATTRIBUTE_STRIDES)
        bind_push_integers(L, layout->strides, layout->shape.ndim);
    else if (attribute == ATTRIBUTE_DTYPE)
        bind_push_dtype(L, array->dtype);
    else if (attribute == ATTRIBUTE_DEVICE)
        lua_pushstring(L, (array->device ? array->device : bind_current_device(L))->name);
    else if (attribute == ATTRIBUTE_T || attribute == ATTRIBUTE_H)
        push_transposed(L, array);
    else if (attribute == ATTRIBUTE_MT)
        push_matrices_transposed(L, array);
    else
        lua_pushinteger(L, integer_attribute(array, attribute));
    if (attribute == ATTRIBUTE_H)
        bind_call(L, SLOT_MODULE, "conj", 1, 1);
}

/* The upvalue of __index: each Attribute by name, and the methods that have been found so far. */
#define MEMBERS lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE)

static void push_method(lua_State *L, int name) {
    bind_push_slot(L, SLOT_MODULE);
    lua_pushvalue(L, name);
    if (lua_gettable(L, -2) != LUA_TFUNCTION)
        bind_raise(L, "an array has no attribute or method '%s'", lua_tostring(L, name));
    lua_pushvalue(L, name);
    lua_pushvalue(L, -2);
    lua_rawset(L, MEMBERS);
}

static int array_index(lua_State *L) {
    if (lua_type(L, 2) != LUA_TSTRING)
        return bind_read_subscripts(L);
    lua_pushvalue(L, 2);
    int type = lua_rawget(L, MEMBERS);
    if (type == LUA_TNUMBER)
        push_attribute(L, (Attribute)lua_tointeger(L, -1));
    else if (!bind_push_scalar_field(L) && type == LUA_TNIL)
        push_method(L, 2);
    return 1;
}

static int array_newindex(lua_State *L) {
    if (lua_type(L, 2) == LUA_TSTRING)
        bind_raise(L, "cannot set '%s': only an array's elements can be written",
                   lua_tostring(L, 2));
    return bind_write_subscripts(L);
}

static int64_t check_length(lua_State *L) {
    Array stand_in;
    const Shape *shape = &check_self(L, &stand_in)->layout.shape;
    if (shape->ndim == 0)
        bind_raise(L, "a 0-d array has no length; :item() gives its value");
    return shape->extent[0];
}

static int array_length(lua_State *L) {
    lua_pushinteger(L, check_length(L));
    return 1;
}

static int array_next(lua_State *L) {
    lua_settop(L, 2);
    int64_t previous = lua_isnil(L, 2) ? 0 : bind_check_integer(L, 2, "the previous index");
    if (previous >= check_length(L))
        return 0;
    lua_pushinteger(L, previous + 1);
    lua_replace(L, 2);
    bind_read_subscripts(L);
    return 2;
}

static int array_pairs(lua_State *L) {
    check_length(L);
    bind_push_function(L, "pairs", array_next, 0);
    lua_pushvalue(L, 1);
    return 2;
}

static int array_tostring(lua_State *L) {
    Array stand_in;
    check_self(L, &stand_in);
    lua_settop(L, 1);
    bind_call(L, SLOT_CORE, "format", 1, 1);
    return 1;
}

/* A weak array compares as the number that it stands for. */
static int compare(lua_State *L, const char *function) {
    Kind kind;
    if (!bind_test_weak(L, 1, &kind) || !bind_test_weak(L, 2, &kind))
        bind_raise(L, "Lua's <, <=, > and >= cannot give an array; use :lt, :le, :gt or :ge");
    bind_call(L, SLOT_MODULE, function, 2, 1);
    return 1;
}

static int array_less(lua_State *L) {
    return compare(L, "less");
}

static int array_less_equal(lua_State *L) {
    return compare(L, "less_equal");
}

/* Expects the __index closure on top of the stack. */
static void fill_metatable(lua_State *L, const BindTables *tables, Class object_class) {
    static const Metamethod metamethods[] = {
        {"__newindex", "assignment", array_newindex},
        {"__len", "length", array_length},
        {"__pairs", "pairs", array_pairs},
        {"__tostring", "tostring", array_tostring},
        {"__concat", "concatenation", bind_concatenate},
        {"__lt", "comparison", array_less},
        {"__le", "comparison", array_less_equal},
        {"__close", "free", release},
        {NULL, NULL, NULL},
    };
    bind_set_metamethods(L, object_class, metamethods);
    bind_push_metatable(L, object_class);
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, "__index");
    for (lua_pushnil(L); lua_next(L, tables->operators); lua_rawset(L, -4)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
    lua_pop(L, 1);
}

/* It neither computes nor raises an error, so it is spared the cost of bind_push_function's guard.
 */
static void set_finalizer(lua_State *L) {
    bind_push_metatable(L, CLASS_ARRAY);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushcclosure(L, collect, 1);
    lua_setfield(L, -2, "__gc");
    lua_pop(L, 1);
}

void bind_open_arrays(lua_State *L, const BindTables *tables) {
    lua_newtable(L);
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++) {
        lua_pushinteger(L, attribute);
        lua_setfield(L, -2, attribute_names[attribute]);
    }
    bind_push_function(L, "index", array_index, 1);
    fill_metatable(L, tables, CLASS_ARRAY);
    fill_metatable(L, tables, CLASS_SCALAR);
    lua_pop(L, 1);
    set_finalizer(L);
    bind_set_functions(L, tables->module, (const luaL_Reg[]){{"free", release}, {0}});
}
