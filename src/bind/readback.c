/* Brings arrays back to Lua as values, tables and strings. */
#include "bind/arrays.h"

#include <assert.h>
#include <inttypes.h>
#include <limits.h>

void bind_push_element_at(lua_State *L, const Array *array, int64_t offset) {
    _Alignas(NUMBER_MAX_BYTES) char small[NUMBER_MAX_BYTES];
    size_t itemsize = array->dtype->itemsize;
    char *element = itemsize <= sizeof small ? small : bind_push_scratch(L, itemsize);
    if (array_is_contiguous(array)) {
        size_t position = (size_t)(offset - array->layout.offset);
        BIND_RUN(L, array_download_bytes(bind_context(L), array, position, itemsize, element));
    } else {
        Array *view = bind_push_view(L, array, &(Layout){.offset = offset});
        BIND_RUN(L, array_download_bytes(bind_context(L), view, 0, itemsize, element));
        array_release(view);
        lua_pop(L, 1);
    }
    bind_push_element(L, array->dtype, element);
    if (element != small)
        lua_remove(L, -2);
}

/* Returns a typed scalar's element, which needs no device, or else NULL. */
static const void *check_sole_argument(lua_State *L, const Dtype **dtype) {
    bind_options(L, 1, 0, bind_no_options);
    return bind_test_scalar(L, 1, dtype);
}

static int item(lua_State *L) {
    const Dtype *dtype = NULL;
    const void *element = check_sole_argument(L, &dtype);
    if (element) {
        bind_push_element(L, dtype, element);
        return 1;
    }
    const Array *array = bind_check_array(L, 1, NULL);
    if (shape_size(&array->layout.shape) != 1)
        bind_raise(L, "expected an array of one element, got shape %s",
                   shape_text(&array->layout.shape).text);
    bind_push_element_at(L, array, array->layout.offset);
    return 1;
}

static void download(lua_State *L, const Array *array, void *host) {
    if (array_bytes(array) > 0)
        BIND_RUN(L, array_download(bind_context(L), array, host));
}

/* Returns the element after those that it used. */
static const char *push_nested(lua_State *L, const Array *array, int axis, const char *element) {
    assert(axis <= array->layout.shape.ndim);
    if (axis == array->layout.shape.ndim) {
        bind_push_element(L, array->dtype, element);
        return element + array->dtype->itemsize;
    }
    int64_t extent = array->layout.shape.extent[axis];
    if (extent > INT_MAX)
        bind_raise(L, "a Lua table cannot hold %" PRId64 " items", extent);
    lua_createtable(L, (int)extent, 0);
    for (int64_t position = 1; position <= extent; position++) {
        element = push_nested(L, array, axis + 1, element);
        lua_rawseti(L, -2, position);
    }
    return element;
}

static int totable(lua_State *L) {
    const Dtype *dtype = NULL;
    if (check_sole_argument(L, &dtype))
        return item(L);
    const Array *array = bind_check_array(L, 1, NULL);
    luaL_checkstack(L, MAX_DIMS + LUA_MINSTACK, NULL);
    char *host = bind_push_scratch(L, array_bytes(array));
    download(L, array, host);
    push_nested(L, array, 0, host);
    return 1;
}

static int tobytes(lua_State *L) {
    const Dtype *dtype = NULL;
    const void *element = check_sole_argument(L, &dtype);
    if (element) {
        lua_pushlstring(L, element, dtype->itemsize);
        return 1;
    }
    const Array *array = bind_check_array(L, 1, NULL);
    luaL_Buffer bytes;
    download(L, array, luaL_buffinitsize(L, &bytes, array_bytes(array)));
    luaL_pushresultsize(&bytes, array_bytes(array));
    return 1;
}

void bind_open_readback(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"item", item},
        {"totable", totable},
        {"tobytes", tobytes},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->module, functions);
    /* It differs from `item` only in its rule, which keeps a dependent value on the device. */
    bind_set_functions(L, tables->core, (const luaL_Reg[]){{"element", item}, {0}});
}
