/* Decides where each pending node is computed.
 *
 * Nodes are placed from the newest to the oldest, so when a node's turn comes, every request for it
 * is known. It is then computed inside the steps that ask for it, if they can take it and that is
 * cheaper. Otherwise it is stored: in passing, by the first step that needs it; or beside the roots
 * of an earlier step of the same shape; or by a new step, which runs before all those made so far.
 * A node only ever goes to a step that runs before its readers, so the steps cannot depend on each
 * other in a circle, and no decision is taken back. */
#include "schedule/placing.h"
#include "schedule/run.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

/* What is asked of a node ---------------------------------------------------------------------- */

/* A reduction's loops repeat only what depends on them. */
static double count_evaluations(const Request *request) {
    const Domain *domain = &request->step->domain;
    VariableSet loops = domain_loops(domain);
    if (domain->reduced) {
        Sum offset;
        request_offset(request, &offset);
        if (!(offset.uses & (domain->reduced | domain->computed)))
            loops &= ~domain->reduced;
    }
    return (double)domain_size(domain, loops);
}

static void add_request(Demand *demand, Request *request) {
    Step *step = request->step;
    demand->step_count += step->tentative.instructions++ == 0;
    demand->request_count++;
    demand->evaluations += count_evaluations(request);
    VariableSet loops = domain_loops(&step->domain);
    if (!request->in_loop && !step->goes_over_twice)
        loops &= ~step->domain.reduced;
    demand->turns += (double)domain_size(&step->domain, loops);
    if (!demand->first_step || step->rank > demand->first_step->rank)
        demand->first_step = step;
    if (step->rank < demand->last_rank)
        demand->last_rank = step->rank;
}

static void clear_tentative_sizes(const Demand *demand) {
    for (const Request *request = demand->requests; request; request = request->next)
        request->step->tentative = (Size){0};
}

static bool reads_value(const Node *node, const Value *value) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input->value == value)
            return true;
    return false;
}

/* Whether the node reads at positions that a kernel computes, as a roll does. */
static bool reads_at_computed_positions(const Node *node, const Demand *demand) {
    for (const Request *request = demand->requests; request; request = request->next) {
        Sum offset;
        request_offset(request, &offset);
        if (offset.uses & request->step->domain.computed)
            return true;
    }
    return node->primitive->method == METHOD_GATHER || node->primitive->method == METHOD_JOIN;
}

/* Whether the node should be stored before a write to `old`, and not be computed in the write's own
 * kernel. There a reduction would have all that it reads copied. Reads at computed positions might
 * touch any element, so all of `old` would be copied, which may cost more than a launch. */
static bool hinders_write(const Node *node, const Demand *demand, const Value *old) {
    double spared = 2 * ((double)old->bytes - 2 * (double)node_output_bytes(node));
    return node->reducer || (spared > launch_cost(&old->state->device->limits) &&
                             reads_value(node, old) && reads_at_computed_positions(node, demand));
}

static void find_needs(const Node *node, Needs *needs) {
    Demand *demand = &needs->demand;
    *needs = (Needs){.demand.last_rank = INT_MAX,
                     .after_rank = AFTER_THE_LAST,
                     .last_use = INT_MAX,
                     .ending = DOES_NOT_END};
    Request **end = &demand->requests;
    for (int k = 0; k < node->output_count; k++) {
        const Slot *slot = node->outputs[k] ? node->outputs[k]->slot : NULL;
        if (!slot)
            continue;
        for (*end = slot->requests; *end; end = &(*end)->next)
            add_request(demand, *end);
        if (slot->is_root || (slot->requests && slot->value->wanted_again))
            needs->ending = ENDS_AT_RESULT;
        else if (slot->first_whole_use != AFTER_THE_LAST)
            needs->ending = ENDS_FOR_WHOLE_USE;
        needs->after_rank = (int)greatest(needs->after_rank, slot->first_whole_use);
        needs->last_use =
            (int)least(needs->last_use, slot->other_refs > 0 ? AFTER_THE_LAST : slot->last_use);
        const Overwrite *overwrite = slot->deadline ? slot->deadline->overwrite : NULL;
        if (overwrite && slot->value->bytes <= slot->deadline->value->bytes) {
            int last_safe_rank =
                overwrite->step->rank + hinders_write(node, demand, slot->deadline->value);
            if (demand->last_rank < last_safe_rank && needs->ending == DOES_NOT_END)
                needs->ending = ENDS_BEFORE_WRITE;
            needs->after_rank = (int)greatest(needs->after_rank, overwrite->step->rank);
        }
    }
    clear_tentative_sizes(demand);
}

