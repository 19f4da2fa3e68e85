#include "fuse/memory.h"

#include "array/recording.h"
#include "fuse/graph.h"

#include <stdio.h>

/* Above this, a full collection is worth avoiding by trying a young one first. */
static const double SLOW_COLLECTION_SECONDS = 1e-3;

/* With the retry that follows it, none costs less. */
static const double QUICKEST_COLLECTION_SECONDS = 1e-5;

/* Young collections put off the collector's own major ones, so now and then one is made full. */
static const double YOUNG_SECONDS_PER_FULL_SECOND = 16;

/* What the device moves in the time of four collections. */
static size_t worth_collecting(const Tenancy *tenancy, double seconds) {
    return (size_t)(4 * seconds * tenancy->device->limits.bytes_per_second);
}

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
    size_t room = worth_collecting(tenancy, context->collection_seconds);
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

/* The next thing to try when memory must be found. */
static Collection next_collection(const Context *context) {
    if (context->collected == COLLECT_FULL)
        return COLLECT_NONE;
    bool slow = context->collection_seconds > SLOW_COLLECTION_SECONDS;
    return slow && context->collected == COLLECT_NONE ? COLLECT_YOUNG : COLLECT_FULL;
}

static void lower_to(size_t *threshold, size_t most) {
    *threshold = *threshold < most ? *threshold : most;
}

static Collection collection_due(const Context *context, Tenancy *tenancy, size_t bytes) {
    /* Arrays may have been freed, or the limit changed, since the thresholds were set. */
    size_t stored = tenancy->stored_bytes;
    lower_to(&tenancy->threshold, stored + half_of_free(pool_usage(tenancy->device)));
    lower_to(&tenancy->young_threshold,
             stored + worth_collecting(tenancy, context->young_collection_seconds));
    if (stored + bytes > tenancy->threshold)
        return next_collection(context);
    /* Dead temporaries that are found early are reused while the pool is still small. */
    if (stored <= tenancy->young_threshold || context->collected != COLLECT_NONE)
        return COLLECT_NONE;
    double young_seconds = context->young_collections * context->young_collection_seconds;
    return young_seconds > YOUNG_SECONDS_PER_FULL_SECOND * context->collection_seconds
               ? COLLECT_FULL
               : COLLECT_YOUNG;
}

/* Whether `bytes` might be found by storing the pending values that keep old contents alive. */
static bool could_reclaim(const Context *context, const Tenancy *tenancy, size_t bytes) {
    PoolUsage usage = pool_usage(tenancy->device);
    size_t held = 0;
    for (const Node *node = context->nodes; node; node = node->next)
        for (const Link *link = node->links; link < node->links + node->link_count; link++)
            if (link->value && link->value->readers == link && link->value->tenancy == tenancy &&
                link->value->block && !link->value->buffered)
                held += link->value->bytes;
    return held > 0 && bytes <= held + 2 * half_of_free(usage);
}

static Status handle_shortage(Context *context, const Tenancy *tenancy, size_t bytes) {
    if (context->collected != COLLECT_FULL)
        return memory_ask_for(context, next_collection(context));
    if (context->reclaimed || !could_reclaim(context, tenancy, bytes))
        return fail_out_of_memory(tenancy->device, bytes);
    context->crowded = context->reclaimed = true;
    return memory_ask_for(context, COLLECT_FULL);
}

Status memory_allocate(Context *context, Tenancy *tenancy, size_t bytes, Block **block) {
    Collection due = collection_due(context, tenancy, bytes);
    if (due != COLLECT_NONE)
        return memory_ask_for(context, due);
    Recording *recording = tenancy->stream->recording;
    if (!recording || !(*block = recording_take_spare(recording, bytes)))
        TRY(pool_allocate(tenancy->device, bytes, block));
    if (!*block)
        return handle_shortage(context, tenancy, bytes);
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
    return context->wanted;
}

/* One slow collection may be an accident, such as the process being descheduled. */
static void update_estimate(double *estimate, double seconds) {
    *estimate = seconds < 8 * *estimate ? seconds : 8 * *estimate;
}

void context_collected(Context *context, Collection collection, double seconds) {
    bool full = collection == COLLECT_FULL;
    context->collected = collection;
    context->young_collections = full ? 0 : context->young_collections + 1;
    if (full)
        update_estimate(&context->collection_seconds, seconds);
    else
        update_estimate(&context->young_collection_seconds, seconds > QUICKEST_COLLECTION_SECONDS
                                                                ? seconds
                                                                : QUICKEST_COLLECTION_SECONDS);
    for (Tenancy *tenancy = context->tenancies; tenancy < context->tenancies + MAX_DEVICES;
         tenancy++) {
        tenancy->young_threshold = SIZE_MAX;
        if (!tenancy->device || !full)
            continue;
        size_t headroom = memory_headroom(context, tenancy);
        tenancy->threshold = tenancy->stored_bytes + headroom;
        if (tenancy->stored_bytes > tenancy->handle_bytes + headroom)
            context->crowded = true;
    }
}
