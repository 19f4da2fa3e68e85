/* Plans elementwise work: by lines, or by tiles when operands disagree on the fast axis. */
#include "kernel/planner.h"

#include <stdlib.h>

enum {
    SHORTEST_TILED_EXTENT = 16,
    WIDEST_TILED_ELEMENT = 32,
    STENCIL_WEAVE = 4,
};

static const int64_t *leading_strides(const Program *program) {
    for (int k = 0; k < program->operand_count; k++)
        if (operand_is_written(&program->operands[k]))
            return program->operands[k].strides;
    return program->operands[0].strides;
}

static bool is_read_across(const Program *program, const Plan *plan, int operand, int axis) {
    int64_t along = plan->strides[0][operand];
    return program->operands[operand].role == ROLE_READ && along != 0 &&
           stride_rank(plan->strides[axis][operand]) < stride_rank(along);
}

/* The fast axis of the first operand that has another one than axis 0; or 0. */
static int find_crossing_axis(const Program *program, const Plan *plan, int64_t shortest) {
    for (int k = 0; k < program->operand_count; k++) {
        int fastest = 0;
        for (int axis = 1; axis < plan->form.axes; axis++)
            if (plan->extents[axis] >= shortest && is_read_across(program, plan, k, axis) &&
                stride_rank(plan->strides[axis][k]) < stride_rank(plan->strides[fastest][k]))
                fastest = axis;
        if (fastest > 0)
            return fastest;
    }
    return 0;
}

static void swap_axes(const Program *program, Plan *plan, int a, int b) {
    int64_t extent = plan->extents[a];
    plan->extents[a] = plan->extents[b];
    plan->extents[b] = extent;
    for (int k = 0; k < program->operand_count; k++) {
        int64_t stride = plan->strides[a][k];
        plan->strides[a][k] = plan->strides[b][k];
        plan->strides[b][k] = stride;
    }
}

static void plan_tiles(const Program *program, const Limits *limits, int64_t size, Plan *plan) {
    PlanForm *form = &plan->form;
    form->skeleton = SKELETON_TILED;
    int64_t tiles_per_block = 1;
    if (limits->skeletons == SKELETONS_SIMT) {
        bool large = widest_element(program) <= 4 && least(plan->extents[0], plan->extents[1]) > 32;
        form->tile = large ? 64 : 32;
        form->threads = large ? 512 : 256;
        form->step = (uint8_t)(form->threads / form->tile);
        form->lanes = form->tile / form->step;
        for (int k = 0; k < program->operand_count; k++)
            form->access[k] = is_read_across(program, plan, k, 1) ? ACCESS_ACROSS : ACCESS_STRIDED;
    } else {
        form->tile = form->lanes = VECTOR_LANES;
        tiles_per_block =
            VECTOR_BLOCK_ELEMENTS / (VECTOR_LANES * least(plan->extents[1], VECTOR_LANES));
        choose_accesses(program, limits, 0, 1, plan);
    }
    int64_t across = divide_up(plan->extents[0], form->tile);
    int64_t down = divide_up(plan->extents[1], form->tile);
    int64_t tiles = size / (plan->extents[0] * plan->extents[1]) * across * down;
    plan->schedule.tiled = (GpuopsTileSchedule){.tiles = tiles,
                                                .tiles_per_block = tiles_per_block,
                                                .tiles_across = plan_divisor(plan, across),
                                                .tiles_down = plan_divisor(plan, down)};
    plan->blocks = divide_up(tiles, tiles_per_block);
}

/* Lanes keep to one row unless that would leave over a quarter of them idle; or, on a host, where
 * crossing rows costs more, over three quarters. */
static void choose_line(const Program *program, const Limits *limits, Plan *plan) {
    PlanForm *form = &plan->form;
    form->leading_axes = form->axes;
    if (form->axes > 1) {
        int64_t span = (int64_t)form->lanes * form->step, row = plan->extents[0];
        int64_t padded = divide_up(row, span) * span;
        bool few_idle =
            limits->skeletons == SKELETONS_SIMT ? 4 * row >= 3 * padded : 4 * row >= padded;
        if ((padded != row && few_idle) || form->weaves_lines)
            form->leading_axes = 1;
    }
    choose_accesses(program, limits, 0, form->leading_axes, plan);
}

static bool all_accesses_are_wide(const Program *program, const Plan *plan) {
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role != ROLE_POSITION && plan->form.access[k] != ACCESS_VECTOR &&
            plan->form.access[k] != ACCESS_SAME)
            return false;
    return true;
}

static void choose_simt_lanes(const Program *program, const Limits *limits, Plan *plan) {
    size_t widest = widest_element(program);
    if (widest > 0) {
        plan->form.lanes = (uint8_t)lanes_in_wide_access(widest);
        choose_line(program, limits, plan);
        if (plan->form.lanes == 1 || all_accesses_are_wide(program, plan))
            return;
    }
    plan->form.lanes = widest == 0 || widest > 2 ? 4 : 8;
    /* A pointer's load waits for the store before it, so further lanes only prolong a thread. */
    if (program->stream_count > 0 && program->streams[0].itemsize >= 4)
        plan->form.lanes = 2;
    plan->form.step = WARP_THREADS;
    choose_line(program, limits, plan);
}

