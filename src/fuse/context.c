#include "fuse/context.h"

#include "backend/devices.h"
#include "fuse/graph.h"
#include "fuse/memory.h"

#include <stdlib.h>
#include <string.h>

Status context_open(Context *context) {
    *context = (Context){.fusion = FUSION_BUDGETED, .collection_seconds = 1e-4};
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

void context_close(Context *context) {
    while (context->buffers) {
        context->buffers->refs = 1;
        buffer_release(context->buffers);
    }
    for (int index = 0; index < MAX_DEVICES; index++) {
        if (context->tenancies[index].device)
            stream_release(context->tenancies[index].stream);
        context->tenancies[index] = (Tenancy){0};
    }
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
        TRY(stream_acquire(device, &own->stream));
        own->device = device;
        own->threshold = memory_headroom(context, own);
    }
    *tenancy = own;
    return STATUS_OK;
}

Status context_synchronize(Context *context) {
    for (int index = 0; index < MAX_DEVICES; index++)
        if (context->tenancies[index].device)
            TRY(stream_synchronize(context->tenancies[index].stream));
    return STATUS_OK;
}
