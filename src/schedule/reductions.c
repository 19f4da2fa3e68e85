/* Puts reductions into steps.
 *
 * A step can loop over one set of reduced elements, for as many reductions as agree on their order.
 * If the step's loops run over a reduction's totals, it gains inner loops for the elements, and its
 * other work follows the totals. If it has loops to spare that match the elements, as when a row is
 * divided by its sum, those serve, and the kernel goes over each row again. A long
 * reduction to one total can ride along with a map, if the map does not need that total. A short
 * reduction can also be unrolled, which is possible at any index. */
#include "schedule/steps.h"

enum {
    /* One thread reads so few elements as well as a team does. */
    BEST_UNROLLED = 8,
    /* With fewer totals, one looping kernel for every length is worth more than speed. */
    FEW_TOTALS = 256,
    MOST_UNROLLED_NODES = 128,
    MOST_REDUCTIONS = 8,
    /* In the shared memory through which a block's teams combine; a host thread counts as a block.
     */
    MOST_ACCUMULATOR_BYTES = 24 << 10,
    USUAL_BLOCK_THREADS = 256,
};

const int64_t *reduction_order_strides(const Node *node, int64_t room[MAX_DIMS]) {
    if (node->leader >= 0)
        return node->inputs[node->leader].strides;
    int64_t stride = 1;
    for (int axis = node->shape.ndim - 1; axis >= 0; stride *= node->shape.extent[axis--])
        room[axis] = stride;
    return room;
}

typedef struct {
    ReductionLayout layout;
    ReductionOrder order;
} Ordering;

static void find_ordering(const Limits *limits, const Node *node, Ordering *ordering) {
    int64_t room[MAX_DIMS];
    const int64_t *strides = reduction_order_strides(node, room);
    ordering->layout = (ReductionLayout){.reduced = group_axes(&node->shape, node->axes, strides),
                                         .kept = group_axes(&node->shape, ~node->axes, strides),
                                         .itemsize = node->order_itemsize,
                                         .accumulator_bytes = node->reducer->is.accumulator_bytes};
    ordering->order = reduction_order(&ordering->layout, limits);
}

bool reduction_suits_rows(const Schedule *schedule, const Node *node) {
    Ordering ordering;
    find_ordering(schedule->limits, node, &ordering);
    return reduction_suits_one_block(&ordering.order, &ordering.layout, schedule->limits);
}

/* The loops that the total at `at` does not depend on. False unless it is another total at each
 * turn of the others, and every total is met. */
static bool find_spare_loops(const Step *step, const Node *node, const Index *at,
                             VariableSet *spare) {
    Sum number;
    node_element_number(&step->domain, node, at, &number);
    *spare = domain_loops(&step->domain) & ~number.uses;
    return sum_counts_once(&step->domain, &number, node_output_size(node));
}

/* The index at which `loops`, in their order, meet the elements in the reduction's own order. */
static Index *match_loops(Step *step, const Node *node, const Index *at, const AxisOrder *order,
                          VariableSet loops) {
    Domain *domain = &step->domain;
    Sum number;
    sum_start(&number, 0);
    int64_t counted = 1;
    for (int k = domain->loop_count - 1; k >= 0; k--)
        if (loops & variable_bit(domain->loops[k])) {
            sum_add_variable(domain, &number, domain->loops[k], counted);
            counted *= domain->variables[domain->loops[k]].extent;
        }
    Index *index = index_create(domain, node->shape.ndim, at);
    return index_unravel(domain, index, &number, &node->shape, order->axis, order->count, 0) ? index
                                                                                             : NULL;
}

static int accumulators_per_thread(const ReductionOrder *order) {
    return order->along || order->threads == 1 ? 1 : order->lanes;
}

static int accumulator_bytes(const Node *node, const ReductionOrder *order) {
    int words = (int)divide_up((int64_t)node->reducer->is.accumulator_bytes, 4);
    return 4 * words * accumulators_per_thread(order);
}

static bool can_be_beside_others(const Step *step, const Node *node, const Ordering *own,
                                 bool in_loop) {
    const OpDefinition *reducer = &node->reducer->is;
    bool takes_over = step->order_is_free && !reducer->any_order;
    const ReductionOrder *order = takes_over ? &own->order : &step->order;
    bool suits_one_block =
        takes_over ? reduction_suits_one_block(order, &own->layout, step->schedule->limits)
                   : step->suits_one_block;
    bool is_small =
        reducer->accumulator_bytes <= LARGEST_SHARING_ACCUMULATOR &&
        step->leading_reduction->node->reducer->is.accumulator_bytes <= LARGEST_SHARING_ACCUMULATOR;
    int lanes = accumulators_per_thread(order);
    return is_small && step->reduction_count < MOST_REDUCTIONS &&
           greatest(order->threads, USUAL_BLOCK_THREADS) *
                   (lanes * step->accumulator_bytes + accumulator_bytes(node, order)) <=
               MOST_ACCUMULATOR_BYTES &&
           own->order.along == step->order.along &&
           (reducer->any_order || reduction_orders_equal(&own->order, order)) &&
           (suits_one_block || !(in_loop || step->goes_over_twice));
}

