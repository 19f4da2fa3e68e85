#include "bind/operations.h"

void *bind_reserve_element(lua_State *L, Elements *elements, const Dtype *dtype) {
    if (dtype->itemsize > sizeof elements->bytes - elements->used)
        bind_raise(L, "the scalar arguments and results take over %zu bytes",
                   sizeof elements->bytes);
    void *element = elements->bytes + elements->used;
    elements->used += dtype->itemsize;
    return element;
}

void bind_broadcast(lua_State *L, Operation *operation, const Array *array) {
    bind_check(L, operation_admit(operation, array));
    if (operation->shape.ndim == 0)
        operation->shape = array->layout.shape;
    else if (!shape_equal(&operation->shape, &array->layout.shape))
        bind_check(L, shape_broadcast(&operation->shape, &array->layout.shape));
}

const Array *bind_opt_out(lua_State *L, int index, const Dtype *dtype) {
    if (lua_isnoneornil(L, index))
        return NULL;
    const Array *out = bind_test_array(L, index);
    if (!out)
        bind_raise(L, "out must be an array, not %s", bind_describe(L, index));
    if (!dtype_can_cast(dtype, out->dtype, CASTING_SAME_KIND))
        bind_raise(L,
                   "the result is %s, which out, of dtype %s, cannot take: use :assign to cast it",
                   dtype->name, out->dtype->name);
    return out;
}

/* A flat output, seen in the operation's shape. */
static Array unflattened(lua_State *L, const Operation *operation, const Array *out) {
    Shape flat = {1, {shape_size(&operation->shape)}};
    if (!shape_equal(&flat, &out->layout.shape))
        bind_raise(L, "the output has shape %s, but the result has shape %s",
                   shape_text(&out->layout.shape).text, shape_text(&flat).text);
    Array shaped = *out;
    layout_contiguous(&shaped.layout, &operation->shape, 1);
    shaped.layout.offset = out->layout.offset;
    for (int axis = 0; axis < operation->shape.ndim; axis++)
        shaped.layout.strides[axis] *= out->layout.strides[0];
    return shaped;
}

AxisSet bind_check_scan_axes(lua_State *L, int index, int ndim) {
    return lua_isnil(L, index) ? ~(AxisSet)0 : (AxisSet)1 << bind_check_axis(L, index, ndim);
}

void bind_run_scan(lua_State *L, Operation *operation, int axis_index, int out_index) {
    bool flattens = lua_isnil(L, axis_index);
    operation->primitive = PRIMITIVE_SCAN;
    operation->starts_from_targets = false;
    operation->axes = bind_check_scan_axes(L, axis_index, operation->shape.ndim);
    const Array *out = bind_opt_out(L, out_index, op_output(operation->reducer, 0)->dtype);
    if (!out) {
        Array *result = bind_new_array(L);
        operation->outputs[0] = (Output){.result = result};
        BIND_RUN(L, operation_submit(bind_context(L), operation));
        if (flattens)
            layout_contiguous(&result->layout, &(Shape){1, {shape_size(&operation->shape)}},
                              result->dtype->itemsize);
        return;
    }
    /* Made anew for each try, since a collection may free the original. */
    Array target;
    operation->outputs[0] = (Output){.target = &target};
    BIND_RUN(L, (target = flattens ? unflattened(L, operation, out) : *out,
                 operation_submit(bind_context(L), operation)));
    lua_pushvalue(L, out_index);
}
