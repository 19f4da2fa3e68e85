#include "runtime/recording.h"

#include "runtime/profile.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { ARGUMENT_ALIGNMENT = 64 };

typedef struct Command {
    struct Command *prev, *next;
    StreamWork *work;
    _Alignas(ARGUMENT_ALIGNMENT) char arguments[];
} Command;

typedef struct Hold {
    struct Hold *next;
    Block *block;
} Hold;

struct Recording {
    int refs;
    Stream stand_in, *live;
    Command *commands;
    Hold *holds;
    Block *free_blocks;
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

static size_t aligned(size_t bytes) {
    return (bytes + ARGUMENT_ALIGNMENT - 1) / ARGUMENT_ALIGNMENT * ARGUMENT_ALIGNMENT;
}

/* Returns room for the arguments, or NULL. */
static void *append(Recording *recording, StreamWork *work, size_t bytes) {
    Command *command = aligned_alloc(ARGUMENT_ALIGNMENT, sizeof *command + aligned(bytes));
    if (!command)
        return NULL;
    *command = (Command){.work = work};
    DL_APPEND(recording->commands, command);
    return command->arguments;
}

Status recording_add(Recording *recording, StreamWork *work, const void *arguments, size_t bytes) {
    void *room = append(recording, work, bytes);
    if (!room)
        return FAIL_HOST_MEMORY();
    memcpy(room, arguments, bytes);
    return STATUS_OK;
}

/* Followed by the parameters' sizes, then by their values. */
typedef struct {
    FunctionHandle function;
    Launch launch;
    void *parameters[];
} KeptLaunch;

static Status run_launch(Device *device, StreamHandle handle, const void *arguments) {
    const KeptLaunch *kept = arguments;
    return device->backend->launch(device, handle, kept->function, &kept->launch);
}

Status recording_add_launch(Recording *recording, FunctionHandle function, const Launch *launch) {
    size_t count = (size_t)launch->parameter_count;
    size_t head = aligned(sizeof(KeptLaunch) + count * (sizeof(void *) + sizeof(size_t)));
    size_t bytes = head;
    for (size_t k = 0; k < count; k++)
        bytes += aligned(launch->parameter_sizes[k]);
    KeptLaunch *kept = append(recording, run_launch, bytes);
    if (!kept)
        return FAIL_HOST_MEMORY();
    size_t *sizes = (size_t *)(kept->parameters + count);
    char *room = (char *)kept + head;
    for (size_t k = 0; k < count; k++) {
        sizes[k] = launch->parameter_sizes[k];
        kept->parameters[k] = memcpy(room, launch->parameters[k], sizes[k]);
        room += aligned(sizes[k]);
    }
    kept->function = function;
    kept->launch = *launch;
    kept->launch.parameters = kept->parameters;
    kept->launch.parameter_sizes = sizes;
    return STATUS_OK;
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

/* A block that the recording alone holds, ready for work on the live stream. */
static Status add_own_block(Recording *recording, size_t bytes, Block **block) {
    Device *device = recording->live->device;
    TRY(pool_allocate(device, bytes, block));
    if (!*block)
        return FAIL("out of memory on %s: a capture needs %zu bytes more", device->name, bytes);
    Status status = recording_hold(recording, *block);
    pool_release(*block);
    return status == STATUS_OK ? block_use(*block, recording->live) : status;
}

Status recording_add_counters(Recording *recording, size_t bytes, uint32_t **counters) {
    Block *block = NULL;
    TRY(add_own_block(recording, bytes, &block));
    TRY(stream_zero(recording->live, block->address, bytes));
    *counters = (uint32_t *)block->address;
    return STATUS_OK;
}

Status recording_add_upload(Recording *recording, void *to, const void *host, size_t bytes) {
    Block *block = NULL;
    Stream *live = recording->live;
    TRY(add_own_block(recording, bytes, &block));
    TRY(live->device->backend->upload(live->device, live->handle, block->address, host, bytes));
    return stream_copy(&recording->stand_in, to, block->address, bytes);
}

void recording_free_block(Recording *recording, Block *block) {
    assert(block->transient);
    LL_PREPEND(recording->free_blocks, block);
}

Block *recording_reuse_block(Recording *recording, size_t bytes) {
    Block *block = NULL;
    LL_SEARCH_SCALAR(recording->free_blocks, block, bytes, bytes);
    if (block)
        LL_DELETE(recording->free_blocks, block);
    return block;
}

bool recording_is_empty(const Recording *recording) {
    return !recording->commands;
}

/* Its arguments are a pointer to the recording. */
static Status run_commands(Device *device, StreamHandle handle, const void *arguments) {
    const Recording *recording = *(Recording *const *)arguments;
    for (const Command *command = recording->commands; command; command = command->next)
        TRY(command->work(device, handle, command->arguments));
    return STATUS_OK;
}

static void stop_recording(Recording *recording) {
    for (const Hold *hold = recording->holds; hold; hold = hold->next)
        if (hold->block->recording == recording)
            hold->block->recording = NULL;
    while (recording->free_blocks) {
        Block *block = recording->free_blocks;
        recording->free_blocks = block->next;
        pool_release(block);
    }
}

Status recording_finish(Recording *recording) {
    assert(!recording->graph);
    stop_recording(recording);
    Device *device = recording->stand_in.device;
    if (!device->backend->graph_create)
        return STATUS_OK;
    return device->backend->graph_create(device, run_commands, &recording, &recording->graph);
}

void recording_release(Recording *recording) {
    assert(recording->refs > 0);
    if (--recording->refs > 0)
        return;
    stop_recording(recording);
    Device *device = recording->stand_in.device;
    if (recording->graph)
        device->backend->graph_destroy(device, recording->graph);
    for (Command *command = recording->commands, *next; command; command = next) {
        next = command->next;
        if (command->work == run_commands)
            recording_release(*(Recording **)command->arguments);
        free(command);
    }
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
