/* Launches lists of commands as a device's graphs, which spares the host a launch for each.
 *
 * Lists that differ only in their arguments share a graph, in which the commands that differ from
 * last time are patched. Making a graph takes longer than launching its commands one by one, so a
 * list gets one only when it comes again. */
#ifndef GPUOPS_RUNTIME_GRAPH_CACHE_H
#define GPUOPS_RUNTIME_GRAPH_CACHE_H

#include "backend/commands.h"

/* For one device. Start from {0}. */
typedef struct {
    struct CachedGraph *graphs; /* the most recently used first */
} GraphCache;

/* Gives a graph that does what the commands do, until the next call; or NULL, if they are to be run
 * one by one this time. */
GraphHandle graph_cache_find(GraphCache *cache, Device *device, const Commands *commands);

void graph_cache_free(GraphCache *cache, Device *device);

#endif
