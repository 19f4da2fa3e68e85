/* Chooses between running a schedule step by step, and making a replay of it or using one.
 *
 * Work gets a replay when it comes a second time. A compiled call of more than a few nodes gets one
 * at once, since even if its sizes never come again, its launches can then patch a graph. */
#include "schedule/run.h"

#include "graph/collection.h"
#include "runtime/profile.h"
#include "schedule/replay_cache.h"

#include <assert.h>
#include <stdlib.h>

enum { FEW_NODES = 8 };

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
    const Work *work;
    bool builds_kernels, lacks_kernel;
} Attempt;

/* Replays are as fused as the kernels at hand allow, and cannot report on their launches. */
static bool may_replay(const Work *work) {
    const Context *context = work->context;
    if (work->kernels == KERNELS_EXACT &&
        (work->mode == SCHEDULE_UNFUSED) != (context->fusion == FUSION_OFF))
        return false;
    return context->capture || !(profile_enabled || context->explanation);
}

/* A replay takes all its memory at the start. Step by step, memory is taken late and freed early,
 * and work on so much of it takes far longer than its planning does. A capture keeps it all anyway.
 */
static bool suits(const Work *work, const Replay *replay) {
    enum { LITTLE_BYTES = 64 << 10, MOST_PLAIN_BYTES = 64 << 20 };
    const DeviceState *state = work->roots[0]->state;
    if (replay->new_bytes <= LITTLE_BYTES || work->context->capture)
        return true;
    if (work->context->call.is_open)
        return memory_is_free(state, replay->new_bytes);
    return (replay->commands.list.count == 1 || replay->new_bytes <= MOST_PLAIN_BYTES) &&
           memory_is_ample(state, replay->new_bytes);
}

static Status run_schedule(Attempt *attempt, Draft *draft) {
    Schedule *schedule = NULL;
    TRY(schedule_make(attempt->work, &schedule));
    if (draft)
        TRY(draft_begin(draft, &schedule->replays->structure));
    Run run;
    run.builds_kernels = attempt->builds_kernels;
    run.visit = NULL;
    run.draft = draft;
    Status status = run_steps(&run, schedule);
    attempt->lacks_kernel = run.lacks_kernel;
    return status;
}

static Status make_replay(Attempt *attempt, Replays *replays, Replay **replay) {
    const Work *work = attempt->work;
    unsigned epoch = build_epoch();
    Status status = run_schedule(attempt, &replays->draft);
    if (status == STATUS_OK)
        status = draft_finish(&replays->draft, work->context->schedule, replay);
    draft_abandon(&replays->draft);
    TRY(status);
    (*replay)->has_stand_ins = work->kernels != KERNELS_EXACT;
    (*replay)->epoch = epoch;
    return replay_cache_add(&replays->cache, &replays->structure, *replay);
}

static Status run_somehow(Attempt *attempt) {
    const Work *work = attempt->work;
    Context *context = work->context;
    if (!may_replay(work))
        return run_schedule(attempt, NULL);
    TRY(schedule_create(context));
    Replays *replays = context->schedule->replays;
    if (!replays && !(replays = context->schedule->replays = calloc(1, sizeof *replays)))
        return FAIL_HOST_MEMORY();
    const Structure *structure = &replays->structure;
    TRY(structure_find(context, work->roots, work->count, &replays->structure));
    if (structure->nodes.count == 0)
        return STATUS_OK;
    if (structure->has_overlaps)
        return run_schedule(attempt, NULL);
    bool came_before = false;
    Replay *replay = replay_cache_find(&replays->cache, structure, &came_before);
    bool is_long_call = context->call.is_open && structure->nodes.count > FEW_NODES;
    if (!replay && (came_before || is_long_call || context->capture))
        TRY(make_replay(attempt, replays, &replay));
    return replay && suits(work, replay) ? replay_run(work, structure, replay)
                                         : run_schedule(attempt, NULL);
}

Status schedule_run(const Work *work, bool builds_kernels, bool *finished) {
    assert(work->mode != SCHEDULE_ROOTS_ALONE && work->kernels != KERNELS_GENERAL);
    Attempt attempt = {work, builds_kernels, false};
    Status status = run_somehow(&attempt);
    *finished = status == STATUS_OK;
    return attempt.lacks_kernel ? STATUS_OK : status;
}
