#include "fuse/memory.h"

#include "array/recording.h"

#include <stdio.h>

/* Above this, a full collection is worth avoiding by trying a young one first. */
static const double SLOW_COLLECTION_SECONDS = 1e-3;

static size_t half_of_free(PoolUsage usage) {
    return usage.in_use < usage.size ? (usage.size - usage.in_use) / 2 : 0;
}

bool memory_is_ample(Device *device, size_t bytes) {
    return bytes <= half_of_free(pool_usage(device));
}

/* Garbage may grow to the size of the live arrays, or to what the device moves in the time of four
 * collections, so that collecting never dominates. Half of the free memory is always left, for
 * storing the pending values that hold on to the rest. */
size_t memory_headroom(const Context *context, const Tenancy *tenancy) {
    PoolUsage usage = pool_usage(tenancy->device);
    size_t room =
        (size_t)(4 * context->collection_seconds * tenancy->device->limits.bytes_per_second);
    if (room > usage.size / 4)
        room = usage.size / 4;
    if (room < tenancy->handle_bytes)
        room = tenancy->handle_bytes;
    return room < half_of_free(usage) ? room : half_of_free(usage);
}

typedef struct {
    char text[32];
} BytesText;

static BytesText bytes_text(size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 10240; unit++)
        bytes = (bytes + 512) / 1024;
    BytesText text;
    snprintf(text.text, sizeof text.text, "%zu %s", bytes, units[unit]);
    return text;
}

static Status fail_out_of_memory(Device *device, size_t bytes) {
    PoolUsage usage = pool_usage(device);
    return FAIL("out of memory on %s: %zu bytes (%s) are needed, with %s in use %s %s",
                device->name, bytes, bytes_text(bytes).text, bytes_text(usage.in_use).text,
                usage.size < device->limits.memory_bytes ? "under a limit of" : "of the device's",
                bytes_text(usage.size).text);
}

Status memory_allocate(Context *context, Tenancy *tenancy, size_t bytes, Block **block) {
    /* The limit, or other states' use, may have changed since the threshold was set. */
    size_t ceiling = tenancy->stored_bytes + half_of_free(pool_usage(tenancy->device));
    if (tenancy->threshold > ceiling)
        tenancy->threshold = ceiling;
    bool may_collect = context->collected != COLLECT_FULL;
    if (may_collect && tenancy->stored_bytes + bytes > tenancy->threshold)
        return STATUS_COLLECT;
    Recording *recording = tenancy->stream->recording;
    if (!recording || !(*block = recording_take_spare(recording, bytes)))
        TRY(pool_allocate(tenancy->device, bytes, block));
    if (!*block)
        return may_collect ? STATUS_COLLECT : fail_out_of_memory(tenancy->device, bytes);
    (*block)->transient = recording != NULL;
    tenancy->stored_bytes += bytes;
    return STATUS_OK;
}

void memory_release(Tenancy *tenancy, Block *block) {
    if (!block->dispose)
        tenancy->stored_bytes -= block->bytes;
    if (block->transient)
        recording_give_spare(tenancy->stream->recording, block);
    else
        pool_release(block);
}

Collection context_wanted_collection(const Context *context) {
    bool slow = context->collection_seconds > SLOW_COLLECTION_SECONDS;
    return slow && context->collected == COLLECT_NONE ? COLLECT_YOUNG : COLLECT_FULL;
}

void context_collected(Context *context, Collection collection, double seconds) {
    context->collected = collection;
    if (collection != COLLECT_FULL)
        return;
    /* One slow collection may be an accident, such as the process being descheduled. */
    double most = 8 * context->collection_seconds;
    context->collection_seconds = seconds < most ? seconds : most;
    for (Tenancy *tenancy = context->tenancies; tenancy < context->tenancies + MAX_DEVICES;
         tenancy++) {
        if (!tenancy->device)
            continue;
        size_t headroom = memory_headroom(context, tenancy);
        tenancy->threshold = tenancy->stored_bytes + headroom;
        if (tenancy->stored_bytes > tenancy->handle_bytes + headroom)
            context->crowded = true;
    }
}
