#include "ops/operation_node.h"

#include "base/rounding.h"
#include "ops/nodes.h"

static size_t bytes_among_scalars(const Argument *argument, const Port *port) {
    if (argument->kind == INPUT_SCALAR)
        return port->dtype->itemsize;
    return argument->kind >= INPUT_POINTER
               ? whole_array_bytes(argument->kind, argument->array->layout.shape.ndim)
               : 0;
}

static const Port *port_of_argument(const Operation *operation, int index) {
    int own = operation->op->is.input_count;
    return index < own ? &operation->op->is.ports[index]
                       : &operation->reducer->is.ports[index - own];
}

static Status measure_room(const Submission *call, size_t *room) {
    const Operation *operation = call->operation;
    size_t scalar_bytes = 0, strides = strides_room(&operation->shape);
    *room = call->has_targets ? (size_t)call->result_count * strides : 0;
    for (int k = 0; k < call->argument_count; k++) {
        const Argument *argument = &operation->arguments[k];
        const Port *port = port_of_argument(operation, k);
        size_t bytes = bytes_among_scalars(argument, port);
        size_t alignment = argument->kind == INPUT_SCALAR ? port->dtype->alignment : sizeof(void *);
        if (bytes == 0) {
            *room += strides;
            continue;
        }
        scalar_bytes = align_up(scalar_bytes, alignment) + bytes;
        *room += argument->kind == INPUT_SCALAR ? in_whole_words(bytes) : sizeof(Layout);
    }
    if (scalar_bytes > MAX_SCALAR_BYTES)
        return FAIL("the kernel's scalar and raw arguments take over %d bytes", MAX_SCALAR_BYTES);
    return STATUS_OK;
}

/* Makes `output` the next value of the array's buffer, unless an earlier output already is. */
static void set_successor(Submission *call, Node *node, Input *input, const Array *array,
                          int output) {
    int first = 0;
    while (first < output && call->buffers[first] != array->buffer)
        first++;
    call->buffers[first] = array->buffer;
    input_set_successor(call->context, node, input, first);
}

static Status set_argument(const Operation *operation, Node *node, int index) {
    const Argument *argument = &operation->arguments[index];
    const Port *port = port_of_argument(operation, index);
    Input *input = &node->inputs[index];
    int64_t strides[MAX_DIMS];
    if (argument->kind == INPUT_SCALAR) {
        input_set_scalar(node, input, argument->scalar, port->dtype->itemsize);
    } else if (argument->kind == INPUT_POSITION) {
        input_set_position(node, input, port->dtype, argument->positions->offset,
                           argument->positions->strides);
    } else {
        const Layout *layout = &argument->array->layout;
        bool broadcasts =
            argument->kind == INPUT_ARRAY && !shape_equal(&layout->shape, &operation->shape);
        if (broadcasts)
            TRY(layout_broadcast_strides(layout, &operation->shape, strides));
        input_set_array(node, input, argument->kind, argument->array,
                        broadcasts ? strides : layout->strides);
        input->swept = argument->swept;
    }
    return STATUS_OK;
}

static bool is_one_for_each_total(const Operation *operation, const Shape *shape) {
    int missing = operation->shape.ndim - shape->ndim;
    for (int axis = 0; axis < shape->ndim; axis++)
        if (operation->axes >> (axis + missing) & 1 && shape->extent[axis] != 1)
            return false;
    return true;
}

/* A reduction's order follows the first argument that has the whole shape, and the widest element.
 * One that is the same for all the elements of a total, as a row's mean is, does not count. So the
 * passes over a row agree on their order, and can share a kernel. */
static void set_order(const Operation *operation, Node *node) {
    size_t widest_constant = 0;
    for (int k = operation->op->is.input_count - 1; k >= 0; k--) {
        const Argument *argument = &operation->arguments[k];
        if (argument->kind != INPUT_ARRAY)
            continue;
        const Shape *shape = &argument->array->layout.shape;
        size_t itemsize = argument->array->dtype->itemsize;
        bool is_whole = shape_equal(shape, &operation->shape);
        if (!is_whole && is_one_for_each_total(operation, shape))
            widest_constant = itemsize > widest_constant ? itemsize : widest_constant;
        else if (itemsize > node->order_itemsize)
            node->order_itemsize = itemsize;
        if (is_whole)
            node->leader = k;
    }
    if (node->order_itemsize == 0)
        node->order_itemsize = widest_constant;
}

