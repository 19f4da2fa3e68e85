/* Chooses the step that stores a node: one that computes it anyway, one of the same shape, or a new
 * one. */
#include "schedule/placing.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* A root may join one of so many of the newest steps, which keeps planning linear. */
    STEPS_TO_JOIN = 4,
    MOST_ROOTS = 32,
    MOST_RESERVED_NODES = 200,
    /* What a node that is read through a view is expected to bring, at most. */
    MOST_NODES_BEHIND_VIEW = 20,
    /* Beyond this, a join's pieces each get a step, so that all of them have the same kernel. */
    MOST_PIECES_SIDE_BY_SIDE = 16,
};

static const Size WRITE_SIZE = {.instructions = 1, .arguments = 1, .operands = 1, .walks = 1};

static Write *add_write(Step *step, Write write) {
    Write *added = arena_take(&step->schedule->arena, sizeof *added);
    *added = write;
    added->next = step->writes;
    step->writes = added;
    step->size = size_add(step->size, WRITE_SIZE, 1);
    return added;
}

static void finish_in(Step *step, const Node *node) {
    for (int k = 0; k < node->output_count; k++)
        if (node->outputs[k]) {
            node->outputs[k]->slot->next_finished = step->finished;
            step->finished = node->outputs[k]->slot;
        }
}

/* `write` is NULL for an array that the op writes by hand. */
static void add_overwrite(Step *step, const Node *node, const Input *input, const Write *write) {
    Slot *successor = node->outputs[input->successor]->slot;
    Overwrite *overwrite = step->overwrites;
    while (overwrite && overwrite->successor != successor)
        overwrite = overwrite->next;
    if (overwrite) {
        /* The two may overlap, so neither counts as covering anything. */
        overwrite->covered_bytes = 0;
        overwrite->only_write = NULL;
        return;
    }
    overwrite = arena_take(&step->schedule->arena, sizeof *overwrite);
    *overwrite = (Overwrite){step->overwrites,
                             step,
                             input_slot(input),
                             successor,
                             write ? bytes_written(node, input) : 0,
                             write};
    step->overwrites = input_slot(input)->overwrite = overwrite;
}

static void write_results(Step *step, Instance *instance) {
    const Node *node = instance->node;
    /* Writes are listed last first, and where two overlap the later output must win. */
    for (int result = node_last_op(node)->is.output_count - 1; result >= 0; result--) {
        const Input *target = node_target(node, result);
        const Value *value = node->outputs[target ? target->successor : result];
        if (!value)
            continue;
        Write *write = add_write(step, (Write){.slot = value->slot,
                                               .node = node,
                                               .at = instance->at,
                                               .target = target,
                                               .instance = instance,
                                               .result = result});
        if (target)
            add_overwrite(step, node, target, write);
    }
    for (int k = 0; k < node->input_count && node->overwrites; k++)
        if (input_is_whole(&node->inputs[k]) && input_successor(&node->inputs[k]))
            add_overwrite(step, node, &node->inputs[k], NULL);
    finish_in(step, node);
}

static Size size_as_root(const Step *step, const Node *node, const Index *at, ReductionForm form) {
    return size_add(size_in_form(step, node, at, form), WRITE_SIZE, node->output_count);
}

/* Whether the step meets each of the node's elements once, and could write them in that order. */
static bool covers(const Step *step, const Node *node, const Index *at) {
    const Domain *domain = &step->domain;
    Sum number;
    node_element_number(domain, node, at, &number);
    VariableSet loops = domain_loops(domain);
    if (!sum_counts_once(domain, &number, node_output_size(node)))
        return false;
    if (step->leading_reduction)
        return number.uses == loops ||
               (step->takes_roots && number.uses == (loops & ~domain->reduced));
    return number.uses == loops &&
           (!loops || llabs(number.coefficient[domain->loops[domain->loop_count - 1]]) == 1);
}

static Step *store_in_passing(Node *node, const Needs *needs) {
    const Demand *demand = &needs->demand;
    Step *step = demand->first_step;
    if (!step || step->rank <= needs->after_rank || !step->takes_producers || !can_be_inside(node))
        return NULL;
    Request *request = demand->requests;
    while (request->step != step)
        request = request->next;
    bool in_loop = false;
    if (!request_locate(request) || !is_only_element(node, demand, request, &in_loop))
        return NULL;
    /* A total that the step's loop also needs would be computed at every turn. */
    if (!node->reducer && demand->step_count == 1 && demand->turns > demand->evaluations &&
        !is_cheaper_inside_readers(step->schedule, node, demand))
        return NULL;
    const Index *at = request->index;
    ReductionForm form =
        node->reducer ? reduction_choose_form(step, node, at, in_loop, true) : REDUCTION_CANNOT;
    if ((node->reducer && form == REDUCTION_CANNOT) ||
        (form != REDUCTION_LOOPED && !covers(step, node, at)) ||
        !step_has_room(step, size_as_root(step, node, at, form)))
        return NULL;
    write_results(step, meet_requests(node, demand, request, form));
    return step;
}

