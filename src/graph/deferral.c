#include "graph/deferral.h"

#include "backend/workers.h"
#include "graph/collection.h"
#include "graph/evaluate.h"
#include "graph/held.h"
#include "schedule/schedule.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* The graph is cut when a kernel would have more nodes than this, or when a chain of nodes is
     * longer. In a loop, the cut waits by up to the slack to fall where the last one did. */
    MOST_NODES = 127,
    MOST_DEPTH = 160,
    CUT_SLACK = 64,
    /* It is also cut when one kernel's pending work keeps more large arrays alive than this. */
    MOST_LARGE_INPUTS = 12,
    MOST_COUNTED = 1 << 20,
    LARGE_BYTES = 1 << 20,
    SMALL_BYTES = 64 << 10,
    /* Work that has been computed so many times more often than what is built on it is at the
     * bottom of a loop's growing graph. */
    LOOP_COMPUTATIONS = 3,
    /* After so many, storing a value is repaid if reading it is any cheaper than computing it. */
    MANY_COMPUTATIONS = 8,
};

/* About what it takes a script to make one node, and its collector to free it. */
static const double NODE_SECONDS = 1e-6;

/* Enough for a collection of a small heap. */
static const double HIDDEN_COPY_SECONDS = 1e-4;

/* Second uses ---------------------------------------------------------------------------------- */

/* A value that was computed and not stored is being built on. If that goes on, as in
 * `b = b + 1; print((b * a):sum())`, each turn would compile a longer kernel. So it is stored next
 * time even if computing it is cheap; and after a few turns, even if memory is short. */
static void weigh_second_use(Context *context, Value *value) {
    Recomputation again = schedule_weigh_recomputation(context, value);
    uint64_t turns = again.most_computations - value->node->computations;
    /* An expansion's chain is short by definition, and it may be far larger than its sources. */
    if (defer_is_expansion(value))
        turns = 0;
    double worth = value->node->computations < MANY_COMPUTATIONS ? 3 : 1;
    bool is_costly = again.cost > worth * (double)value->bytes;
    value->wanted_again = turns >= LOOP_COMPUTATIONS ||
                          ((turns > 0 || is_costly) && memory_is_ample(value->state, value->bytes));
}

/* Weights -------------------------------------------------------------------------------------- */

/* The node, if it is likely to go into the kernels that read its value. */
static Node *fusing_producer(const Input *input) {
    Node *producer = input_pending(input);
    bool fuses = producer && !producer->overwrites && !input->value->wanted_again &&
                 producer->primitive->method != METHOD_REDUCE;
    return fuses ? producer : NULL;
}

static size_t source_bytes_of(const Input *input, const Node *fusing) {
    size_t bytes = input->value->bytes;
    return fusing && fusing->weight.source_bytes < bytes ? fusing->weight.source_bytes : bytes;
}

/* Counts what is shared each time, which needs no walk. */
static void weigh_roughly(Node *node) {
    Weight weight = {0};
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        /* What much work makes of a position may be as irregular as any stored array. */
        if (input->kind == INPUT_POSITION && node->op->is.extra_work >= FUNCTION_WORK)
            weight.source_bytes = SIZE_MAX;
        if (!input->value)
            continue;
        const Node *producer = input->value->node, *fusing = fusing_producer(input);
        weight.nodes += fusing ? fusing->weight.nodes + 1 : 0;
        weight.large_inputs +=
            fusing ? fusing->weight.large_inputs : input->value->bytes >= LARGE_BYTES;
        if (producer && !input->value->wanted_again && producer->weight.depth >= weight.depth)
            weight.depth = producer->weight.depth + 1;
        if (source_bytes_of(input, fusing) > weight.source_bytes)
            weight.source_bytes = source_bytes_of(input, fusing);
        /* Nothing cuts a compiled call's graph, where these could double at every node. */
        weight.nodes = (int)least(weight.nodes, MOST_COUNTED);
        weight.large_inputs = (int)least(weight.large_inputs, MOST_COUNTED);
    }
    if (node->task)
        weight.source_bytes = SIZE_MAX;
    node->weight = weight;
}