/* The step's elements are written with its innermost loop as their fast axis, so the reduction's
 * lanes must run the same way. */
static bool can_make_rows(const Step *step, const Ordering *own, VariableSet spare) {
    const Domain *domain = &step->domain;
    bool innermost_is_spare = spare & variable_bit(domain->loops[domain->loop_count - 1]);
    return own->order.along == innermost_is_spare &&
           reduction_suits_one_block(&own->order, &own->layout, step->schedule->limits);
}

static bool can_loop(Step *step, const Node *node, const Index *at, const Ordering *own,
                     bool in_loop) {
    const Domain *domain = &step->domain;
    const AxisGroup *reduced = &own->layout.reduced;
    VariableSet spare = 0;
    if (!step->takes_roots || !find_spare_loops(step, node, at, &spare))
        return false;
    if (!step->leading_reduction && !spare)
        return domain->loop_count + reduced->order.count <= MAX_DIMS;
    if (domain_size(domain, spare) != reduced->size)
        return false;
    bool suits = step->leading_reduction
                     ? spare == domain->reduced && can_be_beside_others(step, node, own, in_loop)
                     : can_make_rows(step, own, spare) &&
                           node->reducer->is.accumulator_bytes <= LARGEST_SHARING_ACCUMULATOR;
    return suits && match_loops(step, node, at, &reduced->order, spare);
}

/* Whether the step computes, or reads, something from which the node is computed. */
static bool shares_work(const Step *step, const Node *node, int *nodes_left) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        if (!input->value || input->value->bytes < (size_t)shape_size(&node->shape))
            continue;
        for (const Request *asked = input_slot(input)->requests; asked && --*nodes_left > 0;
             asked = asked->next)
            if (asked->step == step)
                return true;
        const Node *producer = input_pending(input);
        if (producer && !producer->reducer && --*nodes_left > 0 &&
            shares_work(step, producer, nodes_left))
            return true;
    }
    return false;
}

bool reduction_can_ride(Step *step, const Node *node, const Index *at) {
    enum { MOST_NODES_SEARCHED = 32 };
    const Domain *domain = &step->domain;
    int nodes_left = MOST_NODES_SEARCHED;
    if (!step->takes_roots || step->leading_reduction || step->overwrites || domain->computed ||
        domain_size(domain, domain_loops(domain)) != shape_size(&node->shape) ||
        node->reducer->is.accumulator_bytes > LARGEST_SHARING_ACCUMULATOR ||
        !shares_work(step, node, &nodes_left))
        return false;
    Ordering own;
    find_ordering(step->schedule->limits, node, &own);
    return own.order.along &&
           !reduction_suits_one_block(&own.order, &own.layout, step->schedule->limits) &&
           match_loops(step, node, at, &own.layout.reduced.order, domain_loops(domain));
}

static bool can_unroll(const Step *step, Node *node, int64_t length) {
    const OpDefinition *reducer = &node->reducer->is;
    return length > 0 && length <= LONGEST_SHORT_REDUCTION && !node->length_varies &&
           reducer->combines_plainly && !reducer->is_isolated && !node->op->is.has_effects &&
           reducer->accumulator_bytes <= LARGEST_SHARING_ACCUMULATOR &&
           length * count_fused_nodes(step->schedule->context, node) <= MOST_UNROLLED_NODES;
}

ReductionForm reduction_choose_form(Step *step, Node *node, const Index *at, bool in_loop,
                                    bool is_alone) {
    int64_t length = node_size_along(node, node->axes);
    bool is_only_work = !step->instances && !step->writes;
    /* An unrolled one has a kernel for each length. */
    bool must_be_general = step->schedule->kernels != KERNELS_EXACT;
    if (is_only_work &&
        (must_be_general || length > BEST_UNROLLED || node_output_size(node) < FEW_TOTALS))
        return REDUCTION_LOOPED;
    Ordering own;
    find_ordering(step->schedule->limits, node, &own);
    if (is_only_work) {
        /* Without wide loads, so little work for each thread would be mostly the loop's overhead.
         */
        bool is_narrow = own.order.threads > 1 && own.order.lanes == 1;
        return is_narrow && can_unroll(step, node, length) &&
                       step_has_room(step,
                                     reduction_size(&step->domain, node, at, REDUCTION_UNROLLED))
                   ? REDUCTION_UNROLLED
                   : REDUCTION_LOOPED;
    }
    bool loops = is_alone && can_loop(step, node, at, &own, in_loop);
    /* Short rows that are divided by their sums are best looped over, and held in registers. */
    bool gains_loops =
        loops && !step->leading_reduction &&
        domain_size(&step->domain, domain_loops(&step->domain)) == node_output_size(node);
    if (loops && !(gains_loops && length <= BEST_UNROLLED))
        return REDUCTION_LOOPED;
    if (can_unroll(step, node, length))
        return REDUCTION_UNROLLED;
    return loops ? REDUCTION_LOOPED : REDUCTION_CANNOT;
}

