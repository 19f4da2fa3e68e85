#include "graph/kernels.h"

#include "backend/devices.h"
#include "graph/budget.h"
#include "kernel/background.h"
#include "kernel/general.h"
#include "kernel/launch.h"
#include "kernel/packer.h"

#include <stdlib.h>

/* The kernels that one way of running the work lacks. Start from {context, device}. */
typedef struct {
    Context *context;
    Device *device;
    LIST_OF(Build) builds;
    MissingKernels fused;
    Savings savings;
    Text first_name; /* of what the first one does */
} Lack;

static void lack_clear(Lack *lack) {
    for (int k = 0; k < lack->builds.count; k++)
        text_free(&lack->builds.at[k].source);
    free(lack->builds.at);
    text_free(&lack->first_name);
    *lack = (Lack){lack->context, .device = lack->device};
}

static bool is_listed(const Lack *lack, const Kernel *kernel) {
    for (int k = 0; k < lack->builds.count; k++)
        if (lack->builds.at[k].kernel == kernel)
            return true;
    return false;
}

static Status load_if_kept(const ScheduledLaunch *launch, Lack *lack) {
    const KernelSupply *supply = &lack->context->supply;
    if (launch->kernel->function || !build_is_worth_seeking(launch->kernel, supply))
        return STATUS_OK;
    Build build;
    schedule_describe(launch, lack->device, &build);
    Status status = build_without_compiling(&build, supply);
    text_free(&build.source);
    return status;
}

/* Loads what is in a pack or on disk, which costs next to nothing, and lists the rest. */
static Status note_launch(const ScheduledLaunch *launch, void *argument) {
    Lack *lack = argument;
    TRY(load_if_kept(launch, lack));
    if (launch->kernel->function || launch->has_stand_in)
        return STATUS_OK;
    if (launch->nodes > 1)
        budget_add_missing(&lack->fused, launch);
    if (is_listed(lack, launch->kernel))
        return STATUS_OK;
    if (!LIST_RESERVE(&lack->builds, 1))
        return FAIL_HOST_MEMORY();
    if (lack->builds.count == 0 && launch->program)
        launch_name_operation(launch->program, &lack->first_name);
    schedule_describe(launch, lack->device, &lack->builds.at[lack->builds.count++]);
    return STATUS_OK;
}

static Status find_lack(const Work *work, Lack *lack) {
    Schedule *schedule = NULL;
    lack_clear(lack);
    TRY(schedule_make(work, &schedule));
    lack->savings = schedule_savings(schedule);
    return schedule_survey(schedule, note_launch, lack);
}

/* A schedule knows all its kernels, so they can be compiled side by side. */
static Status compile(const Lack *lack) {
    return build_all(lack->builds.at, lack->builds.count, &lack->context->supply);
}

/* The work of a compiled call is expected to come often enough to earn its compiles. */
static Status compile_within_budget(Work *work, Lack *lack) {
    Context *context = work->context;
    if (context->fusion == FUSION_BUDGETED && !context->call.is_open && lack->fused.count > 0 &&
        work->mode == SCHEDULE_FUSED &&
        !budget_allows(&context->guesses, work->roots[0]->state, &lack->fused, lack->savings)) {
        work->mode = SCHEDULE_UNFUSED;
        TRY(find_lack(work, lack));
    }
    return compile(lack);
}

/* Tries general kernels for the same steps, and then for each operation by itself. */
static Status find_stand_ins(Work *work, Lack *lack) {
    work->kernels = KERNELS_AT_HAND;
    if (work->mode == SCHEDULE_FUSED) {
        TRY(find_lack(work, lack));
        if (lack->builds.count == 0)
            return STATUS_OK;
        work->mode = SCHEDULE_UNFUSED;
    }
    return find_lack(work, lack);
}

static Status compile_in_background(Lack *exact, const Lack *general) {
    TRY(compile(general));
    for (int k = 0; k < exact->builds.count; k++)
        if (!exact->builds.at[k].kernel->is_queued)
            TRY(background_build(&exact->builds.at[k], &exact->context->supply));
    return STATUS_OK;
}

static Status check_can_compile(const KernelSupply *supply, Device *device) {
    return supply->policy == COMPILE_NEVER ? module_refuse_to_compile()
                                           : device_check_compiler(device);
}

static Status provide(Work *work, Lack *exact, Lack *general) {
    const KernelSupply *supply = &work->context->supply;
    /* A capture would keep its stand-ins for good. */
    bool goes_on = supply->policy == COMPILE_IN_BACKGROUND && !work->context->capture;
    TRY(find_lack(work, exact));
    if (exact->builds.count == 0 ||
        !(goes_on || supply->has_pack || supply->policy == COMPILE_NEVER))
        return compile_within_budget(work, exact);
    Work slower = *work;
    TRY(find_stand_ins(&slower, general));
    bool can_compile = check_can_compile(supply, exact->device) == STATUS_OK;
    if (general->builds.count > 0 && !can_compile)
        return FAIL("there is no kernel for %s on %s%s, and it cannot be compiled: %s",
                    text_string(&general->first_name), exact->device->name,
                    supply->has_pack ? " in the pack" : "", status_message());
    if (general->builds.count > 0 && !goes_on)
        return compile_within_budget(work, exact);
    *work = slower;
    return goes_on && can_compile ? compile_in_background(exact, general) : STATUS_OK;
}

Status kernels_provide(Work *work) {
    Lack exact = {work->context, .device = work->roots[0]->state->device}, general = exact;
    Status status = provide(work, &exact, &general);
    lack_clear(&exact);
    lack_clear(&general);
    return status;
}

/* Packing -------------------------------------------------------------------------------------- */

static Status pack_form(Device *device, const Program *program, const PlanForm *form) {
    Build build = {.device = device};
    TRY(cache_find(device, program, form, &build.kernel));
    if (atomic_exchange(&build.kernel->is_queued, true))
        return STATUS_OK;
    build_describe_program(&build, program, form);
    ModuleRequest request = build_request(&build);
    Status status = text_status(&build.source);
    if (status == STATUS_OK)
        status = packer_note(device, &request);
    text_free(&build.source);
    return status;
}

static Status pack_launch(const ScheduledLaunch *launch, void *device) {
    PlanForm form = *launch->form;
    TRY(pack_form(device, launch->program, &form));
    for (int variant = 0;
         launch->is_single &&
         general_vary_form(launch->program, &((Device *)device)->limits, variant, &form);
         variant++)
        TRY(pack_form(device, launch->program, &form));
    return STATUS_OK;
}

Status kernels_pack(const Work *work) {
    Work general = *work;
    general.kernels = KERNELS_GENERAL;
    for (bool is_last = false; !is_last; general.mode = SCHEDULE_UNFUSED) {
        Schedule *schedule = NULL;
        TRY(schedule_make(&general, &schedule));
        TRY(schedule_survey(schedule, pack_launch, work->roots[0]->state->device));
        is_last = general.mode != SCHEDULE_FUSED;
    }
    return STATUS_OK;
}