/* Counts what is shared once. */
static void weigh_exactly(const Node *node, uint64_t stamp, Weight *weight) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        if (!input->value || input->value->stamp == stamp)
            continue;
        input->value->stamp = stamp;
        const Node *fusing = fusing_producer(input);
        weight->nodes += fusing != NULL;
        weight->large_inputs += !fusing && input->value->bytes >= LARGE_BYTES;
        if (fusing)
            weigh_exactly(fusing, stamp, weight);
    }
}

bool defer_is_expansion(const Value *value) {
    enum { LEAST_GROWTH = 4, MOST_LIGHT_NODES = 32 };
    const Weight *weight = &value->node->weight;
    return weight->source_bytes < value->bytes / LEAST_GROWTH && weight->nodes < MOST_LIGHT_NODES;
}

/* Cuts ----------------------------------------------------------------------------------------- */

/* The same line of a loop gives the same signature at each turn, and other lines mostly do not. */
static uint64_t signature_of(const Node *node) {
    uint64_t signature = node->op->id + 1;
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        const Node *producer = input_pending(input);
        signature =
            signature * 1000003 + (producer && !producer->overwrites ? producer->op->id + 1 : 0);
        signature = signature * 31 + input->kind;
    }
    return signature * 1000003 + (uint64_t)shape_size(&node->shape);
}

static bool reads_expansion(const Node *node) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input_pending(input) && defer_is_expansion(input->value))
            return true;
    return false;
}

static bool is_over(const Weight *weight, int slack) {
    return weight->nodes > MOST_NODES + slack || weight->depth > MOST_DEPTH + slack;
}

/* Cuts that fall at the same point of a loop give the same kernels. */
static bool should_cut(Context *context, Node *node) {
    uint64_t last = context->guesses.cut_signature;
    Weight *weight = &node->weight;
    if (!is_over(weight, 0) && weight->large_inputs <= MOST_LARGE_INPUTS)
        return false;
    bool is_good_place = (!last || last == signature_of(node)) && !reads_expansion(node);
    int slack = is_good_place ? 0 : CUT_SLACK;
    if (weight->nodes > MOST_NODES + slack || weight->large_inputs > MOST_LARGE_INPUTS) {
        weight->nodes = weight->large_inputs = 0;
        weigh_exactly(node, ++context->clock, weight);
    }
    /* A join of many arrays reads them once, and is no loop. */
    bool holds_many =
        weight->large_inputs > MOST_LARGE_INPUTS && node->primitive->method != METHOD_JOIN;
    return weight->depth > 0 && (is_over(weight, slack) || holds_many);
}

/* Storing only the node's inputs would leave a loop's other variables to compute the same nodes
 * again, in ever new combinations. After a collection, those variables are the values that have
 * buffers. */
static Status cut(Context *context, const Node *node) {
    HeldValues roots;
    roots.count = 0;
    size_t largest = 0;
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input_pending(input) && roots.count < MOST_HELD_VALUES) {
            roots.values[roots.count++] = input->value;
            largest = input->value->bytes > largest ? input->value->bytes : largest;
        }
    const Limits *limits = &node->outputs[0]->state->device->limits;
    double seconds_each =
        NODE_SECONDS + limits->launch_seconds + 2 * (double)largest / limits->bytes_per_second;
    TRY(collector_run_if_cheaper(&context->collector,
                                 (double)greatest(node->weight.nodes, node->weight.depth) *
                                     seconds_each));
    uint64_t signature = signature_of(node);
    /* A script that keeps every small step would never repay the compile of a long kernel. */
    bool keeps_steps =
        held_add_related(context, &roots, collector_has_found_all(&context->collector));
    bool is_worth_fusing =
        !keeps_steps || largest > SMALL_BYTES || context->fusion == FUSION_ALWAYS;
    if (!is_worth_fusing)
        context->guesses.free_unlikely_compiles = 0;
    TRY((is_worth_fusing ? evaluate : evaluate_unfused)(context, roots.values, roots.count));
    context->guesses.cut_signature = signature;
    context->guesses.contested_seconds = 0;
    return STATUS_OK;
}