static void set_target(Submission *call, Node *node, int result) {
    const Operation *operation = call->operation;
    const Array *target = operation->outputs[result].target;
    Input *input = &node->inputs[call->argument_count + result];
    if (!target) {
        static const int64_t no_strides[MAX_DIMS];
        input_set_position(node, input, NULL, 0, no_strides);
        input->kind = INPUT_TARGET;
        return;
    }
    const int64_t *own = target->layout.strides;
    int64_t strides[MAX_DIMS];
    for (int axis = 0; axis < operation->shape.ndim; axis++) {
        bool reduced = operation_reduced_axes(operation) >> axis & 1;
        strides[axis] = reduced ? 0 : *own;
        own += !reduced || operation->keepdims;
    }
    input_set_array(node, input, INPUT_TARGET, target, strides);
    set_successor(call, node, input, target, result);
}

/* A deferred write of all of an array needs nothing of its old value, and is a map like any other.
 */
static bool replaces_target(const Submission *call) {
    const Operation *operation = call->operation;
    if (!call->has_targets || call->at_once || call->result_count > 1 || operation->reducer ||
        operation->starts_from_targets || operation->op->is.has_effects)
        return false;
    const Array *target = operation->outputs[0].target;
    return target->dtype == op_output(operation->op, 0)->dtype && array_is_contiguous(target) &&
           array_bytes(target) == target->buffer->value->bytes &&
           !value_is_pinned(call->context, target->buffer->value);
}

static Status fill(Submission *call, Node *node) {
    const Operation *operation = call->operation;
    node->op = operation->op;
    node->reducer = operation->reducer;
    node->axes = operation->axes & (((AxisSet)1 << operation->shape.ndim) - 1);
    node->exclusive = operation->exclusive;
    node->starts_from_targets = operation->starts_from_targets && node->target_count > 0;
    if (operation->reducer)
        set_order(operation, node);
    for (int k = 0; k < call->value_count; k++)
        call->buffers[k] = NULL;
    size_t size = (size_t)node_output_size(node);
    for (int k = 0; k < call->result_count; k++) {
        const Dtype *dtype = op_output(call->last_op, k)->dtype;
        if (node->target_count == 0 || !operation->outputs[k].target)
            output_set(node, k, dtype, size * dtype->itemsize);
        if (node->target_count > 0)
            set_target(call, node, k);
    }
    for (int k = 0, output = call->result_count; k < call->argument_count; k++) {
        const Argument *argument = &operation->arguments[k];
        TRY(set_argument(operation, node, k));
        if (argument->array && argument->written)
            set_successor(call, node, &node->inputs[k], argument->array, output++);
    }
    return STATUS_OK;
}

Status operation_node(Submission *call, Node **node) {
    const Operation *operation = call->operation;
    bool replaces = replaces_target(call);
    int target_count = call->has_targets && !replaces ? call->result_count : 0;
    /* An op that only has effects gets an empty output, by which it can be asked for. */
    call->value_count =
        (int)greatest(call->result_count + call->written_count + call->has_token, 1);
    NodeOutline outline = {
        &primitives[operation->primitive],   call->state,       &operation->shape,
        call->argument_count + target_count, call->value_count, 0};
    TRY(measure_room(call, &outline.room_bytes));
    TRY(node_begin(call->context, &outline, node));
    (*node)->target_count = target_count;
    /* Work on no elements is only ever compiled, and then may as well have one. */
    for (int axis = 0; axis < operation->shape.ndim && shape_size(call->result_shape) == 0; axis++)
        (*node)->shape.extent[axis] = greatest(operation->shape.extent[axis], 1);
    Status status = fill(call, *node);
    if (status != STATUS_OK)
        node_discard(call->context, *node);
    else if (replaces)
        call->buffers[0] = operation->outputs[0].target->buffer;
    return status;
}
