/* The structure of some pending work: everything that its schedule depends on, and nothing that may
 * differ when the same lines of a script run again, such as scalars and addresses. Two pieces of
 * work with one structure have their nodes and values in corresponding places of these lists. */
#ifndef GPUOPS_SCHEDULE_STRUCTURE_H
#define GPUOPS_SCHEDULE_STRUCTURE_H

#include "graph/graph.h"

/* Start from {0}. */
typedef struct {
    LIST_OF(Node *) nodes;
    LIST_OF(Value *) values;
    LIST_OF(uint64_t) words;
    /* Some of its values may lie in the same memory, as the host's can. A schedule then depends on
     * their addresses. */
    bool has_overlaps;
} Structure;

/* Sets each node's and each value's `place`. */
Status structure_find(Context *context, Value *const *roots, int count, Structure *structure);

void structure_free(Structure *structure);

#endif
