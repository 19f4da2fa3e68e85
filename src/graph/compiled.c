#include "graph/compiled.h"

#include "graph/collection.h"
#include "graph/deferral.h"
#include "graph/evaluate.h"
#include "graph/survivors.h"

#include <assert.h>
#include <stdlib.h>

/* Opening and closing -------------------------------------------------------------------------- */

void compiled_open(Context *context, uint64_t function) {
    CompiledCall *call = &context->call;
    assert(!call->is_open && call->effects.count == 0 && call->held.count == 0);
    call->is_open = true;
    call->sequence = call->function = function;
    call->first_buffer = context->buffers_made;
    call->first_node = call->first_constant_node = context->clock + 1;
    call->part_nodes = 0;
    call->part_end = (Site){0};
    call->contested_seconds = 0;
    call->shared_overlaps = false;
}

Status compiled_begin(Context *context, uint64_t function) {
    TRY(collector_find_dead_results(context));
    compiled_open(context, function);
    return STATUS_OK;
}

static void release_effects(Context *context, bool keeps_pending) {
    CompiledCall *call = &context->call;
    int kept = 0;
    for (int k = 0; k < call->effects.count; k++) {
        if (keeps_pending && call->effects.at[k]->node)
            call->effects.at[kept++] = call->effects.at[k];
        else
            value_release(context, call->effects.at[k]);
    }
    call->effects.count = kept;
}

static void release_held(CompiledCall *call) {
    while (call->held.count > 0) {
        Buffer *buffer = call->held.at[--call->held.count];
        buffer->is_held_by_call = false;
        buffer_release(buffer);
    }
}

void compiled_abandon(Context *context) {
    CompiledCall *call = &context->call;
    call->is_open = false;
    call->part_nodes = call->shared.count = 0;
    release_effects(context, false);
    release_held(call);
    context->guesses.contested_seconds = 0;
}

void compiled_free(Context *context) {
    CompiledCall *call = &context->call;
    compiled_abandon(context);
    survivors_free(context);
    free(call->effects.at);
    free(call->held.at);
    free(call->shared.at);
    free(call->roots.at);
}

/* Recording ------------------------------------------------------------------------------------ */

/* An unrolled reduction has a kernel for each length, which a growing slice would never repay. So a
 * line gets only its first few lengths unrolled. */
static void note_reduced_length(CompiledCall *call, Node *node) {
    enum { MOST_LENGTHS = 6, LINES = sizeof call->unrolled / sizeof *call->unrolled };
    _Static_assert(LONGEST_SHORT_REDUCTION <= 32, "each length has a bit");
    int64_t length = node_size_along(node, node->axes);
    if (length == 0 || length > LONGEST_SHORT_REDUCTION)
        return;
    uint64_t hash = (call->function * 31 + node->site.script) * 37 + node->site.line;
    UnrolledLengths *known = &call->unrolled[hash % LINES];
    if (known->function != call->function || !sites_equal(known->site, node->site))
        *known = (UnrolledLengths){call->function, node->site, 0};
    uint32_t own = UINT32_C(1) << (length - 1);
    if (__builtin_popcount(known->lengths) < MOST_LENGTHS)
        known->lengths |= own;
    node->length_varies = !(known->lengths & own);
}

void compiled_admit(Context *context, Node *node) {
    if (node->reducer)
        note_reduced_length(&context->call, node);
    node->is_constant = context->capture && (node->task || !node->op->is.has_effects);
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        const Value *value = input->value;
        if (!value)
            continue;
        node->reads_shared |= value->node ? value->node->reads_shared : value_is_shared(value);
        node->is_constant = node->is_constant && value_is_constant(context, value);
    }
    context->call.part_nodes++;
    context->call.latest_site = node->site;
    compiled_note_operation(context, node->op->id | (uint64_t)node->site.line << 32);
}

Status compiled_reserve_effect(Context *context) {
    return LIST_RESERVE(&context->call.effects, 1) ? STATUS_OK : FAIL_HOST_MEMORY();
}

void compiled_add_effect(Context *context, Value *token) {
    CompiledCall *call = &context->call;
    assert(call->effects.count < call->effects.capacity);
    token->refs++;
    token->node->is_constant = false;
    call->effects.at[call->effects.count++] = token;
}

static Status hold(Context *context, Buffer *buffer) {
    if (buffer->is_held_by_call)
        return STATUS_OK;
    if (!LIST_APPEND(&context->call.held, buffer))
        return FAIL_HOST_MEMORY();
    buffer->is_held_by_call = true;
    buffer->refs++;
    return STATUS_OK;
}

