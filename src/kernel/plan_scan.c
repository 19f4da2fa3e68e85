/* Plans a scan. As for a reduction, the order of combining never depends on the operands. */
#include "kernel/planner.h"

enum { MOST_BYTES_PER_THREAD = 128, LONGEST_BATCH = 8 };

/* With a thread for each line, few lines leave too few loads in flight. Then they are spread over
 * all the multiprocessors, and fetched ahead. */
static void spread_lines(const Program *program, const Limits *limits, int64_t lines, Plan *plan) {
    int64_t row_bytes = greatest(lines * (int64_t)program->order_itemsize, 1);
    int64_t lead = (int64_t)limits->cache_bytes / LOOKAHEAD_CACHE_SHARE / row_bytes;
    if (lines < (int64_t)limits->processors * BLOCK_THREADS)
        plan->form.threads = WARP_THREADS;
    if (lead > plan->form.batch)
        plan->schedule.scan.lead = least(lead, 16 * (int64_t)plan->form.batch);
}

int scan_most_lanes(const Program *program) {
    return lanes_in_wide_access(
        (size_t)greatest((int64_t)program->accumulator_bytes, (int64_t)program->order_itemsize));
}

int scan_batch(const Program *program, int lanes) {
    int64_t step_bytes = lanes * (int64_t)program->accumulator_bytes;
    return (int)least(power_of_two_below(MOST_BYTES_PER_THREAD / step_bytes), LONGEST_BATCH);
}

static void schedule_simt(const Program *program, const Limits *limits, const AxisGroup *scanned,
                          const AxisGroup *kept, Plan *plan) {
    PlanForm *form = &plan->form;
    GpuopsScanSchedule *schedule = &plan->schedule.scan;
    int64_t accumulator_bytes = (int64_t)program->accumulator_bytes;
    bool along = kept->size <= 1 || scanned->rank < kept->rank;
    int64_t lanes = along ? scan_most_lanes(program) : 1;
    if (kept->size > 1)
        lanes = least(lanes, scanned->size & -scanned->size);
    int64_t batch = scan_batch(program, (int)lanes);
    int64_t steps = divide_up(scanned->size, lanes);
    if (accumulator_bytes > LARGEST_ACCUMULATOR_IN_SHARED_MEMORY)
        form->threads = WARP_THREADS;

    schedule->team = along ? least(power_of_two_above(steps), WARP_THREADS) : 1;
    bool fills_device = kept->size * schedule->team >=
                        (int64_t)limits->processors * (along ? 2 * BLOCK_THREADS : WARP_THREADS);
    form->chained = !fills_device && steps > WARP_THREADS * batch;
    form->lanes = (uint8_t)lanes;
    form->batch = (uint8_t)(steps <= schedule->team && !form->is_general ? 1 : batch);
    form->lanes_reduced = true;
    if (!along && !form->chained && !form->is_general)
        spread_lines(program, limits, kept->size, plan);
    schedule->lines_per_block = form->threads / schedule->team;
    schedule->tiles = divide_up(steps, form->threads * batch);
    schedule->by_lines = plan_divisor(plan, kept->size);
    plan->blocks = form->chained ? schedule->tiles * kept->size
                                 : divide_up(kept->size, schedule->lines_per_block);
    /* A ticket, then a gpuops::TileState for each tile. */
    if (form->chained)
        plan->scratch_bytes =
            (size_t)(1 + plan->blocks * divide_up(accumulator_bytes, 4)) * sizeof(uint64_t);
}

static void schedule_vector(const Program *program, const AxisGroup *scanned, const AxisGroup *kept,
                            Plan *plan) {
    bool along = vector_lanes_run_along(scanned, kept);
    plan->form.lanes = (uint8_t)vector_lanes(program->accumulator_bytes);
    plan->form.lanes_reduced = along;
    int64_t together = along ? 1 : plan->form.lanes;
    plan->schedule.scan.lines_per_block =
        together * divide_up(VECTOR_BLOCK_ELEMENTS, together * scanned->size);
    plan->blocks = divide_up(kept->size, plan->schedule.scan.lines_per_block);
}

void plan_scan(const Program *program, const Limits *limits, Plan *plan) {
    AxisGroup scanned = group_axes(&program->shape, program->reduced_axes, program->order_strides);
    AxisGroup kept = group_axes(&program->shape, ~program->reduced_axes, program->order_strides);
    scanned.order = order_axes(&program->shape, program->reduced_axes, NULL);
    scanned.size = greatest(scanned.size, 1);
    plan->form.skeleton = SKELETON_SCAN;
    append_groups(program, limits, &scanned, &kept, plan);
    plan->schedule.scan = (GpuopsScanSchedule){
        .length = scanned.size, .lines = kept.size, .exclusive = program->exclusive};
    if (limits->skeletons == SKELETONS_SIMT)
        schedule_simt(program, limits, &scanned, &kept, plan);
    else
        schedule_vector(program, &scanned, &kept, plan);
    choose_group_accesses(program, limits, plan);
}
