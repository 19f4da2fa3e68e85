#include "schedule/lower.h"

#include "kernel/index_ops.h"

#include <assert.h>

enum { MOST_REMEMBERED = 64 };

typedef struct {
    const Domain *domain;
    Lowered *lowered;
    Program *program;
    Status status; /* of finding the ops that the step's nodes do not name */

    VariableSet lowered_variables;
    Ref variables[MAX_VARIABLES];
    /* Instances of one node share their scalars, and loads their displacements. */
    int scalar_count, displacement_count;
    struct {
        const Input *input;
        Ref ref;
    } scalars[MOST_REMEMBERED];
    struct {
        int variable;
        int64_t stride;
        const Op *op;
        Ref base, ref;
    } displacements[MOST_REMEMBERED];
} Lowering;

/* The recursion goes through lower_request and lower_instance, once for each node of a chain. All
 * else is kept out of their frames, so that a long chain needs little stack. */
#define APART __attribute__((noinline))

static Ref lower_request(Lowering *lowering, Request *request);

static Ref apply(Lowering *lowering, Op *op, const Ref *arguments) {
    if (lowering->status != STATUS_OK)
        return REF_RESULT;
    return program_add_instruction(lowering->program, (Instruction){.op = op}, arguments);
}

static void note(Lowering *lowering, Status status) {
    if (status != STATUS_OK)
        lowering->status = status;
}

/* Scalars -------------------------------------------------------------------------------------- */

/* `port` is int32 or int64. */
static Ref add_integer(Lowering *lowering, const Port *port, int64_t integer) {
    int32_t narrow = (int32_t)integer;
    size_t bytes = port->dtype->itemsize;
    return program_add_scalar(lowering->program, port,
                              bytes == sizeof narrow ? (const void *)&narrow : &integer, bytes,
                              bytes);
}

/* A pointer, a RawContiguous and a RawStrided are ever longer starts of one layout. A CArray has
 * its extents and then its strides straight after the size. */
static GpuopsRawLayout describe_whole_array(const Input *input) {
    const Shape *shape = &input->layout->shape;
    GpuopsRawLayout raw = {.size = shape_size(shape)};
    if (input->kind == INPUT_RAW_SHAPED) {
        size_t bytes = (size_t)shape->ndim * sizeof(int64_t);
        char *rest = (char *)&raw + offsetof(GpuopsRawLayout, ndim);
        memcpy(rest, shape->extent, bytes);
        memcpy(rest + bytes, input->layout->strides, bytes);
        return raw;
    }
    raw.ndim = shape->ndim;
    for (int axis = 0; axis < shape->ndim; axis++) {
        raw.extents[axis] = shape->extent[shape->ndim - 1 - axis];
        raw.strides[axis] = input->layout->strides[shape->ndim - 1 - axis];
    }
    return raw;
}

APART static Ref add_whole_array(Lowering *lowering, const Input *input, const Port *port) {
    GpuopsRawLayout raw = describe_whole_array(input);
    size_t bytes = whole_array_bytes(input->kind, input->layout->shape.ndim);
    Program *program = lowering->program;
    Ref ref = program_add_scalar(program, port, &raw, bytes, _Alignof(GpuopsRawLayout));
    program->whole_array_bytes += (size_t)raw.size * input->dtype->itemsize;
    lowering->lowered->wholes[lowering->lowered->whole_count++] =
        (WholeArray){input,
                     program->scalars + program->scalar_bytes - bytes,
                     {.slot = input_slot(input), .is_written = input->successor != NO_SUCCESSOR}};
    return ref;
}

static Ref add_scalar(Lowering *lowering, const Input *input, const Port *port) {
    Program *program = lowering->program;
    size_t bytes = port->dtype->itemsize;
    Ref ref = program_add_scalar(program, port, input->scalar, bytes, port->dtype->alignment);
    lowering->lowered->placed[lowering->lowered->placed_count++] =
        (PlacedScalar){input, (uint16_t)(program->scalar_bytes - bytes), (uint16_t)bytes};
    return ref;
}

