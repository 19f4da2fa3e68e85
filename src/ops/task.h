/* Makes nodes of work that the scheduler cannot look into, so that a compiled call can defer it.
 * These are for use while one is open, and may give STATUS_COLLECT. */
#ifndef GPUOPS_OPS_TASK_H
#define GPUOPS_OPS_TASK_H

#include "graph/graph.h"
#include "ops/array.h"

typedef struct {
    const Array *array;
    size_t field; /* where its address goes among the task's arguments */
    bool is_written;
} TaskArray;

/* Copies the task and its arguments. The arrays are alive, and on the state's device. A task with
 * no effects runs only if something needs what it writes. */
Status task_submit(Context *context, DeviceState *state, PrimitiveId primitive, const Task *task,
                   const TaskArray *arrays, int count, bool has_effects);

/* A pending value with one reference, which gets memory only when it is needed. */
Status task_allocate(Context *context, DeviceState *state, const Dtype *dtype, size_t bytes,
                     Value **value);

/* Whether the value came from task_allocate, and has no memory yet. */
static inline bool value_is_unallocated(const Value *value) {
    return value->node && value->node->task && !value->node->task->work;
}

#endif
