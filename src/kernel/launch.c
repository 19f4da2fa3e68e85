#include "kernel/launch.h"

#include "base/rounding.h"
#include "runtime/profile.h"

#include <string.h>

enum { AXIS_WORDS = sizeof(GpuopsAxis) / sizeof(int64_t) };

size_t launch_geometry_bytes(const Program *program, const Plan *plan) {
    int words = plan->form.axes * (AXIS_WORDS + program->walk_count) + program->operand_count;
    return (size_t)words * sizeof(int64_t);
}

void launch_pack_geometry(const Program *program, const Plan *plan, int64_t *words) {
    int64_t *next = words;
    for (int axis = 0; axis < plan->form.axes; axis++) {
        /* No index is divided by the extent of the last axis. */
        GpuopsAxis divisor = axis + 1 < plan->form.axes
                                 ? plan_divisor(plan, plan->extents[axis])
                                 : (GpuopsAxis){.extent = plan->extents[axis]};
        memcpy(next, &divisor, sizeof divisor);
        next += AXIS_WORDS;
    }
    for (int k = 0; k < program->operand_count; k++)
        *next++ = program->operands[k].address;
    for (int axis = 0; axis < plan->form.axes; axis++, next += program->walk_count)
        for (int k = 0; k < program->operand_count; k++)
            next[program->operands[k].walk] = plan->strides[axis][k];
}

size_t launch_operand_address(const Plan *plan, int operand) {
    return (size_t)(plan->form.axes * AXIS_WORDS + operand) * sizeof(int64_t);
}

int launch_find_schedule_addresses(const Plan *plan, size_t offsets[MOST_SCHEDULE_ADDRESSES]) {
    if (plan->scratch_bytes > 0 && plan->form.skeleton == SKELETON_SCAN) {
        offsets[0] = offsetof(GpuopsScanSchedule, states);
        return 1;
    }
    if (plan->scratch_bytes > 0) {
        offsets[0] = offsetof(GpuopsReduceSchedule, partials);
        offsets[1] = offsetof(GpuopsReduceSchedule, counters);
        return 2;
    }
    const GpuopsLookahead *ahead = &plan->schedule.map.ahead;
    if (plan->form.skeleton != SKELETON_MAP || plan->form.threads == 1 || ahead->blocks <= 0)
        return 0;
    for (int k = 0; k < ahead->count; k++)
        offsets[k] = (size_t)((const char *)&ahead->range[k].first - (const char *)&plan->schedule);
    return (int)ahead->count;
}

size_t launch_scalar_bytes(const Program *program) {
    size_t bytes = program->scalar_bytes > 0 ? program->scalar_bytes : 1;
    return align_up(bytes, program->scalar_alignment);
}

double launch_bytes_moved(const Program *program) {
    double total = (double)program->whole_array_bytes;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        double bytes = operand->role == ROLE_POSITION ? 0 : (double)operand->dtype->itemsize;
        for (int axis = 0; axis < program->shape.ndim; axis++)
            if (operand->strides[axis] != 0 || operand->role == ROLE_ADDRESS)
                bytes *= (double)program->shape.extent[axis];
        total += bytes;
    }
    return total;
}

/* A reducer is fed by an op that may only pass elements on, or belong to the same kernel. Ops that
 * only find addresses have no label. */
static bool is_worth_naming(const Program *program, int index) {
    const Instruction *instruction = &program->instructions[index];
    if (!instruction->op || !instruction->op->is.label[0])
        return false;
    if (index + 1 == program->instruction_count || instruction[1].element_count == 0)
        return true;
    const char *label = instruction->op->is.label;
    return strcmp(label, "copy") != 0 && strcmp(label, instruction[1].op->is.label) != 0;
}

void launch_name_program(const Program *program, Text *name) {
    enum { MOST_NAMED = 6 };
    size_t start = name->length;
    for (int k = 0; k < program->operand_count && name->length == start; k++)
        if (program->operands[k].role == ROLE_READ || program->operands[k].role == ROLE_ADDRESS)
            text_printf(name, "%s: ", program->operands[k].dtype->name);
    int left = 0;
    for (int index = 0; index < program->instruction_count; index++)
        left += is_worth_naming(program, index);
    if (left > MOST_NAMED)
        text_printf(name, "%d more, ", left - MOST_NAMED);
    for (int index = 0; index < program->instruction_count; index++)
        if (is_worth_naming(program, index) && left-- <= MOST_NAMED)
            text_printf(name, "%s%s", program->instructions[index].op->is.label, left ? ", " : "");
}

