#include "kernel/planner.h"

#include <string.h>

static void make_plan(const Program *program, const Limits *limits, int least_axes, Plan *plan) {
    memset(&plan->form, 0, offsetof(PlanForm, window));
    plan->least_axes = least_axes;
    plan->form.is_general = least_axes > 0;
    plan->form.step = 1;
    plan->form.threads = limits->skeletons == SKELETONS_SIMT ? BLOCK_THREADS : 1;
    plan->scratch_bytes = 0;
    if (program->scans)
        plan_scan(program, limits, plan);
    else if (program->reduces)
        plan_reduction(program, limits, plan);
    else
        plan_map(program, limits, plan);
}

void plan_program(const Program *program, const Limits *limits, Plan *plan) {
    make_plan(program, limits, 0, plan);
}

void plan_general(const Program *program, const Limits *limits, bool is_single, Plan *plan) {
    enum { FUSED_AXES = 4 };
    int axes = is_single ? MAX_DIMS : FUSED_AXES;
    make_plan(program, limits, program->reduces ? axes / 2 : axes, plan);
}

void pad_axes(const Program *program, int end, Plan *plan) {
    for (; plan->form.axes < end; plan->form.axes++) {
        plan->extents[plan->form.axes] = 1;
        memset(plan->strides[plan->form.axes], 0, (size_t)program->operand_count * sizeof(int64_t));
    }
}

GpuopsAxis plan_divisor(const Plan *plan, int64_t extent) {
    uint64_t by = (uint64_t)greatest(extent, 1), above = (uint64_t)power_of_two_above(extent);
    GpuopsAxis axis = {.extent = (int64_t)by, .multiplier = 1, .shift = __builtin_ctzll(above)};
    if (above != by)
        axis.multiplier +=
            (uint64_t)(((__uint128_t)(above - by) << (plan->form.wide_index ? 64 : 32)) / by);
    return axis;
}

static int64_t unit_of(const Operand *operand) {
    return operand->role == ROLE_POSITION ? 1 : (int64_t)operand->dtype->itemsize;
}

static bool continues(const Program *program, int axis, const Plan *plan, int last) {
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].strides[axis] != plan->strides[last][k] * plan->extents[last])
            return false;
    return true;
}

void append_axes(const Program *program, const AxisOrder *order, Plan *plan) {
    int first = plan->form.axes, end = first;
    for (int at = 0; at < order->count; at++) {
        int axis = order->axis[at];
        if (end > first && continues(program, axis, plan, end - 1)) {
            plan->extents[end - 1] *= program->shape.extent[axis];
            continue;
        }
        for (int k = 0; k < program->operand_count; k++)
            plan->strides[end][k] = program->operands[k].strides[axis];
        plan->extents[end++] = program->shape.extent[axis];
    }
    if (end == first) {
        /* Any stride will do. These let one element share the kernel of a contiguous array. */
        for (int k = 0; k < program->operand_count; k++)
            plan->strides[end][k] = program->reduces ? 0 : unit_of(&program->operands[k]);
        plan->extents[end++] = 1;
    }
    plan->form.axes = (uint8_t)end;
}

static bool evenly_spaced(const Plan *plan, int operand, int first, int last) {
    for (int axis = first + 1; axis < last; axis++)
        if (plan->strides[axis][operand] !=
            plan->strides[axis - 1][operand] * plan->extents[axis - 1])
            return false;
    return true;
}

static bool suits_wide_access(const Program *program, const Plan *plan, int operand,
                              int lane_axis) {
    const Operand *subject = &program->operands[operand];
    int64_t itemsize = unit_of(subject);
    if (subject->role == ROLE_POSITION || plan->form.step != 1 || plan->form.lanes == 1 ||
        itemsize != power_of_two_below(itemsize))
        return false;
    int64_t bits = subject->address;
    if (subject->role == ROLE_ADDRESS)
        bits |= subject->displacement_unit;
    for (int axis = 0; axis < plan->form.axes; axis++)
        if (axis != lane_axis)
            bits |= plan->strides[axis][operand];
    return (bits & (least(itemsize * plan->form.lanes, WIDE_ACCESS_BYTES) - 1)) == 0;
}

static Access even_access(const Program *program, const Limits *limits, const Plan *plan,
                          int operand, int lane_axis) {
    int64_t stride = plan->strides[lane_axis][operand];
    if (stride != unit_of(&program->operands[operand]))
        return stride == 0 ? ACCESS_SAME : ACCESS_STRIDED;
    bool wide =
        limits->skeletons == SKELETONS_SIMT && suits_wide_access(program, plan, operand, lane_axis);
    return wide ? ACCESS_VECTOR : ACCESS_UNIT;
}

