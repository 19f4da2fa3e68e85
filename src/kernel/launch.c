#include "kernel/launch.h"

#include "array/profile.h"

#include <string.h>

enum {
    AXIS_WORDS = sizeof(GpuopsAxis) / sizeof(int64_t),
    GEOMETRY_WORDS = MAX_PLAN_AXES * (AXIS_WORDS + MAX_OPERANDS) + MAX_OPERANDS,
};

/* As gpuops::Geometry in device/cursor.cuh. Returns its size. */
static size_t pack_geometry(const Program *program, const Plan *plan, int64_t *words) {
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
    for (int axis = 0; axis < plan->form.axes; axis++)
        for (int k = 0; k < program->operand_count; k++)
            *next++ = plan->strides[axis][k];
    return (size_t)(next - words) * sizeof *words;
}

static size_t size_of_scalars(const Program *program) {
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

/* An element counts once for each way that it moves, however often it is broadcast. */
static double bytes_moved(const Program *program) {
    double total = (double)program->whole_array_bytes;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        double bytes = operand->role == ROLE_POSITION ? 0 : (double)operand->dtype->itemsize;
        for (int axis = 0; axis < program->shape.ndim; axis++)
            bytes *= operand->strides[axis] ? (double)program->shape.extent[axis] : 1;
        total += operand->role == ROLE_UPDATE ? 2 * bytes : bytes;
    }
    return total;
}

/* A reducer is fed by a step that may only pass elements on, or belong to the same kernel. */
static bool is_worth_naming(const Program *program, int step) {
    if (step + 1 == program->step_count || program->steps[step + 1].op->is.form != OP_REDUCER)
        return true;
    const char *label = program->steps[step].op->is.label;
    return strcmp(label, "copy") != 0 && strcmp(label, program->steps[step + 1].op->is.label) != 0;
}

/* As "float32: sin, add, sum", with the dtype of the first array read and the last few ops. */
static void name_program(const Program *program, Text *name) {
    enum { MOST_NAMED = 6 };
    for (int k = 0; k < program->operand_count && name->length == 0; k++)
        if (program->operands[k].role == ROLE_READ)
            text_printf(name, "%s: ", program->operands[k].dtype->name);
    int last = program->step_count - 1;
    int first = last >= MOST_NAMED ? last + 1 - MOST_NAMED : 0;
    if (first > 0)
        text_printf(name, "%d more, ", first);
    for (int step = first; step <= last; step++)
        if (is_worth_naming(program, step))
            text_printf(name, "%s%s", program->steps[step].op->is.label, step < last ? ", " : "");
}

static Status launch_profiled(Stream *stream, FunctionHandle function, const Launch *launch,
                              const Program *program) {
    Text name = {0};
    name_program(program, &name);
    Status status =
        profile_launch(stream, function, launch, text_string(&name), bytes_moved(program));
    text_free(&name);
    return status;
}

static size_t size_of_schedule(const Plan *plan) {
    static const size_t schedule_bytes[] = {[SKELETON_MAP] = sizeof plan->schedule.map,
                                            [SKELETON_TILED] = sizeof plan->schedule.tiled,
                                            [SKELETON_REDUCE] = sizeof plan->schedule.reduce,
                                            [SKELETON_SCAN] = sizeof plan->schedule.scan,
                                            [SKELETON_ROWS] = sizeof plan->schedule.reduce,
                                            [SKELETON_SHORT_REDUCE] = sizeof plan->schedule.reduce};
    return schedule_bytes[plan->form.skeleton];
}

size_t launch_parameter_bytes(const Program *program, const Plan *plan) {
    size_t operands = (size_t)program->operand_count;
    size_t geometry_words = (size_t)plan->form.axes * (AXIS_WORDS + operands) + operands;
    size_t end = size_of_schedule(plan) + geometry_words * sizeof(int64_t);
    size_t scalars_start = (end + program->scalar_alignment - 1) & ~(program->scalar_alignment - 1);
    return scalars_start + size_of_scalars(program);
}

Status launch_program(Stream *stream, FunctionHandle function, Program *program, Plan *plan,
                      void *scratch) {
    if (plan->blocks > INT32_MAX)
        return FAIL("%s elements are more than one kernel can take",
                    shape_text(&program->shape).text);
    if (program->reduces)
        TRY(attach_scratch(stream, plan, scratch));
    int64_t geometry[GEOMETRY_WORDS];
    void *parameters[] = {&plan->schedule, geometry, program->scalars};
    size_t sizes[] = {size_of_schedule(plan), pack_geometry(program, plan, geometry),
                      size_of_scalars(program)};
    Launch launch = {.grid = {(uint32_t)plan->blocks, 1, 1},
                     .block = {plan->form.threads, 1, 1},
                     .parameters = parameters,
                     .parameter_sizes = sizes,
                     .parameter_count = 3,
                     .awaits_predecessor = true,
                     .label = program_runs_alone(program) ? program->steps[0].op->is.label : NULL};
    return profile_enabled ? launch_profiled(stream, function, &launch, program)
                           : stream_launch(stream, function, &launch);
}
