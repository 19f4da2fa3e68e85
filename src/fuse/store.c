#include "fuse/store.h"

#include "fuse/lower.h"
#include "fuse/memory.h"

#include <string.h>

enum { MOST_NODES = 127, MOST_INPUTS = 12, MOST_ROOTS = 32, MOST_LOOP_VARIABLES = 12 };

/* About what it takes a script to make one node, and its collector to free it. */
static const double NODE_SECONDS = 1e-6;

typedef struct {
    bool ran, full;
    Value *blocker;
} Attempt;

/* Apart from its callers, which recurse, because a Lowering is large. */
__attribute__((noinline)) static Status try_to_run(Context *context, Value *const *roots, int count,
                                                   Attempt *attempt) {
    Lowering lowering;
    lower_begin(&lowering, context, roots[0]->tenancy, &roots[0]->node->shape);
    for (int k = 0; k < count; k++)
        lower_root(&lowering, roots[k]->node);
    Status status = lower_run(&lowering, &attempt->ran);
    attempt->full = lowering.full;
    attempt->blocker = lowering.blocker;
    return status;
}

static Status store_one_stepwise(Context *context, Value *value) {
    if (!value || !value->node)
        return STATUS_OK;
    TRY(store_stepwise(context, value->node->links, value->node->link_count));
    Attempt attempt;
    return try_to_run(context, &value, 1, &attempt);
}

Status store_stepwise(Context *context, const Link *links, int count) {
    for (int k = 0; k < count; k++)
        TRY(store_one_stepwise(context, links[k].value));
    return STATUS_OK;
}

static Status store_together(Context *context, Value *const *roots, int count) {
    Attempt attempt;
    TRY(try_to_run(context, roots, count, &attempt));
    if (attempt.blocker) {
        TRY(store_value(context, attempt.blocker));
        return store_values(context, roots, count);
    }
    if (attempt.full && count > 1) {
        TRY(store_values(context, roots, count / 2));
        return store_values(context, roots + count / 2, count - count / 2);
    }
    for (int k = 0; k < count && !attempt.ran; k++)
        TRY(store_one_stepwise(context, roots[k]));
    return STATUS_OK;
}

Status store_values(Context *context, Value *const *values, int count) {
    for (int first = 0; first < count; first++) {
        const Node *leader = values[first]->node;
        if (!leader)
            continue;
        Value *roots[MOST_ROOTS];
        roots[0] = values[first];
        int root_count = 1;
        for (int k = first + 1; k < count && root_count < MOST_ROOTS && !leader->reducer; k++) {
            const Node *node = values[k]->node;
            if (node && !node->reducer && node->device == leader->device &&
                shape_equal(&node->shape, &leader->shape))
                roots[root_count++] = values[k];
        }
        TRY(store_together(context, roots, root_count));
    }
    return STATUS_OK;
}

static Status store_held(Context *context, Value *value) {
    value->refs++;
    Status status = store_value(context, value);
    value_release(context, value);
    return status;
}

Status store_readers(Context *context, const Value *value) {
    while (value->readers) {
        Value **output = value->readers->reader->outputs;
        while (!*output)
            output++;
        TRY(store_held(context, *output));
    }
    return STATUS_OK;
}

static Value *oldest_reachable(const Context *context) {
    for (const Node *node = context->nodes; node; node = node->next)
        for (int k = 0; k < node->op->is.output_count; k++)
            if (node->outputs[k] && node->outputs[k]->buffered && !device_is_lost(node->device))
                return node->outputs[k];
    return NULL;
}

Status store_everything(Context *context) {
    for (Value *value; (value = oldest_reachable(context));)
        TRY(store_held(context, value));
    return STATUS_OK;
}

Status store_crowd(Context *context) {
    Status status = store_everything(context);
    context->crowded = false;
    /* The call at hand may need less than this did. If not, it fails in its turn. */
    return status == STATUS_ERROR ? STATUS_OK : status;
}

typedef struct {
    uint64_t stamp;
    int ndim;
    Weight weight;
    const Link *inputs[MOST_INPUTS];
} Scale;

