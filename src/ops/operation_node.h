/* Turns a checked operation into a node. */
#ifndef GPUOPS_OPS_OPERATION_NODE_H
#define GPUOPS_OPS_OPERATION_NODE_H

#include "ops/operation.h"

/* One attempt to submit an operation. */
typedef struct {
    Context *context;
    DeviceState *state;
    const Operation *operation;
    const Op *last_op; /* whose outputs are the results */
    const Shape *result_shape;
    int argument_count, result_count;
    int written_count; /* of the arguments */
    bool has_targets, has_elements, at_once;
    /* Its effects are deferred, so it gets an extra, empty output that keeps it wanted. */
    bool has_token;

    /* The node's outputs: one for each result, then one for each array that the op writes by hand,
     * then any token. Where one is a written array's next value, its buffer is beside it. */
    int value_count;
    Value *values[MAX_PORTS + 1];
    Buffer *buffers[MAX_PORTS + 1];
} Submission;

static inline AxisSet operation_reduced_axes(const Operation *operation) {
    return operation->primitive == PRIMITIVE_REDUCE ? operation->axes : 0;
}

/* Begins the node and fills it in. Sets `value_count` and `buffers`. */
Status operation_node(Submission *call, Node **node);

#endif
