/* sum, max, argmax and the other reductions of the core. */
#include "kernel/reductions.h"
#include "bind/operations.h"
#include "bind/overflow.h"
#include "bind/state.h"
#include "bind/warnings.h"
#include "ops/indices.h"

enum { ARRAY = 1, AXIS, KEEPDIMS, DTYPE, OUT };

static const Reduction *own_reduction(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
}

static void begin_operation(lua_State *L, int dtype_index, Operation *operation) {
    if (lua_isboolean(L, ARRAY))
        bind_warn_of_boolean(L, ARRAY);
    const Array *array = bind_check_array(L, ARRAY, NULL);
    const Dtype *requested = bind_opt_dtype(L, dtype_index, NULL);
    operation_init(operation, NULL);
    bind_check(L, reduction_resolve(own_reduction(L), array->dtype, requested, &operation->op,
                                    &operation->reducer));
    bind_broadcast(L, operation, array);
    operation->arguments[0] = (Argument){.kind = INPUT_ARRAY, .array = array};
}

static int call_reduction(lua_State *L) {
    static const char *const names[] = {"axis", "keepdims", "dtype", "out", NULL};
    const Reduction *reduction = own_reduction(L);
    bind_options(L, 1, 1, names);
    Operation operation;
    begin_operation(L, DTYPE, &operation);
    operation.primitive = PRIMITIVE_REDUCE;
    operation.axes = bind_check_axes(L, AXIS, operation.shape.ndim);
    operation.keepdims = bind_opt_boolean(L, KEEPDIMS, "keepdims", false);
    if (reduction->kind == REDUCTION_MEAN &&
        dtype_is_inexact(op_output(operation.reducer, 0)->dtype) &&
        bind_mean_needs_guard(L, operation.arguments[0].array, operation.axes, operation.keepdims,
                              !lua_isnil(L, OUT))) {
        reduction = reduction_guarded_mean();
        bind_check(L, reduction_resolve(reduction, op_output(operation.reducer, 0)->dtype, NULL,
                                        &operation.op, &operation.reducer));
    }
    Layout positions;
    double count = (double)operation_number_elements(&operation, operation.axes, 1, &positions);
    if (count == 0 &&
        (reduction->kind == REDUCTION_EXTREME || reduction->kind == REDUCTION_POSITION))
        bind_raise(L,
                   "there are no elements to choose from: the array, of shape %s, is empty along a "
                   "reduced axis",
                   shape_text(&operation.shape).text);

    operation.arguments[1] = reduction->kind == REDUCTION_POSITION
                                 ? (Argument){.kind = INPUT_POSITION, .positions = &positions}
                                 : (Argument){.kind = INPUT_SCALAR, .scalar = &count};

    const Dtype *dtype = op_output(operation.reducer, 0)->dtype;
    char element[NUMBER_MAX_BYTES];
    Output *output = operation.outputs;
    *output = (Output){.target = bind_opt_out(L, OUT, dtype)};
    if (!output->target && (operation.keepdims || operation_result_shape(&operation).ndim > 0))
        output->result = bind_new_array(L);
    else if (!output->target)
        output->element = element;
    BIND_RUN(L, operation_submit(bind_context(L), &operation));
    if (output->element)
        bind_push_element(L, dtype, element);
    if (output->result && reduction->kind == REDUCTION_POSITION)
        array_note_valid_indices(bind_context(L), output->result, (int64_t)count, false);
    if (reduction->kind == REDUCTION_MEAN)
        bind_mend_mean(L, operation.axes, operation.keepdims);
    return 1;
}

static int call_scan(lua_State *L) {
    static const char *const names[] = {"axis", "dtype", "out", NULL};
    enum { SCAN_DTYPE = AXIS + 1, SCAN_OUT };
    bind_options(L, 1, 1, names);
    Operation operation;
    begin_operation(L, SCAN_DTYPE, &operation);
    bind_run_scan(L, &operation, AXIS, SCAN_OUT);
    return 1;
}

void bind_open_reductions(lua_State *L, const BindTables *tables) {
    for (const Reduction *reduction = reductions; reduction->name; reduction++) {
        lua_pushlightuserdata(L, (void *)reduction);
        bind_push_function(L, reduction->name,
                           reduction->kind == REDUCTION_RUNNING ? call_scan : call_reduction, 1);
        if (reduction->kind == REDUCTION_GUARDED_MEAN)
            lua_setfield(L, tables->core, "guarded_mean");
        else
            lua_setfield(L, tables->module, reduction->name);
    }
}
