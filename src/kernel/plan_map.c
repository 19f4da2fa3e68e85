/* Plans elementwise work: by lines, or by tiles when operands disagree on the fast axis. */
#include "kernel/planner.h"

#include <stdlib.h>

enum {
    SHORTEST_TILED_EXTENT = 16,
    WIDEST_TILED_ELEMENT = 32,
    /* The rows that a block takes of a stencil, and of a filter that reaches over many. */
    STENCIL_ROWS = 4,
    TALL_FILTER_ROWS = 32,
    CACHE_LINE_BYTES = 128,
    /* Fewer operands are not worth a second kernel for the sizes that the lanes divide. */
    LEAST_OPERANDS_FOR_WHOLE_LANES = 6,
    MOST_LOADED_WORDS = 112,
};

static const int64_t *leading_strides(const Program *program) {
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role == ROLE_WRITE)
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
        if ((padded != row && few_idle) || form->turn_chunks > 0)
            form->leading_axes = 1;
    }
    choose_accesses(program, limits, 0, form->leading_axes, plan);
}

static bool all_accesses_are_wide(const Program *program, const Plan *plan) {
    for (int k = 0; k < program->operand_count; k++) {
        Role role = program->operands[k].role;
        int access = plan->form.access[k];
        if (role == ROLE_ADDRESS && !(access & ACCESS_TOGETHER))
            return false;
        if ((role == ROLE_READ || role == ROLE_WRITE) && access != ACCESS_VECTOR &&
            access != ACCESS_SAME && access != ACCESS_WINDOW)
            return false;
    }
    return true;
}

/* A thread loads all its operands before it computes, so with many of them it takes fewer lanes. */
static int fit_lanes_to_registers(const Program *program, int lanes) {
    if (program->operand_count <= MOST_LOADED_WORDS / 16)
        return lanes;
    int64_t words = 0;
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role == ROLE_READ || program->operands[k].role == ROLE_ADDRESS)
            words += divide_up((int64_t)program->operands[k].dtype->itemsize, 4);
    return (int)least(lanes, power_of_two_below(MOST_LOADED_WORDS / greatest(words, 1)));
}

static void choose_simt_lanes(const Program *program, const Limits *limits, Plan *plan) {
    size_t widest = widest_element(program);
    if (widest > 0) {
        plan->form.lanes = (uint8_t)fit_lanes_to_registers(program, lanes_in_wide_access(widest));
        choose_line(program, limits, plan);
        if (plan->form.lanes == 1 || all_accesses_are_wide(program, plan))
            return;
        plan_windows(program, plan);
        if (plan->form.has_windows && all_accesses_are_wide(program, plan))
            return;
        plan->form.has_windows = false;
    }
    plan->form.lanes = (uint8_t)fit_lanes_to_registers(program, widest == 0 || widest > 2 ? 4 : 8);
    /* A pointer's load waits for the store before it, so further lanes only prolong a thread. */
    if (program->swept_count > 0 && program->swept[0].itemsize >= 4)
        plan->form.lanes = 2;
    plan->form.step = WARP_THREADS;
    choose_line(program, limits, plan);
}

/* The most rows that an operand shares with others: views of its array that are a few rows further
 * on, or may be so once displaced. */
static int count_shared_rows(const Program *program, const Plan *plan) {
    int most = 0;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *a = &program->operands[k];
        int64_t row = llabs(plan->strides[1][k]);
        uint64_t rows = 0;
        for (int other = 0; other < program->operand_count && a->role == ROLE_READ; other++) {
            const Operand *b = &program->operands[other];
            int64_t apart = llabs(a->address - b->address);
            if (apart >= TALL_FILTER_ROWS * row)
                continue;
            if (b->role == ROLE_ADDRESS && apart < STENCIL_ROWS * row)
                rows |= 2;
            else if (b->role == ROLE_READ && plan->strides[0][k] == plan->strides[0][other] &&
                     plan->strides[1][k] == plan->strides[1][other])
                rows |= UINT64_C(1) << ((apart + row / 2) / row);
        }
        bool has_near_row = rows & (((uint64_t)1 << STENCIL_ROWS) - 2);
        most = (int)greatest(most, has_near_row ? __builtin_popcountll(rows >> 1) : 0);
    }
    return most;
}

/* How many lines should be worked on side by side, so that a cache line which they share is read
 * once: all those of a fast axis too short to tile, or some rows of a stencil. */
static int64_t choose_lines_together(const Program *program, Plan *plan, bool *is_tall_filter) {
    if (plan->form.axes == 1 || plan->extents[0] < BLOCK_THREADS)
        return 1;
    int fast = find_crossing_axis(program, plan, 1);
    if (fast > 0 && plan->extents[fast] < SHORTEST_TILED_EXTENT) {
        swap_axes(program, plan, 1, fast);
        return plan->extents[1];
    }
    int shared =
        plan->extents[1] >= 8 * (int64_t)STENCIL_ROWS ? count_shared_rows(program, plan) : 0;
    *is_tall_filter =
        shared >= 2 * STENCIL_ROWS && plan->extents[1] >= 8 * (int64_t)TALL_FILTER_ROWS;
    return shared > 0 ? STENCIL_ROWS : 1;
}

