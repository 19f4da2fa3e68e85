#include "kernel/general.h"

#include "kernel/planner.h"

#include <string.h>

/* Within these, the rewritten program keeps to the limits of any other. */
enum { MOST_PORTS = 30, MOST_SCALAR_BYTES = MAX_SCALAR_BYTES - 1024, LARGEST_NUMBER = 16 };

static const int64_t no_strides[MAX_DIMS];

static const Instruction *last_of(const Program *program) {
    return &program->instructions[program->instruction_count - 1];
}

static bool writes_results_once(const Program *program) {
    uint64_t written = 0;
    for (const Operand *each = program->operands; each < program->operands + program->operand_count;
         each++) {
        if (each->role != ROLE_WRITE)
            continue;
        int result = ref_index(each->source) - last_of(program)->first_result;
        if (result < 0 || written >> result & 1)
            return false;
        written |= UINT64_C(1) << result;
    }
    return true;
}

size_t general_spare_bytes(const Program *single) {
    const Instruction *last = last_of(single);
    if (single->has_loads || single->instruction_count != 1 + single->reduces ||
        single->argument_count + 2 * single->result_count > MOST_PORTS ||
        single->scalar_bytes > MOST_SCALAR_BYTES || !writes_results_once(single))
        return 0;
    size_t bytes = LARGEST_NUMBER;
    for (int k = 0; k < last->op->is.output_count; k++)
        bytes = (size_t)greatest((int64_t)bytes, (int64_t)op_output(last->op, k)->dtype->itemsize);
    return 2 * bytes;
}

typedef struct {
    const Program *single;
    Program *general;
    intptr_t spare_address;
    uint16_t *offsets;
    Status status;
} Rewriting;

static Ref copy_scalar(Rewriting *rewriting, Ref ref) {
    const Program *single = rewriting->single;
    const ScalarPlace *place = &single->scalar_places[ref_index(ref)];
    Ref copy = program_add_scalar(rewriting->general, place->port, single->scalars + place->offset,
                                  place->bytes, place->alignment);
    rewriting->offsets[place->offset] = rewriting->general->scalar_places[ref_index(copy)].offset;
    return copy;
}

/* Each operand has a walk of its own. */
static Ref add_operand(Program *general, Operand operand) {
    operand.array = &general->operands[general->operand_count];
    return program_add_operand(general, &operand);
}

static Ref copy_argument(Rewriting *rewriting, Ref ref) {
    if (ref_kind(ref) == REF_SCALAR)
        return copy_scalar(rewriting, ref);
    return ref == REF_NONE
               ? ref
               : add_operand(rewriting->general, rewriting->single->operands[ref_index(ref)]);
}

/* An isolated op must be its program's first, and an array that is taken whole is no element. */
static bool may_be_either(const Rewriting *rewriting, const Port *port, Ref ref) {
    bool is_position = ref_kind(ref) == REF_OPERAND &&
                       rewriting->single->operands[ref_index(ref)].role == ROLE_POSITION;
    return !program_isolated_op(rewriting->single) && !is_position && port->dtype &&
           port->dtype->kind != KIND_RECORD && strcmp(port->ctype, port->dtype->ctype) == 0;
}

/* The kernel has both a scalar and an operand, and a flag says which it is to use. REF_NONE stands
 * for a scalar zero. */
static Ref add_either(Rewriting *rewriting, const Port *port, Ref ref) {
    static const char zero[LARGEST_NUMBER];
    if (!may_be_either(rewriting, port, ref))
        return copy_argument(rewriting, ref);
    Program *general = rewriting->general;
    const Dtype *dtype = port->dtype;
    Op *either = NULL;
    if (op_of_function("gpuops::either", "",
                       (const Dtype *[]){dtype_of(DTYPE_BOOL), dtype, dtype, dtype}, 3, NULL,
                       &either) != STATUS_OK) {
        rewriting->status = STATUS_ERROR;
        return copy_argument(rewriting, ref);
    }
    bool is_scalar = ref_kind(ref) != REF_OPERAND;
    Ref arguments[3] = {program_add_scalar(general, &either->is.ports[0], &is_scalar, 1, 1)};
    arguments[1] = ref_kind(ref) == REF_SCALAR
                       ? copy_scalar(rewriting, ref)
                       : program_add_scalar(general, port, zero, dtype->itemsize, dtype->alignment);
    arguments[2] = is_scalar
                       ? add_operand(general, (Operand){ROLE_READ, dtype, rewriting->spare_address,
                                                        .strides = no_strides})
                       : copy_argument(rewriting, ref);
    return program_add_instruction(general, (Instruction){.op = either}, arguments);
}

