/* Chooses between running a schedule step by step, and making a replay of it or using one.
 *
 * A compiled call's work is expected to come again, so it gets a replay at once. A plain script's
 * gets one when it does come again. */
#include "schedule/run.h"

#include "graph/collection.h"
#include "runtime/profile.h"
#include "schedule/replay_cache.h"

#include <assert.h>
#include <stdlib.h>

typedef struct Replays {
    Structure structure; /* of the work at hand */
    Draft draft;
    ReplayCache cache;
} Replays;

void replays_free(Replays *replays) {
    if (!replays)
        return;
    structure_free(&replays->structure);
    draft_free(&replays->draft);
    replay_cache_free(&replays->cache);
    free(replays);
}

typedef struct {
    Context *context;
    Value *const *roots;
    int count;
    ScheduleMode mode;
    bool builds_kernels, lacks_kernel;
} Work;

/* Replays are as fused as the context allows, and cannot report on their launches. */
static bool may_replay(const Work *work) {
    const Context *context = work->context;
    if ((work->mode == SCHEDULE_UNFUSED) != (context->fusion == FUSION_OFF))
        return false;
    return context->capture || !(profile_enabled || context->explanation);
}

/* A replay takes all its memory at the start. Step by step, memory is taken late and freed early,
 * and work on so much of it takes far longer than its planning does. A capture keeps it all anyway.
 */
static bool suits(const Work *work, const Replay *replay) {
    enum { LITTLE_BYTES = 64 << 10, MOST_PLAIN_BYTES = 64 << 20 };
    Device *device = work->roots[0]->state->device;
    if (replay->new_bytes <= LITTLE_BYTES || work->context->capture)
        return true;
    if (work->context->call.is_open)
        return memory_is_free(device, replay->new_bytes);
    return (replay->commands.list.count == 1 || replay->new_bytes <= MOST_PLAIN_BYTES) &&
           memory_is_ample(device, replay->new_bytes);
}

static Status run_schedule(Work *work, Draft *draft) {
    Schedule *schedule = NULL;
    TRY(schedule_make(work->context, work->roots, work->count, work->mode, &schedule));
    if (draft)
        TRY(draft_begin(draft, &schedule->replays->structure));
    Run run;
    run.builds_kernels = work->builds_kernels;
    run.visit = NULL;
    run.draft = draft;
    Status status = run_steps(&run, schedule);
    work->lacks_kernel = run.lacks_kernel;
    return status;
}

static Status make_replay(Work *work, Replays *replays, Replay **replay) {
    Status status = run_schedule(work, &replays->draft);
    if (status == STATUS_OK)
        status = draft_finish(&replays->draft, work->context->schedule, replay);
    draft_abandon(&replays->draft);
    TRY(status);
    return replay_cache_add(&replays->cache, &replays->structure, *replay);
}

static Status run_somehow(Work *work) {
    Context *context = work->context;
    if (!may_replay(work))
        return run_schedule(work, NULL);
    TRY(schedule_create(context));
    Replays *replays = context->schedule->replays;
    if (!replays && !(replays = context->schedule->replays = calloc(1, sizeof *replays)))
        return FAIL_HOST_MEMORY();
    const Structure *structure = &replays->structure;
    TRY(structure_find(context, work->roots, work->count, &replays->structure));
    if (structure->nodes.count == 0)
        return STATUS_OK;
    if (structure->has_overlaps)
        return run_schedule(work, NULL);
    bool came_before = false;
    Replay *replay = replay_cache_find(&replays->cache, structure, &came_before);
    if (!replay && (came_before || context->call.is_open))
        TRY(make_replay(work, replays, &replay));
    return replay && suits(work, replay)
               ? replay_run(context, work->roots[0]->state, structure, replay)
               : run_schedule(work, NULL);
}

Status schedule_run(Context *context, Value *const *roots, int count, ScheduleMode mode,
                    bool builds_kernels, bool *finished) {
    assert(mode != SCHEDULE_ROOTS_ALONE);
    Work work = {context, roots, count, mode, builds_kernels, false};
    Status status = run_somehow(&work);
    *finished = status == STATUS_OK;
    return work.lacks_kernel ? STATUS_OK : status;
}
