/* Puts nodes into steps: composes each reader's index into the requests for its inputs, and keeps
 * count of how large the step's program will be. */
#include "schedule/steps.h"

#include <assert.h>
#include <limits.h>

/* These are below a program's limits by what a root, or a snapshot of an operand, may add. */
static const Size LARGEST_STEP = {.instructions = 256,
                                  .arguments = 1024,
                                  .operands = 112,
                                  .walks = 48,
                                  .scalar_bytes = 2400,
                                  .variables = MAX_VARIABLES - 2};

enum {
    /* What every GPU allows for a kernel's parameters, less the largest skeleton's own. */
    PARAMETER_BYTES = 4096 - sizeof(GpuopsMapSchedule),
    /* A value that many steps read has a long list of requests, with the current steps' first. */
    MOST_FOREIGN_REQUESTS = 16,
    /* A piece of a join this short is still in the cache when its neighbour is wanted. */
    SHORT_PIECE_BYTES = 4096,
};

/* Steps ---------------------------------------------------------------------------------------- */

Step *step_create(Schedule *schedule, Node *root, const Shape *shape) {
    const OpDefinition *op = &root->op->is;
    Step *step = arena_take(&schedule->arena, sizeof *step);
    step->next = schedule->steps;
    step->schedule = schedule;
    step->rank = schedule->step_count++;
    step->first_root = root;
    step->ending = schedule->ending;
    step->root_count = 1;
    step->reserved = step->reduction_count = step->accumulator_bytes = 0;
    step->size = step->tentative = (Size){0};
    step->takes_producers = schedule->mode == SCHEDULE_FUSED && !op->is_isolated;
    step->takes_roots =
        step->takes_producers && !op->has_effects && root->primitive->method != METHOD_SCAN;
    step->leading_reduction = NULL;
    step->goes_over_twice = false;
    step->gathered = 0;
    step->instances = step->effect = NULL;
    step->writes = NULL;
    step->overwrites = NULL;
    step->finished = NULL;
    step->copied_bytes = 0;
    domain_init(&step->domain, &schedule->arena);
    for (int axis = 0; axis < shape->ndim; axis++)
        if (shape->extent[axis] != 1 && !(node_reduced_axes(root) >> axis & 1))
            domain_add_loop(&step->domain, shape->extent[axis]);
    step->root_loops = step->domain.loop_count;
    schedule->steps = step;
    return step;
}

Index *step_root_index(const Step *step, const Shape *shape, AxisSet absent) {
    const Domain *domain = &step->domain;
    int loop = 0;
    for (int axis = 0; axis < shape->ndim; axis++)
        if (shape->extent[axis] != 1 && !(absent >> axis & 1) &&
            (loop == step->root_loops || domain->variables[loop++].extent != shape->extent[axis]))
            return NULL;
    if (loop < step->root_loops)
        return NULL;
    Index *index = index_create(domain, shape->ndim, NULL);
    for (int axis = shape->ndim - 1; axis >= 0; axis--)
        if (shape->extent[axis] != 1 && !(absent >> axis & 1))
            index_set_variable(domain, index, axis, --loop);
    return index;
}

/* Sizes ---------------------------------------------------------------------------------------- */

Size size_add(Size size, Size more, int times) {
    return (Size){
        size.instructions + times * more.instructions, size.arguments + times * more.arguments,
        size.operands + times * more.operands,         size.walks + times * more.walks,
        size.scalar_bytes + times * more.scalar_bytes, size.variables + times * more.variables};
}

bool step_has_room(const Step *step, Size more) {
    enum { WORD = sizeof(int64_t), AXIS_WORDS = sizeof(GpuopsAxis) / WORD, SPARE_AXES = 2 };
    Size size = size_add(step->size, more, 1);
    int axes = step->domain.loop_count + SPARE_AXES;
    int parameter_bytes =
        WORD * (size.operands + axes * (size.walks + AXIS_WORDS)) + size.scalar_bytes;
    return size.instructions <= LARGEST_STEP.instructions &&
           size.arguments <= LARGEST_STEP.arguments && size.operands <= LARGEST_STEP.operands &&
           size.walks <= LARGEST_STEP.walks && size.scalar_bytes <= LARGEST_STEP.scalar_bytes &&
           step->domain.variable_count + more.variables <= LARGEST_STEP.variables &&
           parameter_bytes <= PARAMETER_BYTES;
}

