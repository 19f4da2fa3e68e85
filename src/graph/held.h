/* Finds the pending values that a script still holds around some work that is about to run. That is
 * only known just after a collection; at other times, values that look dead are left out. */
#ifndef GPUOPS_GRAPH_HELD_H
#define GPUOPS_GRAPH_HELD_H

#include "graph/graph.h"

enum { MOST_HELD_VALUES = 512 };

typedef struct {
    int count;
    Value *values[MOST_HELD_VALUES];
} HeldValues;

/* Adds to some pending values those that are computed from the same nodes, or from values that
 * those nodes overwrite. Results much smaller than that work are always added. With
 * `adds_variables`, so are the others, if they are few enough to be a loop's variables. Returns
 * whether they were too many. */
bool held_add_related(Context *context, HeldValues *held, bool adds_variables);

#endif
