#include "fuse/streams.h"

#include <utlist.h>

Status streams_add(Context *context, Device *device, Stream **stream) {
    Tenancy *tenancy = NULL;
    TRY(context_tenancy(context, device, &tenancy));
    TRY(stream_acquire(device, stream));
    (*stream)->home = tenancy->home;
    LL_PREPEND(tenancy->further, *stream);
    return STATUS_OK;
}

void streams_remove(Context *context, Stream *stream) {
    Tenancy *tenancy = &context->tenancies[stream->device->index];
    /* Waiting for the home stream then covers this one. If that fails the device is lost. */
    (void)stream_follow(tenancy->home, stream);
    if (tenancy->stream == stream)
        tenancy->stream = tenancy->home;
    LL_DELETE(tenancy->further, stream);
    stream_release(stream);
}

Stream *streams_enter(Context *context, Stream *stream) {
    Tenancy *tenancy = &context->tenancies[stream->device->index];
    Stream *former = tenancy->stream;
    if (!former->recording)
        tenancy->stream = stream;
    return former;
}

Status streams_leave(Context *context, Stream *former) {
    Tenancy *tenancy = &context->tenancies[former->device->index];
    Stream *left = tenancy->stream;
    tenancy->stream = former;
    return stream_rejoin(left);
}

Status streams_choose_home(Context *context, Device *device, const StreamHandle *handle) {
    Tenancy *tenancy = NULL;
    TRY(context_tenancy(context, device, &tenancy));
    TRY(stream_rejoin(tenancy->stream));
    TRY(stream_switch(tenancy->home, handle ? *handle : tenancy->home->own_handle));
    tenancy->home_is_chosen = true;
    return STATUS_OK;
}

Status streams_meet_host(Context *context, Device *device) {
    if (context->tenancies[device->index].home_is_chosen)
        return STATUS_OK;
    return streams_choose_home(context, device, &(StreamHandle){NULL});
}
