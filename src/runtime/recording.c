#include "runtime/recording.h"

#include "runtime/profile.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

typedef struct Hold {
    struct Hold *next;
    Block *block;
} Hold;

struct Recording {
    int refs;
    Stream stand_in, *live;
    Commands commands;
    Hold *holds;
    GraphHandle graph; /* NULL where the commands are run one by one */
};

Status recording_begin(Stream *live, Stream **stand_in) {
    assert(!live->recording);
    Recording *made = malloc(sizeof *made);
    if (!made)
        return FAIL_HOST_MEMORY();
    *made = (Recording){
        .refs = 1,
        .stand_in = {.device = live->device, .handle = live->handle, .recording = made},
        .live = live,
    };
    *stand_in = &made->stand_in;
    return STATUS_OK;
}

Stream *recording_live_stream(const Recording *recording) {
    return recording->live;
}

Commands *recording_commands(Recording *recording) {
    return &recording->commands;
}

Status recording_hold(Recording *recording, Block *block) {
    assert(block->holders > 0);
    if (block->recording == recording)
        return STATUS_OK;
    Hold *hold = malloc(sizeof *hold);
    if (!hold)
        return FAIL_HOST_MEMORY();
    hold->block = block;
    LL_PREPEND(recording->holds, hold);
    block->recording = recording;
    block->holders++;
    return STATUS_OK;
}

Status recording_add_counters(Recording *recording, size_t bytes, uint32_t **counters) {
    Device *device = recording->live->device;
    Block *block = NULL;
    TRY(pool_allocate(device, bytes, &block));
    if (!block)
        return FAIL("out of memory on %s: a capture needs %zu bytes more", device->name, bytes);
    Status status = recording_hold(recording, block);
    pool_release(block);
    TRY(status);
    TRY(block_use(block, recording->live));
    TRY(stream_zero(recording->live, block->address, bytes));
    *counters = (uint32_t *)block->address;
    return STATUS_OK;
}

bool recording_is_empty(const Recording *recording) {
    return recording->commands.list.count == 0;
}

/* Its arguments are a pointer to the recording. */
static Status run_commands(Device *device, StreamHandle handle, const void *arguments) {
    const Recording *recording = *(Recording *const *)arguments;
    return commands_run(&recording->commands, device, handle);
}

static void stop_recording(Recording *recording) {
    for (const Hold *hold = recording->holds; hold; hold = hold->next)
        if (hold->block->recording == recording)
            hold->block->recording = NULL;
}

Status recording_finish(Recording *recording) {
    assert(!recording->graph);
    stop_recording(recording);
    Device *device = recording->stand_in.device;
    if (!device->backend->graph_create)
        return STATUS_OK;
    return device->backend->graph_create(device, &recording->commands, NULL, &recording->graph);
}

void recording_release(Recording *recording) {
    assert(recording->refs > 0);
    if (--recording->refs > 0)
        return;
    stop_recording(recording);
    Device *device = recording->stand_in.device;
    if (recording->graph)
        device->backend->graph_destroy(device, recording->graph);
    for (int k = 0; k < recording->commands.list.count; k++)
        if (recording->commands.list.at[k].work == run_commands)
            recording_release(*(Recording **)commands_arguments(&recording->commands, k));
    commands_free(&recording->commands);
    for (Hold *hold = recording->holds, *next; hold; hold = next) {
        next = hold->next;
        pool_release(hold->block);
        free(hold);
    }
    free(recording);
}

static Status submit_replay(Stream *stream, const void *argument) {
    Recording *recording = *(Recording *const *)argument;
    if (recording->graph && !stream->recording)
        return stream->device->backend->graph_launch(stream->device, stream->handle,
                                                     recording->graph);
    TRY(stream_submit(stream, run_commands, &recording, sizeof(Recording *)));
    recording->refs += stream->recording != NULL;
    return STATUS_OK;
}

Status recording_replay(Recording *recording, Stream *stream) {
    assert(recording->refs > 0 && stream->device == recording->stand_in.device);
    for (const Hold *hold = recording->holds; hold; hold = hold->next) {
        if (hold->block->revoked)
            return FAIL("the capture uses memory that the host has revoked");
        TRY(block_use(hold->block, stream));
    }
    if (!profile_enabled)
        return submit_replay(stream, &recording);
    return profile_run(stream, (ProfileSubject){recording, "replay of a capture", 0}, submit_replay,
                       &recording);
}
