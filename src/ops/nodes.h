/* What the primitives that make nodes share: arrays become inputs, and outputs become arrays. */
#ifndef GPUOPS_OPS_NODES_H
#define GPUOPS_OPS_NODES_H

#include "graph/compiled.h"
#include "ops/array.h"

Status array_fail_on_device(const Array *array, const Device *device);

/* Fails unless the array is alive and on that device. */
static inline Status array_check_device(const Array *array, const Device *device) {
    const Value *value = array->buffer ? array->buffer->value : NULL;
    bool is_usable = value && !(value->block && value->block->revoked) && array->device == device;
    return is_usable ? STATUS_OK : array_fail_on_device(array, device);
}

/* Each of these fills in an input. Strides are along the node's shape, and are copied. */
void input_set_array(Node *node, Input *input, InputKind kind, const Array *array,
                     const int64_t *strides);
void input_set_position(Node *node, Input *input, const Dtype *dtype, int64_t first,
                        const int64_t *strides);
void input_set_scalar(Node *node, Input *input, const void *scalar, size_t bytes);

void input_set_address(Input *input, const Array *array, size_t field);

/* Makes one of the node's outputs the value that the input's becomes by being written. */
void input_set_successor(const Context *context, Node *node, Input *input, int output);

/* The room that one input's strides take. */
static inline size_t strides_room(const Shape *shape) {
    return (size_t)(shape->ndim + 1) * sizeof(int64_t);
}

static inline void output_set(Node *node, int output, const Dtype *dtype, size_t bytes) {
    node->outputs[output]->dtype = dtype;
    node->outputs[output]->bytes = bytes;
}

/* A capture runs nothing at once, and gains its arena by waiting. */
static inline bool runs_unfused_at_once(const Context *context) {
    return context->fusion == FUSION_OFF && !context->capture;
}

/* Notes that work is about to use a live array, and sets *at_once if that cannot be deferred. May
 * give STATUS_COLLECT. */
static inline Status array_admit(Context *context, const Array *array, bool *at_once) {
    if (context->traces.visible_count > 0)
        TRY(array_check_contents(array));
    Value *value = array->buffer->value;
    if (context->call.is_open && value->node && value->node->number < context->call.first_node)
        return compiled_note_earlier_work(context, value);
    if (value_is_shared(value) && context->call.is_open)
        return compiled_note_shared(context, value->block, at_once);
    *at_once |= value_is_shared(value);
    return STATUS_OK;
}

/* To be called before making a node that writes so many of the buffer's bytes. Unless the write
 * `is_guarded`, this may wait for a check of indices. May give STATUS_COLLECT. */
Status buffer_prepare_write(Context *context, Buffer *buffer, size_t bytes, bool is_guarded);

/* These give each buffer that is not NULL the output in its place, which a linked node has written.
 * The first leaves the node pending. The second stores all its outputs, and after a failure the
 * buffers are as they were. */
void node_defer_writes(Value *const *outputs, Buffer *const *buffers, int buffer_count);
Status node_run_writes(Context *context, Value *const *outputs, int output_count,
                       Buffer *const *buffers, int buffer_count);

/* Links a node that has been filled in, or one that stands for an equal node, and gives a reference
 * to each of its outputs. After a failure the node has been discarded. May give STATUS_COLLECT. */
Status node_submit(Context *context, Node *node, bool may_stand_for_equal, Value **outputs);

/* A new contiguous array. Takes over the reference to the value, even on failure. */
Status array_of_value(Context *context, Value *value, const Dtype *dtype, const Shape *shape,
                      Array *result);

/* Submits a node with one output, and makes that an array of the node's shape. */
Status node_submit_as_array(Context *context, Node *node, bool at_once, Array *result);

#endif
