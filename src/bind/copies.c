/* Copying arrays, within a device and between devices, and writing into them. */
#include "array/view.h"
#include "bind/records.h"

/* A larger record is uploaded to be assigned, not passed to the kernel by value. */
enum { BY_VALUE_BYTES = 256 };

void bind_drop_intermediate(lua_State *L) {
    array_release(lua_touserdata(L, -2));
    lua_remove(L, -2);
}

static Array *push_converted(lua_State *L, const Array *source, const Dtype *dtype) {
    Array *result = bind_new_array(L);
    BIND_RUN(L, array_convert(bind_context(L), source, dtype, result));
    return result;
}

static Array *push_contiguous_transfer(lua_State *L, const Array *source, Device *device) {
    Array *result = bind_push_empty(L, device, source->dtype, &source->layout.shape, false);
    BIND_RUN(L, array_transfer(bind_context(L), result, source));
    return result;
}

static Array *push_transfer(lua_State *L, const Array *source, Device *device, const Dtype *dtype) {
    if (source->dtype == dtype && array_is_contiguous(source))
        return push_contiguous_transfer(L, source, device);
    Array *result = push_contiguous_transfer(L, push_converted(L, source, dtype), device);
    bind_drop_intermediate(L);
    return result;
}

static Array *push_pitched(lua_State *L, const Array *source, const Dtype *dtype) {
    Array *result = bind_push_empty(L, source->device, dtype, &source->layout.shape, true);
    BIND_RUN(L, array_assign(bind_context(L), result, source, true));
    return result;
}

Array *bind_push_copy(lua_State *L, const Array *source, Device *device, const Dtype *dtype,
                      bool pitched) {
    if (device == source->device)
        return pitched ? push_pitched(L, source, dtype) : push_converted(L, source, dtype);
    Array *result = push_transfer(L, source, device, dtype);
    if (pitched) {
        result = push_pitched(L, result, dtype);
        bind_drop_intermediate(L);
    }
    return result;
}

/* NumPy lets a source have more axes than its target if the extra, leading ones have extent 1. */
static const Array *without_leading_axes(lua_State *L, const Array *source, int ndim) {
    if (source->layout.shape.ndim <= ndim)
        return source;
    Layout layout = source->layout;
    while (layout.shape.ndim > ndim && layout.shape.extent[0] == 1)
        view_select(&layout, 0, 0);
    return layout.shape.ndim == ndim ? bind_push_view(L, source, &layout) : source;
}

static void write_value(lua_State *L, const Array *target, int value, bool initialises) {
    int top = lua_gettop(L);
    _Alignas(NUMBER_MAX_BYTES) char element[BY_VALUE_BYTES];
    const Array *source = bind_test_array(L, value);
    if (!source && target->dtype->itemsize <= sizeof element &&
        bind_cast_element(L, value, target->dtype, element)) {
        BIND_RUN(L, array_fill(bind_context(L), target, element, initialises));
        return;
    }
    if (!source)
        source = bind_push_from_list(L, value, target->device, target->dtype);
    source = without_leading_axes(L, source, target->layout.shape.ndim);
    BIND_RUN(L, array_assign(bind_context(L), target, source, initialises));
    for (; lua_gettop(L) > top; lua_pop(L, 1))
        array_release(lua_touserdata(L, -1));
}

void bind_assign(lua_State *L, const Array *target, int value) {
    write_value(L, target, value, false);
}

void bind_initialise(lua_State *L, const Array *target, int value) {
    write_value(L, target, value, true);
}

static int assign(lua_State *L) {
    bind_options(L, 2, 0, bind_no_options);
    bind_assign(L, bind_check_target(L, 1), 2);
    lua_settop(L, 1);
    return 1;
}

static int fill(lua_State *L) {
    const Array *array = bind_test_array(L, 2);
    bool is_list = lua_istable(L, 2) && !bind_is_record(L, 2, bind_check_target(L, 1)->dtype);
    if (is_list || (array && array->layout.shape.ndim > 0))
        bind_raise(L, "expected a scalar, got %s; :assign writes those", bind_describe(L, 2));
    return assign(L);
}

static int copy(lua_State *L) {
    bind_options(L, 1, 1, (const char *const[]){"order", "pitch", NULL});
    const Array *source = bind_check_array(L, 1, NULL);
    bool by_columns = bind_opt_column_major(L, 2), pitched = bind_opt_boolean(L, 3, "pitch", false);
    const Array *result = bind_push_copy(L, by_columns ? bind_push_reversed(L, source) : source,
                                         source->device, source->dtype, pitched);
    if (by_columns) {
        bind_drop_intermediate(L);
        bind_push_reversed(L, result);
        bind_drop_intermediate(L);
    }
    return 1;
}

static int contiguous(lua_State *L) {
    bind_options(L, 1, 0, bind_no_options);
    const Array *source = bind_check_array(L, 1, NULL);
    if (!array_is_contiguous(source))
        push_converted(L, source, source->dtype);
    return 1;
}

static int astype(lua_State *L) {
    bind_options(L, 2, 0, (const char *const[]){"casting", "copy", "device", NULL});
    const Dtype *dtype = bind_check_dtype(L, 2), *from = NULL;
    bool is_scalar = bind_test_scalar(L, 1, &from) != NULL;
    const Array *source = is_scalar ? NULL : bind_check_array(L, 1, NULL);
    from = source ? source->dtype : from;
    if (!dtype_can_cast(from, dtype, bind_opt_casting(L, 3, CASTING_UNSAFE)))
        bind_raise(L, "cannot cast %s to %s under the rule '%s'", from->name, dtype->name,
                   lua_isnil(L, 3) ? "unsafe" : lua_tostring(L, 3));
    char element[NUMBER_MAX_BYTES];
    Device *device = bind_opt_device(L, 5);
    bool moves = source && device && device != source->device;
    if ((!bind_opt_boolean(L, 4, "copy", true) || is_scalar) && dtype == from && !moves)
        lua_settop(L, 1);
    else if (source)
        bind_push_copy(L, source, moves ? device : source->device, dtype, false);
    else if (bind_cast_element(L, 1, dtype, element))
        bind_push_scalar(L, dtype, element);
    return 1;
}

static int to(lua_State *L) {
    bind_options(L, 2, 0, (const char *const[]){"pitch", NULL});
    Device *device = bind_check_device(L, 2);
    const Array *source = bind_check_array(L, 1, device);
    bool pitched = bind_opt_boolean(L, 3, "pitch", false);
    if (device == source->device && !pitched)
        lua_settop(L, 1);
    else
        bind_push_copy(L, source, device, source->dtype, pitched);
    return 1;
}

void bind_open_copies(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"assign", assign}, {"fill", fill}, {"copy", copy}, {"contiguous", contiguous},
        {"astype", astype}, {"to", to},     {NULL, NULL},
    };
    bind_set_functions(L, tables->module, functions);
    bind_set_functions(L, tables->core,
                       (const luaL_Reg[]){{"assign", assign}, {"copy", copy}, {0}});
}
