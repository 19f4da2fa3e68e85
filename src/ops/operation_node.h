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
    bool has_targets, at_once;

    /* The node's outputs: one for each result, then one for each array that the op writes by hand.
     * Where one is a written array's next value, its buffer is beside it. */
    int value_count;
    Value *values[MAX_PORTS];
    Buffer *buffers[MAX_PORTS];
} Submission;

static inline AxisSet operation_reduced_axes(const Operation *operation) {
    return operation->primitive == PRIMITIVE_REDUCE ? operation->axes : 0;
}

/* Begins the node and fills it in. Sets `value_count` and `buffers`. */
Status operation_node(Submission *call, Node **node);

#endif
