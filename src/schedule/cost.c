/* Weighs computing a value again against storing it.
 *
 * Every cost is a time, given as the bytes that the device moves in that time. The rates depend
 * only on the kind of device, so the same program has the same kernels on every GPU. */
#include "schedule/steps.h"

#include <math.h>

typedef struct {
    double operations_per_byte;
    double launch;      /* with the host's share */
    double instruction; /* that the host takes to add one more to a kernel */
} Rates;

static const Rates *rates_of(const Limits *limits) {
    static const Rates gpu = {.operations_per_byte = 10, .launch = 12e6, .instruction = 150e3};
    static const Rates cpu = {.operations_per_byte = 1.5, .launch = 20e3, .instruction = 1e3};
    return limits->skeletons == SKELETONS_SIMT ? &gpu : &cpu;
}

double launch_cost(const Limits *limits) {
    return rates_of(limits)->launch;
}

enum {
    /* Work is counted in additions of 4-byte numbers. */
    LOAD_WORK = 4,
    GATHER_WORK = 24, /* of a load at a position that depends on data */
    SECTOR_BYTES = 32,
    /* A walk stops here, where the answer is no longer in doubt. */
    MOST_NODES = 64,
    MOST_LEAVES = 16,
};

/* The nodes that would be computed along with one, wherever that is. It stops at values that are
 * viewed, since each of those gets a decision of its own. */
typedef struct {
    uint64_t stamp;
    int nodes, leaf_count;
    double work;       /* for each element */
    double leaf_bytes; /* that are read for all the elements */
    const Value *leaves[MOST_LEAVES];
    Node *reduction; /* a pending one with a total for each element, or NULL */
    bool branches;   /* as a division or a function does, which no compiler takes out of a loop */
    uint64_t most_computations;
} Closure;

static double work_of(const Node *node) {
    if (node->primitive->method == METHOD_JOIN)
        return 0; /* choosing between pieces is counted apart */
    if (node->primitive->method == METHOD_GATHER)
        return node->inputs[GATHER_INDEX].kind == INPUT_POSITION ? 5 : GATHER_WORK;
    const OpDefinition *op = &node->op->is;
    const Dtype *dtype = op->ports[op->input_count > 0 ? op->input_count - 1 : 0].dtype;
    double width = dtype && dtype->itemsize > 4 ? (double)dtype->itemsize / 4 : 1;
    return (1 + op->extra_work + (node->reducer != NULL)) * width;
}

static void add_leaf(Closure *closure, const Node *reader, const Input *input) {
    const Value *value = input->value;
    Node *producer = value->node;
    closure->work += LOAD_WORK;
    if (producer && producer->computations > closure->most_computations)
        closure->most_computations = producer->computations;
    if (producer && producer->primitive->method == METHOD_REDUCE &&
        node_output_size(producer) == node_output_size(reader))
        closure->reduction = producer;
    for (int k = 0; k < closure->leaf_count && k < MOST_LEAVES; k++)
        if (closure->leaves[k] == value)
            return;
    if (closure->leaf_count < MOST_LEAVES)
        closure->leaves[closure->leaf_count] = value;
    closure->leaf_count++;
    double wanted = (double)shape_size(&reader->shape) * (double)input->dtype->itemsize;
    closure->leaf_bytes += wanted < (double)value->bytes ? wanted : (double)value->bytes;
}

static void walk(Closure *closure, Node *node, bool passes_views) {
    node->stamp = closure->stamp;
    closure->nodes++;
    closure->work += work_of(node);
    closure->branches |= node->op->is.extra_work > 0;
    if (node->computations > closure->most_computations)
        closure->most_computations = node->computations;
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        if (!input->value)
            continue;
        bool follows = input->in_step && input->value->node &&
                       (passes_views || !input->value->is_viewed) && closure->nodes < MOST_NODES;
        if (!follows)
            add_leaf(closure, node, input);
        else if (input->value->node->stamp != closure->stamp)
            walk(closure, input->value->node, passes_views);
    }
}

static void find_closure(Context *context, Node *node, bool passes_views, Closure *closure) {
    *closure = (Closure){.stamp = ++context->clock};
    walk(closure, node, passes_views);
}

int count_fused_nodes(Context *context, Node *node) {
    Closure closure;
    find_closure(context, node, false, &closure);
    return closure.nodes;
}

/* Whether every request is for another element at each turn of a reduction's loop. */
static bool is_only_reduced_over(const Demand *demand) {
    for (const Request *request = demand->requests; request; request = request->next) {
        Sum offset;
        request_offset(request, &offset);
        if (!(offset.uses & request->step->domain.reduced))
            return false;
    }
    return true;
}

/* What follows from a row's total is computed once for the row, if the total is in the same kernel.
 */
