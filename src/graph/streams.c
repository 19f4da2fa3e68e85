#include "graph/streams.h"

#include <utlist.h>

Status streams_add(Context *context, Device *device, Stream **stream) {
    DeviceState *state = NULL;
    TRY(context_state(context, device, &state));
    TRY(stream_acquire(device, stream));
    (*stream)->home = state->home;
    LL_PREPEND(state->further, *stream);
    return STATUS_OK;
}

void streams_remove(Context *context, Stream *stream) {
    DeviceState *state = &context->states[stream->device->index];
    /* Waiting for the home stream then covers this one. If that fails the device is lost. */
    (void)stream_follow(state->home, stream);
    if (state->stream == stream)
        state->stream = state->home;
    LL_DELETE(state->further, stream);
    stream_release(stream);
}

Stream *streams_enter(Context *context, Stream *stream) {
    DeviceState *state = &context->states[stream->device->index];
    Stream *former = state->stream;
    if (!former->recording)
        state->stream = stream;
    return former;
}

Status streams_leave(Context *context, Stream *former) {
    DeviceState *state = &context->states[former->device->index];
    Stream *left = state->stream;
    state->stream = former;
    return stream_rejoin(left);
}

Status streams_choose_home(Context *context, Device *device, const StreamHandle *handle) {
    DeviceState *state = NULL;
    TRY(context_state(context, device, &state));
    TRY(stream_rejoin(state->stream));
    TRY(stream_switch(state->home, handle ? *handle : state->home->own_handle));
    state->home_is_chosen = true;
    return STATUS_OK;
}

Status streams_meet_host(Context *context, Device *device) {
    if (context->states[device->index].home_is_chosen)
        return STATUS_OK;
    return streams_choose_home(context, device, &(StreamHandle){NULL});
}
