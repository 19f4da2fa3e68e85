/* For work outside the graph that writes an array's memory itself: a library, a raw kernel, a
 * replay, or the host. */
#ifndef GPUOPS_GRAPH_OWNERSHIP_H
#define GPUOPS_GRAPH_OWNERSHIP_H

#include "graph/graph.h"

/* Afterwards the buffer's value is stored, has its contents, and is the buffer's alone, so that it
 * may be changed in place. May give STATUS_COLLECT. */
Status buffer_own(Context *context, Buffer *buffer);

#endif
