#include "schedule/replay.h"

#include "graph/collection.h"
#include "graph/loss.h"
#include "runtime/recording.h"

#include <stdlib.h>

void replay_free(Replay *replay) {
    commands_free(&replay->commands);
    free(replay->areas.at);
    free(replay->addresses.at);
    free(replay->scalars.at);
    free(replay->recomputable.at);
    free(replay->words);
    free(replay);
}

typedef struct {
    Context *context;
    DeviceState *state;
    Node *const *nodes;
    Value *const *values;
    const Work *work;
    Replay *replay;
    Area *found_end; /* the areas before this have their memory */
} Repeat;

static Status find_memory(const Repeat *repeat, Area *area) {
    area->block = NULL;
    switch (area->kind) {
    case AREA_STORED:
        area->block = repeat->values[area->source]->block;
        return STATUS_OK;
    case AREA_HOST:
        area->address = repeat->values[area->source]->host;
        return STATUS_OK;
    case AREA_RESULT:
        return memory_allocate(repeat->context, repeat->state, area->bytes, &area->block);
    case AREA_ARENA:
        return memory_allocate_briefly(repeat->context, repeat->state, area->bytes, &area->block);
    case AREA_COUNTERS:
        TRY(stream_need_counters(repeat->state->stream));
        area->address = (char *)repeat->state->stream->counters;
        return STATUS_OK;
    default:
        return STATUS_OK;
    }
}

static Status find_areas(Repeat *repeat) {
    for (int k = 0; k < repeat->replay->areas.count; k++) {
        Area *area = &repeat->replay->areas.at[k];
        TRY(find_memory(repeat, area));
        repeat->found_end = area + 1;
        if (area->block) {
            area->address = area->block->address;
            TRY(block_use(area->block, repeat->state->stream));
        }
    }
    return STATUS_OK;
}

static void release_new_blocks(const Repeat *repeat) {
    for (const Area *area = repeat->replay->areas.at; area != repeat->found_end; area++)
        if (area->kind == AREA_RESULT || area->kind == AREA_ARENA)
            memory_release(repeat->state, area->block);
}

/* Scalars come first, since a task's arguments have addresses among them. */
static void patch(const Repeat *repeat) {
    const Replay *replay = repeat->replay;
    char *arguments = replay->commands.arguments.at;
    for (int k = 0; k < replay->scalars.count; k++) {
        const ScalarPatch *scalar = &replay->scalars.at[k];
        const Node *node = repeat->nodes[scalar->node];
        memcpy(arguments + scalar->field,
               scalar->input == TASK_ARGUMENTS ? node->task->arguments
                                               : node->inputs[scalar->input].scalar,
               (size_t)scalar->bytes);
    }
    for (int k = 0; k < replay->addresses.count; k++) {
        const AddressPatch *field = &replay->addresses.at[k];
        intptr_t address = (intptr_t)replay->areas.at[field->area].address + field->offset;
        memcpy(arguments + field->field, &address, sizeof address);
    }
}

/* A plain script's replays are short, and launched one by one. */
static Status launch(const Repeat *repeat) {
    const Commands *commands = &repeat->replay->commands;
    Stream *stream = repeat->state->stream;
    Device *device = stream->device;
    if (stream->recording)
        return commands_append(recording_commands(stream->recording), commands);
    GraphHandle graph = repeat->context->call.is_open
                            ? graph_cache_find(&repeat->state->graphs, device, commands)
                            : NULL;
    Status status = graph ? device->backend->graph_launch(device, stream->handle, graph)
                          : commands_run(commands, device, stream->handle);
    if (status != STATUS_OK && repeat->replay->writes_in_place && commands->list.count > 1 &&
        !device_is_lost(device))
        loss_withdraw_dependents(repeat->context, repeat->work->roots, repeat->work->count);
    return status;
}

static void hand_over(const Repeat *repeat, const Area *area) {
    Value *owner = area->owner == NO_VALUE ? NULL : repeat->values[area->owner];
    if (owner && owner->node)
        value_store(repeat->context, owner, area->block);
    else if (owner)
        owner->block = area->block;
    else
        memory_release(repeat->state, area->block);
}

static void commit(const Repeat *repeat) {
    const Replay *replay = repeat->replay;
    Context *context = repeat->context;
    for (int k = 0; k < replay->recomputable.count; k++)
        repeat->nodes[replay->recomputable.at[k]]->computations++;
    /* Storing one value may drop the last reader of another. */
    const Area *end = repeat->found_end;
    for (const Area *area = replay->areas.at; area != end; area++) {
        if (area->owner != area->source && area->owner != NO_VALUE)
            repeat->values[area->owner]->refs++;
        if (area->owner != area->source && area->source != NO_VALUE)
            repeat->values[area->source]->block = NULL;
    }
    for (const Area *area = replay->areas.at; area != end; area++)
        if (area->owner != area->source || area->kind == AREA_ARENA)
            hand_over(repeat, area);
    for (const Area *area = replay->areas.at; area != end; area++)
        if (area->owner != area->source && area->owner != NO_VALUE)
            value_release(context, repeat->values[area->owner]);
    context->collector.done = COLLECT_NONE;
    context->counts.launches += replay->launches;
    context->counts.copied_bytes += (int64_t)replay->copied_bytes;
}

Status replay_run(const Work *work, const Structure *structure, Replay *replay) {
    Repeat repeat = {
        work->context, work->roots[0]->state, structure->nodes.at, structure->values.at, work,
        replay,        replay->areas.at};
    Status status = find_areas(&repeat);
    if (status == STATUS_OK) {
        patch(&repeat);
        status = launch(&repeat);
    }
    (status == STATUS_OK ? commit : release_new_blocks)(&repeat);
    return status;
}