static Ref lower_uniform(Lowering *lowering, const Instance *instance, int index) {
    const Input *input = &instance->node->inputs[index];
    const Port *port = node_port(instance->node, index);
    for (int k = 0; instance->is_repeated && k < lowering->scalar_count; k++)
        if (lowering->scalars[k].input == input)
            return lowering->scalars[k].ref;
    Ref ref = (input_is_whole(input) ? add_whole_array : add_scalar)(lowering, input, port);
    if (instance->is_repeated && lowering->scalar_count < MOST_REMEMBERED) {
        lowering->scalars[lowering->scalar_count].input = input;
        lowering->scalars[lowering->scalar_count++].ref = ref;
    }
    return ref;
}

/* Loads ---------------------------------------------------------------------------------------- */

static void strides_along_loops(const Domain *domain, const Sum *offset, int64_t *strides) {
    for (int axis = 0; axis < domain->loop_count; axis++) {
        int loop = domain->loops[axis];
        strides[axis] = offset->uses & variable_bit(loop) ? offset->coefficient[loop] : 0;
    }
}

static Ref add_operand(Lowering *lowering, Operand operand, const Sum *offset, Memory memory) {
    int index = lowering->program->operand_count;
    strides_along_loops(lowering->domain, offset, lowering->lowered->strides[index]);
    operand.address = (intptr_t)offset->constant;
    operand.strides = lowering->lowered->strides[index];
    lowering->lowered->memories[index] = memory;
    return program_add_operand(lowering->program, &operand);
}

/* `base`, unless it is REF_NONE, plus a multiple of a computed variable. */
static Ref displace(Lowering *lowering, const Dtype *dtype, Ref base, int variable,
                    int64_t stride) {
    Op *op = NULL;
    note(lowering, index_op_displace(dtype, base != REF_NONE, &op));
    if (lowering->status != STATUS_OK)
        return REF_RESULT;
    for (int k = 0; k < lowering->displacement_count; k++)
        if (lowering->displacements[k].variable == variable &&
            lowering->displacements[k].op == op && lowering->displacements[k].stride == stride &&
            lowering->displacements[k].base == base)
            return lowering->displacements[k].ref;
    Ref arguments[] = {base, lowering->variables[variable],
                       add_integer(lowering, &op->is.ports[op->is.input_count - 1], stride)};
    Ref ref = apply(lowering, op, arguments + (base == REF_NONE));
    if (lowering->displacement_count < MOST_REMEMBERED) {
        int k = lowering->displacement_count++;
        lowering->displacements[k].variable = variable;
        lowering->displacements[k].stride = stride;
        lowering->displacements[k].op = op;
        lowering->displacements[k].base = base;
        lowering->displacements[k].ref = ref;
    }
    return ref;
}

static Ref add_displacements(Lowering *lowering, const Dtype *dtype, Ref base, const Sum *offset) {
    for (VariableSet left = offset->uses & lowering->domain->computed; left;) {
        int variable = variable_take(&left);
        base = displace(lowering, dtype, base, variable, offset->coefficient[variable]);
    }
    return base;
}

APART static Ref add_load(Lowering *lowering, const Request *request) {
    const Input *input = request->input;
    Sum offset;
    request_offset(request, &offset);
    Slot *slot = input->value ? input_slot(input) : NULL;
    Operand operand = {
        .role = slot ? ROLE_READ : ROLE_POSITION, .dtype = input->dtype, .array = slot};
    VariableSet computed = offset.uses & lowering->domain->computed;
    if (!slot || !computed) {
        Ref ref = add_operand(lowering, operand, &offset, (Memory){.slot = slot});
        return computed ? add_displacements(lowering, input->dtype, ref, &offset) : ref;
    }
    operand.role = ROLE_ADDRESS;
    operand.source = add_displacements(lowering, position_dtype((int64_t)input->value->bytes),
                                       REF_NONE, &offset);
    while (computed)
        operand.displacement_unit |= offset.coefficient[variable_take(&computed)];
    Ref address = add_operand(lowering, operand, &offset, (Memory){.slot = slot});
    return program_add_instruction(lowering->program, (Instruction){.kind = INSTRUCTION_LOAD},
                                   &address);
}

APART static VariableSet computed_variables_of(const Request *request) {
    Sum offset;
    request_offset(request, &offset);
    return offset.uses & request->step->domain.computed;
}

