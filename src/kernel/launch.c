#include "kernel/launch.h"

#include "runtime/profile.h"

#include <string.h>

enum {
    AXIS_WORDS = sizeof(GpuopsAxis) / sizeof(int64_t),
    GEOMETRY_WORDS = MAX_PLAN_AXES * (AXIS_WORDS + MAX_WALKS) + MAX_OPERANDS,
};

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

int launch_first_address_word(const Plan *plan) {
    return plan->form.axes * AXIS_WORDS;
}

size_t launch_scalar_bytes(const Program *program) {
    size_t bytes = program->scalar_bytes > 0 ? program->scalar_bytes : 1;
    return (bytes + program->scalar_alignment - 1) & ~(program->scalar_alignment - 1);
}

static Status attach_scratch(Stream *stream, Plan *plan, void *scratch) {
    if (plan->form.skeleton == SKELETON_SCAN) {
        plan->schedule.scan.states = scratch;
        return scratch ? stream_zero(stream, scratch, plan->scratch_bytes) : STATUS_OK;
    }
    if (scratch)
        TRY(stream_need_counters(stream));
    plan->schedule.reduce.partials = scratch;
    plan->schedule.reduce.counters = stream->counters;
    return STATUS_OK;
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

/* As "float32: sin, add, sum", with the dtype of the first array read and the last few ops. */
static void name_program(const Program *program, Text *name) {
    enum { MOST_NAMED = 6 };
    for (int k = 0; k < program->operand_count && name->length == 0; k++)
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

/* What a fault on the device is blamed on, or NULL. */
static const char *label_of_hand_indexer(const Program *program) {
    for (int index = 0; program->indexes_by_hand; index++) {
        const Op *op = program->instructions[index].op;
        if (op && op->is.indexes_by_hand)
            return op->is.label;
    }
    return NULL;
}

static Status launch_profiled(Stream *stream, FunctionHandle function, const Launch *launch,
                              const Program *program) {
    Text name = {0};
    name_program(program, &name);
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
    size_t scalars_start = (end + program->scalar_alignment - 1) & ~(program->scalar_alignment - 1);
    return scalars_start + launch_scalar_bytes(program);
}

void launch_describe(const Program *program, const Plan *plan, size_t sizes[KERNEL_PARAMETERS],
                     Launch *launch) {
    sizes[PARAMETER_SCHEDULE] = size_of_schedule(plan);
    sizes[PARAMETER_GEOMETRY] = launch_geometry_bytes(program, plan);
    sizes[PARAMETER_SCALARS] = launch_scalar_bytes(program);
    *launch = (Launch){.grid = {(uint32_t)plan->blocks, 1, 1},
                       .block = {plan->form.threads, 1, 1},
                       .parameter_sizes = sizes,
                       .parameter_count = KERNEL_PARAMETERS,
                       .awaits_predecessor = true,
                       .label = label_of_hand_indexer(program)};
}

Status launch_program(Stream *stream, FunctionHandle function, Program *program, Plan *plan,
                      void *scratch) {
    if (plan->blocks > INT32_MAX)
        return FAIL("%s elements are more than one kernel can take",
                    shape_text(&program->shape).text);
    if (program->reduces)
        TRY(attach_scratch(stream, plan, scratch));
    int64_t geometry[GEOMETRY_WORDS];
    launch_pack_geometry(program, plan, geometry);
    void *parameters[] = {&plan->schedule, geometry, program->scalars};
    size_t sizes[KERNEL_PARAMETERS];
    Launch launch;
    launch_describe(program, plan, sizes, &launch);
    launch.parameters = parameters;
    return profile_enabled ? launch_profiled(stream, function, &launch, program)
                           : stream_launch(stream, function, &launch);
}
