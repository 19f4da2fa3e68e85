/* Arrays from nested Lua lists, which may hold scalars and other arrays. */
#include "backend/host.h"
#include "bind/records.h"

#include <inttypes.h>
#include <stdio.h>

/* One pass over the items in row-major order. With no `cursor` it only finds their dtype. */
typedef struct {
    lua_State *L;
    Shape shape;
    int64_t place[MAX_DIMS]; /* of the current item, from 1 */
    const Dtype *dtype;
    char *cursor;
} Walk;

typedef struct {
    char text[MAX_DIMS * 22 + 16];
} PlaceText;

/* "item [2][1]", or "the list" for the whole. */
static PlaceText place_text(const Walk *walk, int depth) {
    PlaceText place = {"the list"};
    int length = 0;
    for (int axis = 0; axis < depth; axis++)
        length += snprintf(place.text + length, sizeof place.text - (size_t)length,
                           "%s[%" PRId64 "]", axis ? "" : "item ", walk->place[axis]);
    return place;
}

static void append_extent(lua_State *L, Shape *shape, int64_t extent) {
    if (shape->ndim == MAX_DIMS)
        bind_raise(L, "the list is nested more than %d deep, or holds itself", MAX_DIMS);
    shape->extent[shape->ndim++] = extent;
}

/* The dtype of a weak or typed scalar, or NULL. */
static const Dtype *scalar_dtype(lua_State *L, int index) {
    Number number;
    const Dtype *dtype = NULL;
    if (bind_test_number(L, index, &number))
        return dtype_promote_weak(NULL, number.kind);
    return bind_test_scalar(L, index, &dtype) ? dtype : bind_record_dtype(L, index);
}

/* A few lists that hold each other many times can have more items than could ever be visited. An
 * empty list counts as an item. */
static void check_room(lua_State *L, const Shape *shape, size_t itemsize) {
    bind_check(L, shape_check(shape, itemsize));
    size_t bytes = itemsize;
    for (int axis = 0; axis < shape->ndim && shape->extent[axis] > 0; axis++)
        bytes *= (size_t)shape->extent[axis];
    if (host_check_room("its items", bytes) != STATUS_OK)
        bind_raise(L, "the list has shape %s, and %s", shape_text(shape).text, status_message());
}

/* The shape that the first item at each depth implies. */
static void discover_shape(lua_State *L, int index, const Dtype *dtype, Shape *shape) {
    shape->ndim = 0;
    lua_pushvalue(L, index);
    while (lua_istable(L, -1) && !bind_is_record(L, lua_gettop(L), dtype)) {
        append_extent(L, shape, (int64_t)lua_rawlen(L, -1));
        lua_rawgeti(L, -1, 1);
        lua_remove(L, -2);
    }
    const Array *array = bind_test_array(L, lua_gettop(L));
    for (int axis = 0; array && axis < array->layout.shape.ndim; axis++)
        append_extent(L, shape, array->layout.shape.extent[axis]);
    if (!dtype) /* the first item's, which the others can only widen */
        dtype = array ? array->dtype : scalar_dtype(L, lua_gettop(L));
    lua_pop(L, 1);
    check_room(L, shape, dtype ? dtype->itemsize : sizeof(double));
}

static Shape expected_shape(const Walk *walk, int depth) {
    Shape shape = {.ndim = walk->shape.ndim - depth};
    for (int axis = 0; axis < shape.ndim; axis++)
        shape.extent[axis] = walk->shape.extent[depth + axis];
    return shape;
}

static _Noreturn void raise_ragged(const Walk *walk, int depth, const char *found) {
    Shape expected = expected_shape(walk, depth);
    if (expected.ndim == 0)
        bind_raise(walk->L, "ragged list: %s is %s, but those before it are scalars",
                   place_text(walk, depth).text, found);
    bind_raise(walk->L, "ragged list: %s is %s, but those before it have shape %s",
               place_text(walk, depth).text, found, shape_text(&expected).text);
}

static void visit_array(Walk *walk, int depth, const Array *array) {
    lua_State *L = walk->L;
    Shape expected = expected_shape(walk, depth);
    bind_check(L, array_check(array));
    if (!shape_equal(&expected, &array->layout.shape))
        raise_ragged(
            walk, depth,
            lua_pushfstring(L, "an array of shape %s", shape_text(&array->layout.shape).text));
    if (!walk->cursor) {
        walk->dtype = bind_promote(walk->L, walk->dtype, array->dtype);
        return;
    }
    Array *cast = NULL;
    if (array->dtype != walk->dtype)
        array = cast = bind_push_copy(L, array, array->device, walk->dtype, false);
    BIND_RUN(L, array_download(bind_context(L), array, walk->cursor));
    walk->cursor += array_bytes(array);
    if (cast) {
        array_release(cast);
        lua_pop(L, 1);
    }
}