/* The host, or a capture, reads pinned memory even after the script has let go of its array. */
Status compiled_note_write(Context *context, Buffer *buffer) {
    const Value *value = buffer->value;
    bool is_temporary = buffer_is_made_in_call(buffer) && !value_is_shared(value);
    return !is_temporary && value_is_pinned(context, value) ? hold(context, buffer) : STATUS_OK;
}

Status compiled_mark(Context *context, Buffer *buffer) {
    if (!buffer_is_made_in_call(buffer))
        return buffer->value->node ? hold(context, buffer) : STATUS_OK;
    buffer->is_marked = true;
    return STATUS_OK;
}

Status compiled_note_shared(Context *context, const Block *block, bool *at_once) {
    CompiledCall *call = &context->call;
    SharedRange own = {block, (uintptr_t)block->address, (uintptr_t)block->address + block->bytes};
    for (int k = 0; k < call->shared.count && !call->shared_overlaps; k++) {
        const SharedRange *other = &call->shared.at[k];
        if (other->block == block && other->first == own.first && other->end == own.end)
            return STATUS_OK;
        if (other->first < own.end && own.first < other->end) {
            TRY(compiled_flush(context));
            call->shared_overlaps = true;
        }
    }
    *at_once |= call->shared_overlaps;
    return call->shared_overlaps || LIST_APPEND(&call->shared, own) ? STATUS_OK
                                                                    : FAIL_HOST_MEMORY();
}

static bool is_plain_copy(const Value *value) {
    const Node *node = value->node;
    const Input *input = node->inputs;
    if (node->primitive->method != METHOD_MAP || node->input_count != 1 || node->task ||
        node->op->is.text[0] || input->kind != INPUT_ARRAY || input->value->node ||
        input->dtype != value->dtype)
        return false;
    int64_t strides[MAX_DIMS];
    node_output_strides(node, value->dtype->itemsize, strides);
    for (int axis = 0; axis < node->shape.ndim; axis++)
        if (node->shape.extent[axis] > 1 && input->strides[axis] != strides[axis])
            return false;
    return true;
}

/* A loop's state often begins as a copy. If the first call of its step read through that, it would
 * need kernels of its own, and compiling those takes far longer than the copy. */
Status compiled_note_earlier_work(Context *context, Value *value) {
    if (!is_plain_copy(value))
        return STATUS_OK;
    const Input *input = value->node->inputs;
    Stream *stream = value->state->stream;
    Block *block = NULL;
    TRY(block_use(input->value->block, stream));
    TRY(memory_allocate(context, value->state, value->bytes, &block));
    Status status = block_use(block, stream);
    if (status == STATUS_OK)
        status = stream_copy(stream, block->address, input->value->block->address + input->offset,
                             value->bytes);
    if (status == STATUS_OK)
        value_store(context, value, block);
    else
        memory_release(value->state, block);
    return status;
}

/* Running -------------------------------------------------------------------------------------- */

static Status add_root(CompiledCall *call, Value *value) {
    if (!value || !value->node || device_is_lost(value->state->device))
        return STATUS_OK;
    return LIST_APPEND(&call->roots, value) ? STATUS_OK : FAIL_HOST_MEMORY();
}

/* Effects come first, so that their order is a part of the work's structure. */
static Status start_roots(Context *context, const DeviceState *only) {
    CompiledCall *call = &context->call;
    call->roots.count = 0;
    for (int k = 0; k < call->effects.count; k++)
        if (!only || call->effects.at[k]->state == only)
            TRY(add_root(call, call->effects.at[k]));
    return STATUS_OK;
}

/* Moves the roots of the first one's device to the front, in their order, and counts them. */
static int group_roots_by_device(Value **roots, int count) {
    int gathered = 1;
    for (int k = 1; k < count; k++)
        if (roots[k]->state == roots[0]->state) {
            Value *root = roots[k];
            memmove(roots + gathered + 1, roots + gathered,
                    (size_t)(k - gathered) * sizeof(Value *));
            roots[gathered++] = root;
        }
    return gathered;
}

/* One kernel may read many temporaries at once, which in the script's own order come and go. */
static Status evaluate_within_memory(Context *context, Value *const *roots, int count) {
    Status status = evaluate(context, roots, count);
    bool lacks_memory =
        status == STATUS_ERROR && string_starts_with(status_message(), OUT_OF_DEVICE_MEMORY);
    return lacks_memory && !context->capture ? evaluate_unfused(context, roots, count) : status;
}

