/* Has the scheduler compute pending values, and sees to the kernels that it needs. */
#ifndef GPUOPS_GRAPH_EVALUATE_H
#define GPUOPS_GRAPH_EVALUATE_H

#include "graph/graph.h"

/* Stores those of the values that are pending. They are on one device, and the caller holds them.
 * May give STATUS_COLLECT, having stored some. */
Status evaluate(Context *context, Value *const *values, int count);

/* The same with a kernel for each node, which stores every value on the way. */
Status evaluate_unfused(Context *context, Value *const *values, int count);

/* Compiles the kernel that would run the pending value's node by itself, and runs nothing. */
Status evaluate_compile_only(Context *context, Value *value);

/* Appends the source of each kernel that would store the value. */
Status evaluate_explain(Context *context, Value *value, Text *source);

#endif
