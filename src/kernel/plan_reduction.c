/* Plans a reduction. All that fixes the order of combining (the axes' order, the lanes, the teams
 * and the splits) is chosen from the program's order_strides and order_itemsize and never from its
 * operands, so fusion cannot change a result. */
#include "kernel/planner.h"

#include "array/stream.h"

enum {
    /* The most steps that one accumulator takes, in runs of GPUOPS_RUN_STEPS. */
    LONGEST_SHARE = 1024,
    /* With fewer steps than this, a thread has too few loads in flight. */
    SHORTEST_SHARE = 4,
    USUAL_SHARE = 8,
    /* Three devices' worth of blocks end together, whether 3, 4, 6 or 8 fit a multiprocessor. */
    WAVES = 3,
    /* The last block alone combines the splits' totals, while the device idles. */
    MOST_PARTIALS_EACH = 66,
    LONGEST_SHORT_REDUCTION = 8,
    MOST_ACCUMULATOR_BYTES_PER_THREAD = 64,

    /* Longer programs have enough to do between loads, and compile faster, without batches. */
    MOST_STEPS_IN_BATCHED_PROGRAM = 16,
};

static int64_t choose_simt_lanes(const Program *program, const AxisGroup *reduced,
                                 const AxisGroup *kept, bool along) {
    const OpDefinition *reducer = program->reducer;
    size_t itemsize = reducer->any_order ? widest_element(program) : program->order_itemsize;
    int64_t lanes = itemsize > 0 ? lanes_in_wide_access(itemsize) : 1;
    int64_t accumulator_bytes = (int64_t)reducer->accumulator_bytes;
    if (!along)
        lanes =
            least(lanes, power_of_two_below(MOST_ACCUMULATOR_BYTES_PER_THREAD / accumulator_bytes));
    /* Rows that the lanes do not divide start unaligned, and fewer lanes coalesce better. */
    const AxisGroup *group = along ? reduced : kept;
    bool one_row = along && kept->size == 1 && reduced->row == reduced->size;
    return one_row ? lanes : least(lanes, group->row & -group->row);
}

static int64_t choose_simt_team(const Plan *plan, const AxisGroup *kept, int64_t steps,
                                int64_t device_threads) {
    const PlanForm *form = &plan->form;
    if (!form->lanes_reduced) {
        int64_t columns = least(power_of_two_above(kept->row / form->lanes), WARP_THREADS);
        return least(form->threads / columns, power_of_two_below(steps / SHORTEST_SHARE));
    }
    int64_t to_coalesce = least(power_of_two_below(steps), form->lanes == 1 ? 8 : 4);
    int64_t to_fill_device = least(power_of_two_above(steps),
                                   power_of_two_below(device_threads / greatest(kept->size, 1)));
    int64_t team =
        greatest(power_of_two_above(steps / USUAL_SHARE), greatest(to_coalesce, to_fill_device));
    return least(team, form->threads);
}

static void schedule_short(const AxisGroup *reduced, const AxisGroup *kept, Plan *plan) {
    PlanForm *form = &plan->form;
    form->skeleton = SKELETON_SHORT_REDUCE;
    form->lanes_reduced = false;
    form->lanes = reduced->size <= 4 ? 4 : 2;
    form->batch = (uint8_t)reduced->size;
    form->step = WARP_THREADS;
    plan->schedule.reduce.tiles = divide_up(kept->size, (int64_t)form->threads * form->lanes);
    plan->schedule.reduce.tiles_per_block = 1;
}

