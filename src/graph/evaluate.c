#include "graph/evaluate.h"

#include "graph/budget.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct {
    Context *context;
    Value *const *roots;
    int count;
    ScheduleMode mode;
    Device *device;
    MissingKernels missing;
    Build *builds;
    Text *source;
} Evaluation;

static Evaluation evaluation_of(Context *context, Value *const *roots, int count,
                                ScheduleMode mode) {
    return (Evaluation){context, roots, count, mode, .device = roots[0]->state->device};
}

static Status survey(Evaluation *evaluation, Status (*visit)(const ScheduledLaunch *, void *),
                     Savings *savings) {
    Schedule *schedule = NULL;
    TRY(schedule_make(evaluation->context, evaluation->roots, evaluation->count, evaluation->mode,
                      &schedule));
    if (savings)
        *savings = schedule_savings(schedule);
    return schedule_survey(schedule, visit, evaluation);
}

/* A kernel that is on disk costs next to nothing, so the budget need not know of it. */
static Status note_if_missing(const ScheduledLaunch *launch, void *argument) {
    Evaluation *evaluation = argument;
    Kernel *kernel = launch->kernel;
    if (kernel->function || launch->nodes <= 1)
        return STATUS_OK;
    if (!atomic_exchange(&kernel->looked_on_disk, true)) {
        Build build;
        schedule_describe(launch, evaluation->device, &build);
        Status status = build_from_disk(&build, &evaluation->context->counts);
        text_free(&build.source);
        TRY(status);
    }
    if (!kernel->function)
        budget_add_missing(&evaluation->missing, launch);
    return STATUS_OK;
}

static Status apply_budget(Evaluation *evaluation) {
    Savings savings;
    TRY(survey(evaluation, note_if_missing, &savings));
    if (evaluation->missing.count > 0 &&
        !budget_allows(&evaluation->context->guesses, evaluation->device, &evaluation->missing,
                       savings))
        evaluation->mode = SCHEDULE_UNFUSED;
    return STATUS_OK;
}

static Status add_build(const ScheduledLaunch *launch, void *argument) {
    Evaluation *evaluation = argument;
    Build *build = NULL;
    if (launch->kernel->function)
        return STATUS_OK;
    LL_SEARCH_SCALAR(evaluation->builds, build, kernel, launch->kernel);
    if (build)
        return STATUS_OK;
    if (!(build = malloc(sizeof *build)))
        return FAIL_HOST_MEMORY();
    schedule_describe(launch, evaluation->device, build);
    LL_PREPEND(evaluation->builds, build);
    return STATUS_OK;
}

/* A schedule knows all its kernels, so they can be compiled side by side. */
static Status build_missing(Evaluation *evaluation) {
    Status status = survey(evaluation, add_build, NULL);
    if (status == STATUS_OK)
        status = build_all(evaluation->builds, &evaluation->context->counts);
    for (Build *build = evaluation->builds, *next; build; build = next) {
        next = build->next;
        text_free(&build->source);
        free(build);
    }
    evaluation->builds = NULL;
    return status;
}

static Status run_with_new_kernels(Context *context, Value *const *values, int count,
                                   ScheduleMode mode) {
    Evaluation evaluation = evaluation_of(context, values, count, mode);
    bool finished = false;
    /* The work of a compiled call is expected to come often enough to earn its compiles. */
    if (context->fusion == FUSION_BUDGETED && !context->call.is_open)
        TRY(apply_budget(&evaluation));
    if (evaluation.mode != mode)
        TRY(schedule_run(context, values, count, evaluation.mode, false, &finished));
    if (finished)
        return STATUS_OK;
    TRY(build_missing(&evaluation));
    return schedule_run(context, values, count, evaluation.mode, true, &finished);
}

static ScheduleMode mode_of(const Context *context) {
    return context->fusion == FUSION_OFF ? SCHEDULE_UNFUSED : SCHEDULE_FUSED;
}

static Status evaluate_in(ScheduleMode mode, Context *context, Value *const *values, int count) {
    bool finished = false;
    TRY(schedule_run(context, values, count, mode, false, &finished));
    return finished ? STATUS_OK : run_with_new_kernels(context, values, count, mode);
}

Status evaluate(Context *context, Value *const *values, int count) {
    return evaluate_in(mode_of(context), context, values, count);
}

Status evaluate_unfused(Context *context, Value *const *values, int count) {
    return evaluate_in(SCHEDULE_UNFUSED, context, values, count);
}

Status evaluate_compile_only(Context *context, Value *value) {
    Evaluation evaluation = evaluation_of(context, &value, 1, SCHEDULE_ROOTS_ALONE);
    return build_missing(&evaluation);
}

static Status print_source(const ScheduledLaunch *launch, void *argument) {
    Evaluation *evaluation = argument;
    Build build;
    schedule_describe(launch, evaluation->device, &build);
    Status status = text_status(&build.source);
    text_append(evaluation->source, text_string(&build.source));
    text_free(&build.source);
    return status;
}

Status evaluate_explain(Context *context, Value *value, Text *source) {
    Evaluation evaluation = evaluation_of(context, &value, 1, mode_of(context));
    evaluation.source = source;
    TRY(survey(&evaluation, print_source, NULL));
    return text_status(source);
}