static void lower_variables(Lowering *lowering, VariableSet variables) {
    while (variables &= ~lowering->lowered_variables) {
        int number = variable_take(&variables);
        const Variable *variable = &lowering->domain->variables[number];
        const Origin *origin = variable->origin;
        Ref arguments[2] = {lower_request(lowering, origin->argument)};
        arguments[1] = add_integer(lowering, &origin->op->is.ports[1], variable->extent);
        lowering->variables[number] = apply(lowering, origin->op, arguments);
        lowering->lowered_variables |= variable_bit(number);
    }
}

/* Instances ------------------------------------------------------------------------------------ */

/* The requests have been lowered. */
static int list_inputs(Lowering *lowering, const Instance *instance, int first, int count,
                       Ref *arguments) {
    for (int k = 0; k < count; k++) {
        const Request *request = instance->requests[first + k];
        arguments[k] = request ? request->ref : lower_uniform(lowering, instance, first + k);
    }
    return count;
}

static void list_first_values(const Instance *instance, Ref *arguments) {
    const Node *node = instance->node;
    for (int k = 0; k < node->target_count; k++) {
        const Request *request = instance->requests[node->input_count - node->target_count + k];
        arguments[k] = request ? request->ref : REF_NONE;
    }
}

APART static Ref add_application(Lowering *lowering, const Instance *instance) {
    const Node *node = instance->node;
    Ref arguments[MAX_PORTS];
    int count = list_inputs(lowering, instance, 0, node->op->is.input_count, arguments);
    Instruction instruction = {.op = node->op,
                               .has_first_values = node->starts_from_targets && !node->reducer};
    if (instruction.has_first_values)
        list_first_values(instance, arguments + count);
    return program_add_instruction(lowering->program, instruction, arguments);
}

APART static Ref add_reduction(Lowering *lowering, const Instance *instance) {
    const Node *node = instance->node;
    Ref arguments[MAX_PORTS + LONGEST_SHORT_REDUCTION];
    int count = list_inputs(lowering, instance, node->op->is.input_count,
                            node->reducer->is.input_count, arguments);
    for (int k = 0; k < instance->element_count; k++)
        arguments[count++] = instance->elements[k]->ref;
    if (node->starts_from_targets)
        list_first_values(instance, arguments + count);
    Instruction instruction = {.op = node->reducer,
                               .kind =
                                   instance->is_unrolled ? INSTRUCTION_FOLD : INSTRUCTION_REDUCE,
                               .element_count = instance->element_count,
                               .has_first_values = node->starts_from_targets,
                               .fold_lanes = instance->fold_lanes,
                               .fold_team = instance->fold_team};
    return program_add_instruction(lowering->program, instruction, arguments);
}

APART static Ref add_selections(Lowering *lowering, const Instance *instance) {
    const Node *node = instance->node;
    Ref chosen = REF_NONE;
    int64_t start = 0;
    for (int piece = 1; piece < node->input_count; start += node->inputs[piece++].length) {
        const Request *request = instance->requests[piece];
        if (request && chosen != REF_NONE) {
            Ref from = add_integer(lowering, &node->op->is.ports[3],
                                   instance->piece_number ? piece - 1 : start);
            chosen = apply(lowering, node->op,
                           (Ref[]){chosen, request->ref, instance->requests[0]->ref, from});
        } else if (request) {
            chosen = request->ref;
        }
    }
    return chosen;
}

static Ref lower_instance(Lowering *lowering, Instance *instance) {
    if (instance->ref != REF_NONE)
        return instance->ref;
    const Node *node = instance->node;
    for (int k = 0; k < instance->element_count; k++)
        lower_instance(lowering, instance->elements[k]);
    for (int k = 0; k < node->input_count; k++)
        if (instance->requests[k])
            lower_request(lowering, instance->requests[k]);
    if (lowering->status != STATUS_OK)
        return REF_RESULT;
    if (instance->element_count > 0)
        instance->ref = add_reduction(lowering, instance);
    else if (node->is_alias || node->primitive->method == METHOD_GATHER)
        instance->ref = instance->requests[node->input_count - 1]->ref;
    else if (node->primitive->method == METHOD_JOIN)
        instance->ref = add_selections(lowering, instance);
    else
        instance->ref = add_application(lowering, instance);
    return instance->ref;
}