static Status store_roots(Context *context) {
    CompiledCall *call = &context->call;
    Status status = STATUS_OK;
    call->first_constant_node = context->clock + 1;
    for (int done = 0, count; done < call->roots.count && status == STATUS_OK; done += count) {
        count = group_roots_by_device(call->roots.at + done, call->roots.count - done);
        status = evaluate_within_memory(context, call->roots.at + done, count);
    }
    release_effects(context, true);
    return status;
}

static bool reads_no_array(const Node *node) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input->value)
            return false;
    return !node->op->is.has_effects;
}

Status compiled_store(Context *context, Value *const *values, int count) {
    CompiledCall *call = &context->call;
    const DeviceState *state = values[0]->state;
    /* Arithmetic on plain numbers is no reason to run anything else. */
    if (count == 1 && values[0]->host && reads_no_array(values[0]->node))
        return evaluate(context, values, count);
    TRY(start_roots(context, state));
    if (state->index_record)
        TRY(add_root(call, state->index_record->value));
    for (int k = 0; k < count; k++)
        TRY(add_root(call, values[k]));
    return store_roots(context);
}

static bool cannot_stay_pending(const Buffer *buffer) {
    const Node *node = buffer->value ? buffer->value->node : NULL;
    return node && (buffer->is_marked || node->reads_shared);
}

static Status flush(Context *context, bool stores_all) {
    CompiledCall *call = &context->call;
    TRY(start_roots(context, NULL));
    for (const Buffer *buffer = context->written; buffer; buffer = buffer->next_written)
        TRY(add_root(call, buffer->value));
    for (int k = 0; k < call->held.count; k++)
        TRY(add_root(call, call->held.at[k]->value));
    for (const Buffer *buffer = call_newest_buffer(context); buffer;
         buffer = call_older_buffer(buffer))
        if (stores_all || cannot_stay_pending(buffer))
            TRY(add_root(call, buffer->value));
    TRY(store_roots(context));
    defer_set_writes_aside(context);
    release_held(call);
    call->shared.count = 0;
    call->contested_seconds = context->guesses.contested_seconds = 0;
    return STATUS_OK;
}

Status compiled_flush(Context *context) {
    double seconds = context->guesses.contested_seconds;
    for (const Buffer *buffer = call_newest_buffer(context); buffer;
         buffer = call_older_buffer(buffer))
        seconds += cannot_stay_pending(buffer) ? value_storing_seconds(buffer->value) : 0;
    TRY(collector_run_if_cheaper(&context->collector, seconds));
    return flush(context, false);
}

/* Parts that end at the same line of a loop have the same schedule. Each takes a collection, so
 * they are longer where that is slow. */
Status compiled_end_part(Context *context) {
    enum { MOST_NODES = 32768, SLACK_NODES = 4096 };
    CompiledCall *call = &context->call;
    const Collector *collector = &context->collector;
    bool is_slow = !collector->young_finds_all && collector->full_seconds > PART_NODES * 1e-6;
    bool is_good_place = !call->part_end.line || sites_equal(call->part_end, call->latest_site);
    if (call->part_nodes < (is_slow ? MOST_NODES : PART_NODES) + (is_good_place ? 0 : SLACK_NODES))
        return STATUS_OK;
    TRY(collector_find_all(&context->collector));
    TRY(flush(context, true));
    call->part_nodes = 0;
    call->part_end = call->latest_site;
    return STATUS_OK;
}

/* Work that failed to run stays pending, as in a plain script, so nothing is lost. But the host is
 * now free to change its memory, so what would read that must go. */
static void withdraw_readers_of_shared(Context *context) {
    for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next) {
        const Node *node = buffer->value ? buffer->value->node : NULL;
        if (node && buffer->value->pinned)
            buffer_drop_pending_writes(buffer);
        else if (node && node->reads_shared)
            buffer_withdraw(buffer, WITHDRAWN_BY_FAILURE);
    }
}

static Status close_after(Context *context, Status status) {
    if (status == STATUS_COLLECT)
        return status;
    if (status != STATUS_OK) {
        withdraw_readers_of_shared(context);
        defer_set_writes_aside(context);
    }
    compiled_abandon(context);
    return status;
}

static Status run_rest(Context *context) {
    TRY(survivors_withdraw_others(context));
    TRY(collector_run_if_cheaper(&context->collector, context->call.contested_seconds));
    return flush(context, true);
}

Status compiled_finish(Context *context) {
    return context->call.is_open ? close_after(context, run_rest(context)) : STATUS_OK;
}

Status compiled_suspend(Context *context) {
    return context->call.is_open ? close_after(context, compiled_flush(context)) : STATUS_OK;
}
