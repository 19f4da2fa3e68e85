#include "kernel/program.h"

#include <string.h>

void program_init(Program *program, const Shape *shape) {
    program->shape = *shape;
    program->operand_count = program->step_count = program->argument_count = 0;
    program->result_count = program->scalar_count = program->stream_count = 0;
    program->scalar_bytes = program->whole_array_bytes = 0;
    program->scalar_alignment = 1;
    program->reduces = program->scans = program->exclusive = false;
    program->reduced_axes = 0;
    program->row_reductions = 0;
    program->reducer = NULL;
}

static bool reads_the_same(const Program *program, const Operand *a, const Operand *b) {
    return a->address == b->address && a->role == b->role && a->dtype == b->dtype &&
           memcmp(a->strides, b->strides, (size_t)program->shape.ndim * sizeof *a->strides) == 0;
}

bool program_add_operand(Program *program, const Operand *operand, Ref *ref) {
    int index = operand_is_written(operand) ? program->operand_count : 0;
    while (index < program->operand_count &&
           !reads_the_same(program, operand, &program->operands[index]))
        index++;
    if (index == MAX_OPERANDS)
        return false;
    if (index == program->operand_count)
        program->operands[program->operand_count++] = *operand;
    *ref = (Ref)(REF_OPERAND | index);
    return true;
}

bool program_add_scalar(Program *program, const Port *port, size_t bytes, size_t alignment,
                        void **room, Ref *ref) {
    size_t offset = (program->scalar_bytes + alignment - 1) & ~(alignment - 1);
    if (program->scalar_count == MAX_SCALARS || offset + bytes > MAX_SCALAR_BYTES)
        return false;
    program->scalar_bytes = offset + bytes;
    if (alignment > program->scalar_alignment)
        program->scalar_alignment = alignment;
    *room = program->scalars + offset;
    *ref = (Ref)(REF_SCALAR | program->scalar_count);
    program->scalar_ports[program->scalar_count++] = port;
    return true;
}

bool program_add_step(Program *program, Op *op, const Ref *arguments, Ref *first_result) {
    if (program->step_count == MAX_STEPS ||
        program->argument_count + op->is.input_count > MAX_ARGUMENTS ||
        program->result_count + op->is.output_count > MAX_RESULTS)
        return false;
    program->steps[program->step_count++] =
        (Step){op, (uint16_t)program->argument_count, (uint16_t)program->result_count, 0};
    for (int input = 0; input < op->is.input_count; input++)
        program->arguments[program->argument_count++] = arguments[input];
    *first_result = (Ref)(REF_RESULT | program->result_count);
    program->result_count += op->is.output_count;
    return true;
}

void program_note_stream(Program *program, intptr_t address, size_t itemsize) {
    if (program->stream_count == MAX_STREAMS)
        return;
    program->streams[program->stream_count].address = address;
    program->streams[program->stream_count++].itemsize = itemsize;
}

bool program_runs_alone(const Program *program) {
    return program->steps[0].op->is.alone;
}

const Step *program_step_of(const Program *program, Ref result) {
    const Step *step = &program->steps[program->step_count - 1];
    while (step->first_result > ref_index(result))
        step--;
    return step;
}

const Port *program_result_port(const Program *program, Ref result) {
    const Step *step = program_step_of(program, result);
    return op_output(step->op, ref_index(result) - step->first_result);
}

int program_first_use(const Program *program, int step) {
    int first = 0;
    while (program->steps[first].op != program->steps[step].op)
        first++;
    return first;
}

int program_updated_operand(const Program *program, int result) {
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role == ROLE_UPDATE &&
            program->operands[k].source == (REF_RESULT | result))
            return k;
    return -1;
}
