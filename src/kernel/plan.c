#include "kernel/planner.h"

#include <string.h>

void plan_program(const Program *program, const Limits *limits, Plan *plan) {
    memset(&plan->form, 0, sizeof plan->form);
    plan->form.step = 1;
    plan->form.threads = limits->skeletons == SKELETONS_SIMT ? BLOCK_THREADS : 1;
    plan->scratch_bytes = 0;
    if (program->scans)
        plan_scan(program, limits, plan);
    else if (program->reducer)
        plan_reduction(program, limits, plan);
    else
        plan_map(program, limits, plan);
}

bool plan_is_sound(const Program *program, const Plan *plan) {
    if (program->row_reductions == 0)
        return true;
    /* An operand whose fast axis is another is better read by tiles. */
    for (int k = 0; k < program->operand_count; k++)
        if (plan->form.access[k] == ACCESS_STRIDED &&
            stride_rank(plan->strides[1][k]) < stride_rank(plan->strides[0][k]))
            return false;
    return plan->form.lanes_reduced && plan->schedule.reduce.splits.extent == 1;
}

GpuopsAxis plan_divisor(const Plan *plan, int64_t extent) {
    uint64_t by = (uint64_t)greatest(extent, 1), above = (uint64_t)power_of_two_above(extent);
    GpuopsAxis axis = {.extent = (int64_t)by, .multiplier = 1, .shift = __builtin_ctzll(above)};
    if (above != by)
        axis.multiplier +=
            (uint64_t)(((__uint128_t)(above - by) << (plan->form.wide_index ? 64 : 32)) / by);
    return axis;
}

AxisOrder order_axes(const Shape *shape, AxisSet axes, const int64_t *strides) {
    AxisOrder order = {0};
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1) || shape->extent[axis] <= 1)
            continue;
        int at = order.count++;
        for (; at > 0 && stride_rank(strides[order.axis[at - 1]]) > stride_rank(strides[axis]);
             at--)
            order.axis[at] = order.axis[at - 1];
        order.axis[at] = axis;
    }
    return order;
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

void choose_accesses(const Program *program, const Limits *limits, int first, int last,
                     Plan *plan) {
    int span = plan->form.lanes * plan->form.step;
    bool within_rows =
        last - first == 1 || plan->form.lanes == 1 || (plan->extents[first] & (span - 1)) == 0;
    for (int k = 0; k < program->operand_count; k++) {
        bool even = within_rows || evenly_spaced(plan, k, first, last);
        Access access = even ? even_access(program, limits, plan, k, first) : ACCESS_SCATTERED;
        plan->form.access[k] =
            (uint8_t)(program_finishes_into(program, &program->operands[k]) ? ACCESS_SAME : access);
    }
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
        if (operand->role != ROLE_POSITION && !program_finishes_into(program, operand) &&
            operand->dtype->itemsize > widest)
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

AxisGroup group_axes(const Program *program, AxisSet axes) {
    const Shape *shape = &program->shape;
    const int64_t *strides = program->order_strides;
    AxisGroup group = {
        .order = order_axes(shape, axes, strides), .size = 1, .row = 1, .rank = INT64_MAX};
    for (int axis = 0; axis < shape->ndim; axis++)
        if (axes >> axis & 1)
            group.size *= shape->extent[axis];
    const int *order = group.order.axis;
    if (group.order.count > 0)
        group.rank = stride_rank(strides[order[0]]);
    for (int at = 0; at < group.order.count && strides[order[at]] == strides[order[0]] * group.row;
         at++)
        group.row *= shape->extent[order[at]];
    return group;
}

void append_groups(const Program *program, const Limits *limits, const AxisGroup *reduced,
                   const AxisGroup *kept, Plan *plan) {
    plan->form.wide_index = needs_wide_index(program, limits) || kept->size >= INT32_MAX / 2;
    append_axes(program, &reduced->order, plan);
    plan->form.leading_axes = plan->form.axes;
    append_axes(program, &kept->order, plan);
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
