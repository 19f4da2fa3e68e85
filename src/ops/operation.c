#include "ops/operation.h"

#include "base/rounding.h"
#include "graph/bad_indices.h"
#include "graph/capture.h"
#include "graph/deferral.h"
#include "graph/evaluate.h"
#include "ops/nodes.h"
#include "ops/operation_node.h"

#include <assert.h>
#include <string.h>

void operation_init(Operation *operation, Op *op) {
    operation->primitive = PRIMITIVE_MAP;
    operation->device = NULL;
    operation->shape.ndim = 0;
    operation->op = op;
    operation->reducer = NULL;
    operation->axes = 0;
    operation->is_guarded = false;
    operation->keepdims = operation->exclusive = operation->starts_from_targets = false;
}

Shape operation_result_shape(const Operation *operation) {
    Shape shape;
    shape.ndim = 0;
    for (int axis = 0; axis < operation->shape.ndim; axis++)
        if (!(operation_reduced_axes(operation) >> axis & 1))
            shape.extent[shape.ndim++] = operation->shape.extent[axis];
        else if (operation->keepdims)
            shape.extent[shape.ndim++] = 1;
    return shape;
}

int64_t operation_number_elements(const Operation *operation, AxisSet axes, int64_t first,
                                  Layout *positions) {
    int64_t count = 1;
    positions->offset = first;
    for (int axis = operation->shape.ndim - 1; axis >= 0; axis--) {
        bool numbered = axes >> axis & 1;
        positions->strides[axis] = numbered ? count : 0;
        /* Unsigned, since a shape that overflows is only refused when the operation is submitted.
         */
        if (numbered)
            count = (int64_t)((uint64_t)count * (uint64_t)operation->shape.extent[axis]);
    }
    return count;
}

/* Checks --------------------------------------------------------------------------------------- */

static Status check_writable(const Array *array) {
    return array->readonly
               ? FAIL("the array is read-only, as a broadcast view is: write to a :copy of it")
               : STATUS_OK;
}

static Status check_target(const Submission *call, const Array *target) {
    TRY(array_check_device(target, call->state->device));
    TRY(check_writable(target));
    if (!shape_equal(call->result_shape, &target->layout.shape))
        return FAIL("the output has shape %s, but the result has shape %s",
                    shape_text(&target->layout.shape).text, shape_text(call->result_shape).text);
    return STATUS_OK;
}

/* The host, or a replay, may read a pinned array's memory even after the script has let go of it.
 */
static bool can_defer_update(const Submission *call) {
    const Array *target = call->operation->outputs[0].target,
                *source = call->operation->arguments[0].array;
    const Value *old = target->buffer->value;
    if (value_is_pinned(call->context, old))
        return false;
    return !source || defer_can_wait_to_write(call->context, old, &target->layout,
                                              source->buffer->value, &source->layout);
}

/* A plain script runs these at the call, where their errors and effects belong. */
static bool plain_script_can_defer(const Submission *call) {
    const Operation *operation = call->operation;
    const OpDefinition *op = &operation->op->is;
    if (op->has_effects || op->is_isolated ||
        !(primitives[operation->primitive].properties & PRIMITIVE_DEFERS))
        return false;
    return !call->has_targets ||
           (operation->primitive == PRIMITIVE_UPDATE && can_defer_update(call));
}

/* Also finds out whether the operation must run at once, and whether it writes. */
static Status check(Submission *call) {
    const Operation *operation = call->operation;
    Context *context = call->context;
    call->at_once = runs_unfused_at_once(context);
    size_t widest = 1;
    for (int k = 0; k < call->result_count; k++) {
        const Array *target = operation->outputs[k].target;
        size_t itemsize = op_output(call->last_op, k)->dtype->itemsize;
        widest = itemsize > widest ? itemsize : widest;
        call->has_elements |= operation->outputs[k].element != NULL;
        if (!target)
            continue;
        TRY(check_target(call, target));
        call->has_targets = true;
        TRY(array_admit(context, target, &call->at_once));
    }
    for (const Argument *argument = operation->arguments;
         argument < operation->arguments + call->argument_count; argument++) {
        if (!argument->array)
            continue;
        TRY(array_check_device(argument->array, call->state->device));
        if (argument->written)
            TRY(check_writable(argument->array));
        call->written_count += argument->written;
        TRY(array_admit(context, argument->array, &call->at_once));
    }
    TRY(shape_check(&operation->shape, widest));
    call->at_once = call->at_once || call->has_elements || shape_size(&operation->shape) == 0 ||
                    !(context->call.is_open || plain_script_can_defer(call));
    /* The library's own kernels with effects only write arrays, which may turn out to be dead. */
    call->has_token =
        !call->at_once && operation->op->is.has_effects && !operation->op->is.is_trusted;
    return STATUS_OK;
}

