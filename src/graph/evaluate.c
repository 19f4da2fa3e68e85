#include "graph/evaluate.h"

#include "backend/workers.h"
#include "graph/kernels.h"
#include "graph/loss.h"
#include "kernel/packer.h"

static Work work_of(Context *context, Value *const *roots, int count, ScheduleMode mode) {
    return (Work){context, roots, count, mode, KERNELS_EXACT};
}

/* A survey makes up addresses, so the run may yet want a kernel that it did not foresee. */
static Status run_with_new_kernels(Work *work) {
    const KernelSupply *supply = &work->context->supply;
    bool finished = false, avoids_compiles = supply->has_pack || supply->policy != COMPILE_AND_WAIT;
    TRY(kernels_provide(work));
    TRY(schedule_run(work, !avoids_compiles || work->kernels == KERNELS_AT_HAND, &finished));
    if (finished)
        return STATUS_OK;
    work->kernels = KERNELS_AT_HAND;
    TRY(kernels_provide(work));
    return schedule_run(work, true, &finished);
}

/* A reduction that stops halfway leaves its counters set. */
static void recover_from_interruption(const Work *work) {
    Stream *stream = stream_live(work->roots[0]->state->stream);
    loss_withdraw_dependents(work->context, work->roots, work->count);
    if (stream->counters)
        (void)stream_zero(stream, stream->counters, STREAM_COUNTERS * sizeof *stream->counters);
}

static Status evaluate_in(ScheduleMode mode, Context *context, Value *const *values, int count) {
    Work work = work_of(context, values, count, mode);
    bool finished = false;
    if (packer_is_on)
        TRY(kernels_pack(&work));
    Status status = schedule_run(&work, false, &finished);
    if (status == STATUS_OK && !finished)
        status = run_with_new_kernels(&work);
    if (status == STATUS_ERROR && workers_check_deadline() != STATUS_OK)
        recover_from_interruption(&work);
    return status;
}

static ScheduleMode mode_of(const Context *context) {
    return context->fusion == FUSION_OFF ? SCHEDULE_UNFUSED : SCHEDULE_FUSED;
}

Status evaluate(Context *context, Value *const *values, int count) {
    return evaluate_in(mode_of(context), context, values, count);
}

Status evaluate_unfused(Context *context, Value *const *values, int count) {
    return evaluate_in(SCHEDULE_UNFUSED, context, values, count);
}

Status evaluate_compile_only(Context *context, Value *value) {
    Work work = work_of(context, &value, 1, SCHEDULE_ROOTS_ALONE);
    if (packer_is_on)
        TRY(kernels_pack(&work));
    return kernels_provide(&work);
}

typedef struct {
    Device *device;
    Text *source;
} Printing;

static Status print_source(const ScheduledLaunch *launch, void *argument) {
    const Printing *printing = argument;
    Build build;
    schedule_describe(launch, printing->device, &build);
    Status status = text_status(&build.source);
    text_append(printing->source, text_string(&build.source));
    text_free(&build.source);
    return status;
}

Status evaluate_explain(Context *context, Value *value, Text *source) {
    Work work = work_of(context, &value, 1, mode_of(context));
    Schedule *schedule = NULL;
    TRY(schedule_make(&work, &schedule));
    TRY(schedule_survey(schedule, print_source, &(Printing){value->state->device, source}));
    return text_status(source);
}
