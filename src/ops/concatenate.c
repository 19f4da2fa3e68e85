#include "ops/concatenate.h"

#include "graph/deferral.h"
#include "kernel/index_ops.h"
#include "ops/nodes.h"

/* Gives the result's shape, and counts the pieces that are not empty. */
static Status check_pieces(const Array *const *pieces, int count, int axis, Shape *shape,
                           int *full_count) {
    const Array *first = pieces[0];
    int64_t length = 0;
    *shape = first->layout.shape;
    for (int k = 0; k < count; k++) {
        TRY(array_check_device(pieces[k], first->device));
        *shape = pieces[k]->layout.shape;
        int64_t own = axis < shape->ndim ? shape->extent[axis] : 0;
        shape->extent[axis] = first->layout.shape.extent[axis];
        if (pieces[k]->dtype != first->dtype || !shape_equal(shape, &first->layout.shape))
            return FAIL("array %d does not fit the first", k + 1);
        if (__builtin_add_overflow(length, own, &length))
            length = INT64_MAX;
        *full_count += own > 0;
    }
    shape->extent[axis] = length;
    return shape_check(shape, first->dtype->itemsize);
}

static void set_inputs(Node *node, const Array *const *pieces, int count, int axis) {
    int64_t along_axis[MAX_DIMS] = {0};
    along_axis[axis] = 1;
    input_set_position(node, node->inputs, node->clamp->is.ports[0].dtype, 0, along_axis);
    Input *input = node->inputs + 1;
    for (int k = 0; k < count; k++)
        if (pieces[k]->layout.shape.extent[axis] > 0) {
            input_set_array(node, input, INPUT_ARRAY, pieces[k], pieces[k]->layout.strides);
            input++->length = pieces[k]->layout.shape.extent[axis];
        }
}

Status array_concatenate(Context *context, const Array *const *pieces, int count, int axis,
                         Array *result) {
    const Dtype *dtype = pieces[0]->dtype;
    Shape shape;
    int full_count = 0;
    DeviceState *state = NULL;
    TRY(check_pieces(pieces, count, axis, &shape, &full_count));
    TRY(context_state(context, pieces[0]->device, &state));
    TRY(defer_relieve_memory(context));
    context_count_call(context, PRIMITIVE_CONCATENATE);
    if (shape_size(&shape) == 0)
        return array_allocate(context, state, dtype, &shape, false, result);
    bool at_once = runs_unfused_at_once(context);
    for (int k = 0; k < count; k++) {
        if (full_count == 1 && pieces[k]->layout.shape.extent[axis] > 0)
            return array_convert(context, pieces[k], dtype, result);
        TRY(array_admit(context, pieces[k], &at_once));
    }
    const Dtype *position = position_dtype(shape.extent[axis]);
    Op *join = NULL, *clamp = NULL;
    TRY(index_op_join(dtype, position, &join));
    TRY(index_op_gather(GATHER_EDGE, position, position, &clamp));
    Node *node = NULL;
    TRY(node_begin(context,
                   &(NodeOutline){&primitives[PRIMITIVE_CONCATENATE], state, &shape, 1 + full_count,
                                  1, (size_t)(1 + full_count) * strides_room(&shape)},
                   &node));
    node->op = join;
    node->clamp = clamp;
    node->axes = (AxisSet)1 << axis;
    set_inputs(node, pieces, count, axis);
    output_set(node, 0, dtype, (size_t)shape_size(&shape) * dtype->itemsize);
    return node_submit_as_array(context, node, at_once, result);
}