static bool follows_row_totals(const Schedule *schedule, const Demand *demand,
                               const Closure *closure) {
    const Node *reduction = closure->reduction;
    return reduction && demand->step_count == 1 &&
           demand->turns == demand->request_count * (double)shape_size(&reduction->shape) &&
           !is_only_reduced_over(demand) && reduction_suits_rows(schedule, reduction);
}

/* Totals that another reduction goes over need a kernel of their own. What follows from them can be
 * stored by that kernel in their place, as a layer's activation is. */
static bool replaces_stored_totals(const Demand *demand, const Closure *closure) {
    const Node *reduction = closure->reduction;
    const Input *reader =
        reduction && reduction->output_count == 1 ? reduction->outputs[0]->readers : NULL;
    return reader && !reader->next &&
           node_size_along(reduction, reduction->axes) > LONGEST_SHORT_REDUCTION &&
           is_only_reduced_over(demand);
}

/* Inside a reader, each element of a join computes all the pieces that it might come from. Pieces
 * that are far apart in memory are also all read at each turn. */
static double cost_of_unchosen_pieces(const Schedule *schedule, const Node *node,
                                      const Demand *demand) {
    enum { CACHED_SLAB_BYTES = 1 << 20 };
    double itemsize = (double)node->inputs[1].dtype->itemsize, each = 0, cost = 0;
    AxisSet inner = ~(AxisSet)0 << (node_join_axis(node) + 1);
    if ((double)node_size_along(node, inner) * itemsize > CACHED_SLAB_BYTES)
        each = itemsize;
    for (int piece = 1; piece < node->input_count; piece++) {
        const Node *producer = input_pending(&node->inputs[piece]);
        double work =
            3 + 2 * LOAD_WORK + (producer ? (double)least(producer->weight.nodes, MOST_NODES) : 0);
        each += work / (node->input_count - 1) / rates_of(schedule->limits)->operations_per_byte;
    }
    for (const Request *request = demand->requests; request; request = request->next) {
        int first = 0, last = 0;
        join_reach(&request->step->domain, node, request->index, &first, &last);
        cost += (last - first) * each * demand->evaluations / demand->request_count;
    }
    return cost;
}

static bool is_gathered(const Demand *demand) {
    for (const Request *request = demand->requests; request; request = request->next)
        if (request->index->computed & request->step->gathered)
            return true;
    return false;
}

bool is_cheaper_inside_readers(Schedule *schedule, Node *node, const Demand *demand) {
    double size = (double)node_output_size(node), evaluations = demand->evaluations;
    bool is_join = node->primitive->method == METHOD_JOIN, gathered = is_gathered(demand);
    if (demand->request_count == 1 && demand->turns <= size && evaluations <= size && !is_join &&
        !gathered)
        return true;
    Closure closure;
    find_closure(schedule->context, node, false, &closure);
    if (follows_row_totals(schedule, demand, &closure))
        return true;
    if (closure.branches && demand->turns > evaluations)
        evaluations = demand->turns;
    const Rates *rates = rates_of(schedule->limits);
    double elements = (double)node_size_along(node, node_reduced_axes(node));
    double work = is_join ? work_of(node) + LOAD_WORK : elements * closure.work;
    double share =
        evaluations < size * demand->step_count ? evaluations / (size * demand->step_count) : 1;

    double inside = evaluations * work / rates->operations_per_byte +
                    demand->step_count * share * closure.leaf_bytes +
                    demand->request_count * elements * closure.nodes * rates->instruction;
    if (gathered)
        inside += evaluations * (elements * closure.leaf_count - 1) * SECTOR_BYTES;
    if (is_join)
        inside += cost_of_unchosen_pieces(schedule, node, demand);

    double bytes = (double)node_output_bytes(node);
    double stored = size * work / rates->operations_per_byte + closure.leaf_bytes +
                    closure.nodes * rates->instruction + bytes +
                    demand->step_count * share * bytes +
                    evaluations * LOAD_WORK / rates->operations_per_byte;
    /* If each step wants each element once, the first can store them as it goes. */
    bool is_stored_in_passing = demand->request_count == demand->step_count && !is_join &&
                                evaluations == size * demand->step_count;
    if (is_stored_in_passing)
        return inside <= stored - bytes;
    return inside <= stored + (replaces_stored_totals(demand, &closure) ? 0 : rates->launch);
}

Recomputation schedule_weigh_recomputation(Context *context, const Value *value) {
    const Rates *rates = rates_of(&value->state->device->limits);
    Node *node = value->node;
    Closure closure;
    find_closure(context, node, true, &closure);
    double cost = (double)shape_size(&node->shape) * closure.work / rates->operations_per_byte +
                  closure.leaf_bytes + closure.nodes * rates->instruction;
    bool hides_work = closure.reduction || node->primitive->method == METHOD_REDUCE;
    return (Recomputation){hides_work ? HUGE_VAL : cost, closure.most_computations};
}