/* Returns false if the item is no scalar. */
static bool visit_scalar(Walk *walk, int item) {
    if (!walk->cursor) {
        const Dtype *dtype = scalar_dtype(walk->L, item);
        if (dtype && dtype != walk->dtype)
            walk->dtype = bind_promote(walk->L, walk->dtype, dtype);
        return dtype != NULL;
    }
    if (!bind_cast_element(walk->L, item, walk->dtype, walk->cursor))
        return false;
    walk->cursor += walk->dtype->itemsize;
    return true;
}

static _Noreturn void raise_bad_item(const Walk *walk, int depth, int item) {
    lua_State *L = walk->L;
    if (depth == 0)
        bind_raise(L, "expected an array, a list or a number, got %s", bind_describe(L, item));
    if (lua_isnil(L, item))
        bind_raise(L, "the list has a hole: %s is nil", place_text(walk, depth).text);
    if (scalar_dtype(L, item))
        raise_ragged(walk, depth, bind_describe(L, item));
    bind_raise(L, "%s is %s, not a number", place_text(walk, depth).text, bind_describe(L, item));
}

/* The length operator may stop at a hole, and gives 0 for a table that is no list at all. */
static void check_nothing_follows(Walk *walk, int depth, int list, lua_Integer length) {
    lua_State *L = walk->L;
    if (length == 0)
        lua_pushnil(L);
    else
        lua_pushinteger(L, length);
    for (; lua_next(L, list); lua_pop(L, 1)) {
        bool numbered = lua_isinteger(L, -2);
        if (numbered && lua_tointeger(L, -2) > length) {
            walk->place[depth] = length + 1;
            bind_raise(L, "the list has a hole: %s is nil", place_text(walk, depth + 1).text);
        }
        if (numbered && lua_tointeger(L, -2) < 1)
            bind_raise(L, "%s has an item at %lld, but lists count from 1",
                       place_text(walk, depth).text, lua_tointeger(L, -2));
        if (length == 0)
            bind_raise(
                L, "%s is a table with named keys, not a list of numbers; records need their dtype",
                depth ? place_text(walk, depth).text : "the value");
    }
}

/* Recurses at most MAX_DIMS deep. */
static void visit(Walk *walk, int depth, int item) {
    lua_State *L = walk->L;
    if (depth == walk->shape.ndim && visit_scalar(walk, item))
        return;
    if (!lua_istable(L, item)) {
        const Array *array = bind_test_array(L, item);
        if (!array)
            raise_bad_item(walk, depth, item);
        visit_array(walk, depth, array);
        return;
    }
    lua_Integer length = (lua_Integer)lua_rawlen(L, item);
    if (walk->dtype && walk->dtype->kind != KIND_RECORD && bind_record_dtype(L, item))
        bind_raise(L, "cannot convert %s to %s", bind_record_dtype(L, item)->name,
                   walk->dtype->name);
    if (depth < walk->shape.ndim)
        check_nothing_follows(walk, depth, item, length);
    if (depth == walk->shape.ndim || length != walk->shape.extent[depth])
        raise_ragged(walk, depth, lua_pushfstring(L, "a list of length %I", length));
    for (lua_Integer position = 1; position <= length; position++) {
        walk->place[depth] = position;
        lua_rawgeti(L, item, position);
        visit(walk, depth + 1, item + 1);
        lua_pop(L, 1);
    }
}

static void walk_items(Walk *walk, int index) {
    lua_pushvalue(walk->L, index);
    visit(walk, 0, lua_gettop(walk->L));
    lua_pop(walk->L, 1);
}

static void begin_walk(Walk *walk, lua_State *L, int index, const Dtype *dtype) {
    luaL_checkstack(L, MAX_DIMS + LUA_MINSTACK, NULL);
    *walk = (Walk){.L = L, .dtype = dtype};
    discover_shape(L, index, dtype, &walk->shape);
    if (!dtype)
        walk_items(walk, index);
    if (!walk->dtype)
        walk->dtype = dtype_of(DTYPE_FLOAT64);
}

const Dtype *bind_detect_dtype(lua_State *L, int index) {
    Walk walk;
    begin_walk(&walk, L, index, NULL);
    return walk.dtype;
}

Array *bind_push_from_list(lua_State *L, int index, Device *device, const Dtype *dtype) {
    Walk walk;
    begin_walk(&walk, L, index, dtype);
    check_room(L, &walk.shape, walk.dtype->itemsize);
    char *host = bind_push_scratch(L, (size_t)shape_size(&walk.shape) * walk.dtype->itemsize);
    walk.cursor = host;
    walk_items(&walk, index);
    Array *array = bind_push_uploaded(L, device, walk.dtype, &walk.shape, host);
    lua_remove(L, -2);
    return array;
}