/* A user's kernel may be called with its outputs or without. `element` is what a reducer takes. */
static Ref add_instruction(Rewriting *rewriting, const Instruction *instruction, Ref element) {
    const OpDefinition *op = &instruction->op->is;
    const Ref *given = program_arguments(rewriting->single, instruction);
    Ref arguments[MOST_PORTS];
    int count = 0;
    for (; count < op->input_count; count++)
        arguments[count] = op->form == OP_REDUCER
                               ? copy_argument(rewriting, given[count])
                               : add_either(rewriting, &op->ports[count], given[count]);
    if (instruction->element_count > 0)
        arguments[count++] = element;
    Instruction copy = *instruction;
    copy.has_first_values |=
        op->title && instruction == last_of(rewriting->single) && !rewriting->single->scans;
    for (int k = 0; copy.has_first_values && k < op->output_count; k++)
        arguments[count + k] =
            add_either(rewriting, op_output(instruction->op, k),
                       instruction->has_first_values ? given[count + k] : REF_NONE);
    return program_add_instruction(rewriting->general, copy, arguments);
}

static void add_write(Rewriting *rewriting, int result, Ref source) {
    const Program *single = rewriting->single;
    const Instruction *last = last_of(single);
    Operand write = {ROLE_WRITE, op_output(last->op, result)->dtype,
                     rewriting->spare_address + (intptr_t)general_spare_bytes(single) / 2,
                     .strides = no_strides};
    for (int k = 0; k < single->operand_count; k++)
        if (single->operands[k].role == ROLE_WRITE &&
            single->operands[k].source == (REF_RESULT | (last->first_result + result)))
            write = single->operands[k];
    write.source = source;
    add_operand(rewriting->general, write);
}

Status general_rewrite(const Program *single, intptr_t spare_address, Program *general,
                       uint16_t offsets[MAX_SCALAR_BYTES]) {
    Rewriting rewriting = {single, general, spare_address, offsets, STATUS_OK};
    program_init(general, &single->shape);
    general->whole_array_bytes = single->whole_array_bytes;
    general->reduces = single->reduces;
    general->scans = single->scans;
    general->exclusive = single->exclusive;
    general->reduced_axes = single->reduced_axes;
    general->order = single->order;
    general->order_is_free = single->order_is_free;
    general->order_strides = single->order_strides;
    general->order_itemsize = single->order_itemsize;
    Ref result = REF_NONE;
    for (int k = 0; k < single->instruction_count; k++)
        result = add_instruction(&rewriting, &single->instructions[k], result);
    for (int k = 0; k < last_of(single)->op->is.output_count; k++)
        add_write(&rewriting, k, (Ref)(result + k));
    TRY(rewriting.status);
    program_close(general);
    program_assign_walks(general);
    return STATUS_OK;
}

/* Variants ------------------------------------------------------------------------------------- */

/* Across the kept axes; along the reduced ones with each number of lanes; and with the largest
 * team. */
static bool vary_simt_reduction(const Program *program, int variant, PlanForm *form) {
    bool has_choices = !program->order_is_free && program->order_itemsize > 0;
    int widths = has_choices
                     ? 1 + __builtin_ctz((unsigned)lanes_in_wide_access(program->order_itemsize))
                     : 1;
    bool is_largest = variant == widths + 1;
    form->lanes_reduced = variant > 0;
    form->lanes = (uint8_t)(variant > 0 && variant <= widths ? 1 << (variant - 1) : 1);
    if (form->threads != WARP_THREADS)
        form->threads = is_largest ? LARGEST_BLOCK_THREADS : BLOCK_THREADS;
    return variant <= widths ||
           (is_largest && !program->order_is_free && program->accumulator_bytes <= sizeof(double));
}

static bool vary_simt_scan(const Program *program, int variant, PlanForm *form) {
    form->chained = variant % 2;
    form->lanes = (uint8_t)(1 << variant / 2);
    form->batch = (uint8_t)scan_batch(program, form->lanes);
    return form->lanes <= scan_most_lanes(program);
}

bool general_vary_form(const Program *program, const Limits *limits, int variant, PlanForm *form) {
    if (!program->reduces)
        return variant == 0;
    if (limits->skeletons == SKELETONS_SIMT)
        return (program->scans ? vary_simt_scan : vary_simt_reduction)(program, variant, form);
    form->lanes_reduced = variant == 1;
    return variant < 2;
}
