#include "ops/nodes.h"

#include "graph/bad_indices.h"
#include "graph/capture.h"
#include "graph/deferral.h"

#include <assert.h>
#include <string.h>

Status array_fail_on_device(const Array *array, const Device *device) {
    TRY(array_check(array));
    return FAIL("the arrays are on different devices, %s and %s: move one with :to", device->name,
                array->device->name);
}

static void input_start(Input *input, InputKind kind, Value *value, const Dtype *dtype,
                        int64_t offset) {
    input->kind = kind;
    input->swept = false;
    input->successor = NO_SUCCESSOR;
    input->value = value;
    input->dtype = dtype;
    input->offset = offset;
    input->length = 0;
}

/* An axis of one element gets a stride of 0, so that equal views have equal strides. */
static const int64_t *copy_strides(Node *node, const int64_t *strides, int count) {
    int64_t *copy = node_take_room(node, (size_t)count * sizeof *copy);
    for (int axis = 0; axis < count; axis++)
        copy[axis] = axis < node->shape.ndim && node->shape.extent[axis] == 1 ? 0 : strides[axis];
    return copy;
}

void input_set_array(Node *node, Input *input, InputKind kind, const Array *array,
                     const int64_t *strides) {
    Value *value = array->buffer->value;
    bool only_reads = kind == INPUT_ARRAY || kind == INPUT_GATHERED;
    if (only_reads && value->node && value->node->is_alias)
        value = value->node->inputs[0].value;
    input_start(input, kind, value, array->dtype, array->layout.offset);
    if (input_is_whole(input))
        input->layout =
            memcpy(node_take_room(node, sizeof(Layout)), &array->layout, sizeof(Layout));
    else
        input->strides = copy_strides(node, strides, node->shape.ndim + (kind == INPUT_GATHERED));
}

void input_set_position(Node *node, Input *input, const Dtype *dtype, int64_t first,
                        const int64_t *strides) {
    input_start(input, INPUT_POSITION, NULL, dtype, first);
    input->strides = copy_strides(node, strides, node->shape.ndim);
}

void input_set_scalar(Node *node, Input *input, const void *scalar, size_t bytes) {
    input_start(input, INPUT_SCALAR, NULL, NULL, 0);
    input->scalar = memcpy(node_take_room(node, bytes), scalar, bytes);
}

void input_set_address(Input *input, const Array *array, size_t field) {
    input_start(input, INPUT_ADDRESS, array->buffer->value, array->dtype, array->layout.offset);
    input->field = (int64_t)field;
}

void input_set_successor(const Context *context, Node *node, Input *input, int output) {
    input->successor = (int16_t)output;
    node->overwrites = true;
    output_set(node, output, input->dtype, input->value->bytes);
    node->outputs[output]->pinned = value_is_pinned(context, input->value);
    node->outputs[output]->skew = value_skew(input->value);
}

Status buffer_prepare_write(Context *context, Buffer *buffer, size_t bytes, bool is_guarded) {
    /* An implementation guards its own writes. */
    if (bad_index_protects(buffer) && !is_guarded && !context->in_implementation)
        TRY(bad_index_await(context));
    buffer_forget_recipe(buffer);
    defer_note_write(context, buffer->value, bytes);
    if (!context->call.is_open)
        return STATUS_OK;
    TRY(compiled_note_write(context, buffer));
    return context->capture ? capture_note_write(context, buffer) : STATUS_OK;
}

/* The buffers let go of the old values before the schedule is made, or those would count as wanted.
 */
static void hand_over_successors(Value *const *outputs, Buffer *const *buffers, int count) {
    for (int k = 0; k < count; k++)
        if (buffers[k]) {
            outputs[k]->refs++;
            buffer_replace(buffers[k], outputs[k]);
        }
}

/* Whether a compiled call's own arrays need their writes is only known at its return. */
void node_defer_writes(Value *const *outputs, Buffer *const *buffers, int buffer_count) {
    hand_over_successors(outputs, buffers, buffer_count);
    for (int k = 0; k < buffer_count; k++)
        if (buffers[k] && !buffer_is_made_in_call(buffers[k]))
            buffer_set_written(buffers[k], true);
}

