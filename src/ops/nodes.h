/* What the primitives that make nodes share: arrays become inputs, and outputs become arrays. */
#ifndef GPUOPS_OPS_NODES_H
#define GPUOPS_OPS_NODES_H

#include "graph/graph.h"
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

/* The room that one input's strides take. */
static inline size_t strides_room(const Shape *shape) {
    return (size_t)(shape->ndim + 1) * sizeof(int64_t);
}

static inline void output_set(Node *node, int output, const Dtype *dtype, size_t bytes) {
    node->outputs[output]->dtype = dtype;
    node->outputs[output]->bytes = bytes;
}

/* Whether work that reads the array cannot be deferred. */
static inline bool must_be_read_at_once(const Context *context, const Array *array) {
    return context->fusion == FUSION_OFF || value_is_shared(array->buffer->value);
}

/* Links a node that has been filled in, or one that stands for an equal node, and gives a reference
 * to each of its outputs. After a failure the node has been discarded. May give STATUS_COLLECT. */
Status node_submit(Context *context, Node *node, bool may_stand_for_equal, Value **outputs);

/* A new contiguous array. Takes over the reference to the value, even on failure. */
Status array_of_value(Context *context, Value *value, const Dtype *dtype, const Shape *shape,
                      Array *result);

/* Submits a node with one output, and makes that an array of the node's shape. */
Status node_submit_as_array(Context *context, Node *node, bool at_once, Array *result);

#endif