/* How many nodes a root is expected to bring into a step, beyond those that it has counted. */
static int count_new_nodes(const Step *step, const Node *node, int room);

static int count_new_behind(const Step *step, const Input *input, int room) {
    const Node *producer = input_pending(input);
    if (!producer || producer->overwrites || room <= 0 || input_slot(input)->counted_by == step)
        return 0;
    if (!input->in_step && !producer->reducer && input->reader->primitive->method != METHOD_JOIN)
        return (int)least(producer->weight.nodes + 1, MOST_NODES_BEHIND_VIEW);
    input_slot(input)->counted_by = step;
    return count_new_nodes(step, producer, room);
}

static int count_new_nodes(const Step *step, const Node *node, int room) {
    int count = 1;
    for (int k = 0; k < node->input_count; k++)
        count += count_new_behind(step, &node->inputs[k], room - count);
    return count;
}

/* Joining too many roots would leave no room for what they are computed from. `piece` is NULL for a
 * node that is no join. */
static bool reserve_for_root(Step *step, const Node *node, const Input *piece) {
    if (step->root_count == MOST_ROOTS)
        return false;
    if (step->reserved == 0 && step->first_root->primitive->method != METHOD_JOIN)
        step->reserved = count_new_nodes(step, step->first_root, MOST_RESERVED_NODES);
    int room = MOST_RESERVED_NODES - step->reserved;
    int more = piece ? 1 + count_new_behind(step, piece, room) : count_new_nodes(step, node, room);
    if (more >= room) {
        /* The count has marked slots for a root that will not join. Later counts would be too low,
         * so the step takes no more roots. */
        step->root_count = MOST_ROOTS;
        return false;
    }
    step->reserved += more;
    step->root_count++;
    return true;
}

static Step *store_beside_others(Schedule *schedule, Node *node, int after_rank) {
    if (node->op->is.has_effects || node->op->is.is_isolated ||
        node->primitive->method == METHOD_SCAN)
        return NULL;
    Step *step = schedule->steps;
    for (int tried = 0; step && step->rank > after_rank && tried < STEPS_TO_JOIN;
         step = step->next, tried++) {
        const Index *at =
            step->takes_roots ? step_root_index(step, &node->shape, node_reduced_axes(node)) : NULL;
        if (!at)
            continue;
        bool in_loop = step->goes_over_twice;
        ReductionForm form =
            node->reducer ? reduction_choose_form(step, node, at, in_loop, true) : REDUCTION_CANNOT;
        if ((!node->reducer || form != REDUCTION_CANNOT) &&
            step_has_room(step, size_as_root(step, node, at, form)) &&
            reserve_for_root(step, node, NULL)) {
            write_results(step, expand_in_form(step, node, at, in_loop, form));
            return step;
        }
    }
    return NULL;
}

/* A step that stores the node must run before all steps of this rank or less. */
static int rank_to_precede(const Needs *needs) {
    const Step *first_reader = needs->demand.first_step;
    return (int)greatest(needs->after_rank, first_reader ? first_reader->rank : AFTER_THE_LAST);
}

Step *store_riding(Schedule *schedule, Node *node, const Needs *needs) {
    if (node->primitive->method != METHOD_REDUCE || !can_be_inside(node) ||
        node_output_size(node) != 1 || schedule->kernels != KERNELS_EXACT)
        return NULL;
    int after_rank = rank_to_precede(needs);
    Step *step = schedule->steps;
    for (int tried = 0; step && step->rank > after_rank && tried < STEPS_TO_JOIN;
         step = step->next, tried++) {
        const Index *at = index_create(&step->domain, node->shape.ndim, NULL);
        if (reduction_can_ride(step, node, at) &&
            step_has_room(step, size_as_root(step, node, at, REDUCTION_LOOPED)) &&
            reserve_for_root(step, node, NULL)) {
            write_results(step, reduction_expand(step, node, at, false, REDUCTION_LOOPED));
            return step;
        }
    }
    return NULL;
}