/* Computing a node inside its readers ---------------------------------------------------------- */

bool can_be_inside(const Node *node) {
    return !node->overwrites && !node->op->is.has_effects && !node->op->is.is_isolated &&
           node->primitive->method != METHOD_SCAN;
}

static bool is_same_element(const Node *node, const Request *a, const Request *b) {
    if (a->step != b->step || a->index == b->index)
        return a->step == b->step;
    Sum first, second;
    node_element_number(&a->step->domain, node, a->index, &first);
    node_element_number(&a->step->domain, node, b->index, &second);
    return sum_equals(&first, &second);
}

bool is_only_element(const Node *node, const Demand *demand, const Request *request,
                     bool *in_loop) {
    bool is_only = true;
    *in_loop = false;
    for (Request *other = demand->requests; other; other = other->next)
        if (other->step == request->step) {
            is_only &= request_locate(other) && is_same_element(node, request, other);
            *in_loop |= other->in_loop;
        }
    return is_only;
}

Size size_in_form(const Step *step, const Node *node, const Index *at, ReductionForm form) {
    return node->reducer ? reduction_size(&step->domain, node, at, form)
                         : instance_size(&step->domain, node, at);
}

Instance *expand_in_form(Step *step, Node *node, const Index *at, bool in_loop,
                         ReductionForm form) {
    return node->reducer ? reduction_expand(step, node, at, in_loop, form)
                         : instance_expand(step, node, at, in_loop);
}

Instance *meet_requests(Node *node, const Demand *demand, Request *request, ReductionForm form) {
    bool in_loop = request->in_loop, may_share = node->output_count > 1 || form == REDUCTION_LOOPED;
    for (const Request *other = demand->requests; may_share && other; other = other->next)
        in_loop |= other->step == request->step && other->in_loop;
    Instance *instance = expand_in_form(request->step, node, request->index, in_loop, form);
    instance->is_repeated = demand->request_count > 1;
    request_meet(request, instance);
    for (Request *other = demand->requests; may_share && other; other = other->next)
        if (!other->instance && other->step == request->step &&
            is_same_element(node, request, other))
            request_meet(other, instance);
    return instance;
}

static ReductionForm choose_form_inside(Node *node, const Demand *demand) {
    Request *first = demand->requests;
    assert(first);
    bool in_loop = false;
    bool is_alone = demand->step_count == 1 && is_only_element(node, demand, first, &in_loop);
    return reduction_choose_form(first->step, node, first->index, in_loop, is_alone);
}

static bool all_have_room(const Node *node, const Demand *demand, ReductionForm form) {
    bool has_room = true;
    for (const Request *request = demand->requests; request && has_room; request = request->next) {
        Step *step = request->step;
        step->tentative =
            size_add(step->tentative, size_in_form(step, node, request->index, form), 1);
        has_room = step_has_room(step, step->tentative);
    }
    clear_tentative_sizes(demand);
    return has_room;
}

/* Requests for several outputs of one element share one evaluation, which `demand` counts for each.
 */
static bool is_evaluated_once(const Node *node, const Demand *demand) {
    bool in_loop = false;
    return node->output_count > 1 && demand->step_count == 1 &&
           demand->turns <= (double)node_output_size(node) * demand->request_count &&
           is_only_element(node, demand, demand->requests, &in_loop);
}

