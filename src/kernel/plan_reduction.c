/* Plans a program that reduces, in the order that it has been given. */
#include "kernel/planner.h"
#include "runtime/stream.h"

#include <string.h>

enum {
    /* Longer passes have enough to do between loads, and compile faster, without batches. */
    MOST_WORK_IN_BATCHED_PASS = 64,
    /* With so many totals, a thread for each few of them fills the device. */
    MANY_TOTALS = 4096,
    EARLY_CACHE_SHARE = 4,
};

/* As in the distances between two sets of points: each array follows the reduced axes or the kept
 * ones, and none both. A thread then does best to keep its own totals' operands in registers. */
static bool is_all_pairs(const Program *program) {
    bool reads_per_total = false;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (operand->role == ROLE_POSITION || !operand->in_loop ||
            !operand_moves_along(program, operand, ~program->reduced_axes))
            continue;
        if (operand_moves_along(program, operand, program->reduced_axes))
            return false;
        reads_per_total = true;
    }
    return reads_per_total;
}

static ReductionLayout layout_of(const Program *program) {
    const Shape *shape = &program->shape;
    ReductionLayout layout = {
        .reduced = group_axes(shape, program->reduced_axes, program->order_strides),
        .kept = group_axes(shape, ~program->reduced_axes, program->order_strides),
        .itemsize = widest_element(program),
        .accumulator_bytes = program->accumulator_bytes,
    };
    layout.reduced.order = order_axes(shape, program->reduced_axes, NULL);
    layout.prefers_across =
        program->order_is_free && layout.kept.size >= MANY_TOTALS && is_all_pairs(program);
    return layout;
}

static int count_operands_in_loop(const Program *program) {
    int count = 0;
    for (int k = 0; k < program->operand_count; k++)
        count += program->operands[k].in_loop &&
                 operand_moves_along(program, &program->operands[k], program->reduced_axes);
    return count;
}

/* A batch is the steps whose loads a thread has in flight together. */
static void choose_batch(const Program *program, const ReductionOrder *order, int64_t reduced,
                         PlanForm *form) {
    int passes = program->pass_count + program->has_last_pass;
    bool light = program->element_work <= MOST_WORK_IN_BATCHED_PASS * passes;
    bool narrow = form->lanes * widest_element(program) < WIDE_ACCESS_BYTES / 2;
    int64_t share =
        divide_up(order->along ? divide_up(reduced, order->lanes) : reduced, order->team);
    if (light && narrow)
        form->batch = 8;
    else if (light)
        form->batch = count_operands_in_loop(program) + !program->has_last_pass > 3 ? 2 : 4;
    if (!light || share < form->batch)
        form->batch = light && share == 3 ? 3 : 1;
    bool whole_steps = !order->along || reduced % order->lanes == 0;
    /* Unbatched steps would each pay for the test, which is worth a second kernel on long rows. */
    form->whole_lanes = !light && whole_steps && reduced >= LEAST_ELEMENTS_FOR_WHOLE_LANES;
    form->holds_rows = form->skeleton == SKELETON_ROWS && order->splits == 1 && whole_steps &&
                       share <= USUAL_SHARE + 2;
    if (form->holds_rows)
        form->batch = (uint8_t)share;
}

static void find_still_walks(const Program *program, PlanForm *form) {
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (operand->in_loop && !operand_moves_along(program, operand, program->reduced_axes))
            form->still_walks |= UINT64_C(1) << operand->walk;
    }
}

/* A small reduction, such as a layer's matrix times a vector, spends its time waiting for loads. So
 * its operands are fetched early, but for those with more gaps than elements. A long sum of a whole
 * array mostly reads what has just been written, which is in the cache already. The choice is
 * compiled in, since the code for it takes registers that large reductions need for their loads. */