void launch_name_operation(const Program *program, Text *name) {
    const char *label = "gather";
    for (int index = 0; index < program->instruction_count; index++)
        if (is_worth_naming(program, index))
            label = program->instructions[index].op->is.label;
    text_printf(name, "%s (", strcmp(label, "copy") == 0 ? "a copy or astype" : label);
    const char *separator = "";
    for (int is_written = 0; is_written <= 1; is_written++, separator = *separator ? " to " : "")
        for (int k = 0; k < program->operand_count; k++) {
            const Operand *operand = &program->operands[k];
            if (operand->role == ROLE_POSITION || (operand->role == ROLE_WRITE) != is_written)
                continue;
            text_printf(name, "%s%s", separator, operand->dtype->name);
            separator = ", ";
        }
    text_append(name, ")");
}

/* What a fault on the device is blamed on, or NULL. */
static const char *label_of_hand_indexer(const Program *program) {
    for (int index = 0; program->indexes_by_hand; index++) {
        const Op *op = program->instructions[index].op;
        if (op && op->is.indexes_by_hand)
            return op->is.label;
    }
    return NULL;
}

Status launch_program(Stream *stream, FunctionHandle function, const Program *program,
                      const Launch *launch) {
    if (!profile_enabled)
        return stream_launch(stream, function, launch);
    Text name = {0};
    launch_name_program(program, &name);
    Status status =
        profile_launch(stream, function, launch, text_string(&name), launch_bytes_moved(program));
    text_free(&name);
    return status;
}

static size_t size_of_schedule(const Plan *plan) {
    static const size_t schedule_bytes[] = {[SKELETON_MAP] = sizeof plan->schedule.map,
                                            [SKELETON_TILED] = sizeof plan->schedule.tiled,
                                            [SKELETON_REDUCE] = sizeof plan->schedule.reduce,
                                            [SKELETON_SCAN] = sizeof plan->schedule.scan,
                                            [SKELETON_ROWS] = sizeof plan->schedule.reduce};
    return schedule_bytes[plan->form.skeleton];
}

size_t launch_parameter_bytes(const Program *program, const Plan *plan) {
    size_t end = size_of_schedule(plan) + launch_geometry_bytes(program, plan);
    size_t scalars_start = align_up(end, program->scalar_alignment);
    return scalars_start + launch_scalar_bytes(program);
}

Status launch_prepare(Program *program, Plan *plan, void *scratch, uint32_t *counters,
                      ProgramLaunch *prepared) {
    if (plan->blocks > INT32_MAX)
        return FAIL("%s elements are more than one kernel can take",
                    shape_text(&program->shape).text);
    if (program->scans) {
        plan->schedule.scan.states = scratch;
    } else if (program->reduces) {
        plan->schedule.reduce.partials = scratch;
        plan->schedule.reduce.counters = counters;
    }
    launch_pack_geometry(program, plan, prepared->geometry);
    prepared->parameters[PARAMETER_SCHEDULE] = &plan->schedule;
    prepared->parameters[PARAMETER_GEOMETRY] = prepared->geometry;
    prepared->parameters[PARAMETER_SCALARS] = program->scalars;
    prepared->sizes[PARAMETER_SCHEDULE] = size_of_schedule(plan);
    prepared->sizes[PARAMETER_GEOMETRY] = launch_geometry_bytes(program, plan);
    prepared->sizes[PARAMETER_SCALARS] = launch_scalar_bytes(program);
    prepared->launch = (Launch){.grid = {(uint32_t)plan->blocks, 1, 1},
                                .block = {plan->form.threads, 1, 1},
                                .parameters = prepared->parameters,
                                .parameter_sizes = prepared->sizes,
                                .parameter_count = KERNEL_PARAMETERS,
                                .awaits_predecessor = true,
                                .label = label_of_hand_indexer(program)};
    return STATUS_OK;
}