static Ending place_inside_readers(Schedule *schedule, Node *node, const Demand *demand) {
    for (Request *request = demand->requests; request; request = request->next)
        if (!request->step->takes_producers || !request_locate(request))
            return ENDS_FOR_READER;
    ReductionForm form = node->reducer ? choose_form_inside(node, demand) : REDUCTION_CANNOT;
    if (node->reducer && form == REDUCTION_CANNOT)
        return ENDS_AT_REDUCTION;
    if (!all_have_room(node, demand, form))
        return ENDS_FOR_ROOM;
    if (form != REDUCTION_LOOPED && !is_evaluated_once(node, demand) &&
        !is_cheaper_inside_readers(schedule, node, demand))
        return ENDS_FOR_COST;
    for (Request *request = demand->requests; request; request = request->next)
        if (!request->instance)
            meet_requests(node, demand, request, form);
    return DOES_NOT_END;
}

/* The schedule --------------------------------------------------------------------------------- */

static void place(Schedule *schedule, Node *node) {
    Needs needs;
    find_needs(node, &needs);
    /* A node that is not stored lasts for as long as any node that reads it. */
    int freed_by = needs.last_use;
    bool is_wanted = needs.ending != DOES_NOT_END || needs.demand.requests;
    const Step *ridden = is_wanted && node->reducer ? store_riding(schedule, node, &needs) : NULL;
    if (ridden) {
        freed_by = ridden->rank;
    } else if (is_wanted) {
        Ending ending = needs.ending;
        if (!can_be_inside(node))
            ending = node->overwrites && !node->op->is.has_effects ? ENDS_AT_WRITE : ENDS_ALONE;
        schedule->ending =
            ending == DOES_NOT_END ? place_inside_readers(schedule, node, &needs.demand) : ending;
        if (schedule->ending == DOES_NOT_END)
            schedule->savings.bytes += (double)node_output_bytes(node);
        else
            freed_by = store_node(schedule, node, &needs)->rank;
    }
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input->value) {
            Slot *slot = input_slot(input);
            slot->other_refs--;
            slot->last_use = (int)least(slot->last_use, freed_by);
        }
}

/* Apart from its caller, so that no variable lives across the jump. */
__attribute__((noinline)) static void plan(Schedule *schedule, Value *const *roots, int count) {
    Nodes nodes = {0};
    find_work(schedule, roots, count, &nodes);
    for (int k = 0; k < nodes.count; k++)
        place(schedule, nodes.at[k]);
    schedule->savings.launches = (int)greatest(nodes.count - schedule->step_count, 0);
}

Status schedule_create(Context *context) {
    if (!context->schedule && !(context->schedule = calloc(1, sizeof(Schedule))))
        return FAIL_HOST_MEMORY();
    return STATUS_OK;
}

Status schedule_make(const Work *work, Schedule **schedule) {
    Context *context = work->context;
    TRY(schedule_create(context));
    Schedule *made = *schedule = context->schedule;
    made->context = context;
    made->state = work->roots[0]->state;
    made->limits = &made->state->device->limits;
    made->mode = work->mode;
    made->kernels = work->kernels;
    made->stamp = ++context->clock;
    made->steps = NULL;
    made->step_count = 0;
    made->positions.requests = NULL;
    made->savings = (Savings){0};
    arena_reset(&made->arena);
    jmp_buf on_failure;
    made->arena.on_failure = &on_failure;
    if (setjmp(on_failure))
        return FAIL_HOST_MEMORY();
    plan(made, work->roots, work->count);
    return STATUS_OK;
}

void schedule_free(Schedule *schedule) {
    if (!schedule)
        return;
    arena_free(&schedule->arena);
    replays_free(schedule->replays);
    free(schedule->task_arguments.at);
    for (int k = 0; k < LOWERED_BUFFERS; k++)
        free(schedule->buffers[k]);
    free(schedule);
}

Savings schedule_savings(const Schedule *schedule) {
    return schedule->savings;
}
