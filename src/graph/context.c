#include "graph/context.h"

#include "backend/devices.h"
#include "base/files.h"
#include "graph/bad_indices.h"
#include "graph/budget.h"
#include "graph/capture.h"
#include "graph/collection.h"
#include "graph/compiled.h"
#include "graph/deferral.h"
#include "graph/streams.h"
#include "kernel/packer.h"
#include "kernel/packs.h"
#include "schedule/schedule.h"

#include <stdlib.h>
#include <string.h>

static Status read_fusion_mode(Context *context) {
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

Status context_open(Context *context) {
    *context = (Context){.fusion = packer_is_on ? FUSION_ALWAYS : FUSION_BUDGETED,
                         .supply.counts = &context->counts};
    collector_init(&context->collector);
    budget_init(&context->guesses);
    TRY(read_fusion_mode(context));
    const char *pack = packer_is_on ? NULL : environment_value("GPUOPS_PACK");
    if (pack && packs_add_file(pack) != STATUS_OK)
        return FAIL("GPUOPS_PACK names %s", status_message());
    context->supply.has_pack = pack != NULL;
    return STATUS_OK;
}

static void close_state(Context *context, DeviceState *state) {
    while (state->further)
        streams_remove(context, state->further);
    /* The host is free to release what it lent as soon as the state is closed. */
    if (state->home_is_chosen)
        (void)stream_synchronize(state->home);
    graph_cache_free(&state->graphs, state->device);
    stream_release(state->home);
    *state = (DeviceState){0};
}

void context_close(Context *context) {
    capture_release_all(context);
    compiled_free(context);
    while (context->buffers) {
        context->buffers->refs = 1;
        buffer_release(context->buffers);
    }
    for (int index = 0; index < MAX_DEVICES; index++)
        if (context->states[index].device)
            close_state(context, &context->states[index]);
    schedule_free(context->schedule);
    free(context->supply.cache_folder);
    account_release(context->limit.account);
    site_names_free(&context->names);
    recycler_empty(&context->records);
}

Status context_device(Context *context, Device **device) {
    if (!context->device)
        TRY(device_open_default(context->supply.has_pack, &context->device));
    *device = context->device;
    return STATUS_OK;
}

void context_count_copy(Context *context, Site site, size_t bytes) {
    context->counts.copied_bytes += (int64_t)bytes;
    if (profile_enabled)
        profile_add_copy(site_text(&context->names, site).text, bytes);
}

Status context_state(Context *context, Device *device, DeviceState **state) {
    DeviceState *own = &context->states[device->index];
    if (!own->device) {
        TRY(stream_acquire(device, &own->home));
        own->stream = own->home;
        own->device = device;
        own->limit = &context->limit;
        context->used_devices |= UINT32_C(1) << device->index;
        own->threshold = memory_headroom(context, own);
        own->young_threshold = SIZE_MAX;
    }
    *state = own;
    return context->capture && !own->stream->recording ? capture_include(context, own) : STATUS_OK;
}

static Status synchronize_state(const DeviceState *state) {
    for (const Stream *stream = state->further; stream; stream = stream->next)
        TRY(stream_synchronize(stream));
    return stream_synchronize(state->home);
}

Status context_synchronize(Context *context) {
    if (context->capture)
        return stream_fail_recording();
    TRY(defer_launch_writes(context));
    for (int index = 0; index < MAX_DEVICES; index++) {
        const Device *device = context->states[index].device;
        if (device && (device == context->device || !device_is_lost(device)))
            TRY(synchronize_state(&context->states[index]));
    }
    return bad_index_await(context);
}
