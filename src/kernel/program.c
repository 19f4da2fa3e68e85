#include "kernel/program.h"

#include "base/rounding.h"

#include <assert.h>
#include <string.h>

void program_init(Program *program, const Shape *shape) {
    program->shape.ndim = shape->ndim;
    for (int axis = 0; axis < shape->ndim; axis++)
        program->shape.extent[axis] = shape->extent[axis];
    program->operand_count = program->walk_count = program->instruction_count = 0;
    program->argument_count = program->result_count = program->scalar_count = 0;
    program->swept_count = program->pass_count = 0;
    program->scalar_bytes = program->whole_array_bytes = program->accumulator_bytes = 0;
    program->scalar_alignment = 1;
    program->reduces = program->scans = program->exclusive = program->has_last_pass = false;
    program->has_loads = program->has_effects = program->indexes_by_hand = false;
    program->reduced_axes = 0;
}

Ref program_add_operand(Program *program, const Operand *operand) {
    assert(program->operand_count < MAX_OPERANDS);
    program->operands[program->operand_count] = *operand;
    program->operands[program->operand_count].in_loop = true;
    return (Ref)(REF_OPERAND | program->operand_count++);
}

Ref program_add_scalar(Program *program, const Port *port, const void *bytes, size_t size,
                       size_t alignment) {
    size_t offset = align_up(program->scalar_bytes, alignment);
    assert(program->scalar_count < MAX_SCALARS && offset + size <= MAX_SCALAR_BYTES);
    memcpy(program->scalars + offset, bytes, size);
    program->scalar_bytes = offset + size;
    if (alignment > program->scalar_alignment)
        program->scalar_alignment = alignment;
    program->scalar_places[program->scalar_count] =
        (ScalarPlace){port, (uint16_t)offset, (uint16_t)size, (uint16_t)alignment};
    return (Ref)(REF_SCALAR | program->scalar_count++);
}

Ref program_add_instruction(Program *program, Instruction instruction, const Ref *arguments) {
    int argument_count = instruction_argument_count(&instruction);
    int result_count = instruction_result_count(&instruction);
    assert(program->instruction_count < MAX_INSTRUCTIONS);
    assert(program->argument_count + argument_count <= MAX_ARGUMENTS);
    assert(program->result_count + result_count <= MAX_RESULTS);
    instruction.first_argument = (uint16_t)program->argument_count;
    instruction.first_result = (uint16_t)program->result_count;
    for (int k = 0; k < argument_count; k++)
        program->arguments[program->argument_count++] = arguments[k];
    for (int k = 0; k < result_count; k++)
        program->instruction_of[program->result_count++] = (uint16_t)program->instruction_count;
    program->instructions[program->instruction_count++] = instruction;
    if (instruction.op) {
        program->has_effects |= instruction.op->is.has_effects;
        program->indexes_by_hand |= instruction.op->is.indexes_by_hand;
    } else {
        program->has_loads = true;
    }
    return (Ref)(REF_RESULT | instruction.first_result);
}

void program_note_sweep(Program *program, intptr_t address, size_t itemsize) {
    if (program->swept_count == MAX_SWEPT_ARRAYS)
        return;
    program->swept[program->swept_count].address = address;
    program->swept[program->swept_count++].itemsize = itemsize;
}

bool program_writes_totals(const Program *program, const Operand *operand) {
    return operand->role == ROLE_WRITE && !operand->in_loop && program->reduces;
}

static int passes_before(const Program *program, Ref ref) {
    if (ref_kind(ref) == REF_RESULT)
        return program_instruction_of(program, ref)->passes_before;
    bool is_address =
        ref_kind(ref) == REF_OPERAND && program->operands[ref_index(ref)].role == ROLE_ADDRESS;
    return is_address ? passes_before(program, program->operands[ref_index(ref)].source) : 0;
}

/* Each reduction goes into the first pass in which its elements can be computed. */
static void number_passes(Program *program) {
    int reductions = 0;
    for (Instruction *instruction = program->instructions;
         instruction < program->instructions + program->instruction_count; instruction++) {
        int before = 0;
        for (int k = 0; k < instruction_argument_count(instruction); k++) {
            int needed = passes_before(program, program_arguments(program, instruction)[k]);
            before = needed > before ? needed : before;
        }
        if (instruction->kind == INSTRUCTION_REDUCE) {
            before++;
            reductions++;
            program->accumulator_bytes = instruction->op->is.accumulator_bytes;
        }
        instruction->passes_before = (uint8_t)before;
        program->pass_count = before > program->pass_count ? before : program->pass_count;
    }
    if (reductions > 1)
        program->accumulator_bytes = (size_t)reductions * LARGEST_SHARING_ACCUMULATOR;
}