/* Each computed variable adds to the operand's address by an instruction and a stride. */
static Size size_of_load(int computed_variables, bool has_own_walk) {
    return (Size){.instructions = computed_variables + (computed_variables > 0),
                  .arguments = 3 * computed_variables + (computed_variables > 0),
                  .operands = 1,
                  .walks = has_own_walk,
                  .scalar_bytes = (int)sizeof(int64_t) * computed_variables};
}

static int count_computed(const Index *at) {
    return at->computed ? __builtin_popcountll(at->computed) : 0;
}

/* With room for the padding before it. */
static int scalar_bytes_of(const Node *node, int index) {
    const Input *input = &node->inputs[index];
    if (input->kind == INPUT_ADDRESS)
        return (int)sizeof(void *);
    if (input_is_whole(input))
        return (int)whole_array_bytes(input->kind, input->layout->shape.ndim);
    const Dtype *dtype = node_port(node, index)->dtype;
    return (int)(in_whole_words(dtype->itemsize) + (dtype->alignment > 8 ? dtype->alignment : 0));
}

/* What a join adds for each piece: an instruction to clamp its position, and one to select it. */
static const Size PIECE_SIZE = {
    .instructions = 2, .arguments = 6, .scalar_bytes = 16, .variables = 1};

static int count_reached_pieces(const Domain *domain, const Node *node, const Index *at) {
    int first = 0, last = 0;
    join_reach(domain, node, at, &first, &last);
    return last - first + 1;
}

static Size size_of_op(const Domain *domain, const Node *node, const Index *at) {
    if (node->primitive->method == METHOD_JOIN) {
        int pieces = count_reached_pieces(domain, node, at);
        return size_add((Size){0}, PIECE_SIZE, pieces > 1 ? pieces : 0);
    }
    const OpDefinition *op = &node->op->is;
    return (Size){.instructions = op->output_count,
                  .arguments = op->input_count + op->output_count,
                  .variables = node->primitive->method == METHOD_GATHER};
}

/* Each piece takes a load, and a position of its own if there are others to choose from. */
static Size size_of_join(const Domain *domain, const Node *node, const Index *at) {
    int pieces = count_reached_pieces(domain, node, at);
    Size load = size_of_load(count_computed(at) + (pieces > 1), true);
    return size_add(size_of_op(domain, node, at), load, pieces > 1 ? 2 * pieces + 1 : 1);
}

Size instance_size(const Domain *domain, const Node *node, const Index *at) {
    Method method = node->primitive->method;
    if (method == METHOD_JOIN)
        return size_of_join(domain, node, at);
    Size size = size_of_op(domain, node, at);
    Size load = size_of_load(count_computed(at) + (method == METHOD_GATHER), true);
    for (int k = 0; k < node->input_count; k++) {
        const Input *input = &node->inputs[k];
        if (input->kind == INPUT_SCALAR || input_is_whole(input))
            size.scalar_bytes += scalar_bytes_of(node, k);
        else
            size = size_add(size, load, 1);
    }
    return size;
}

/* Requests ------------------------------------------------------------------------------------- */

static void offset_at(const Domain *domain, const Input *input, const Index *at, Sum *offset) {
    sum_start(offset, input->offset);
    sum_add_offset(domain, offset, at, input->strides);
}

void request_offset(const Request *request, Sum *offset) {
    offset_at(&request->step->domain, request->input, request->at, offset);
}

static void set_key(Request *request, const Sum *offset) {
    request->has_key = true;
    request->first = offset->constant;
    request->walk_hash = 0;
    for (VariableSet left = offset->uses & ~request->step->domain.computed; left;) {
        int variable = variable_take(&left);
        uint64_t term =
            (uint64_t)offset->coefficient[variable] * MAX_VARIABLES + (uint64_t)variable;
        request->walk_hash = (request->walk_hash ^ term) * UINT64_C(0x9e3779b97f4a7c15);
        request->walk_hash ^= request->walk_hash >> 32;
    }
}

/* Finds an earlier request of the step for the same elements, or else notes whether one has the
 * same strides. */
static Request *find_equal(Request *list, Request *wanted) {
    Sum offset, others;
    int foreign = 0;
    for (Request *other = list; other && foreign < MOST_FOREIGN_REQUESTS; other = other->next) {
        if (other->step != wanted->step) {
            foreign++;
            continue;
        }
        if (other->at == wanted->at && other->input->in_step && wanted->input->in_step)
            return other;
        if (!wanted->has_key) {
            request_offset(wanted, &offset);
            set_key(wanted, &offset);
        }
        if (!other->has_key) {
            request_offset(other, &others);
            set_key(other, &others);
        }
        if (other->walk_hash != wanted->walk_hash)
            continue;
        wanted->has_own_walk = false;
        if (other->first != wanted->first || other->input->dtype != wanted->input->dtype)
            continue;
        request_offset(other, &others);
        if (sum_equals(&offset, &others))
            return other;
    }
    return NULL;
}