Status node_run_writes(Context *context, Value *const *outputs, int output_count,
                       Buffer *const *buffers, int buffer_count) {
    const Node *node = outputs[0]->node;
    hand_over_successors(outputs, buffers, buffer_count);
    Status status = defer_store_new(context, outputs, output_count);
    if (status == STATUS_OK)
        return STATUS_OK;
    /* The node is still pending, and still holds the old values. */
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input->successor != NO_SUCCESSOR && buffers[input->successor]->value) {
            input->value->refs++;
            buffer_replace(buffers[input->successor], input->value);
        }
    return status;
}

/* An equal node reads the same values, so it is among the latest readers of any of them. One that
 * has been computed is left alone, since it is most likely dead, and a second use would have it
 * stored. */
static Value *find_equal(const Node *node) {
    enum { MOST_COMPARED = 4 };
    const Input *own = node->inputs;
    while (own < node->inputs + node->input_count && !own->value)
        own++;
    const Input *first = own < node->inputs + node->input_count ? own->value->readers : NULL;
    const Input *input = first;
    for (int compared = 0; input && compared < MOST_COMPARED; compared++) {
        input = input->prev;
        const Node *other = input->reader;
        if (other->op == node->op && other->computations == 0 && !other->is_alias &&
            node_equals(node, other))
            return other->outputs[0];
        input = input == first ? NULL : input;
    }
    return NULL;
}

/* Two arrays never hold one value, since either may be written. So the second holds a copy, which
 * readers see through, and which is never computed unless it is itself wanted. */
static Status begin_alias(Context *context, Value *equal, Node **alias) {
    Shape shape = node_output_shape(equal->node);
    Op *copy = NULL;
    TRY(op_identity(equal->dtype, &copy));
    TRY(node_begin(context,
                   &(NodeOutline){&primitives[PRIMITIVE_MAP], equal->state, &shape, 1, 1,
                                  strides_room(&shape)},
                   alias));
    Node *node = *alias;
    int64_t strides[MAX_DIMS];
    node_output_strides(node, equal->dtype->itemsize, strides);
    node->op = copy;
    node->is_alias = true;
    node->weight = equal->node->weight;
    node->reads_shared = equal->node->reads_shared;
    node->is_constant = value_is_constant(context, equal);
    input_start(node->inputs, INPUT_ARRAY, equal, equal->dtype, 0);
    node->inputs->strides = copy_strides(node, strides, shape.ndim);
    output_set(node, 0, equal->dtype, equal->bytes);
    return STATUS_OK;
}

Status node_submit(Context *context, Node *node, bool may_stand_for_equal, Value **outputs) {
    Value *equal = may_stand_for_equal && node->output_count == 1 ? find_equal(node) : NULL;
    Status status = equal ? STATUS_OK : defer_admit(context, node);
    if (status == STATUS_OK && context->call.is_open)
        compiled_admit(context, node);
    if (equal || status != STATUS_OK)
        node_discard(context, node);
    TRY(status);
    if (equal)
        TRY(begin_alias(context, equal, &node));
    node_link(context, node);
    for (int k = 0; k < node->output_count; k++)
        outputs[k] = node->outputs[k];
    return STATUS_OK;
}

Status array_of_value(Context *context, Value *value, const Dtype *dtype, const Shape *shape,
                      Array *result) {
    Device *device = value->state->device;
    TRY(buffer_create(context, value, &result->buffer));
    result->device = device;
    result->dtype = dtype;
    result->readonly = result->is_weak = false;
    layout_contiguous(&result->layout, shape, dtype->itemsize);
    return STATUS_OK;
}

Status node_submit_as_array(Context *context, Node *node, bool at_once, Array *result) {
    Shape shape = node->shape;
    Value *value = NULL;
    TRY(node_submit(context, node, !at_once, &value));
    assert(value);
    Status status = at_once ? defer_store(context, &value, 1) : STATUS_OK;
    if (status == STATUS_OK)
        return array_of_value(context, value, value->dtype, &shape, result);
    value_release(context, value);
    return status;
}
