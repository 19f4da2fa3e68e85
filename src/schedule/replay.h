/* A replay is a schedule that has been planned once and for all. When the same lines of a script
 * make work of the same structure again, it is given new scalars and addresses, and launched.
 *
 * It names values, nodes and inputs by their places in the structure. The values that last only
 * while it runs share one block, the arena. */
#ifndef GPUOPS_SCHEDULE_REPLAY_H
#define GPUOPS_SCHEDULE_REPLAY_H

#include "schedule/schedule.h"
#include "schedule/structure.h"

enum { NO_VALUE = -1, TASK_ARGUMENTS = -1 };

typedef enum {
    AREA_STORED,   /* the block of a stored value */
    AREA_HOST,     /* where a result goes for the host to read */
    AREA_RESULT,   /* a new block, which a value keeps */
    AREA_ARENA,    /* a new block, which is released at once */
    AREA_COUNTERS, /* the stream's */
    AREA_TOKEN,    /* no memory: the owner is stored with none */
} AreaKind;

/* Memory that a replay uses. */
typedef struct {
    AreaKind kind;
    int source, owner; /* the values that have it before and after; or NO_VALUE */
    size_t bytes;      /* of a new block */
    /* During a run. */
    Block *block;
    char *address;
} Area;

/* A `field` counts bytes from the start of all the commands' arguments. */
typedef struct {
    int field, area;
    int64_t offset;
} AddressPatch;

typedef struct {
    int field, bytes;
    int node, input; /* or TASK_ARGUMENTS */
} ScalarPatch;

typedef struct Replay {
    Commands commands;
    LIST_OF(Area) areas;
    LIST_OF(AddressPatch) addresses;
    LIST_OF(ScalarPatch) scalars;
    LIST_OF(int) recomputable; /* the nodes that it computes, and that stay pending */
    int launches;
    size_t new_bytes, copied_bytes;
    bool writes_in_place;
    /* One with general kernels lasts only until others are built, which changes build_epoch. */
    bool has_stand_ins;
    unsigned epoch;

    /* For replay_cache.c. */
    struct Replay *prev, *next, *next_in_bucket;
    uint64_t hash;
    uint64_t *words; /* of its structure */
    int word_count;
} Replay;

/* Stores the values that the structure's roots name. May give STATUS_COLLECT, having done nothing.
 */
Status replay_run(const Work *work, const Structure *structure, Replay *replay);

void replay_free(Replay *replay);

#endif
