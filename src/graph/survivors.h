/* Which of the arrays that a compiled call has made are still wanted at its return.
 *
 * Its results are, and those that it gave to gpu.eval. Any other may have been left in a variable
 * or a table, which only the garbage collector can tell. So the first time that a function goes
 * through some sequence of operations, a full collection shows which arrays survive. Later calls
 * with that sequence keep the arrays in the same places, and withdraw the rest. If that is wrong,
 * using such an array is an error, and never gives a wrong value. */
#ifndef GPUOPS_GRAPH_SURVIVORS_H
#define GPUOPS_GRAPH_SURVIVORS_H

#include "graph/compiled.h"

/* The buffers that the open call has made are the last in the context's list. */
static inline Buffer *call_newest_buffer(const Context *context) {
    Buffer *newest = context->buffers ? context->buffers->prev : NULL;
    return newest && buffer_is_made_in_call(newest) ? newest : NULL;
}

static inline Buffer *call_older_buffer(const Buffer *buffer) {
    bool is_first = buffer == buffer->context->buffers;
    return !is_first && buffer_is_made_in_call(buffer->prev) ? buffer->prev : NULL;
}

/* Withdraws the open call's buffers that do not survive it; in a capture, none does. May give
 * STATUS_COLLECT. */
Status survivors_withdraw_others(Context *context);

void survivors_free(Context *context);

#endif