bool operand_moves_along(const Program *program, const Operand *operand, AxisSet axes) {
    for (int axis = 0; axis < program->shape.ndim; axis++)
        if (axes >> axis & 1 && operand->strides[axis] != 0)
            return true;
    return false;
}

static void mark_in_loop(Program *program, Ref ref, bool *instructions_in_loop) {
    if (ref_kind(ref) == REF_RESULT)
        instructions_in_loop[program->instruction_of[ref_index(ref)]] = true;
    if (ref_kind(ref) != REF_OPERAND)
        return;
    Operand *operand = &program->operands[ref_index(ref)];
    operand->in_loop = true;
    if (operand->role == ROLE_ADDRESS)
        mark_in_loop(program, operand->source, instructions_in_loop);
}

/* What only the totals' writes need is left out of the passes, and so of their plan. */
static void find_operands_in_loop(Program *program) {
    bool in_loop[MAX_INSTRUCTIONS];
    memset(in_loop, 0, (size_t)program->instruction_count);
    for (Operand *operand = program->operands; operand < program->operands + program->operand_count;
         operand++) {
        operand->in_loop = operand->role == ROLE_WRITE &&
                           operand_moves_along(program, operand, program->reduced_axes);
        if (!operand->in_loop)
            continue;
        mark_in_loop(program, operand->source, in_loop);
        program->has_last_pass |=
            program->pass_count > 1 || passes_before(program, operand->source) > 0;
    }
    for (int index = program->instruction_count - 1; index >= 0; index--) {
        const Instruction *instruction = &program->instructions[index];
        if (instruction->kind == INSTRUCTION_REDUCE)
            mark_in_loop(program, program_elements(program, instruction)[0], in_loop);
        for (int k = 0; in_loop[index] && k < instruction_argument_count(instruction); k++)
            mark_in_loop(program, program_arguments(program, instruction)[k], in_loop);
    }
}

/* A copy takes no time, and a function of wide numbers more than twice that of narrow ones. */
static int work_of(const Instruction *instruction) {
    if (!instruction->op || !instruction->op->is.text[0])
        return instruction->op == NULL;
    const Dtype *dtype = op_output(instruction->op, 0)->dtype;
    return 1 + instruction->op->is.extra_work * (dtype && dtype->itemsize > 4 ? 3 : 1);
}

static void weigh_elements(Program *program) {
    bool varies[MAX_INSTRUCTIONS];
    program->element_work = 0;
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        bool has_varying_argument = instruction->kind == INSTRUCTION_LOAD;
        for (int k = 0; k < instruction_argument_count(instruction); k++) {
            Ref ref = program_arguments(program, instruction)[k];
            if (ref_kind(ref) == REF_OPERAND)
                has_varying_argument |= operand_moves_along(
                    program, &program->operands[ref_index(ref)], program->reduced_axes);
            else if (ref_kind(ref) == REF_RESULT)
                has_varying_argument |= varies[program->instruction_of[ref_index(ref)]];
        }
        varies[index] = has_varying_argument && instruction->kind != INSTRUCTION_REDUCE;
        program->element_work += has_varying_argument ? work_of(instruction) : 0;
    }
}

void program_close(Program *program) {
    if (!program->reduces)
        return;
    number_passes(program);
    assert(program->pass_count > 0 && (!program->scans || program->pass_count == 1));
    if (program->scans)
        return;
    find_operands_in_loop(program);
    weigh_elements(program);
}

void program_assign_walks(Program *program) {
    size_t bytes = (size_t)program->shape.ndim * sizeof(int64_t);
    for (Operand *operand = program->operands; operand < program->operands + program->operand_count;
         operand++) {
        const Operand *sibling = program->operands;
        while (sibling < operand && (sibling->array != operand->array ||
                                     memcmp(sibling->strides, operand->strides, bytes) != 0))
            sibling++;
        operand->walk = sibling < operand ? sibling->walk : (uint8_t)program->walk_count++;
    }
    assert(program->walk_count <= MAX_WALKS);
}

Port program_port(const Program *program, Ref ref) {
    if (ref_kind(ref) == REF_SCALAR)
        return *program->scalar_places[ref_index(ref)].port;
    if (ref_kind(ref) == REF_OPERAND)
        return port_of(program->operands[ref_index(ref)].dtype);
    const Instruction *instruction = program_instruction_of(program, ref);
    if (instruction->kind == INSTRUCTION_LOAD)
        return program_port(program, program_arguments(program, instruction)[0]);
    return *op_output(instruction->op, ref_index(ref) - instruction->first_result);
}

int program_first_use(const Program *program, const Instruction *instruction) {
    int first = 0;
    while (program->instructions[first].op != instruction->op)
        first++;
    return first;
}
