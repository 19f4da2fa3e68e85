/* What one script owns: its current device and streams, its pending work, and its share of memory.
 * Used by one thread at a time. */
#ifndef GPUOPS_FUSE_CONTEXT_H
#define GPUOPS_FUSE_CONTEXT_H

#include "array/pool.h"
#include "base/recycler.h"
#include "kernel/launch.h"

typedef enum { FUSION_OFF, FUSION_BUDGETED, FUSION_ALWAYS } FusionMode;

typedef enum { COLLECT_NONE, COLLECT_YOUNG, COLLECT_FULL } Collection;

/* A context's standing on one device. */
typedef struct {
    Device *device;         /* NULL until used */
    Stream *stream;         /* the current one */
    Stream *home, *further; /* the first, and a list of those that the script made */
    bool home_is_chosen;    /* by the host */
    size_t stored_bytes;    /* of values in memory */
    size_t handle_bytes;    /* of buffers that arrays refer to, stored or not */
    size_t threshold;       /* collect before stored_bytes passes this */
    size_t young_threshold; /* and run a young collection once it has passed this */
} Tenancy;

typedef struct Context {
    Device *device; /* the current one; NULL until something needs it */
    Tenancy tenancies[MAX_DEVICES];
    FusionMode fusion;
    KernelCounts counts;
    int fused_compiles;

    Recycler records; /* of buffers, values and nodes */
    struct Buffer *buffers;
    struct Node *nodes; /* pending, oldest first */
    uint64_t clock;     /* stamps nodes, and walks over them */

    struct Capture *captures, *capture; /* all of them, and the one being recorded or NULL */

    bool reclaimed;       /* whether the current call has stored pending values as a last resort */
    Collection collected; /* the most done since the current call last made progress */
    Collection wanted;
    bool crowded; /* pending values may be holding too much memory */
    double collection_seconds, young_collection_seconds;
    int young_collections; /* since the last full one */
} Context;

/* Starts no driver. Fails on a bad GPUOPS_FUSE, and may be closed even so. */
Status context_open(Context *context);

/* Releases every buffer: arrays that remain must not be used or released afterwards. */
void context_close(Context *context);

/* The current device, which is the default one until `device` is set. */
Status context_device(Context *context, Device **device);

Status context_tenancy(Context *context, Device *device, Tenancy **tenancy);

/* Waits for all the work that the context has launched, but for that on a lost device which is
 * no longer the current one. */
Status context_synchronize(Context *context);

/* The protocol around any call that can give STATUS_COLLECT: context_begin_call once; then, each
 * time it is given, run the collection that context_wanted_collection names, report it with
 * context_collected, and call again. */
static inline void context_begin_call(Context *context) {
    context->collected = COLLECT_NONE;
    context->reclaimed = false;
}

Collection context_wanted_collection(const Context *context);
void context_collected(Context *context, Collection collection, double seconds);

#endif
