#include "kernel/launch.h"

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

Status launch_program(Stream *stream, FunctionHandle function, Program *program, Plan *plan,
                      void *scratch) {
    static const size_t schedule_bytes[] = {[SKELETON_MAP] = sizeof plan->schedule.map,
                                            [SKELETON_TILED] = sizeof plan->schedule.tiled,
                                            [SKELETON_REDUCE] = sizeof plan->schedule.reduce,
                                            [SKELETON_SCAN] = sizeof plan->schedule.scan,
                                            [SKELETON_ROWS] = sizeof plan->schedule.reduce};
    if (plan->blocks > INT32_MAX)
        return FAIL("%s elements are more than one kernel can take",
                    shape_text(&program->shape).text);
    if (program->reduces)
        TRY(attach_scratch(stream, plan, scratch));
    int64_t geometry[GEOMETRY_WORDS];
    void *parameters[] = {&plan->schedule, geometry, program->scalars};
    size_t sizes[] = {schedule_bytes[plan->form.skeleton], pack_geometry(program, plan, geometry),
                      size_of_scalars(program)};
    Launch launch = {.grid = {(uint32_t)plan->blocks, 1, 1},
                     .block = {plan->form.threads, 1, 1},
                     .parameters = parameters,
                     .parameter_sizes = sizes,
                     .parameter_count = 3,
                     .awaits_predecessor = true};
    return stream_launch(stream, function, &launch);
}
