/* The structure of some pending work: everything that its schedule depends on, and nothing that may
 * differ when the same lines of a script run again, such as scalars and addresses. Two pieces of
 * work with one structure have their nodes and values in corresponding places of these lists. */
#ifndef GPUOPS_SCHEDULE_STRUCTURE_H
#define GPUOPS_SCHEDULE_STRUCTURE_H

#include "graph/graph.h"

enum { STRUCTURE_NODES = 32, STRUCTURE_VALUES = 64, STRUCTURE_WORDS = 1024 };

typedef struct {
    int node_count, value_count, word_count;
    uint64_t hash; /* of the words */
    Node *nodes[STRUCTURE_NODES];
    Value *values[STRUCTURE_VALUES];
    int uses[STRUCTURE_VALUES]; /* each value's references from these nodes */
    uint64_t words[STRUCTURE_WORDS];
} Structure;

/* Sets each value's `place`. Returns false if the work is too large, or touches memory whose
 * address others know. */
bool structure_find(Context *context, Value *const *roots, int count, Structure *structure);

#endif