Status defer_admit(Context *context, Node *node) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input_pending(input) && input->value->node->computations > 0 &&
            !input->value->wanted_again)
            weigh_second_use(context, input->value);
    weigh_roughly(node);
    if (context->call.is_open || !should_cut(context, node))
        return STATUS_OK;
    TRY(cut(context, node));
    weigh_roughly(node);
    return STATUS_OK;
}

/* Writes --------------------------------------------------------------------------------------- */

/* A write that cannot go in place copies the rest of the value, and leaves the old to crowd the
 * cache. */
void defer_note_write(Context *context, const Value *value, size_t bytes) {
    if (!value->readers)
        return;
    const Limits *limits = &value->state->device->limits;
    double rest = bytes < value->bytes ? (double)(value->bytes - bytes) : 0;
    if (value_is_pinned(context, value))
        rest = (double)value->bytes;
    double seconds = (2 * rest + (double)bytes / 4) / limits->bytes_per_second;
    /* No script expects a small write to cost a second array, however quickly that is made. */
    if (value->bytes > SMALL_BYTES && bytes < value->bytes / 4)
        seconds += HIDDEN_COPY_SECONDS;
    context->guesses.contested_seconds += seconds;
    if (value->readers->reader->number < context->call.first_node)
        context->call.contested_seconds += seconds;
}

/* Whether the node's work reads `old` only where `target` will then write it, element for element.
 */
static bool reads_only_target(Node *node, const Value *old, const Layout *target, uint64_t stamp) {
    if (node->stamp == stamp)
        return true;
    node->stamp = stamp;
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        if (input->value == old && (input->kind != INPUT_ARRAY || input->offset != target->offset))
            return false;
        for (int axis = 0; input->value == old && axis < node->shape.ndim; axis++)
            if (node->shape.extent[axis] > 1 && input->strides[axis] != target->strides[axis])
                return false;
        if (input->value != old && input_pending(input) &&
            (!input->in_step || !reads_only_target(input->value->node, old, target, stamp)))
            return false;
    }
    return true;
}

bool defer_can_wait_to_write(Context *context, const Value *old, const Layout *target,
                             Value *source, const Layout *read) {
    if (old->bytes <= SMALL_BYTES || (source != old && !source->node) ||
        memory_is_ample(old->state, old->bytes))
        return true;
    return source != old && source->node->primitive->method == METHOD_MAP &&
           !source->node->overwrites && shape_equal(&source->node->shape, &target->shape) &&
           shape_equal(&read->shape, &target->shape) &&
           layout_is_contiguous(read, source->dtype->itemsize) &&
           reads_only_target(source->node, old, target, ++context->clock);
}

Status defer_settle_writes(Context *context) {
    double seconds = context->guesses.contested_seconds;
    return seconds > 0 ? collector_run_if_cheaper(&context->collector, seconds) : STATUS_OK;
}

/* Storing -------------------------------------------------------------------------------------- */

static Status store(Context *context, Value *const *values, int count) {
    return (context->call.is_open ? compiled_store : evaluate)(context, values, count);
}

/* A small result that the script may hold is cheaper to store than an overwritten value is to keep.
 */
__attribute__((noinline)) static Status
evaluate_with_small_readers(Context *context, Value *const *values, int count) {
    HeldValues roots;
    for (roots.count = 0; roots.count < count; roots.count++)
        roots.values[roots.count] = values[roots.count];
    held_add_related(context, &roots, false);
    return store(context, roots.values, roots.count);
}

static Status store_together(Context *context, Value *const *values, int count) {
    bool may_overwrite = context->written || context->guesses.contested_seconds > 0;
    return may_overwrite && count < MOST_HELD_VALUES
               ? evaluate_with_small_readers(context, values, count)
               : store(context, values, count);
}