static Step *store_in_new_step(Schedule *schedule, Node *node) {
    Step *step = step_create(schedule, node, &node->shape);
    const Index *at = step_root_index(step, &node->shape, node_reduced_axes(node));
    bool reduces = node->primitive->method == METHOD_REDUCE;
    ReductionForm form =
        reduces ? reduction_choose_form(step, node, at, false, true) : REDUCTION_LOOPED;
    Instance *root = expand_in_form(step, node, at, false, form);
    step->effect = node->op->is.has_effects ? root : NULL;
    write_results(step, root);
    return step;
}

static Step *find_step_for_piece(Schedule *schedule, Node *node, const Input *piece,
                                 const Shape *shape, int after_rank) {
    static const Size piece_size = {.instructions = 1, .arguments = 1, .operands = 2, .walks = 2};
    Step *step = node->input_count - 1 <= MOST_PIECES_SIDE_BY_SIDE ? schedule->steps : NULL;
    for (int tried = 0; step && step->rank > after_rank && tried < STEPS_TO_JOIN;
         step = step->next, tried++)
        if (step->takes_roots && step_root_index(step, shape, 0) &&
            step_has_room(step, piece_size) && reserve_for_root(step, node, piece))
            return step;
    return step_create(schedule, node, shape);
}

/* Each piece is written to its own part of the value. Returns the last step to write one. */
static Step *store_pieces(Schedule *schedule, Node *node, int after_rank) {
    int axis = node_join_axis(node);
    Shape shape = node->shape;
    Step *last = NULL;
    int64_t start = node->shape.extent[axis];
    for (const Input *piece = node->inputs + node->input_count - 1; piece > node->inputs; piece--) {
        shape.extent[axis] = piece->length;
        start -= piece->length;
        Step *step = find_step_for_piece(schedule, node, piece, &shape, after_rank);
        const Index *at = step_root_index(step, &shape, 0);
        add_write(step, (Write){.slot = node->outputs[0]->slot,
                                .node = node,
                                .at = at,
                                .piece = step_request(step, piece, at, step->goes_over_twice),
                                .piece_start = start});
        last = last && last->rank < step->rank ? last : step;
    }
    assert(last);
    finish_in(last, node);
    return last;
}

static bool writes_elsewhere(const Write *write, const Node *node, const Input *target) {
    Region own = {&node->shape, target->strides, target->offset, target->dtype->itemsize};
    Region others = {&write->node->shape, write->target->strides, write->target->offset,
                     write->target->dtype->itemsize};
    return !regions_may_overlap(&own, &others);
}

/* Writes to separate parts of an array, with nothing read in between, are made by one step. The
 * values between them then never exist. */
static Step *store_with_next_write(Node *node) {
    const Input *target = node_target(node, 0);
    Value *value = node->outputs[0];
    if (!target || node->reducer || node->output_count > 1 || value->refs > 1 ||
        value->slot->requests || !value->slot->overwrite ||
        value->slot->overwrite->covered_bytes == 0)
        return NULL;
    Overwrite *overwrite = value->slot->overwrite;
    Step *step = overwrite->step;
    const Index *at = step->takes_roots ? step_root_index(step, &node->shape, 0) : NULL;
    for (const Write *write = step->writes; at && write; write = write->next)
        if (write->slot == overwrite->successor &&
            (write->node->reducer || !writes_elsewhere(write, node, target)))
            return NULL;
    if (!at || !step_has_room(step, size_as_root(step, node, at, REDUCTION_CANNOT)) ||
        !reserve_for_root(step, node, NULL))
        return NULL;
    Instance *instance = instance_expand(step, node, at, step->goes_over_twice);
    add_write(step, (Write){.slot = overwrite->successor,
                            .node = node,
                            .at = at,
                            .target = target,
                            .instance = instance});
    overwrite->old = input_slot(target);
    overwrite->old->overwrite = overwrite;
    overwrite->covered_bytes += bytes_written(node, target);
    overwrite->only_write = NULL;
    return step;
}

Step *store_node(Schedule *schedule, Node *node, const Needs *needs) {
    int after_rank = rank_to_precede(needs);
    if (node->primitive->method == METHOD_JOIN)
        return store_pieces(schedule, node, after_rank);
    Step *step = node->overwrites ? store_with_next_write(node) : store_in_passing(node, needs);
    if (!step)
        step = store_beside_others(schedule, node, after_rank);
    return step ? step : store_in_new_step(schedule, node);
}