static void weigh_input(Scale *scale, const Link *link) {
    for (int k = 0; k < scale->weight.inputs && k < MOST_INPUTS; k++) {
        const Link *known = scale->inputs[k];
        if (known->value == link->value && known->offset == link->offset &&
            memcmp(known->strides, link->strides, (size_t)scale->ndim * sizeof(int64_t)) == 0)
            return;
    }
    if (scale->weight.inputs < MOST_INPUTS)
        scale->inputs[scale->weight.inputs] = link;
    scale->weight.inputs++;
}

/* Counts what is shared once. */
static void weigh_exactly(Scale *scale, const Link *links, int count) {
    for (const Link *link = links; link < links + count; link++) {
        Node *node = link_pending(link);
        if (node && node->stamp != scale->stamp) {
            node->stamp = scale->stamp;
            scale->weight.nodes++;
            weigh_exactly(scale, node->links, node->op->is.input_count);
        } else if (!node && link->kind != INPUT_SCALAR) {
            weigh_input(scale, link);
        }
    }
}

/* Counts what is shared each time, which needs no walk. */
static Weight weigh_roughly(const Link *links, int count) {
    Weight weight = {0};
    for (const Link *link = links; link < links + count; link++) {
        const Node *node = link_pending(link);
        weight.nodes += node ? node->weight.nodes + 1 : 0;
        weight.inputs += node ? node->weight.inputs : link->kind != INPUT_SCALAR;
    }
    return weight;
}

static bool is_heavy(Weight weight) {
    return weight.nodes > MOST_NODES || weight.inputs > MOST_INPUTS;
}

/* A collection must cost less than running the nodes one by one would have. */
static bool is_worth_collecting(const Context *context, const Value *value, int nodes) {
    const Limits *limits = &value->tenancy->device->limits;
    double seconds_each =
        NODE_SECONDS + limits->launch_seconds + 2 * (double)value->bytes / limits->bytes_per_second;
    return context->collection_seconds < nodes * seconds_each;
}

static bool is_or_reads_stamped(const Node *node, uint64_t stamp) {
    for (const Link *link = node->links; link < node->links + node->op->is.input_count; link++)
        if (link_pending(link) && link_pending(link)->stamp == stamp)
            return true;
    return node->stamp == stamp;
}

/* Finds what the script holds among the stamped nodes and those that depend on them. Returns how
 * many, or 0 if there are too many to be a loop's variables. */
static int find_loop_variables(Context *context, uint64_t stamp, Value **found) {
    int count = 0;
    size_t bytes = 0;
    for (Node *node = context->nodes; node; node = node->next) {
        if (!is_or_reads_stamped(node, stamp))
            continue;
        node->stamp = stamp;
        for (int k = 0; k < node->op->is.output_count; k++) {
            if (!node->outputs[k] || !node->outputs[k]->buffered)
                continue;
            bytes += node->outputs[k]->bytes;
            if (count == MOST_LOOP_VARIABLES || !memory_is_ample(node->device, bytes))
                return 0;
            found[count++] = node->outputs[k];
        }
    }
    return count;
}

/* Storing only the links would leave a loop's other variables to compute the same nodes again, in
 * ever new combinations. After a collection, those variables are the values that have buffers. */
static Status cut(Context *context, const Link *links, int count, const Scale *scale) {
    Value *values[MOST_LOOP_VARIABLES + MAX_PORTS];
    int value_count = 0;
    for (const Link *link = links; link < links + count; link++)
        if (link_pending(link))
            values[value_count++] = link->value;
    if (value_count > 0 && is_worth_collecting(context, values[0], scale->weight.nodes)) {
        if (context->collected != COLLECT_FULL)
            return memory_ask_for(context, COLLECT_FULL);
        value_count += find_loop_variables(context, scale->stamp, values + value_count);
    }
    return store_values(context, values, value_count);
}

Status store_if_heavy(Context *context, const Link *links, int count, int ndim, Weight *weight) {
    *weight = weigh_roughly(links, count);
    if (!is_heavy(*weight))
        return STATUS_OK;
    Scale scale = {.stamp = ++context->clock, .ndim = ndim};
    weigh_exactly(&scale, links, count);
    *weight = scale.weight;
    if (!is_heavy(*weight))
        return STATUS_OK;
    TRY(cut(context, links, count, &scale));
    *weight = weigh_roughly(links, count);
    return STATUS_OK;
}