static Size size_of_request(const Request *request) {
    return size_of_load(count_computed(request->at), request->has_own_walk);
}

Request *step_request(Step *step, const Input *input, const Index *at, bool in_loop) {
    Slot *slot = input->value ? input_slot(input) : &step->schedule->positions;
    Request *request = arena_take(&step->schedule->arena, sizeof *request);
    *request = (Request){.next = slot->requests,
                         .step = step,
                         .input = input,
                         .at = at,
                         .in_loop = in_loop,
                         .has_own_walk = true,
                         .ref = REF_NONE};
    Request *equal = slot->requests ? find_equal(slot->requests, request) : NULL;
    if (equal) {
        equal->in_loop |= in_loop;
        return equal;
    }
    slot->requests = request;
    step->size = size_add(step->size, size_of_request(request), 1);
    return request;
}

void request_meet(Request *request, Instance *instance) {
    request->instance = instance;
    request->step->size = size_add(request->step->size, size_of_request(request), -1);
}

/* Whether every input goes on along axis `slow` where it ends along `fast`. */
static bool reads_as_one_axis(const Node *node, int fast, int slow) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input->kind != INPUT_SCALAR && !input_is_whole(input) &&
            input->strides[slow] != input->strides[fast] * node->shape.extent[fast])
            return false;
    return true;
}

bool request_locate(Request *request) {
    const Value *value = request->input->value;
    const Node *node = value->node;
    if (!request->index && request->input->in_step && !request->at->is_merged)
        request->index = request->at;
    if (request->index)
        return true;
    Sum number;
    request_offset(request, &number);
    if (request->input->dtype != value->dtype ||
        !sum_divide_exactly(&number, (int64_t)value->dtype->itemsize))
        return false;
    AxisOrder order = order_axes(&node->shape, ~node_reduced_axes(node), NULL);
    AxisSet mergeable = 0;
    for (int k = 0; k + 1 < order.count; k++)
        mergeable |= (AxisSet)reads_as_one_axis(node, order.axis[k], order.axis[k + 1]) << k;
    Domain *domain = &request->step->domain;
    Index *index = index_create(domain, node->shape.ndim, NULL);
    if (index_unravel(domain, index, &number, &node->shape, order.axis, order.count, mergeable))
        request->index = index;
    return request->index != NULL;
}

void node_element_number(const Domain *domain, const Node *node, const Index *at, Sum *number) {
    int64_t strides[MAX_DIMS];
    node_output_strides(node, 1, strides);
    sum_start(number, 0);
    sum_add_offset(domain, number, at, strides);
}

/* Instances ------------------------------------------------------------------------------------ */

Instance *instance_create(Step *step, Node *node, const Index *at) {
    size_t requests = (size_t)node->input_count;
    Instance *instance =
        arena_take(&step->schedule->arena, sizeof *instance + requests * sizeof(Request *));
    *instance = (Instance){.next = step->instances, .node = node, .at = at, .ref = REF_NONE};
    for (size_t k = 0; k < requests; k++)
        instance->requests[k] = NULL;
    step->instances = instance;
    step->size = size_add(step->size, size_of_op(&step->domain, node, at), 1);
    return instance;
}

static void need_whole(const Step *step, Slot *slot) {
    if (slot->first_whole_use < step->rank)
        slot->first_whole_use = step->rank;
}

void instance_request(Step *step, Instance *instance, int first, int end, bool in_loop) {
    const Node *node = instance->node;
    for (int k = first; k < end; k++) {
        const Input *input = &node->inputs[k];
        bool is_target = input->kind == INPUT_TARGET;
        if (input->value && (is_target || input_is_whole(input)))
            need_whole(step, input_slot(input));
        if (input->kind == INPUT_SCALAR || input_is_whole(input))
            step->size.scalar_bytes += scalar_bytes_of(node, k);
        else if (!is_target || (input->value && node->starts_from_targets))
            instance->requests[k] = step_request(step, input, instance->at, in_loop);
    }
}

/* Sets an axis of the index to the position that `op` gives for a request. One that is known to lie
 * inside the axis needs no op. */
