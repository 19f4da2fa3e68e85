/* What one script owns: its current device and streams, its pending work, and its share of memory.
 * Used by one thread at a time. */
#ifndef GPUOPS_GRAPH_CONTEXT_H
#define GPUOPS_GRAPH_CONTEXT_H

#include "base/recycler.h"
#include "graph/primitive.h"
#include "graph/sites.h"
#include "graph/traces.h"
#include "kernel/build.h"
#include "runtime/graph_cache.h"
#include "runtime/pool.h"
#include "runtime/profile.h"

typedef enum { FUSION_OFF, FUSION_BUDGETED, FUSION_ALWAYS } FusionMode;

typedef enum { COLLECT_NONE, COLLECT_YOUNG, COLLECT_FULL } Collection;

/* On the memory of one context, on all its devices together. */
typedef struct {
    Account *account; /* NULL unless the host has set a limit */
    /* `hosts` is the application's limit. `bytes` is the one in force, which the script may have
     * lowered. */
    size_t hosts, bytes;
} MemoryLimit;

/* What a context has on one device. */
typedef struct {
    Device *device;           /* NULL until used */
    Stream *stream;           /* the current one */
    Stream *home, *further;   /* the first, and a list of those that the script made */
    bool home_is_chosen;      /* by the host */
    size_t stored_bytes;      /* of values in memory */
    size_t buffered_bytes;    /* of those that a buffer holds */
    size_t threshold;         /* collect before stored_bytes passes this */
    size_t young_threshold;   /* and run a young collection once it has passed this */
    size_t least_stored;      /* since the last collection, at the start of a compiled call */
    size_t least_since_full;  /* the same, since the last full one */
    const MemoryLimit *limit; /* the context's */
    GraphCache graphs;
    struct Buffer *index_record; /* or NULL: see bad_indices.h */
} DeviceState;

/* What collection.c knows of the script's garbage collector. */
typedef struct {
    Collection wanted;
    /* The fullest collection that has run since the current call began, or last stored a value. */
    Collection done;
    bool found_all;         /* that collection freed every dead array, or every recent one */
    bool young_finds_all;   /* as it does when the collector is generational */
    bool tried_last_resort; /* the current call has already stored pending values to free memory */
    bool pending_hold_much; /* pending values keep alive more memory than garbage may take */
    double full_seconds, young_seconds;
    int young_since_full;
} Collector;

/* What deferral.c and budget.c remember between calls. */
typedef struct {
    uint64_t cut_signature;   /* of the operation at which the graph was last cut; or 0 */
    double contested_seconds; /* that deferred writes would spend on keeping old values readable */
    int free_compiles, free_unlikely_compiles;
} Guesses;

/* Memory that the host can see. The block may have gone, and only tells one loan from another. */
typedef struct {
    const Block *block;
    uintptr_t first, end;
} SharedRange;

/* The lengths at which one line of a compiled function may have its reductions unrolled. */
typedef struct {
    uint64_t function;
    Site site;
    uint32_t lengths; /* bit k: k + 1 elements */
} UnrolledLengths;

/* What compiled.c knows of the open call, and survivors.c of earlier ones. */
typedef struct {
    bool is_open;
    uint64_t function;            /* tells one compiled function from another */
    uint64_t sequence;            /* a hash of the function, and of its operations so far */
    int64_t first_buffer;         /* the number of the first that it makes */
    uint64_t first_node;          /* a bound on the numbers of its nodes */
    uint64_t first_constant_node; /* older ones may read what a capture has only recorded */
    int part_nodes;               /* made since the last part ended */
    Site latest_site, part_end;
    double contested_seconds; /* as in Guesses, but only for readers from before the call */
    LIST_OF(struct Value *) effects, roots;
    LIST_OF(struct Buffer *) held; /* which must be stored, even if the script drops them */
    LIST_OF(SharedRange) shared;   /* that pending work may use */
    bool shared_overlaps;
    UnrolledLengths unrolled[128]; /* by a hash of the function and the line */
    struct Survivors *learned;
    int learned_count;
} CompiledCall;

/* What bad_indices.c knows of the checks that the host has not waited for. */
typedef struct {
    uint32_t unread_devices;   /* bit k: device k */
    int64_t first_unprotected; /* the number of a buffer */
    int64_t failures;
} IndexChecks;

typedef struct Context {
    Device *device; /* the current one; NULL until something needs it */
    DeviceState states[MAX_DEVICES];
    uint32_t used_devices; /* bit k: states[k] has its device */
    FusionMode fusion;
    KernelCounts counts;
    KernelSupply supply;
    MemoryLimit limit;

    Recycler records; /* of buffers, values and nodes */
    struct Buffer *buffers;
    struct Buffer *written; /* those with a write that may not have been launched */
    size_t pending_nodes;
    int64_t buffers_made;
    uint64_t clock;            /* numbers the nodes, and stamps walks over them */
    struct Schedule *schedule; /* the scheduler's working memory; NULL until first needed */

    struct Capture *captures, *capture; /* all of them, and the one being recorded or NULL */
    int64_t captures_begun;

    CompiledCall call;
    IndexChecks checks;
    Traces traces;
    Text *explanation; /* or NULL: is given a line for each launch */

    /* Gives the line that the script is at. */
    Site (*find_site)(struct Context *context);
    SiteNames names;

    /* How often each primitive has been called, other than by the implementation of another. */
    int64_t primitive_calls[PRIMITIVE_COUNT];
    bool in_implementation;

    Collector collector;
    Guesses guesses;
} Context;

/* Starts no driver. Fails on a bad GPUOPS_FUSE or GPUOPS_PACK, and may be closed even so. */
Status context_open(Context *context);

/* Releases every buffer: arrays that remain must not be used or released afterwards. */
void context_close(Context *context);

/* The current device, which is the default one until `device` is set. */
Status context_device(Context *context, Device **device);

static inline void context_count_call(Context *context, PrimitiveId primitive) {
    context->primitive_calls[primitive] += !context->in_implementation;
}

/* The line that the script is at, if anything will want to know. */
static inline Site context_site(Context *context) {
    return context->call.is_open || profile_enabled ? context->find_site(context) : (Site){0};
}

/* Counts a copy that the script did not ask for, which work of that site has caused. */
void context_count_copy(Context *context, Site site, size_t bytes);

Status context_state(Context *context, Device *device, DeviceState **state);

/* Launches the deferred writes, and waits for all the work that the context has launched, but for
 * that on a lost device which is no longer the current one. Raises any bad index. May give
 * STATUS_COLLECT. */
Status context_synchronize(Context *context);

#endif
