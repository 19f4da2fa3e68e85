#include "runtime/stream.h"

#include "base/lock.h"
#include "runtime/recording.h"

#include <assert.h>
#include <stdlib.h>

static Stream *idle_streams[MAX_DEVICES];

static Stream *take_idle(const Device *device) {
    lock_acquire(LOCK_IDLE_STREAMS);
    Stream *stream = idle_streams[device->index];
    if (stream)
        idle_streams[device->index] = stream->next;
    lock_release(LOCK_IDLE_STREAMS);
    return stream;
}

/* Any thread may follow a stream, so the lock keeps it from using a handle that the host has back.
 */
static void set_handle(Stream *stream, StreamHandle handle) {
    lock_acquire(LOCK_STREAM_HANDLES);
    stream->handle = handle;
    lock_release(LOCK_STREAM_HANDLES);
}

static Status create_handle(Stream *stream) {
    TRY(stream->device->backend->stream_create(stream->device, &stream->own_handle));
    set_handle(stream, stream->own_handle);
    return STATUS_OK;
}

Status stream_acquire(Device *device, Stream **stream) {
    Stream *taken = take_idle(device);
    if (!taken)
        taken = calloc(1, sizeof *taken);
    if (!taken)
        return FAIL_HOST_MEMORY();
    if (!taken->device)
        taken->device = device;
    Status status = STATUS_OK;
    if (!taken->own_handle)
        status = create_handle(taken);
    if (status == STATUS_OK && !taken->event)
        status = device->backend->event_create(device, &taken->event);
    if (status == STATUS_OK)
        *stream = taken;
    else
        stream_release(taken);
    return status;
}

static Status order(const Stream *stream, StreamHandle later, StreamHandle earlier) {
    Device *device = stream->device;
    TRY(device->backend->event_record(device, stream->event, earlier));
    return device->backend->stream_wait(device, later, stream->event);
}

Status stream_switch(Stream *stream, StreamHandle handle) {
    if (handle == stream->handle)
        return STATUS_OK;
    /* Recording refuses a stream of another device, where waiting would not. */
    TRY(stream->device->backend->event_record(stream->device, stream->event, handle));
    TRY(order(stream, handle, stream->handle));
    set_handle(stream, handle);
    return STATUS_OK;
}

void stream_release(Stream *stream) {
    assert(!stream->recording);
    if (stream_switch(stream, stream->own_handle) != STATUS_OK)
        set_handle(stream, stream->own_handle);
    stream->home = NULL;
    stream->away = false;
    lock_acquire(LOCK_IDLE_STREAMS);
    stream->next = idle_streams[stream->device->index];
    idle_streams[stream->device->index] = stream;
    lock_release(LOCK_IDLE_STREAMS);
}

Status stream_follow(Stream *stream, const Stream *earlier) {
    assert(stream->device == earlier->device);
    lock_acquire(LOCK_STREAM_HANDLES);
    Status status = order(stream, stream->handle, earlier->handle);
    lock_release(LOCK_STREAM_HANDLES);
    return status;
}

Status stream_follow_peer(Stream *stream, Stream *earlier) {
    TRY(earlier->device->backend->event_record(earlier->device, earlier->event, earlier->handle));
    return stream->device->backend->stream_wait(stream->device, stream->handle, earlier->event);
}

Status stream_await(const Stream *stream) {
    Device *device = stream->device;
    EventHandle event = NULL;
    TRY(device->backend->event_create(device, &event));
    lock_acquire(LOCK_STREAM_HANDLES);
    Status status = device->backend->event_record(device, event, stream->handle);
    lock_release(LOCK_STREAM_HANDLES);
    if (status == STATUS_OK)
        status = device->backend->event_synchronize(device, event);
    device->backend->event_destroy(device, event);
    return status;
}

Status stream_rejoin(Stream *stream) {
    if (!stream->away)
        return STATUS_OK;
    assert(stream->home);
    stream->away = false;
    return stream_follow(stream->home, stream);
}

Stream *stream_live(Stream *stream) {
    return stream->recording ? recording_live_stream(stream->recording) : stream;
}

Status stream_fail_recording(void) {
    return FAIL("a capture records work without running it, so nothing inside it can read to the "
                "host or wait for the device: keep the value in an array, as keepdims = true does, "
                "or use gpu.compile, which can wait");
}

Status stream_check_live(const Stream *stream) {
    return stream->recording ? stream_fail_recording() : STATUS_OK;
}

Status stream_synchronize(const Stream *stream) {
    TRY(stream_check_live(stream));
    return stream->device->backend->stream_synchronize(stream->device, stream->handle);
}

Status stream_submit(Stream *stream, StreamWork *work, const void *arguments, size_t bytes) {
    return stream->recording
               ? commands_add(recording_commands(stream->recording), work, 0, arguments, bytes)
               : work(stream->device, stream->handle, arguments);
}

Status stream_launch(Stream *stream, FunctionHandle function, const Launch *launch) {
    assert(function);
    if (stream->recording)
        return commands_add_launch(recording_commands(stream->recording), function, launch);
    return stream->device->backend->launch(stream->device, stream->handle, function, launch);
}

Status stream_run_copy(Device *device, StreamHandle handle, const void *arguments) {
    const StreamCopy *asked = arguments;
    return asked->from ? device->backend->copy(device, handle, asked->to, asked->from, asked->bytes)
                       : device->backend->zero(device, handle, asked->to, asked->bytes);
}

Status stream_copy(Stream *stream, void *to, const void *from, size_t bytes) {
    return stream_submit(stream, stream_run_copy, &(StreamCopy){to, from, bytes},
                         sizeof(StreamCopy));
}

Status stream_zero(Stream *stream, void *to, size_t bytes) {
    return stream_copy(stream, to, NULL, bytes);
}

Status stream_need_counters(Stream *stream) {
    if (stream->counters)
        return STATUS_OK;
    Device *device = stream->device;
    size_t bytes = STREAM_COUNTERS * sizeof *stream->counters;
    if (stream->recording)
        return recording_add_counters(stream->recording, bytes, &stream->counters);
    void *counters = NULL;
    TRY(device->backend->allocate(device, bytes, &counters));
    if (!counters)
        return FAIL("out of memory on %s: no room for a reduction's counters", device->name);
    Status status = device->backend->zero(device, stream->handle, counters, bytes);
    if (status == STATUS_OK)
        stream->counters = counters;
    else
        device->backend->release(device, counters, bytes);
    return status;
}

Status stream_need_results(Stream *stream) {
    if (stream->results)
        return STATUS_OK;
    void *results = NULL;
    TRY(stream->device->backend->allocate_mapped(stream->device, STREAM_RESULT_BYTES, &results));
    stream->results = results;
    return STATUS_OK;
}