static Ref lower_request(Lowering *lowering, Request *request) {
    if (request->ref != REF_NONE)
        return request->ref;
    if (request->instance) {
        request->ref =
            (Ref)(lower_instance(lowering, request->instance) + request->input->value->output);
        return request->ref;
    }
    if (request->at->computed)
        lower_variables(lowering, computed_variables_of(request));
    request->ref = add_load(lowering, request);
    return request->ref;
}

/* Writes --------------------------------------------------------------------------------------- */

/* A host thread reads operands where they lie, so what it writes must be a copy in its own lanes.
 */
static Ref as_result(Lowering *lowering, Ref ref, const Dtype *dtype) {
    if (ref_kind(ref) == REF_RESULT)
        return ref;
    Op *copy = NULL;
    note(lowering, op_identity(dtype, &copy));
    return apply(lowering, copy, &ref);
}

APART static void add_write(Lowering *lowering, const Write *write, Ref source) {
    const Input *target = write->target;
    const Dtype *dtype = target ? target->dtype : write->slot->value->dtype;
    int64_t contiguous[MAX_DIMS] = {0};
    Sum offset;
    sum_start(&offset, target ? target->offset : 0);
    if (!target)
        node_output_strides(write->node, dtype->itemsize, contiguous);
    if (write->piece)
        offset.constant = write->piece_start * contiguous[node_join_axis(write->node)];
    sum_add_offset(lowering->domain, &offset, write->at, target ? target->strides : contiguous);
    assert(!(offset.uses & lowering->domain->computed));
    Operand operand = {.role = ROLE_WRITE,
                       .dtype = dtype,
                       .array = target ? input_slot(target) : write->slot,
                       .source = as_result(lowering, source, dtype)};
    add_operand(lowering, operand, &offset,
                (Memory){.slot = write->slot, .is_written = true, .part_of = write->slot});
}

static void describe_reduction(const Step *step, Lowered *lowered) {
    Program *program = &lowered->program;
    const Domain *domain = &step->domain;
    const Instance *leading = step->leading_reduction;
    const Node *node = leading->node;
    program->reduces = true;
    for (int axis = 0; axis < domain->loop_count; axis++)
        if (domain->reduced & variable_bit(domain->loops[axis]))
            program->reduced_axes |= (AxisSet)1 << axis;
    program->scans = node->primitive->method == METHOD_SCAN;
    program->exclusive = node->exclusive;
    program->order_itemsize = node->order_itemsize;
    if (!program->scans) {
        program->order = step->order;
        program->order_is_free = step->order_is_free;
    }
    int64_t room[MAX_DIMS];
    Sum offset;
    sum_start(&offset, 0);
    sum_add_offset(domain, &offset, leading->elements[0]->at, reduction_order_strides(node, room));
    strides_along_loops(domain, &offset, lowered->order_strides);
    program->order_strides = lowered->order_strides;
}

Status lower_step(Step *step, Lowered *lowered) {
    const Domain *domain = &step->domain;
    Shape shape;
    shape.ndim = domain->loop_count;
    for (int axis = 0; axis < shape.ndim; axis++)
        shape.extent[axis] = domain->variables[domain->loops[axis]].extent;
    program_init(&lowered->program, &shape);
    lowered->whole_count = lowered->placed_count = 0;
    if (step->leading_reduction)
        describe_reduction(step, lowered);

    Lowering lowering;
    lowering.domain = domain;
    lowering.lowered = lowered;
    lowering.program = &lowered->program;
    lowering.status = STATUS_OK;
    lowering.lowered_variables = 0;
    lowering.scalar_count = lowering.displacement_count = 0;
    if (step->effect)
        lower_instance(&lowering, step->effect);
    for (const Write *write = step->writes; write; write = write->next) {
        Ref source = write->piece
                         ? lower_request(&lowering, write->piece)
                         : (Ref)(lower_instance(&lowering, write->instance) + write->result);
        add_write(&lowering, write, source);
    }
    TRY(lowering.status);
    program_close(&lowered->program);
    return STATUS_OK;
}