static void set_position(Step *step, Index *index, int axis, Op *op, const Input *argument,
                         const Index *at, int64_t extent, bool in_loop) {
    Domain *domain = &step->domain;
    if (argument->kind == INPUT_POSITION) {
        Sum position;
        offset_at(domain, argument, at, &position);
        Span range = sum_range(domain, &position);
        if (range.first >= 0 && range.end <= extent) {
            index_set(domain, index, axis, &position);
            return;
        }
    }
    Origin *origin = arena_take(domain->arena, sizeof *origin);
    *origin = (Origin){op, step_request(step, argument, at, in_loop)};
    int variable = domain_add_computed(domain, extent, origin);
    index_set_variable(domain, index, axis, variable);
    step->size.scalar_bytes += sizeof(int64_t);
    if (argument->kind != INPUT_POSITION)
        step->gathered |= variable_bit(variable);
}

static void request_gathered(Step *step, Instance *instance, bool in_loop) {
    const Node *node = instance->node;
    int ndim = node->shape.ndim;
    Index *at = index_create(&step->domain, ndim + 1, instance->at);
    set_position(step, at, ndim, node->op, &node->inputs[GATHER_INDEX], instance->at,
                 node->inputs[GATHER_SOURCE].length, in_loop);
    instance->requests[GATHER_SOURCE] =
        step_request(step, &node->inputs[GATHER_SOURCE], at, in_loop);
}

void join_reach(const Domain *domain, const Node *node, const Index *at, int *first, int *last) {
    Sum position;
    offset_at(domain, &node->inputs[0], at, &position);
    Span range = sum_range(domain, &position);
    *first = *last = 1;
    for (int64_t end = node->inputs[1].length; end < range.end && *last + 1 < node->input_count;
         end += node->inputs[++*last].length)
        *first += end <= range.first;
}

/* Short pieces of one length are all read at the position's remainder, and chosen between by its
 * quotient. Those are plain loads, where clamped positions would take one load for each lane. */
static bool request_even_pieces(Step *step, Instance *instance, int first, int last, bool in_loop) {
    const Node *node = instance->node;
    int axis = node_join_axis(node);
    int64_t length = node->inputs[1].length;
    int64_t bytes = length * node_size_along(node, ~(AxisSet)0 << (axis + 1)) *
                    (int64_t)node->inputs[1].dtype->itemsize;
    for (int piece = 1; piece <= last; piece++)
        if (node->inputs[piece].length != length)
            return false;
    Sum number, position;
    offset_at(&step->domain, &node->inputs[0], instance->at, &number);
    if (first == last || (length > 1 && bytes > SHORT_PIECE_BYTES) ||
        !sum_divide(&step->domain, &number, length, true, &position))
        return false;
    Index *within = index_create(&step->domain, node->shape.ndim, instance->at);
    index_set(&step->domain, within, axis, &position);
    for (int piece = first; piece <= last; piece++)
        instance->requests[piece] = step_request(step, &node->inputs[piece], within, in_loop);
    Index *counting = index_create(&step->domain, node->shape.ndim, instance->at);
    index_set(&step->domain, counting, axis, &number);
    instance->piece_number = counting;
    instance->requests[0] = step_request(step, &node->inputs[0], counting, in_loop);
    return true;
}

static void request_pieces(Step *step, Instance *instance, bool in_loop) {
    const Node *node = instance->node;
    int axis = node_join_axis(node), first = 0, last = 0;
    join_reach(&step->domain, node, instance->at, &first, &last);
    if (request_even_pieces(step, instance, first, last, in_loop))
        return;
    if (first < last)
        instance->requests[0] = step_request(step, &node->inputs[0], instance->at, in_loop);
    int64_t start = 0;
    for (int piece = 1; piece <= last; start += node->inputs[piece++].length) {
        if (piece < first)
            continue;
        Input *from_start = arena_take(&step->schedule->arena, sizeof *from_start);
        *from_start = node->inputs[0];
        from_start->offset = -start;
        Index *within = index_create(&step->domain, node->shape.ndim, instance->at);
        if (node->inputs[piece].length == 1)
            within->axis[axis] = NULL;
        else
            set_position(step, within, axis, node->clamp, from_start, instance->at,
                         node->inputs[piece].length, in_loop);
        instance->requests[piece] = step_request(step, &node->inputs[piece], within, in_loop);
    }
}

Instance *instance_expand(Step *step, Node *node, const Index *at, bool in_loop) {
    Instance *instance = instance_create(step, node, at);
    if (node->primitive->method == METHOD_GATHER)
        request_gathered(step, instance, in_loop);
    else if (node->primitive->method == METHOD_JOIN)
        request_pieces(step, instance, in_loop);
    else
        instance_request(step, instance, 0, node->input_count, in_loop);
    return instance;
}