/* Returns the number of splits wanted. */
static int64_t schedule_simt(const Program *program, const Limits *limits, const AxisGroup *reduced,
                             const AxisGroup *kept, Plan *plan) {
    PlanForm *form = &plan->form;
    GpuopsReduceSchedule *schedule = &plan->schedule.reduce;
    bool along = kept->size <= 1 || reduced->rank < kept->rank;
    form->lanes_reduced = along;
    form->lanes = (uint8_t)choose_simt_lanes(program, reduced, kept, along);
    /* Without wide loads, so little work for each output would be mostly overhead. */
    if (reduced->size > 0 && reduced->size <= LONGEST_SHORT_REDUCTION && form->lanes == 1 &&
        kept->size >= BLOCK_THREADS && program->reducer->accumulator_bytes <= WIDE_ACCESS_BYTES) {
        schedule_short(reduced, kept, plan);
        return 1;
    }
    if (program->reducer->accumulator_bytes > LARGEST_ACCUMULATOR_IN_SHARED_MEMORY)
        form->threads = WARP_THREADS;
    int64_t steps = along ? divide_up(reduced->size, form->lanes) : reduced->size;
    int64_t device_blocks = (int64_t)limits->processors * RESIDENT_BLOCKS;
    schedule->team =
        greatest(choose_simt_team(plan, kept, steps, device_blocks * form->threads), 1);
    schedule->items_per_tile = greatest(form->threads / schedule->team, 1);
    schedule->tiles = divide_up(kept->size, schedule->items_per_tile * (along ? 1 : form->lanes));
    schedule->tiles_per_block = 1;

    bool light =
        program->step_count <= MOST_STEPS_IN_BATCHED_PROGRAM * (1 + program->row_reductions);
    bool narrow = form->lanes * widest_element(program) < WIDE_ACCESS_BYTES / 2;
    form->batch = !light ? 1 : narrow ? 8 : program->operand_count > 3 ? 2 : 4;
    int64_t share = divide_up(steps, schedule->team);
    if (share < form->batch)
        form->batch = 1;
    int64_t to_fill_device =
        least(device_blocks / greatest(schedule->tiles, 1), share / SHORTEST_SHARE);
    if (to_fill_device > 0 && share / (WAVES * to_fill_device) >= 2 * (int64_t)USUAL_SHARE)
        to_fill_device *= WAVES;
    int64_t to_end_soon = greatest(MOST_PARTIALS_EACH * schedule->team,
                                   device_blocks / 2 / greatest(schedule->tiles, 1));
    to_fill_device = least(to_fill_device, to_end_soon);
    form->holds_rows = program->row_reductions > 0 && share <= USUAL_SHARE + 2;
    if (form->holds_rows)
        form->batch = (uint8_t)share;
    return greatest(to_fill_device, divide_up(share, LONGEST_SHARE));
}

/* Returns the number of splits wanted. */
static int64_t schedule_vector(const Program *program, const AxisGroup *reduced,
                               const AxisGroup *kept, Plan *plan) {
    PlanForm *form = &plan->form;
    GpuopsReduceSchedule *schedule = &plan->schedule.reduce;
    form->lanes = (uint8_t)vector_lanes(program->reducer->accumulator_bytes);
    bool along = vector_lanes_run_along(reduced, kept);
    form->lanes_reduced = along;
    int64_t steps = along ? divide_up(reduced->size, form->lanes) : reduced->size;
    int64_t items = along ? kept->size : divide_up(kept->size, form->lanes);
    schedule->team = 1;
    schedule->items_per_tile = along && reduced->rank < kept->rank ? 1 : GPUOPS_VECTOR_TILE_ITEMS;
    schedule->tiles = divide_up(items, schedule->items_per_tile);
    int64_t tile_elements = schedule->items_per_tile * form->lanes * greatest(steps, 1);
    schedule->tiles_per_block = divide_up(VECTOR_BLOCK_ELEMENTS, tile_elements);
    return divide_up(steps, LONGEST_SHARE);
}

void plan_reduction(const Program *program, const Limits *limits, Plan *plan) {
    GpuopsReduceSchedule *schedule = &plan->schedule.reduce;
    AxisGroup reduced = group_axes(program, program->reduced_axes);
    AxisGroup kept = group_axes(program, ~program->reduced_axes);
    plan->form.skeleton = program->reduces ? SKELETON_REDUCE : SKELETON_ROWS;
    append_groups(program, limits, &reduced, &kept, plan);

    int64_t splits = limits->skeletons == SKELETONS_SIMT
                         ? schedule_simt(program, limits, &reduced, &kept, plan)
                         : schedule_vector(program, &reduced, &kept, plan);
    if (splits < 1 || schedule->tiles > STREAM_COUNTERS)
        splits = 1;
    choose_group_accesses(program, limits, plan);

    schedule->reduced = reduced.size;
    schedule->kept = kept.size;
    schedule->splits = plan_divisor(plan, splits);
    plan->blocks = divide_up(schedule->tiles, schedule->tiles_per_block) * splits;
    if (splits > 1)
        plan->scratch_bytes = (size_t)(splits * kept.size) * program->reducer->accumulator_bytes;
}