Status defer_store_new(Context *context, Value *const *values, int count) {
    context->guesses.cut_signature = 0;
    TRY(store_together(context, values, count));
    context->guesses.contested_seconds = 0;
    return STATUS_OK;
}

/* Moves some pending values of one device to the front, and returns how many. A collection makes a
 * schedule start again, so one is not given more than so many. */
static int take_pending_of_one_device(Value **values, int count) {
    int gathered = 0;
    for (int k = 0; k < count && gathered < MOST_HELD_VALUES / 2; k++)
        if (values[k]->node && (gathered == 0 || values[k]->state == values[0]->state)) {
            Value *value = values[k];
            values[k] = values[gathered];
            values[gathered++] = value;
        }
    return gathered;
}

Status defer_store(Context *context, Value **values, int count) {
    /* After a collection, the first are stored already. */
    for (; count > 0 && !values[0]->node; count--)
        values++;
    for (int gathered; (gathered = take_pending_of_one_device(values, count)) > 0;
         values += gathered, count -= gathered) {
        TRY(defer_settle_writes(context));
        TRY(defer_store_new(context, values, gathered));
    }
    return STATUS_OK;
}

static bool is_pending_on_live_device(const Buffer *buffer) {
    return buffer->value && buffer->value->node && !device_is_lost(buffer->value->state->device);
}

Status defer_launch_writes(Context *context) {
    if (context->call.is_open)
        return compiled_flush(context);
    int count = 0;
    for (Buffer *buffer = context->written, *next; buffer; buffer = next) {
        next = buffer->next_written;
        buffer_set_written(buffer, is_pending_on_live_device(buffer));
        count += buffer->prev_written != NULL;
    }
    if (count == 0)
        return STATUS_OK;
    Value **values = malloc((size_t)count * sizeof(Value *));
    if (!values)
        return FAIL_HOST_MEMORY();
    count = 0;
    for (const Buffer *buffer = context->written; buffer; buffer = buffer->next_written)
        values[count++] = buffer->value;
    Status status = defer_store(context, values, count);
    free(values);
    if (status == STATUS_ERROR)
        defer_set_writes_aside(context);
    return status;
}

void defer_set_writes_aside(Context *context) {
    while (context->written)
        buffer_set_written(context->written, false);
}

/* One at a time and oldest first, so that each frees what it can before the next needs memory. */
static Status store_each(Context *context, bool stores_expansions) {
    for (Buffer *buffer = context->buffers; buffer && context->pending_nodes > 0;
         buffer = buffer->next)
        if (is_pending_on_live_device(buffer) &&
            (stores_expansions || !defer_is_expansion(buffer->value)))
            TRY(store_together(context, &buffer->value, 1));
    return STATUS_OK;
}

Status defer_store_all(Context *context) {
    TRY(defer_launch_writes(context));
    return store_each(context, true);
}

Status defer_store_holders(Context *context) {
    Status status = store_each(context, false);
    context->collector.pending_hold_much = false;
    /* The call at hand may need less than this did. If not, it fails in its turn. An interruption
     * may have taken its arrays away. */
    return status == STATUS_ERROR ? workers_check_deadline() : status;
}

Status defer_clear_readers(Context *context, Value *value) {
    double copying = context->capture ? HUGE_VAL : value_storing_seconds(value);
    TRY(collector_run_if_cheaper(&context->collector, copying));
    size_t bytes = 0;
    int count = 0;
    for (const Input *input = value->readers; input && bytes <= value->bytes;
         input = input->next, count++)
        bytes += node_output_bytes(input->reader);
    bool are_small = bytes <= value->bytes / 2 && count <= MOST_LARGE_INPUTS;
    if (!are_small && memory_is_ample(value->state, value->bytes))
        return STATUS_OK;
    while (value->readers) {
        Value **output = value->readers->reader->outputs;
        while (!*output)
            output++;
        Value *reader = *output;
        reader->refs++;
        Status status = store(context, &reader, 1);
        value_release(context, reader);
        TRY(status);
    }
    return STATUS_OK;
}
