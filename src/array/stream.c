#include "array/stream.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static Stream *idle_streams[MAX_DEVICES];

static Stream *take_idle(const Device *device) {
    pthread_mutex_lock(&idle_lock);
    Stream *stream = idle_streams[device->index];
    if (stream)
        idle_streams[device->index] = stream->next_idle;
    pthread_mutex_unlock(&idle_lock);
    return stream;
}

Status stream_acquire(Device *device, Stream **stream) {
    Stream *taken = take_idle(device);
    if (!taken)
        taken = calloc(1, sizeof *taken);
    if (!taken)
        return FAIL_HOST_MEMORY();
    taken->device = device;
    Status status = STATUS_OK;
    if (!taken->handle)
        status = device->backend->stream_create(device, &taken->handle);
    if (status == STATUS_OK && !taken->event)
        status = device->backend->event_create(device, &taken->event);
    if (status == STATUS_OK)
        *stream = taken;
    else
        stream_release(taken);
    return status;
}

void stream_release(Stream *stream) {
    pthread_mutex_lock(&idle_lock);
    stream->next_idle = idle_streams[stream->device->index];
    idle_streams[stream->device->index] = stream;
    pthread_mutex_unlock(&idle_lock);
}

Status stream_follow(Stream *stream, const Stream *earlier) {
    Device *device = stream->device;
    TRY(device->backend->event_record(device, stream->event, earlier->handle));
    return device->backend->stream_wait(device, stream->handle, stream->event);
}

Status stream_synchronize(const Stream *stream) {
    return stream->device->backend->stream_synchronize(stream->device, stream->handle);
}

Status stream_need_counters(Stream *stream) {
    if (stream->counters)
        return STATUS_OK;
    Device *device = stream->device;
    size_t bytes = STREAM_COUNTERS * sizeof *stream->counters;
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