static void plan_early_fetches(const Program *program, const Limits *limits, Plan *plan) {
    GpuopsReduceSchedule *schedule = &plan->schedule.reduce;
    int64_t room = (int64_t)limits->cache_bytes / EARLY_CACHE_SHARE;
    int64_t elements = shape_size(&program->shape);
    if (elements > room || (schedule->kept == 1 && schedule->splits.extent > 1))
        return;
    for (int k = 0; k < program->operand_count && k < GPUOPS_EARLY_OPERANDS; k++) {
        const Operand *operand = &program->operands[k];
        if (operand->role != ROLE_READ)
            continue;
        size_t itemsize = operand->dtype->itemsize;
        Span span = strided_span(&program->shape, operand->strides, 0, itemsize);
        if (span.first == 0 && span.end <= least(room, 2 * elements * (int64_t)itemsize)) {
            plan->form.fetches_early = true;
            schedule->early_lines[k] = (int)divide_up(span.end, GPUOPS_LINE_BYTES);
            room -= span.end;
        }
    }
}

/* Takes fewer lanes wherever that changes no bit, so that fewer kernels are needed. */
static void simplify_order(const Program *program, const ReductionLayout *layout,
                           const Limits *limits, ReductionOrder *order) {
    if (limits->skeletons != SKELETONS_SIMT || (order->along && !program->order_is_free))
        return;
    order->lanes = 1;
    order->threads = (int)least(order->threads, BLOCK_THREADS);
    order->team = (int)least(order->team, order->threads);
    if (reduction_tiles(order, layout, limits) > STREAM_COUNTERS)
        order->splits = 1;
}

void plan_reduction(const Program *program, const Limits *limits, Plan *plan) {
    PlanForm *form = &plan->form;
    GpuopsReduceSchedule *schedule = &plan->schedule.reduce;
    bool in_one_block = program->pass_count > 1 || program->has_last_pass;
    ReductionLayout layout = layout_of(program);
    ReductionOrder order =
        program->order_is_free && !in_one_block ? reduction_order(&layout, limits) : program->order;
    if (form->is_general)
        simplify_order(program, &layout, limits, &order);
    form->skeleton = in_one_block ? SKELETON_ROWS : SKELETON_REDUCE;
    form->lanes_reduced = order.along;
    form->lanes = (uint8_t)order.lanes;
    form->threads = (uint16_t)order.threads;
    form->chained = in_one_block && order.splits > 1;
    form->evicts_writes = in_one_block && order.threads > BLOCK_THREADS;
    form->block_teams = in_one_block && order.splits == 1 && order.team == order.threads;
    append_groups(program, limits, &layout.reduced, &layout.kept, plan);
    choose_group_accesses(program, limits, plan);
    if (!order.along && !form->is_general)
        find_still_walks(program, form);

    schedule->reduced = layout.reduced.size;
    schedule->kept = layout.kept.size;
    schedule->team = order.team;
    schedule->items_per_tile = reduction_items_per_tile(&order, &layout, limits);
    schedule->tiles = reduction_tiles(&order, &layout, limits);
    schedule->splits = plan_divisor(plan, order.splits);
    schedule->tiles_per_block = 1;
    memset(schedule->early_lines, 0, sizeof schedule->early_lines);
    if (limits->skeletons == SKELETONS_SIMT && form->is_general) {
        form->batch = 1;
        form->block_teams = form->evicts_writes = false;
    } else if (limits->skeletons == SKELETONS_SIMT) {
        choose_batch(program, &order, layout.reduced.size, form);
        plan_early_fetches(program, limits, plan);
    } else {
        int64_t item_elements = greatest(layout.reduced.size, 1) * (order.along ? 1 : order.lanes);
        schedule->tiles_per_block =
            divide_up(VECTOR_BLOCK_ELEMENTS, schedule->items_per_tile * item_elements);
    }
    plan->blocks = divide_up(schedule->tiles, schedule->tiles_per_block);
    if (order.splits > 1 && !in_one_block) {
        plan->blocks *= order.splits;
        plan->scratch_bytes =
            (size_t)(order.splits * layout.kept.size) * program->accumulator_bytes;
    }
}