Size reduction_size(const Domain *domain, const Node *node, const Index *at, ReductionForm form) {
    int elements = form == REDUCTION_UNROLLED ? (int)node_size_along(node, node->axes) : 1;
    const OpDefinition *reducer = &node->reducer->is;
    Size own = {.instructions = 1 + reducer->output_count,
                .arguments = reducer->input_count + elements + 2 * reducer->output_count,
                .variables = node->shape.ndim};
    Size each = instance_size(domain, node, at);
    own.walks = each.walks;
    each.walks = 0; /* the elements differ only in their offsets */
    return size_add(own, each, elements);
}

static Instance *expand_element(Step *step, Node *node, const Index *at, bool in_loop) {
    Instance *element = instance_create(step, node, at);
    instance_request(step, element, 0, node->op->is.input_count, in_loop);
    return element;
}

static void unroll(Step *step, Instance *instance, const Ordering *own, bool in_loop) {
    Node *node = instance->node;
    const AxisOrder *order = &own->layout.reduced.order;
    instance->is_unrolled = true;
    instance->fold_lanes = (uint8_t)(own->order.along ? own->order.lanes : 1);
    instance->fold_team = (uint8_t)own->order.team;
    for (int element = 0; element < instance->element_count; element++) {
        Index *at = index_create(&step->domain, node->shape.ndim, instance->at);
        int64_t left = element;
        for (int k = 0; k < order->count; left /= node->shape.extent[order->axis[k++]]) {
            Sum position;
            sum_start(&position, left % node->shape.extent[order->axis[k]]);
            index_set(&step->domain, at, order->axis[k], &position);
        }
        instance->elements[element] = expand_element(step, node, at, in_loop);
        instance->elements[element]->is_repeated = true;
    }
}

/* An empty axis gets a loop too, which is what makes the reduction one of nothing. */
static Index *add_loops(Step *step, const Node *node, const Index *at, const AxisOrder *order) {
    Domain *domain = &step->domain;
    Index *index = index_create(domain, node->shape.ndim, at);
    if (node_size_along(node, node->axes) == 0) {
        domain->reduced = variable_bit(domain_add_loop(domain, 0));
        return index;
    }
    for (int k = order->count - 1; k >= 0; k--) {
        int loop = domain_add_loop(domain, node->shape.extent[order->axis[k]]);
        domain->reduced |= variable_bit(loop);
        index_set_variable(domain, index, order->axis[k], loop);
    }
    return index;
}

static void loop(Step *step, Instance *instance, const Ordering *own, bool in_loop) {
    Node *node = instance->node;
    const AxisOrder *order = &own->layout.reduced.order;
    VariableSet spare = 0;
    find_spare_loops(step, node, instance->at, &spare);
    bool is_first = !step->leading_reduction, any_order = node->reducer->is.any_order;
    const Index *at = NULL;
    if (is_first && !spare) {
        at = add_loops(step, node, instance->at, order);
    } else {
        step->domain.reduced = spare;
        step->goes_over_twice |= is_first || in_loop;
        at = match_loops(step, node, instance->at, order, spare);
    }
    instance->elements[0] = expand_element(step, node, at, true);
    if (is_first || (step->order_is_free && !any_order)) {
        step->leading_reduction = instance;
        step->order = own->order;
        step->order_is_free = any_order;
        step->suits_one_block =
            reduction_suits_one_block(&own->order, &own->layout, step->schedule->limits);
    }
    step->reduction_count++;
    step->accumulator_bytes += accumulator_bytes(node, &(ReductionOrder){.along = true});
}

/* A scan's step was made with loops over all of its axes. */
static void scan(Step *step, Instance *instance) {
    Node *node = instance->node;
    for (int axis = 0; axis < node->shape.ndim; axis++)
        if (node->axes >> axis & 1 && instance->at->axis[axis])
            step->domain.reduced |= instance->at->axis[axis]->uses;
    instance->elements[0] = expand_element(step, node, instance->at, true);
    step->leading_reduction = instance;
}

Instance *reduction_expand(Step *step, Node *node, const Index *at, bool in_loop,
                           ReductionForm form) {
    Instance *instance = instance_create(step, node, at);
    const OpDefinition *reducer = &node->reducer->is;
    int count = form == REDUCTION_UNROLLED ? (int)node_size_along(node, node->axes) : 1;
    instance->element_count = (uint8_t)count;
    instance->elements = arena_take(&step->schedule->arena, (size_t)count * sizeof(Instance *));
    step->size.instructions += reducer->output_count;
    step->size.arguments += reducer->input_count + count + reducer->output_count;
    instance_request(step, instance, node->op->is.input_count, node->input_count, in_loop);
    if (node->primitive->method == METHOD_SCAN) {
        scan(step, instance);
        return instance;
    }
    Ordering own;
    find_ordering(step->schedule->limits, node, &own);
    (form == REDUCTION_UNROLLED ? unroll : loop)(step, instance, &own, in_loop);
    return instance;
}
