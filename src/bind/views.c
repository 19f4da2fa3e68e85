/* Functions that give another look at an array's memory. */
#include "array/view.h"
#include "bind/arrays.h"

#include <string.h>

Array *bind_push_view_as(lua_State *L, const Array *base, const Dtype *dtype, const Layout *layout,
                         bool readonly) {
    Layout empty;
    if (shape_size(&layout->shape) == 0) {
        /* Subscripts on its other axes may have moved it past the end of the buffer. */
        empty = *layout;
        empty.offset = 0;
        layout = &empty;
    }
    Array *view = bind_new_array(L);
    BIND_RUN(L, array_view(bind_context(L), base, dtype, layout, readonly, view));
    return view;
}

Array *bind_push_view(lua_State *L, const Array *base, const Layout *layout) {
    return bind_push_view_as(L, base, base->dtype, layout, false);
}

static const char *const axis_option[] = {"axis", NULL};

/* Checks the arguments, and copies the layout of the first. */
static const Array *check_base(lua_State *L, int required, int positional, const char *const *names,
                               Layout *layout) {
    bind_options(L, required, positional, names);
    const Array *base = bind_check_array(L, 1, NULL);
    *layout = base->layout;
    return base;
}

/* Turns f(a, 2, 3) into f(a, {2, 3}). */
static void gather_numbers(lua_State *L) {
    int count = 0;
    while (2 + count <= lua_gettop(L) && lua_type(L, 2 + count) == LUA_TNUMBER)
        count++;
    if (count < 2)
        return;
    lua_createtable(L, count, 0);
    lua_rotate(L, 2, -count);
    for (int position = count; position >= 1; position--)
        lua_rawseti(L, -1 - position, position);
    lua_insert(L, 2);
}

bool bind_opt_column_major(lua_State *L, int index) {
    const char *order = lua_isnil(L, index) ? "C" : bind_check_string(L, index, "order");
    if (strcmp(order, "C") != 0 && strcmp(order, "F") != 0)
        bind_raise(L, "order must be \"C\" or \"F\", not '%s'", order);
    return order[0] == 'F';
}

Array *bind_push_reversed(lua_State *L, const Array *array) {
    Layout layout = array->layout;
    view_reverse_axes(&layout);
    return bind_push_view(L, array, &layout);
}

static Array *push_reshaped(lua_State *L, const Array *array, const Shape *shape) {
    Layout layout;
    if (view_reshape(&array->layout, shape, array->dtype->itemsize, &layout))
        return bind_push_view(L, array, &layout);
    const Array *copy = bind_push_copy(L, array, array->device, array->dtype, false);
    layout_contiguous(&layout, shape, array->dtype->itemsize);
    Array *result = bind_push_view(L, copy, &layout);
    bind_drop_intermediate(L);
    return result;
}

/* Reads and fills with the first subscript changing fastest. */
static Array *push_reshaped_by_columns(lua_State *L, const Array *array, const Shape *shape) {
    Layout reversed = {.shape = *shape};
    view_reverse_axes(&reversed);
    const Array *filled = push_reshaped(L, bind_push_reversed(L, array), &reversed.shape);
    bind_drop_intermediate(L);
    Array *result = bind_push_reversed(L, filled);
    bind_drop_intermediate(L);
    return result;
}

static int reshape(lua_State *L) {
    enum { ORDER = 3, PITCH, COPY };
    gather_numbers(L);
    bind_options(L, 2, 1, (const char *const[]){"order", "pitch", "copy", NULL});
    const Array *array = bind_check_array(L, 1, NULL);
    bool pitched = bind_opt_boolean(L, PITCH, "pitch", false);
    Shape shape;
    bind_check_shape(L, 2, &shape);
    if (view_resolve_shape(&shape, shape_size(&array->layout.shape), array->dtype->itemsize))
        bind_raise(L, "%s (the array has shape %s)", status_message(),
                   shape_text(&array->layout.shape).text);
    const Array *result = bind_opt_column_major(L, ORDER)
                              ? push_reshaped_by_columns(L, array, &shape)
                              : push_reshaped(L, array, &shape);
    bool is_view = result->buffer == array->buffer;
    bool must_copy = pitched || (!lua_isnil(L, PITCH) && !array_is_contiguous(result));
    if (!bind_opt_boolean(L, COPY, "copy", true) && (must_copy || !is_view))
        bind_raise(L, "copy is false, but this needs a copy");
    if (must_copy || (is_view && lua_toboolean(L, COPY))) {
        bind_push_copy(L, result, result->device, result->dtype, pitched);
        bind_drop_intermediate(L);
    }
    return 1;
}

/* Contiguous, as NumPy's is, even where a strided view would do. */
static int ravel(lua_State *L) {
    bind_options(L, 1, 1, (const char *const[]){"order", NULL});
    const Array *array = bind_check_array(L, 1, NULL);
    bool by_columns = bind_opt_column_major(L, 2);
    if (by_columns)
        array = bind_push_reversed(L, array);
    Shape flat = {.ndim = 1, .extent = {shape_size(&array->layout.shape)}};
    if (array_is_contiguous(array)) {
        push_reshaped(L, array, &flat);
    } else {
        push_reshaped(L, bind_push_copy(L, array, array->device, array->dtype, false), &flat);
        bind_drop_intermediate(L);
    }
    if (by_columns)
        bind_drop_intermediate(L);
    return 1;
}

static int transpose(lua_State *L) {
    gather_numbers(L);
    Layout layout;
    const Array *base = check_base(L, 1, 1, (const char *const[]){"axes", NULL}, &layout);
    int order[MAX_DIMS];
    if (lua_isnil(L, 2))
        view_reverse_axes(&layout);
    else if (bind_check_axis_list(L, 2, layout.shape.ndim, order) == layout.shape.ndim)
        view_permute(&layout, order);
    else
        bind_raise(L, "the axes must name each axis of shape %s", shape_text(&layout.shape).text);
    bind_push_view(L, base, &layout);
    return 1;
}

