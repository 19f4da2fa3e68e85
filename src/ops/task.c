#include "ops/task.h"

#include "backend/commands.h"
#include "graph/deferral.h"
#include "ops/nodes.h"

#include <assert.h>

/* The scheduler treats a task as it does a kernel with effects, which takes in no other work. */
static Status find_op(Op **op) {
    static const OpDefinition definition = {.form = OP_STATEMENTS,
                                            .text = "",
                                            .label = "task",
                                            .has_effects = true,
                                            .is_isolated = true};
    static _Atomic(Op *) known;
    if (!(*op = known)) {
        TRY(op_intern(&definition, op));
        known = *op;
    }
    return STATUS_OK;
}

static Status begin_node(Context *context, DeviceState *state, PrimitiveId primitive,
                         const Task *task, int input_count, int output_count, Node **node) {
    Op *op = NULL;
    TRY(find_op(&op));
    NodeOutline outline = {&primitives[primitive],
                           state,
                           &(Shape){0},
                           input_count,
                           output_count,
                           in_whole_words(sizeof *task) + in_whole_words(task->bytes)};
    TRY(node_begin(context, &outline, node));
    Task *copy = memcpy(node_take_room(*node, sizeof *task), task, sizeof *task);
    if (task->bytes > 0)
        copy->arguments = memcpy(node_take_room(*node, task->bytes), task->arguments, task->bytes);
    (*node)->op = op;
    (*node)->task = copy;
    return STATUS_OK;
}

Status task_allocate(Context *context, DeviceState *state, const Dtype *dtype, size_t bytes,
                     Value **value) {
    Node *node = NULL;
    TRY(begin_node(context, state, PRIMITIVE_ALLOCATE, &(Task){0}, 0, 1, &node));
    output_set(node, 0, dtype, bytes);
    return node_submit(context, node, false, value);
}

/* The node has an output for each buffer that it writes, and a token for its effects. */
typedef struct {
    int buffer_count;
    Buffer *buffers[MOST_LAUNCH_PARAMETERS];
    Value *outputs[MOST_LAUNCH_PARAMETERS + 1];
    bool at_once;
} Writes;

static int find_buffer(const Writes *writes, const Buffer *buffer) {
    int found = 0;
    while (found < writes->buffer_count && writes->buffers[found] != buffer)
        found++;
    return found;
}

static Status admit_arrays(Context *context, const TaskArray *arrays, int count, Writes *writes) {
    writes->buffer_count = 0;
    writes->at_once = runs_unfused_at_once(context);
    for (const TaskArray *each = arrays; each < arrays + count; each++) {
        Buffer *buffer = each->array->buffer;
        TRY(array_admit(context, each->array, &writes->at_once));
        if (each->is_written && find_buffer(writes, buffer) == writes->buffer_count)
            writes->buffers[writes->buffer_count++] = buffer;
    }
    for (int k = 0; k < writes->buffer_count; k++)
        TRY(buffer_prepare_write(context, writes->buffers[k], 0, false));
    return STATUS_OK;
}

static void set_inputs(Context *context, Node *node, const TaskArray *arrays,
                       const Writes *writes) {
    size_t array_bytes_in_all = 0;
    for (int k = 0; k < node->input_count; k++) {
        const Array *array = arrays[k].array;
        Input *input = &node->inputs[k];
        input_set_address(input, array, arrays[k].field);
        array_bytes_in_all += array_bytes(array);
        if (arrays[k].is_written)
            input_set_successor(context, node, input, find_buffer(writes, array->buffer));
    }
    ((Task *)node->task)->array_bytes = array_bytes_in_all;
}

Status task_submit(Context *context, DeviceState *state, PrimitiveId primitive, const Task *task,
                   const TaskArray *arrays, int count, bool has_effects) {
    assert(context->call.is_open && count <= MOST_LAUNCH_PARAMETERS);
    Writes writes;
    Node *node = NULL;
    TRY(defer_relieve_memory(context));
    TRY(admit_arrays(context, arrays, count, &writes));
    TRY(compiled_reserve_effect(context));
    int output_count = (int)greatest(writes.buffer_count + has_effects, 1);
    TRY(begin_node(context, state, primitive, task, count, output_count, &node));
    set_inputs(context, node, arrays, &writes);
    TRY(node_submit(context, node, false, writes.outputs));
    Status status = STATUS_OK;
    if (writes.at_once) {
        status = node_run_writes(context, writes.outputs, output_count, writes.buffers,
                                 writes.buffer_count);
    } else {
        node_defer_writes(writes.outputs, writes.buffers, writes.buffer_count);
        if (has_effects)
            compiled_add_effect(context, writes.outputs[output_count - 1]);
    }
    for (int k = 0; k < output_count; k++)
        value_release(context, writes.outputs[k]);
    if (status == STATUS_OK)
        context_count_call(context, primitive);
    return status;
}