/* Returns how many lines are worked on side by side. */
static int64_t choose_simt_form(const Program *program, const Limits *limits, Plan *plan) {
    PlanForm *form = &plan->form;
    bool is_tall_filter = false;
    int64_t together = choose_lines_together(program, plan, &is_tall_filter);
    form->turn_chunks = together > 1;
    choose_simt_lanes(program, limits, plan);
    if (is_tall_filter) {
        form->turn_chunks = form->step == 1 ? CACHE_LINE_BYTES / WIDE_ACCESS_BYTES : 1;
        together = form->threads / (form->step * form->turn_chunks);
    }
    int64_t size = shape_size(&program->shape);
    int64_t line = form->leading_axes == form->axes ? size : plan->extents[0];
    form->whole_lanes =
        form->step == 1 && line % form->lanes == 0 && size >= LEAST_ELEMENTS_FOR_WHOLE_LANES &&
        (program->operand_count >= LEAST_OPERANDS_FOR_WHOLE_LANES || form->has_windows);
    return together;
}

/* A GPU's lanes each find their own element. A host thread's keep to one row. */
static void choose_general_form(const Program *program, const Limits *limits, Plan *plan) {
    PlanForm *form = &plan->form;
    bool is_simt = limits->skeletons == SKELETONS_SIMT;
    pad_axes(program, plan->least_axes, plan);
    form->wide_index = true;
    form->lanes = (uint8_t)(is_simt ? 2 : vector_lanes(widest_element(program)));
    form->step = is_simt ? WARP_THREADS : 1;
    form->leading_axes = is_simt ? form->axes : 1;
    choose_accesses(program, limits, 0, form->leading_axes, plan);
}

static void plan_lines(const Program *program, const Limits *limits, int64_t size, Plan *plan) {
    PlanForm *form = &plan->form;
    GpuopsMapSchedule *schedule = &plan->schedule.map;
    form->skeleton = SKELETON_MAP;
    int64_t together = 1;
    bool is_simt = limits->skeletons == SKELETONS_SIMT;
    if (form->is_general) {
        choose_general_form(program, limits, plan);
    } else if (is_simt) {
        together = choose_simt_form(program, limits, plan);
    } else {
        form->lanes = (uint8_t)vector_lanes(widest_element(program));
        choose_line(program, limits, plan);
    }
    schedule->chunks_per_block =
        is_simt ? form->threads / form->step : VECTOR_BLOCK_ELEMENTS / VECTOR_LANES;
    bool one_line = form->leading_axes == form->axes;
    schedule->line_length = one_line ? size : plan->extents[0];
    int64_t chunks_per_line = divide_up(schedule->line_length, (int64_t)form->lanes * form->step);
    int64_t turn = greatest(form->turn_chunks, 1),
            turns_per_line = divide_up(chunks_per_line, turn);
    chunks_per_line = turns_per_line * turn;
    schedule->turns_per_line = plan_divisor(plan, one_line ? 1 : turns_per_line);
    schedule->together = plan_divisor(plan, together);
    schedule->lines = one_line ? 1 : size / plan->extents[0];
    schedule->chunks = divide_up(schedule->lines, together) * together * chunks_per_line;
    plan->blocks = schedule->blocks = divide_up(schedule->chunks, schedule->chunks_per_block);
    if (!is_simt)
        return;
    if (form->is_general) {
        schedule->ahead = (GpuopsLookahead){0};
    } else {
        plan_lookahead(program, limits, plan, &schedule->ahead);
        form->evicted_walks = plan_evictions(program, limits, plan);
    }
    if (program_isolated_op(program) && program_isolated_op(program)->form == OP_SCOPED)
        plan->blocks = least(plan->blocks, (int64_t)limits->processors * RESIDENT_BLOCKS);
}

/* If tiles suit the work, makes their axes the first two. */
static bool choose_tiled_axes(const Program *program, const Limits *limits, Plan *plan) {
    if (plan->form.axes == 1 || program->has_effects ||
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

/* A filter down whole rows could take all its axes as one, and would then not see its rows. Returns
 * how many of the axes make up such a row, or 0. */
static int count_axes_within_filtered_row(const Program *program, const AxisOrder *order) {
    const Operand *first = program->operands, *end = first + program->operand_count;
    for (int within = 1; within < order->count && end - first > 2 * (ptrdiff_t)STENCIL_ROWS;
         within++) {
        int followed = 0;
        for (const Operand *a = first; a < end; a++)
            for (const Operand *b = first; b < end && a->role == ROLE_READ; b++)
                followed += a != b && b->walk == a->walk &&
                            b->address - a->address == a->strides[order->axis[within]];
        if (followed >= 2 * STENCIL_ROWS && llabs(first->strides[order->axis[within]]) >=
                                                BLOCK_THREADS * (int64_t)first->dtype->itemsize)
            return within;
    }
    return 0;
}

static void append_row_axes(const Program *program, const AxisOrder *order, int within_row,
                            Plan *plan) {
    AxisOrder row = *order, rest = {.count = order->count - within_row};
    row.count = within_row;
    for (int k = 0; k < rest.count; k++)
        rest.axis[k] = order->axis[within_row + k];
    append_axes(program, &row, plan);
    append_axes(program, &rest, plan);
}

void plan_map(const Program *program, const Limits *limits, Plan *plan) {
    AxisOrder order = order_axes(&program->shape, ~(AxisSet)0, leading_strides(program));
    int within_row = limits->skeletons == SKELETONS_SIMT && !plan->form.is_general
                         ? count_axes_within_filtered_row(program, &order)
                         : 0;
    if (within_row > 0)
        append_row_axes(program, &order, within_row, plan);
    else
        append_axes(program, &order, plan);
    /* One axis needs no division, so one kernel serves it at every size. */
    plan->form.wide_index = plan->form.axes == 1 || needs_wide_index(program, limits);
    int64_t size = shape_size(&program->shape);
    if (size > 0 && !plan->form.is_general && choose_tiled_axes(program, limits, plan))
        plan_tiles(program, limits, size, plan);
    else
        plan_lines(program, limits, size, plan);
}
