#include "ops/gather.h"

#include "graph/deferral.h"
#include "ops/nodes.h"
#include "ops/operation.h"

typedef struct {
    const Array *source;
    int axis;
    GatherMode mode;
    Shape shape;
    int64_t source_strides[MAX_DIMS + 1], index_strides[MAX_DIMS];
    const Array *indices; /* or NULL, for positions from `first_position` on */
    int64_t first_position;
    const Dtype *position;
} Gather;

static const void *as_position(const Dtype *dtype, int64_t *wide, int32_t *narrow) {
    *narrow = (int32_t)*wide;
    return dtype->itemsize == sizeof *narrow ? (const void *)narrow : wide;
}

static Status submit(Context *context, Gather *gather, Array *result) {
    const Array *source = gather->source, *indices = gather->indices;
    DeviceState *state = NULL;
    TRY(shape_check(&gather->shape, source->dtype->itemsize));
    TRY(context_state(context, source->device, &state));
    TRY(defer_relieve_memory(context));
    context_count_call(context, PRIMITIVE_GATHER);
    if (shape_size(&gather->shape) == 0)
        return array_allocate(context, state, source->dtype, &gather->shape, false, result);
    int64_t extent = source->layout.shape.extent[gather->axis];
    int32_t narrow = 0;
    if (extent == 0)
        return FAIL("there is nothing to take from an empty axis");
    Op *op = NULL;
    TRY(index_op_gather(gather->mode, indices ? indices->dtype : gather->position, gather->position,
                        &op));
    bool at_once = runs_unfused_at_once(context);
    TRY(array_admit(context, source, &at_once));
    if (indices)
        TRY(array_admit(context, indices, &at_once));
    Node *node = NULL;
    TRY(node_begin(context,
                   &(NodeOutline){&primitives[PRIMITIVE_GATHER], state, &gather->shape,
                                  GATHER_INPUTS, 1, GATHER_INPUTS * strides_room(&gather->shape)},
                   &node));
    node->op = op;
    if (indices)
        input_set_array(node, &node->inputs[GATHER_INDEX], INPUT_ARRAY, indices,
                        gather->index_strides);
    else
        input_set_position(node, &node->inputs[GATHER_INDEX], gather->position,
                           gather->first_position, gather->index_strides);
    input_set_scalar(node, &node->inputs[GATHER_EXTENT],
                     as_position(gather->position, &extent, &narrow), gather->position->itemsize);
    gather->source_strides[gather->shape.ndim] =
        extent > 1 ? source->layout.strides[gather->axis] : 0;
    input_set_array(node, &node->inputs[GATHER_SOURCE], INPUT_GATHERED, source,
                    gather->source_strides);
    node->inputs[GATHER_SOURCE].length = extent;
    output_set(node, 0, source->dtype,
               (size_t)shape_size(&gather->shape) * source->dtype->itemsize);
    return node_submit_as_array(context, node, at_once, result);
}

static void add_axis(Gather *gather, int64_t extent, int64_t source_stride, int64_t index_stride) {
    int axis = gather->shape.ndim++;
    gather->shape.extent[axis] = extent;
    gather->source_strides[axis] = source_stride;
    gather->index_strides[axis] = index_stride;
}

static Status lay_out_along(Gather *gather) {
    Layout lines = gather->source->layout;
    const Layout *indices = &gather->indices->layout;
    if (indices->shape.ndim != lines.shape.ndim)
        return FAIL("the indices must have as many axes as the array");
    lines.shape.extent[gather->axis] = 1;
    gather->shape = lines.shape;
    TRY(shape_broadcast(&gather->shape, &indices->shape));
    TRY(layout_broadcast_strides(&lines, &gather->shape, gather->source_strides));
    gather->source_strides[gather->axis] = 0;
    return layout_broadcast_strides(indices, &gather->shape, gather->index_strides);
}

static Status lay_out_in_place_of_axis(Gather *gather) {
    const Layout *source = &gather->source->layout, *indices = &gather->indices->layout;
    if (source->shape.ndim - 1 + indices->shape.ndim > MAX_DIMS)
        return FAIL("an array has at most %d axes", MAX_DIMS);
    for (int axis = 0; axis < source->shape.ndim; axis++) {
        if (axis != gather->axis)
            add_axis(gather, source->shape.extent[axis], source->strides[axis], 0);
        for (int own = 0; axis == gather->axis && own < indices->shape.ndim; own++)
            add_axis(gather, indices->shape.extent[own], 0, indices->strides[own]);
    }
    return STATUS_OK;
}

Status array_gather(Context *context, const Array *source, int axis, const Array *indices,
                    bool along, GatherMode mode, Array *result) {
    TRY(array_check(source));
    TRY(array_check_device(indices, source->device));
    if (!dtype_is_integer(indices->dtype))
        return FAIL("indices must be integers, not %s", indices->dtype->name);
    Gather gather = {source, axis, mode, .indices = indices,
                     .position = position_dtype(source->layout.shape.extent[axis])};
    TRY(along ? lay_out_along(&gather) : lay_out_in_place_of_axis(&gather));
    return submit(context, &gather, result);
}

/* A reflection doubles the extent on the way. */
static const Dtype *shifted_position_dtype(Shift shift, int64_t extent) {
    int64_t reach = greatest(shift.length, extent);
    return position_dtype(reach > INT32_MAX ? reach : 2 * reach);
}

Status array_shift(Context *context, const Array *source, Shift shift, GatherMode mode,
                   Array *result) {
    TRY(array_check(source));
    const Layout *layout = &source->layout;
    Gather gather = {source, shift.axis, mode, .first_position = -shift.before,
                     .position = shifted_position_dtype(shift, layout->shape.extent[shift.axis])};
    for (int axis = 0; axis < layout->shape.ndim; axis++)
        if (axis == shift.axis)
            add_axis(&gather, shift.length, 0, 1);
        else
            add_axis(&gather, layout->shape.extent[axis], layout->strides[axis], 0);
    return submit(context, &gather, result);
}

Status array_mask_border(Context *context, const Array *shifted, Shift shift, int64_t extent,
                         const void *const constants[2], Array *result) {
    const Dtype *position = shifted_position_dtype(shift, extent);
    Op *op = NULL;
    TRY(index_op_pad(shifted->dtype, position, &op));
    Operation operation;
    operation_init(&operation, op);
    operation.device = shifted->device;
    operation.shape = shifted->layout.shape;
    Layout positions;
    int32_t narrow = 0;
    operation_number_elements(&operation, (AxisSet)1 << shift.axis, -shift.before, &positions);
    operation.arguments[0] = (Argument){.kind = INPUT_ARRAY, .array = shifted};
    operation.arguments[1] = (Argument){.kind = INPUT_POSITION, .positions = &positions};
    operation.arguments[2] =
        (Argument){.kind = INPUT_SCALAR, .scalar = as_position(position, &extent, &narrow)};
    for (int side = 0; side < 2; side++)
        operation.arguments[3 + side] = (Argument){.kind = INPUT_SCALAR, .scalar = constants[side]};
    operation.outputs[0] = (Output){.result = result};
    return operation_submit(context, &operation);
}