/* A fault in a user's text is raised at the first call, even one that launches nothing. */
static bool is_untried(const Submission *call) {
    const Op *op = call->operation->op;
    return op->is.title && !op->is.is_trusted && !(op->accepted >> call->state->device->index & 1);
}

static void accept(const Submission *call) {
    if (is_untried(call))
        call->operation->op->accepted |= 1U << call->state->device->index;
}

/* Outputs -------------------------------------------------------------------------------------- */

static void release_values(Submission *call) {
    for (int k = 0; k < call->value_count; k++)
        if (call->values[k])
            value_release(call->context, call->values[k]);
}

static void release_results(const Submission *call) {
    for (int k = 0; k < call->result_count; k++)
        if (call->operation->outputs[k].result)
            array_release(call->operation->outputs[k].result);
}

static Status make_results(Submission *call) {
    for (int k = 0; k < call->result_count; k++) {
        Array *result = call->operation->outputs[k].result;
        Value *value = call->values[k];
        if (!result)
            continue;
        call->values[k] = NULL;
        TRY(array_of_value(call->context, value, value->dtype, call->result_shape, result));
    }
    return STATUS_OK;
}

/* Results that go to the host are written to memory that it has mapped. */
static Status aim_at_host(const Submission *call) {
    Stream *stream = stream_live(call->state->stream);
    size_t used = 0;
    for (int k = 0; k < call->result_count; k++) {
        if (!call->operation->outputs[k].element)
            continue;
        const Dtype *dtype = call->values[k]->dtype;
        size_t offset = align_up(used, dtype->alignment);
        used = offset + dtype->itemsize;
        if (used > STREAM_RESULT_BYTES)
            return FAIL("the results take over %d bytes: ask for arrays, with keepdims",
                        STREAM_RESULT_BYTES);
        TRY(stream_need_results(stream));
        call->values[k]->host = stream->results + offset;
    }
    return STATUS_OK;
}

static Status fetch_from_host(const Submission *call, Value *const *values) {
    TRY(stream_synchronize(stream_live(call->state->stream)));
    for (int k = 0; k < call->result_count; k++)
        if (call->operation->outputs[k].element)
            memcpy(call->operation->outputs[k].element, values[k]->host, values[k]->bytes);
    return STATUS_OK;
}

/* Writes --------------------------------------------------------------------------------------- */

static Status prepare_writes(const Submission *call) {
    const Operation *operation = call->operation;
    for (int k = 0; k < call->result_count; k++) {
        const Array *target = operation->outputs[k].target;
        if (target)
            TRY(buffer_prepare_write(call->context, target->buffer, array_bytes(target),
                                     operation->is_guarded));
    }
    for (int k = 0; k < call->argument_count; k++)
        if (operation->arguments[k].array && operation->arguments[k].written)
            TRY(buffer_prepare_write(call->context, operation->arguments[k].array->buffer, 0,
                                     false));
    return STATUS_OK;
}

/* Submitting ----------------------------------------------------------------------------------- */

static Status run_now(Submission *call) {
    Context *context = call->context;
    TRY(aim_at_host(call));
    Value *roots[MAX_PORTS + 1];
    memcpy(roots, call->values, (size_t)call->value_count * sizeof(Value *));
    /* Made first, since nothing may fail once the targets have changed. */
    TRY(make_results(call));
    if (!call->has_elements || !context->capture)
        TRY(node_run_writes(context, roots, call->value_count, call->buffers, call->value_count));
    else
        TRY(roots[0]->node->overwrites
                ? stream_fail_recording()
                : capture_store_constants(context, roots, call->value_count));
    accept(call);
    return call->has_elements ? fetch_from_host(call, roots) : STATUS_OK;
}