/* Whether two operands are views of one array, about a row apart. */
static bool reads_neighbouring_rows(const Program *program, const Plan *plan) {
    for (int k = 0; k < program->operand_count; k++)
        for (int other = 0; other < k; other++) {
            const Operand *a = &program->operands[k], *b = &program->operands[other];
            int64_t row = llabs(plan->strides[1][k]), apart = llabs(a->address - b->address);
            if (a->role == ROLE_READ && b->role == ROLE_READ && apart > row / 2 &&
                apart < STENCIL_WEAVE * row && plan->strides[1][k] == plan->strides[1][other])
                return true;
        }
    return false;
}

/* How many lines should be worked on side by side, so that a cache line which they share is read
 * once: all those of a fast axis too short to tile, or a few rows of a stencil. */
static int64_t choose_weave(const Program *program, Plan *plan) {
    if (plan->form.axes == 1 || plan->extents[0] < BLOCK_THREADS)
        return 1;
    int fast = find_crossing_axis(program, plan, 1);
    if (fast > 0 && plan->extents[fast] < SHORTEST_TILED_EXTENT) {
        swap_axes(program, plan, 1, fast);
        return plan->extents[1];
    }
    bool stencil =
        plan->extents[1] >= 8 * (int64_t)STENCIL_WEAVE && reads_neighbouring_rows(program, plan);
    return stencil ? STENCIL_WEAVE : 1;
}

static void plan_lines(const Program *program, const Limits *limits, int64_t size, Plan *plan) {
    PlanForm *form = &plan->form;
    GpuopsMapSchedule *schedule = &plan->schedule.map;
    form->skeleton = SKELETON_MAP;
    int64_t weave = 1;
    if (limits->skeletons == SKELETONS_SIMT) {
        weave = choose_weave(program, plan);
        form->weaves_lines = weave > 1;
        choose_simt_lanes(program, limits, plan);
        schedule->chunks_per_block = form->threads / form->step;
    } else {
        form->lanes = (uint8_t)vector_lanes(widest_element(program));
        choose_line(program, limits, plan);
        schedule->chunks_per_block = VECTOR_BLOCK_ELEMENTS / VECTOR_LANES;
    }
    bool one_line = form->leading_axes == form->axes;
    schedule->line_length = one_line ? size : plan->extents[0];
    int64_t chunks_per_line = divide_up(schedule->line_length, (int64_t)form->lanes * form->step);
    schedule->chunks_per_line = plan_divisor(plan, one_line ? 1 : chunks_per_line);
    schedule->weave = plan_divisor(plan, weave);
    schedule->lines = one_line ? 1 : size / plan->extents[0];
    schedule->chunks = divide_up(schedule->lines, weave) * weave * chunks_per_line;
    plan->blocks = schedule->blocks = divide_up(schedule->chunks, schedule->chunks_per_block);
    if (limits->skeletons != SKELETONS_SIMT)
        return;
    plan_lookahead(program, limits, plan, &schedule->ahead);
    if (program->steps[0].op->is.form == OP_SCOPED)
        plan->blocks = least(plan->blocks, (int64_t)limits->processors * RESIDENT_BLOCKS);
}

/* If tiles suit the work, makes their axes the first two. */
static bool choose_tiled_axes(const Program *program, const Limits *limits, Plan *plan) {
    if (plan->form.axes == 1 || program_runs_alone(program) ||
        widest_element(program) > WIDEST_TILED_ELEMENT)
        return false;
    if (plan->extents[0] >= SHORTEST_TILED_EXTENT) {
        int crossing = find_crossing_axis(program, plan, SHORTEST_TILED_EXTENT);
        if (crossing > 0)
            swap_axes(program, plan, 1, crossing);
        return crossing > 0;
    }
    /* A host thread's lanes go down short rows, which spares them a division each. */
    if (limits->skeletons == SKELETONS_SIMT || plan->extents[1] < SHORTEST_TILED_EXTENT)
        return false;
    swap_axes(program, plan, 0, 1);
    return true;
}

void plan_map(const Program *program, const Limits *limits, Plan *plan) {
    AxisOrder order = order_axes(&program->shape, ~(AxisSet)0, leading_strides(program));
    append_axes(program, &order, plan);
    /* One axis needs no division, so one kernel serves it at every size. */
    plan->form.wide_index = plan->form.axes == 1 || needs_wide_index(program, limits);
    int64_t size = shape_size(&program->shape);
    if (size > 0 && choose_tiled_axes(program, limits, plan))
        plan_tiles(program, limits, size, plan);
    else
        plan_lines(program, limits, size, plan);
}