static int swapaxes(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 3, 0, bind_no_options, &layout);
    int first = bind_check_axis(L, 2, layout.shape.ndim);
    int second = bind_check_axis(L, 3, layout.shape.ndim);
    int order[MAX_DIMS];
    for (int axis = 0; axis < MAX_DIMS; axis++)
        order[axis] = axis;
    order[first] = second;
    order[second] = first;
    view_permute(&layout, order);
    bind_push_view(L, base, &layout);
    return 1;
}

static int moveaxis(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 3, 0, bind_no_options, &layout);
    int ndim = layout.shape.ndim, sources[MAX_DIMS], destinations[MAX_DIMS], order[MAX_DIMS];
    int count = bind_check_axis_list(L, 2, ndim, sources);
    if (bind_check_axis_list(L, 3, ndim, destinations) != count)
        bind_raise(L, "source and destination must have the same number of axes");
    AxisSet taken = 0, filled = 0;
    for (int move = 0; move < count; move++) {
        order[destinations[move]] = sources[move];
        taken |= 1U << sources[move];
        filled |= 1U << destinations[move];
    }
    for (int axis = 0; axis < ndim; axis++) {
        if (filled >> axis & 1)
            continue;
        order[axis] = __builtin_ctz(~taken);
        taken |= 1U << order[axis];
    }
    view_permute(&layout, order);
    bind_push_view(L, base, &layout);
    return 1;
}

static int flip(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 1, 1, axis_option, &layout);
    AxisSet axes = bind_check_axes(L, 2, layout.shape.ndim);
    for (int axis = 0; axis < layout.shape.ndim; axis++)
        if (axes >> axis & 1)
            view_slice(&layout, axis, layout.shape.extent[axis] - 1, layout.shape.extent[axis], -1);
    bind_push_view(L, base, &layout);
    return 1;
}

static int squeeze(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 1, 1, axis_option, &layout);
    AxisSet axes = bind_check_axes(L, 2, layout.shape.ndim);
    for (int axis = layout.shape.ndim - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1))
            continue;
        if (layout.shape.extent[axis] == 1)
            view_select(&layout, axis, 0);
        else if (!lua_isnil(L, 2))
            bind_raise(L, "axis %d of shape %s does not have extent 1", axis + 1,
                       shape_text(&base->layout.shape).text);
    }
    bind_push_view(L, base, &layout);
    return 1;
}

static int expand_dims(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 1, 1, axis_option, &layout);
    int64_t given[MAX_DIMS];
    int ndim = layout.shape.ndim + bind_check_integers(L, 2, "an axis", given);
    if (ndim > MAX_DIMS)
        bind_raise(L, "an array has at most %d axes", MAX_DIMS);
    AxisSet axes = bind_check_axes(L, 2, ndim);
    for (int axis = 0; axis < ndim; axis++)
        if (axes >> axis & 1)
            bind_check(L, view_insert_axis(&layout, axis));
    bind_push_view(L, base, &layout);
    return 1;
}

static int diagonal(lua_State *L) {
    Layout layout;
    const Array *base =
        check_base(L, 1, 3, (const char *const[]){"offset", "axis1", "axis2", NULL}, &layout);
    int ndim = layout.shape.ndim;
    if (ndim < 2)
        bind_raise(L, "expected at least 2 axes, got shape %s", shape_text(&layout.shape).text);
    int64_t offset = lua_isnil(L, 2) ? 0 : bind_check_integer(L, 2, "offset");
    int rows = lua_isnil(L, 3) ? 0 : bind_check_axis(L, 3, ndim);
    int columns = lua_isnil(L, 4) ? 1 : bind_check_axis(L, 4, ndim);
    if (rows == columns)
        bind_raise(L, "axis1 and axis2 must differ");
    view_diagonal(&layout, rows, columns, offset);
    bind_push_view(L, base, &layout);
    return 1;
}

static int broadcast_to(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 2, 0, bind_no_options, &layout);
    bind_check_shape(L, 2, &layout.shape);
    bind_check(L, shape_check(&layout.shape, base->dtype->itemsize));
    bind_check(L, layout_broadcast_strides(&base->layout, &layout.shape, layout.strides));
    bind_push_view_as(L, base, base->dtype, &layout, true);
    return 1;
}

static int view(lua_State *L) {
    Layout layout;
    const Array *base = check_base(L, 1, 1, (const char *const[]){"dtype", NULL}, &layout);
    const Dtype *dtype = bind_opt_dtype(L, 2, base->dtype);
    if (view_resize_elements(&layout, base->dtype->itemsize, dtype->itemsize))
        bind_raise(L, "cannot view %s of shape %s as %s: %s", base->dtype->name,
                   shape_text(&base->layout.shape).text, dtype->name, status_message());
    bind_push_view_as(L, base, dtype, &layout, false);
    return 1;
}

void bind_open_views(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"reshape", reshape},     {"ravel", ravel},
        {"transpose", transpose}, {"swapaxes", swapaxes},
        {"moveaxis", moveaxis},   {"flip", flip},
        {"squeeze", squeeze},     {"expand_dims", expand_dims},
        {"diagonal", diagonal},   {"broadcast_to", broadcast_to},
        {"view", view},           {NULL, NULL},
    };
    bind_set_functions(L, tables->module, functions);
    bind_new_object(L, CLASS_NEWAXIS, 0);
    lua_setfield(L, tables->module, "newaxis");
}