static Status defer(Submission *call) {
    Value *outputs[MAX_PORTS + 1];
    if (is_untried(call))
        TRY(evaluate_compile_only(call->context, call->values[0]));
    accept(call);
    if (!call->has_targets && call->written_count == 0 && !call->has_token)
        return make_results(call);
    memcpy(outputs, call->values, (size_t)call->value_count * sizeof(Value *));
    if (call->has_token)
        TRY(compiled_reserve_effect(call->context));
    TRY(make_results(call));
    node_defer_writes(outputs, call->buffers, call->value_count);
    if (call->has_token)
        compiled_add_effect(call->context, outputs[call->value_count - 1]);
    return STATUS_OK;
}

static Status submit_node(Submission *call, Status (*go_on)(Submission *)) {
    Node *node = NULL;
    TRY(operation_node(call, &node));
    bool may_stand_for_equal =
        !call->at_once && !call->has_targets && !call->operation->op->is.has_effects;
    TRY(node_submit(call->context, node, may_stand_for_equal, call->values));
    Status status = go_on(call);
    release_values(call);
    return status;
}

static Status try_text(Submission *call) {
    TRY(evaluate_compile_only(call->context, call->values[0]));
    accept(call);
    return STATUS_OK;
}

static Status submit_empty(Submission *call) {
    if (is_untried(call))
        TRY(submit_node(call, try_text));
    for (int k = 0; k < call->result_count; k++)
        if (call->operation->outputs[k].result)
            TRY(array_allocate(call->context, call->state, op_output(call->last_op, k)->dtype,
                               call->result_shape, false, call->operation->outputs[k].result));
    return STATUS_OK;
}

static bool reads_arrays(const Submission *call) {
    for (int k = 0; k < call->argument_count; k++)
        if (call->operation->arguments[k].array)
            return true;
    return false;
}

static Status submit(Submission *call) {
    TRY(defer_relieve_memory(call->context));
    TRY(check(call));
    if (shape_size(call->result_shape) == 0)
        return submit_empty(call);
    if (call->has_targets || call->written_count > 0)
        TRY(prepare_writes(call));
    if (call->at_once)
        TRY(defer_settle_writes(call->context));
    TRY(submit_node(call, call->at_once ? run_now : defer));
    return call->has_elements && reads_arrays(call) ? bad_index_await(call->context) : STATUS_OK;
}

Status operation_submit(Context *context, const Operation *operation) {
    Device *device = operation->device;
    if (!device)
        TRY(context_device(context, &device));
    Shape reduced;
    if (operation->reducer)
        reduced = operation_result_shape(operation);
    Submission call;
    call.context = context;
    call.operation = operation;
    call.last_op = operation->reducer ? operation->reducer : operation->op;
    call.argument_count = operation->op->is.input_count +
                          (operation->reducer ? operation->reducer->is.input_count : 0);
    call.result_count = call.last_op->is.output_count;
    call.result_shape = operation->reducer ? &reduced : &operation->shape;
    call.has_targets = call.has_elements = call.has_token = false;
    call.written_count = 0;
    call.state = &context->states[device->index];
    if (!call.state->device || context->capture)
        TRY(context_state(context, device, &call.state));
    for (int k = 0; k < call.result_count; k++)
        if (operation->outputs[k].result)
            operation->outputs[k].result->buffer = NULL;
    uint64_t sequence = context->call.sequence;
    Status status = submit(&call);
    if (status == STATUS_OK) {
        context_count_call(context,
                           operation->op->is.has_effects ? PRIMITIVE_EFFECT : operation->primitive);
        return STATUS_OK;
    }
    release_results(&call);
    /* A failed attempt must not count in the sequence by which a compiled call is recognised. */
    context->call.sequence = sequence;
    return status;
}
