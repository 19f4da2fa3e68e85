#include "fuse/context.h"

#include "backend/devices.h"
#include "fuse/capture.h"
#include "fuse/memory.h"
#include "fuse/streams.h"

#include <stdlib.h>
#include <string.h>

Status context_open(Context *context) {
    *context = (Context){
        .fusion = FUSION_BUDGETED, .collection_seconds = 1e-4, .young_collection_seconds = 1e-5};
    const char *mode = getenv("GPUOPS_FUSE");
    if (!mode || !mode[0] || strcmp(mode, "1") == 0)
        return STATUS_OK;
    if (strcmp(mode, "0") == 0)
        context->fusion = FUSION_OFF;
    else if (strcmp(mode, "always") == 0)
        context->fusion = FUSION_ALWAYS;
    else
        return FAIL("GPUOPS_FUSE is \"%s\", but must be 0, 1 or always", mode);
    return STATUS_OK;
}

static void close_tenancy(Context *context, Tenancy *tenancy) {
    while (tenancy->further)
        streams_remove(context, tenancy->further);
    /* The host is free to release what it lent as soon as the state is closed. */
    if (tenancy->home_is_chosen)
        (void)stream_synchronize(tenancy->home);
    stream_release(tenancy->home);
    *tenancy = (Tenancy){0};
}

void context_close(Context *context) {
    capture_release_all(context);
    while (context->buffers) {
        context->buffers->refs = 1;
        buffer_release(context->buffers);
    }
    for (int index = 0; index < MAX_DEVICES; index++)
        if (context->tenancies[index].device)
            close_tenancy(context, &context->tenancies[index]);
    recycler_empty(&context->records);
}

Status context_device(Context *context, Device **device) {
    if (!context->device)
        TRY(device_open_default(&context->device));
    *device = context->device;
    return STATUS_OK;
}

Status context_tenancy(Context *context, Device *device, Tenancy **tenancy) {
    Tenancy *own = &context->tenancies[device->index];
    if (!own->device) {
        TRY(stream_acquire(device, &own->home));
        own->stream = own->home;
        own->device = device;
        own->threshold = memory_headroom(context, own);
        own->young_threshold = SIZE_MAX;
    }
    *tenancy = own;
    return context->capture && !own->stream->recording ? capture_include(context, own) : STATUS_OK;
}

static Status synchronize_tenancy(const Tenancy *tenancy) {
    TRY(stream_check_live(tenancy->stream));
    for (const Stream *stream = tenancy->further; stream; stream = stream->next)
        TRY(stream_synchronize(stream));
    return stream_synchronize(tenancy->home);
}

Status context_synchronize(Context *context) {
    for (int index = 0; index < MAX_DEVICES; index++) {
        const Device *device = context->tenancies[index].device;
        if (device && (device == context->device || !device_is_lost(device)))
            TRY(synchronize_tenancy(&context->tenancies[index]));
    }
    return STATUS_OK;
}
