/* What the core knows of differentiation, which is otherwise the work of lua/gpuops/grad.
 *
 * A trace is open while a function is being differentiated, and traces nest. A buffer is dependent
 * if its contents depend on the argument of an open trace. The core refuses to read or write such a
 * buffer, unless a rule has hidden the traces first. So a function that has no rule cannot lose a
 * derivative in silence. */
#ifndef GPUOPS_GRAPH_TRACES_H
#define GPUOPS_GRAPH_TRACES_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_TRACES = 32 };

typedef struct {
    int count;         /* that are open */
    int visible_count; /* the same, or 0 while they are hidden */
    uint32_t opened;   /* ever */
    uint32_t numbers[MOST_TRACES];
} Traces;

/* Ties a buffer to the outermost trace that it depends on. It lapses when that trace closes. */
typedef struct {
    uint32_t number;
    uint8_t depth; /* from 1; 0 for none */
    /* It has no derivative, as a mask has none, but a checkpoint knows how to compute it again. */
    bool is_constant;
} TraceTag;

static inline bool trace_is_visible(const Traces *traces, TraceTag tag) {
    return tag.depth > 0 && tag.depth <= traces->visible_count &&
           traces->numbers[tag.depth - 1] == tag.number;
}

#endif
