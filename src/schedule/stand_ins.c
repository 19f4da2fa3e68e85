/* Puts a general kernel in the place of a launch's own: see kernel/general.h. */
#include "schedule/run.h"

#include "kernel/general.h"

/* A replay is told where the scalars and addresses have gone. */
static Status rewrite(Run *run, const Lowered *single, size_t spare_bytes, Lowered *general) {
    Memory spare;
    uint16_t offsets[MAX_SCALAR_BYTES];
    TRY(run_allocate_scratch(run, spare_bytes, &spare));
    TRY(run_use(run, &spare));
    TRY(general_rewrite(&single->program, (intptr_t)spare.base, &general->program, offsets));
    general->placed_count = single->placed_count;
    for (int k = 0; k < single->placed_count; k++) {
        general->placed[k] = single->placed[k];
        general->placed[k].offset = offsets[single->placed[k].offset];
    }
    general->whole_count = single->whole_count;
    for (int k = 0; k < single->whole_count; k++) {
        general->wholes[k] = single->wholes[k];
        general->wholes[k].address_field =
            general->program.scalars +
            offsets[single->wholes[k].address_field - single->program.scalars];
    }
    return STATUS_OK;
}

static void give_each_operand_a_walk(Program *program) {
    if (program->operand_count > MAX_WALKS)
        return;
    for (int k = 0; k < program->operand_count; k++)
        program->operands[k].walk = (uint8_t)k;
    program->walk_count = program->operand_count;
}

static Status launch_general(Run *run, ScheduledLaunch *launch, Lowered *lowered) {
    const Schedule *schedule = run->schedule;
    if (launch->is_single)
        give_each_operand_a_walk(&lowered->program);
    plan_general(&lowered->program, schedule->limits, launch->is_single, &lowered->plan);
    launch->program = &lowered->program;
    launch->form = &lowered->plan.form;
    launch->has_stand_in = false;
    TRY(cache_find(schedule->state->device, launch->program, launch->form, &launch->kernel));
    return run_launch(run, launch, lowered);
}

Status run_stand_in(Run *run, ScheduledLaunch *launch, Lowered *lowered) {
    if (run->schedule->kernels == KERNELS_AT_HAND) {
        launch->has_stand_in = true;
        if (run->visit)
            TRY(run->visit(launch, run->argument));
        if (launch->kernel->function)
            return run_launch(run, launch, lowered);
    }
    size_t spare_bytes = general_spare_bytes(&lowered->program);
    launch->is_single = spare_bytes > 0 || run->schedule->mode != SCHEDULE_FUSED;
    if (spare_bytes == 0)
        return launch_general(run, launch, lowered);
    Lowered *general = NULL;
    TRY(run_take_buffer(run, &general));
    TRY(rewrite(run, lowered, spare_bytes, general));
    TRY(launch_general(run, launch, general));
    general->in_use = false;
    return STATUS_OK;
}

static Status survey_copy(Run *run, const Dtype *dtype) {
    int64_t strides[MAX_DIMS] = {0};
    int scratch_count = run->scratch_count;
    TRY(copy_compactly(run, &(Memory){0}, &(Memory){0},
                       &(Region){&(Shape){0}, strides, 0, dtype->itemsize}, dtype, strides));
    run->scratch_count = scratch_count;
    return STATUS_OK;
}

Status survey_possible_copies(Run *run, const Program *program) {
    TRY(survey_copy(run, dtype_of(DTYPE_UINT8)));
    TRY(survey_copy(run, dtype_of(DTYPE_UINT32)));
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role != ROLE_POSITION)
            TRY(survey_copy(run, program->operands[k].dtype));
    return STATUS_OK;
}