static bool is_same_for_lanes(const Program *program, const Plan *plan, const bool *instructions,
                              Ref ref) {
    if (ref_kind(ref) == REF_RESULT)
        return instructions[program->instruction_of[ref_index(ref)]];
    if (ref_kind(ref) != REF_OPERAND)
        return true;
    const Operand *operand = &program->operands[ref_index(ref)];
    return plan->form.access[ref_index(ref)] == ACCESS_SAME &&
           (operand->role != ROLE_ADDRESS ||
            is_same_for_lanes(program, plan, instructions, operand->source));
}

/* A gather of whole rows, or a roll of them, can load its lanes as any contiguous operand does. */
static void find_loads_together(const Program *program, const Limits *limits, Plan *plan) {
    bool same[MAX_INSTRUCTIONS];
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        same[index] = instruction->kind != INSTRUCTION_REDUCE;
        for (int k = 0; k < instruction_argument_count(instruction); k++)
            same[index] &=
                is_same_for_lanes(program, plan, same, program_arguments(program, instruction)[k]);
    }
    Access side_by_side = limits->skeletons == SKELETONS_SIMT ? ACCESS_VECTOR : ACCESS_UNIT;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (operand->role != ROLE_ADDRESS)
            continue;
        bool alike = is_same_for_lanes(program, plan, same, operand->source);
        if (alike && plan->form.access[k] == side_by_side)
            plan->form.access[k] |= ACCESS_TOGETHER;
        else if (!alike && plan->form.access[k] == ACCESS_VECTOR)
            plan->form.access[k] = ACCESS_UNIT;
    }
}

void choose_accesses(const Program *program, const Limits *limits, int first, int last,
                     Plan *plan) {
    int span = plan->form.lanes * plan->form.step;
    bool within_rows =
        last - first == 1 || plan->form.lanes == 1 || (plan->extents[first] & (span - 1)) == 0;
    for (int k = 0; k < program->operand_count; k++) {
        bool even = within_rows || evenly_spaced(plan, k, first, last);
        Access access = even ? even_access(program, limits, plan, k, first) : ACCESS_SCATTERED;
        if (plan->form.is_general)
            access = last - first == 1 ? ACCESS_STRIDED : ACCESS_SCATTERED;
        plan->form.access[k] = (uint8_t)(program->operands[k].in_loop ? access : ACCESS_SAME);
    }
    if (program->has_loads)
        find_loads_together(program, limits, plan);
}

bool needs_wide_index(const Program *program, const Limits *limits) {
    /* The margin is for indices that run a little past the end before they are tested. */
    if (limits->skeletons == SKELETONS_VECTOR || shape_size(&program->shape) >= INT32_MAX / 2)
        return true;
    for (int k = 0; k < program->operand_count; k++) {
        Span span = strided_span(&program->shape, program->operands[k].strides, 0, 1);
        if (span.first < -INT32_MAX || span.end > INT32_MAX)
            return true;
    }
    return false;
}

size_t widest_element(const Program *program) {
    size_t widest = 0;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (operand->role != ROLE_POSITION && operand->in_loop && operand->dtype->itemsize > widest)
            widest = operand->dtype->itemsize;
    }
    return widest;
}

int lanes_in_wide_access(size_t itemsize) {
    return (int)greatest(
        WIDE_ACCESS_BYTES >> __builtin_ctzll(power_of_two_above((int64_t)itemsize)), 1);
}

int vector_lanes(size_t itemsize) {
    return itemsize <= OPAQUE_ACCUMULATOR_BYTES ? VECTOR_LANES : 4;
}

void append_groups(const Program *program, const Limits *limits, const AxisGroup *reduced,
                   const AxisGroup *kept, Plan *plan) {
    PlanForm *form = &plan->form;
    form->wide_index =
        form->is_general || needs_wide_index(program, limits) || kept->size >= INT32_MAX / 2;
    append_axes(program, &reduced->order, plan);
    pad_axes(program, (int)least(plan->least_axes, MAX_PLAN_AXES - 1 - kept->order.count), plan);
    form->leading_axes = form->axes;
    append_axes(program, &kept->order, plan);
    pad_axes(program, (int)least(form->leading_axes + plan->least_axes, MAX_PLAN_AXES), plan);
}

/* Along the fast axes, unless they are too short to fill the lanes. */
bool vector_lanes_run_along(const AxisGroup *reduced, const AxisGroup *kept) {
    bool fast_is_reduced = reduced->rank < kept->rank;
    bool fast_is_long = (fast_is_reduced ? reduced : kept)->size >= VECTOR_LANES / 2;
    return fast_is_long ? fast_is_reduced : reduced->size >= kept->size;
}

void choose_group_accesses(const Program *program, const Limits *limits, Plan *plan) {
    const PlanForm *form = &plan->form;
    choose_accesses(program, limits, form->lanes_reduced ? 0 : form->leading_axes,
                    form->lanes_reduced ? form->leading_axes : form->axes, plan);
}
